"""Choosing a clustering method and its settings without labels."""
