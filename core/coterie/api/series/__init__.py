"""The time series clustering analysis."""
