"""Exploratory factor analysis, and the scales that it finds."""
