"""Points with a mask of their missing values."""

from dataclasses import replace

import numpy as np

from coterie.arrays import Bools
from coterie.kernels.points import Points


def attach_missing_mask(points: Points, missing: Bools) -> Points:
    """Return the same points, where a value is missing if it is so in `missing` for all rows of its point."""
    row_order = np.argsort(points.inverse, kind="stable")
    by_point = np.logical_and.reduceat(missing[row_order], np.cumsum(points.counts) - points.counts)
    return replace(points, missing=_order_columns(points, by_point))


def split_by_missing_mask(points: Points, missing: Bools) -> Points:
    """Return `points` with one point for each mask in `missing` among its rows. Their values may repeat."""
    missing = _order_columns(points, missing)
    packed = np.ascontiguousarray(np.packbits(missing, axis=1))
    patterns = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]
    _, first_rows, inverse, counts = np.unique(
        points.inverse * (patterns.max() + 1) + patterns,
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    values = points.values[points.inverse[first_rows]]
    return replace(points, values=values, counts=counts, inverse=inverse, missing=missing[first_rows])


def _order_columns(points: Points, missing: Bools) -> Bools:
    return missing if points.columns is None else missing.take(points.columns, axis=1)
