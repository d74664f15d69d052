"""Clustering time series by their shape. Each method is one file."""
