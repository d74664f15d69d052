"""A minimal analysis: each row's distance from the centre of the table."""
