"""The coordinates of a map, in the form that figures draw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.plotting.scales import Scale

MAX_MAGNITUDE = 1e15


@dataclass(frozen=True)
class Map:
    coordinates: Floats
    """Shape (axes, len(rows))."""
    rows: Ints
    """Positions in the table."""
    axes: tuple[str, ...]
    """The title of each axis."""
    extent: Floats
    """Shape (axes, 2): the minimum and maximum of each axis."""
    has_jitter: bool = False
    """Whether the second axis is random, to spread out the rows of a one-dimensional reduction."""
    scales: tuple[Scale, ...] = ()
    """How to read each axis, if the axes are the table's own columns."""
    projection: str | None = None
    """ "mercator" or "polar" for a map of locations, whose axes must be drawn at one scale."""
    marks: tuple[tuple[str, tuple[float, ...]], ...] = ()
    """Named positions, such as those of a category's levels, the most important first."""


def to_single_precision(coordinates: Floats) -> Floats:
    """Convert to float32. Its range is too small for some unscaled tables, so those are rescaled first."""
    magnitude = max(coordinates.max(), -coordinates.min())
    if magnitude and not 1 / MAX_MAGNITUDE < magnitude < MAX_MAGNITUDE:
        coordinates = coordinates / magnitude
    return coordinates.astype(np.float32)


def build_map(coordinates: Floats, rows: Ints, titles: Sequence[str], has_jitter: bool = False) -> Map:
    """Return the map of `coordinates`, which has one row for each of `rows`."""
    by_axis = np.ascontiguousarray(coordinates.T)
    extent = np.column_stack([by_axis.min(axis=1), by_axis.max(axis=1)]).astype(np.float64)
    return Map(by_axis, rows, tuple(titles), extent, has_jitter)
