"""Clustering, one method a file."""
