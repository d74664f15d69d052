"""The clustering analysis."""
