"""Dimensionality reduction, one method a file."""
