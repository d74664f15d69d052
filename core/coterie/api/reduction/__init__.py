"""The dimensionality reduction analysis, and its maps."""
