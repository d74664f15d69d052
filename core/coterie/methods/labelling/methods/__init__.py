"""Label spreading methods, one per module."""
