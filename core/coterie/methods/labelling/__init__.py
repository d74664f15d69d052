"""Semi-supervised labelling of a table from a few labels."""
