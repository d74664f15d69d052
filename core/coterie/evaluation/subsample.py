"""The subsample on which a clustering is evaluated."""

from dataclasses import dataclass

import numpy as np

from coterie.arrays import Ints
from coterie.evaluation.traits import sample_group_rows
from coterie.kernels.landmarks import select_points
from coterie.kernels.points import Points
from coterie.methods.clustering.base import Partition

SUBSAMPLE_ROWS = 1500
# Enough rows for a small cluster to be its own neighbourhood.
MIN_ROWS_PER_CLUSTER = 20


@dataclass(frozen=True)
class Subsample:
    points: Points
    labels: Ints
    """By point of the subsample."""
    count: int
    """The number of clusters in the whole table."""


def draw_subsample(points: Points, partition: Partition) -> Subsample:
    """Draw a uniform sample, with extra rows from the clusters that it undersamples."""
    chosen = points.sample_rows(SUBSAMPLE_ROWS, 0)
    if points.rows > SUBSAMPLE_ROWS:
        row_points = points.list_rows()
        sampled_counts = np.bincount(partition.labels[chosen] + 1, minlength=partition.count + 1)[1:]
        by_cluster = sample_group_rows(
            partition.labels[row_points], partition.count, 4 * MIN_ROWS_PER_CLUSTER
        )
        undersampled = [
            cluster for cluster in range(len(by_cluster)) if sampled_counts[cluster] < MIN_ROWS_PER_CLUSTER
        ]
        extra = [
            np.random.default_rng(0).permutation(by_cluster[label])[:MIN_ROWS_PER_CLUSTER]
            for label in undersampled
        ]
        chosen = np.concatenate(
            [
                chosen[~np.isin(partition.labels[chosen], undersampled)],
                *(row_points[rows] for rows in extra),
            ]
        )
    return Subsample(select_points(points, chosen), partition.labels[np.unique(chosen)], partition.count)
