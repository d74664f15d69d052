"""The association rules analysis."""
