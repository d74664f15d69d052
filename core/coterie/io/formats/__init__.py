"""File formats. Each turns bytes into a grid of cells, and none decides what a cell means."""
