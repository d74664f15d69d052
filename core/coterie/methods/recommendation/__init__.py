"""Collaborative filtering on baskets: one model a file."""
