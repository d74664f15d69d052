"""Weighted samples that keep small, distant groups (coresets; Bachem, Lucic and Krause 2017)."""

from dataclasses import dataclass

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.kernels.points import Points

# A coreset's rough clustering adds centres in batches; each iteration can find a distant group.
N_ITERATIONS, CENTRES_PER_ITERATION = 6, 4


@dataclass(frozen=True)
class Sample:
    indices: Ints
    """Point indices, ascending."""
    weights: Floats
    """The number of rows that each sampled point represents."""


def sample_indices(weights: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Draw `count` indices with replacement, in proportion to `weights`."""
    cumulative = np.cumsum(weights)
    return np.minimum(
        np.searchsorted(cumulative, rng.random(count) * cumulative[-1], "right"), len(weights) - 1
    )


def sample_by_importance(points: Points, importance: Floats, size: int, seed: int) -> Sample:
    """Draw about `size` points in proportion to `importance`, weighted so that sums stay unbiased."""
    if len(points) <= size:
        return Sample(np.arange(len(points)), points.counts.astype(np.float64))
    probabilities = np.minimum(1, importance * (size / importance.sum()))
    indices = np.flatnonzero(np.random.default_rng([seed, size]).random(len(points)) < probabilities)
    return Sample(indices, points.counts[indices] / probabilities[indices])


def build_coresets(points: Points, sizes: list[int], seed: int) -> list[Sample]:
    """Return one coreset for each of `sizes`.

    A point's importance grows with its distance from a rough centre, and is higher in a small cluster.
    """
    importance = points.counts.astype(np.float64)
    if len(points) > min(sizes):
        from coterie.kernels.tiles import TiledRows

        tiled, rng = TiledRows(points.values), np.random.default_rng(seed)
        nearest_centres, raw, cost = np.zeros(len(points), np.int32), np.full(len(points), np.inf), importance
        for iteration in range(N_ITERATIONS):
            labels, distances = tiled.find_nearest(
                points.values[sample_indices(cost, CENTRES_PER_ITERATION, rng)]
            )
            nearest_centres = np.where(
                distances < raw, labels + iteration * CENTRES_PER_ITERATION, nearest_centres
            )
            cost = np.minimum(raw, distances, out=raw) * points.counts
        mass = np.bincount(nearest_centres, points.counts)
        inverse_size = points.counts / (mass[nearest_centres] * np.count_nonzero(mass))
        importance = points.counts / points.rows + inverse_size + cost / cost.sum()
    return [sample_by_importance(points, importance, size, seed) for size in sizes]
