"""The parts of the Reduce page."""
