"""Knee detection on a curve."""

import numpy as np

from coterie.arrays import Floats


def find_knee(heights: Floats) -> int:
    """Return the index of the point of an evenly spaced curve that lies farthest below its chord."""
    return int(np.argmax(np.linspace(heights[0], heights[-1], len(heights)) - heights))
