"""Checks: named, explained findings on rows, for the kinds of table that call for them."""
