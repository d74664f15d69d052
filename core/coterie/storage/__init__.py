"""Projects on disk: whose they are, their history, and their export as one file."""
