"""Parsers that turn text cells into numbers, dates and category levels."""
