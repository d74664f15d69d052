"""Topics in free text."""
