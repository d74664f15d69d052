"""One module for each family of checks. They are discovered, and listed nowhere."""
