"""A neutral document model, its rendering as HTML, a worksheet, slides and figures, and Python source."""
