"""Cluster stability: whether the same clusters are recovered from resamples of the rows (Hennig 2007)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.engine.tasks import report_progress
from coterie.evaluation.agreement import build_contingency_table
from coterie.evaluation.subsample import Subsample
from coterie.kernels.landmarks import select_points
from coterie.kernels.neighbours import find_nearest
from coterie.kernels.points import Points
from coterie.methods.clustering.base import NOISE, Partition

RESAMPLES, RESAMPLE_FRACTION = 10, 0.8

Refit = Callable[[Points, Ints, Floats], Ints]
"""Refit on some points, choosing the cut from their old labels, and predict labels for other rows."""


@dataclass(frozen=True)
class Stability:
    by_cluster: Floats
    """The mean Jaccard index with the recovered cluster; NaN for a cluster that the subsample misses."""
    overall: float
    points: Points
    support: Floats
    """For each subsample point, how often it was assigned to each cluster, and last to noise."""


def compute_stability(subsample: Subsample, refit: Refit) -> Stability:
    """Refit on resamples of `subsample`, and measure how well each cluster is recovered."""
    points, rng = subsample.points, np.random.default_rng(0)
    row_labels = subsample.labels[points.inverse]
    sizes = np.bincount(row_labels + 1, minlength=subsample.count + 1)[1:]
    support, overlap = np.zeros((len(points), subsample.count + 1), np.float32), np.zeros(subsample.count)
    for run in range(RESAMPLES):
        report_progress(run / RESAMPLES)
        chosen = rng.permutation(points.list_rows())[: round(RESAMPLE_FRACTION * points.rows)]
        resample = select_points(points, chosen)
        new_labels = (
            refit(resample, subsample.labels[np.unique(chosen)], points.values)
            if len(resample) > 1
            else 0 * subsample.labels
        )
        # Each new cluster is matched to the old one that most of its rows are from.
        matched_cluster = build_contingency_table(new_labels[points.inverse], row_labels).argmax(axis=1) - 1
        matched_cluster[0] = NOISE
        matched_labels = matched_cluster[new_labels + 1]
        support[np.arange(len(points)), matched_labels] += 1
        intersection, matched_sizes = (
            np.bincount(matched_labels + 1, weights, subsample.count + 1)[1:]
            for weights in (points.counts * (matched_labels == subsample.labels), points.counts)
        )
        overlap += intersection / np.maximum(1, sizes + matched_sizes - intersection) / RESAMPLES
    overall = float(overlap @ sizes / max(1, float(sizes.sum())))
    return Stability(np.where(sizes > 0, overlap, np.nan), overall, points, support / RESAMPLES)


def compute_point_stability(points: Points, partition: Partition, stability: Stability) -> Floats:
    """Return how often each point's nearest subsample point was assigned to this point's cluster."""
    nearest_points = find_nearest(stability.points.values, points.values, 1, points.metric)[0][:, 0]
    return stability.support[nearest_points, partition.labels]
