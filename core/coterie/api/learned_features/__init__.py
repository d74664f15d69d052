"""The analysis that learns features for a classifier."""
