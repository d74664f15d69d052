"""The four distances. Under cosine and haversine, rows lie on a sphere, so the Euclidean one gives both.

Searches compare *raw* distances, which skip the square root: sums of squares or of absolute values.
"""

import numpy as np

from coterie.arrays import Floats
from coterie.tables.coordinates import EARTH_RADIUS


def from_raw(raw: Floats, metric: str) -> Floats:
    if metric == "manhattan":
        return raw
    if metric == "cosine":
        return raw / 2
    if metric == "haversine":
        half_chords = np.sqrt(raw, dtype=np.float64) / (2 * EARTH_RADIUS)
        return np.where(np.isinf(raw), np.inf, 2 * EARTH_RADIUS * np.arcsin(np.minimum(half_chords, 1)))
    # Rounding up makes `distance <= eps` agree with `raw <= eps * eps` for rows exactly on the boundary.
    root = np.sqrt(raw)
    return np.nextafter(root, np.inf, out=root, where=root * root < raw)


def compute_pairwise_distances(first: Floats, second: Floats, metric: str) -> Floats:
    """Return all distances between two sets of rows, to the accuracy of a matrix product."""
    if metric == "manhattan":
        from scipy.spatial.distance import cdist

        return cdist(first, second, "cityblock")
    centre = second.mean(axis=0)
    first, second = first - centre, second - centre
    raw = first @ (-2 * second).T
    raw += np.einsum("ij,ij->i", first, first)[:, None]
    raw += np.einsum("ij,ij->i", second, second)
    np.maximum(raw, 0, out=raw)
    if metric == "haversine":
        return from_raw(raw, metric)
    return np.divide(raw, 2, out=raw) if metric == "cosine" else np.sqrt(raw, out=raw)
