"""The label spreading analysis."""
