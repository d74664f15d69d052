"""Unusual shapes in a cycle whose phase drifts, such as a heartbeat, which no seasonal profile can follow.

Each window is compared with a fixed number of reference windows, so the cost is linear where a matrix
profile's is quadratic.
"""

import numpy as np
import scipy

from coterie.arrays import Floats, Ints, State
from coterie.methods.events.departures import Departure
from coterie.methods.events.limits import MIN_SCORE
from coterie.methods.events.robust import RECURRENCE_COUNT, compute_window_means
from coterie.methods.events.seasons import find_period

SEGMENT_COUNT, REFERENCE_COUNT, NEIGHBOUR_RANK = 24, 1024, 3
MIN_LENGTH, MIN_CYCLES = 8, 12
BLOCK_SIZE = 2048
MIN_DISTANCE = 0.02
"""The floor on a limit, as a fraction of the signal's standard deviation."""
MAX_ERROR_RATIO = 0.5
"""Shapes are used only if similar windows leave at most this fraction of the baseline's error."""
LIMIT_RATIO = 2.0
"""A shape is unusual at this many times the distance that RECURRENCE_COUNT separate windows reach."""


def fit_shapes(values: Floats, residuals: Floats) -> State | None:
    """Return the reference windows of `values`, or None unless they explain a cycle left in `residuals`."""
    length = round(find_period(np.arange(len(values), dtype=float), residuals, 1.0) or 0)
    if length < MIN_LENGTH or len(values) < MIN_CYCLES * length:
        return None
    windows, starts = _embed_windows(values, length)
    chosen = np.random.default_rng(0).permutation(len(starts))[:REFERENCE_COUNT]
    shapes: State = {"length": length, "windows": windows[chosen], "starts": starts[chosen]}
    distances = _compute_distances(shapes, windows, starts)
    if np.median(distances) > MAX_ERROR_RATIO * np.median(_embed_windows(residuals, length)[0].std(axis=1)):
        return None
    recurring = np.sort(distances[_find_peaks(distances, length, 0)])[-RECURRENCE_COUNT:][0]
    return shapes | {"limit": max(LIMIT_RATIO * recurring, MIN_DISTANCE * windows.std())}


def find_shapes(shapes: State, values: Floats, is_fitted_series: bool) -> list[Departure]:
    """Return the windows of `values` that are far from every reference window."""
    if len(values) < (length := shapes["length"]):
        return []
    windows, starts = _embed_windows(values, length)
    scores = _compute_distances(shapes, windows, starts if is_fitted_series else None) / shapes["limit"]
    return [
        Departure("shape", int(starts[peak]), int(starts[peak]) + length, float(scores[peak]))
        for peak in _find_peaks(scores, length, MIN_SCORE)
    ]


def _compute_distances(shapes: State, windows: Floats, starts: Ints | None) -> Floats:
    """Return each window's RMS distance to its near references, except those that it overlaps at `starts`."""
    references, squares = shapes["windows"], np.empty(len(windows))
    norms = (references**2).sum(axis=1)
    for first in range(0, len(windows), BLOCK_SIZE):
        block = slice(first, first + BLOCK_SIZE)
        candidates = norms - 2 * windows[block] @ references.T
        if starts is not None:
            candidates[np.abs(starts[block, None] - shapes["starts"]) < shapes["length"]] = np.inf
        squares[block] = np.partition(candidates, NEIGHBOUR_RANK - 1)[:, NEIGHBOUR_RANK - 1]
    return np.sqrt(np.maximum(squares + (windows**2).sum(axis=1), 0) / windows.shape[1])


def _find_peaks(scores: Floats, length: int, height: float) -> Ints:
    """Return the indices of the highest windows that do not overlap."""
    return (
        scipy.signal.find_peaks(
            np.pad(scores, 1, constant_values=-1), height=height, distance=length / _get_stride(length)
        )[0]
        - 1
    )


def _get_stride(length: int) -> int:
    return max(length // (4 * SEGMENT_COUNT), 1)


def _embed_windows(values: Floats, length: int) -> tuple[Floats, Ints]:
    """Return each window's centred segment means, and its start."""
    size = -(-length // SEGMENT_COUNT)
    starts = np.arange(0, len(values) - length + 1, _get_stride(length))
    windows = compute_window_means(values, size)[starts[:, None] + np.arange(0, length - size + 1, size)]
    return windows - windows.mean(axis=1, keepdims=True), starts
