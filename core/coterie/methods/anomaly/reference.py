"""The reference sample of normal rows. Anomalies that remain in it would mask each other."""

import numpy as np

from coterie.arrays import Bools, Floats
from coterie.kernels.distances import compute_pairwise_distances
from coterie.kernels.neighbours import find_nearest
from coterie.kernels.points import Points
from coterie.methods.anomaly.base import MATCH_TOLERANCE

SAMPLE_ROWS, SAMPLE_CELLS = 8192, 4_000_000
PROBE_COUNT = 512
MIN_CLUSTER_FRACTION = 0.05
"""A cluster with a smaller fraction of the rows has its neighbours outside itself, and is anomalous."""
MAX_REMOVED_FRACTION = 0.2
FENCE_IQRS = 3.0
"""Tukey's "far out", in interquartile ranges of the log radius."""


def draw_sample(points: Points, seed: int, size: int = SAMPLE_ROWS) -> Floats:
    """Return a shuffled sample of rows, duplicates included."""
    size = min(size, max(PROBE_COUNT, SAMPLE_CELLS // points.values.shape[1]))
    return points.values[np.random.default_rng(seed).permutation(points.sample_rows(size, seed))]


def find_inliers(sample: Floats) -> Bools:
    """Return whether each row of a shuffled `sample` has a k-nearest-neighbour radius within the fence."""
    # Distances come from a matrix product, in which an extreme value would cause cancellation error.
    low, median, high = np.quantile(sample, [0.01, 0.5, 0.99], axis=0)
    limit = 1e4 * (np.max(high - low) or 1)
    sample = np.clip(sample - median, -limit, limit)
    distances = compute_pairwise_distances(sample, sample[:PROBE_COUNT], "euclidean")
    rank = min(distances.shape[1] - 1, max(3, int(MIN_CLUSTER_FRACTION * distances.shape[1])))
    radius = np.partition(distances, rank, axis=1)[:, rank]
    lower_quartile, upper_quartile, min_fence = np.quantile(
        radius, [0.25, 0.75, 1 - MAX_REMOVED_FRACTION], method="higher"
    )
    fence = (
        upper_quartile * (upper_quartile / max(lower_quartile, upper_quartile / 2)) ** FENCE_IQRS
        if upper_quartile
        else 0
    )
    return radius <= max(fence, min_fence) + 1e-6 * radius.mean()


def sample_inliers(points: Points, seed: int, size: int = SAMPLE_ROWS) -> tuple[Floats, int]:
    """Return a shuffled sample without its isolated rows, and the sample size before their removal."""
    sample = draw_sample(points, seed, size)
    return sample[find_inliers(sample)], len(sample)


def compute_neighbour_distances(rows: Floats, values: Floats, k: int, metric: str = "euclidean") -> Floats:
    """Return the mean distance to the `k` nearest of `rows`, excluding the row but not its duplicates."""
    distances = find_nearest(rows, values, k + 1, metric)[1]
    return np.where(
        distances[:, 0] <= MATCH_TOLERANCE, distances[:, 1:].mean(axis=1), distances[:, :-1].mean(axis=1)
    )


def compute_typical_variance(rows: Floats, points: Points) -> float:
    """Return the median variance of the numeric features: the unit of variance floors."""
    variances = rows.var(axis=0)[~get_indicator_mask(points)]
    return float(np.median(variances[variances > 1e-20])) if (variances > 1e-20).any() else 1.0


def get_indicator_mask(points: Points) -> Bools:
    """Return a mask of the category features. Their variance reflects level frequency, not a scale."""
    is_indicator = np.zeros(points.values.shape[1], bool)
    for features in points.categories:
        is_indicator[features] = True
    return is_indicator
