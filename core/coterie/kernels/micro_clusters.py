"""Micro-clusters: a few thousand weighted centres, for methods too costly to run on every row."""

import numpy as np

from coterie.arrays import Ints
from coterie.kernels.lloyd import run_lloyd
from coterie.kernels.points import Points
from coterie.kernels.sampling import build_coresets
from coterie.kernels.tiles import TiledRows

# A few iterations on a sample improve the centres; more would hardly change a partition this fine.
N_ITERATIONS, ROWS_PER_CENTRE = 3, 20


def build_micro_clusters(points: Points, count: int, seed: int) -> tuple[Points, Ints]:
    """Return about `count` centres, weighted by their row counts, and each point's nearest centre."""
    seeds, sample = build_coresets(points, [count, count * ROWS_PER_CENTRE], seed)
    rows = TiledRows(points.values[sample.indices], sample.weights)
    centres = run_lloyd(rows, points.values[seeds.indices], 0.0, max_iterations=N_ITERATIONS).centres
    if points.metric == "cosine":
        centres = centres / np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-300)
    labels = TiledRows(points.values, manhattan=points.metric == "manhattan").find_nearest(centres)[0]
    counts = np.bincount(labels, points.counts, len(centres)).astype(np.int64)
    labels = (np.cumsum(counts > 0) - 1)[labels]
    return Points(centres[counts > 0], counts[counts > 0], labels[points.inverse], points.metric), labels
