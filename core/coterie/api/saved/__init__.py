"""A fitted analysis without its table: its saved state, and its application to new rows."""
