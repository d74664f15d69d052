"""Feature blocks: one file for each kind of column. Adding a file adds a block."""
