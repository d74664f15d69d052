"""The recommendation analysis."""
