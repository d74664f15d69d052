"""Silhouette scores: how well each row fits its cluster."""

from dataclasses import dataclass

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.kernels.points import Points
from coterie.kernels.sampling import Sample, sample_by_importance
from coterie.kernels.silhouette import SAMPLE_SIZE, compute_mean_silhouette, compute_silhouettes
from coterie.methods.clustering.base import Partition

PROFILE_STEPS = 60


@dataclass(frozen=True)
class Silhouettes:
    """Noise is left out; `coverage` is the share of rows that remain."""

    mean: float | None
    undefined: str
    """Why there is no mean, where there is none."""
    coverage: float
    profiles: dict[int, Floats]
    """For each cluster, its rows' scores at evenly spaced ranks, best first."""


def _draw_stratified_sample(
    points: Points, partition: Partition, size: int, seed: int = 0
) -> tuple[Sample, Ints]:
    """Draw a weighted sample that keeps small clusters, and return it with its labels."""
    noise_count = max(1, points.rows - int(partition.sizes.sum()))
    stratum_sizes = np.append(partition.sizes, noise_count)[partition.labels] * (partition.count + 1)
    sample = sample_by_importance(
        points, points.counts * (1 / points.rows + 0.25 / stratum_sizes), size, seed
    )
    return sample, partition.labels[sample.indices]


def compute_silhouette_profiles(points: Points, partition: Partition) -> Silhouettes:
    """Compute the mean silhouette and each cluster's score quantiles, on a sample."""
    coverage = float(partition.sizes.sum() / points.rows)
    if partition.count < 2:
        return Silhouettes(None, "it takes two clusters to compare", coverage, {})
    if partition.sizes[0] == 1:
        return Silhouettes(None, "every cluster is a single row", coverage, {})
    sample, labels = _draw_stratified_sample(points, partition, SAMPLE_SIZE)
    (scores,) = compute_silhouettes(points, sample, [labels])
    ranks = np.linspace(1, 0, PROFILE_STEPS)
    profiles = {
        int(cluster): np.quantile(
            scores[labels == cluster], ranks, weights=sample.weights[labels == cluster], method="inverted_cdf"
        )
        for cluster in np.unique(labels[~np.isnan(scores)])
    }
    return Silhouettes(compute_mean_silhouette(scores, sample.weights), "", coverage, profiles)
