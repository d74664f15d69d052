"""Evaluation of results: quality, stability and descriptions."""
