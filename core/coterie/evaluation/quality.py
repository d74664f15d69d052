"""The standard quality scores of a clustering. Noise is excluded from all of them."""

from dataclasses import dataclass

import numpy as np

from coterie.arrays import Ints
from coterie.evaluation.agreement import (
    build_contingency_table,
    compute_adjusted_rand,
    compute_mutual_information,
)
from coterie.evaluation.columns import encode_category
from coterie.evaluation.profiles import MAX_CLUSTERS, cross_tabulate
from coterie.evaluation.subsample import Subsample
from coterie.kernels.distances import compute_pairwise_distances
from coterie.kernels.neighbours import find_neighbours
from coterie.kernels.points import Points
from coterie.kernels.spanning_tree import build_spanning_tree
from coterie.methods.clustering.base import Partition
from coterie.tables.table import Table

MIN_SAMPLES = 5
MAX_CLASSES = 20
BLOCK_CELLS = 1_000_000


@dataclass(frozen=True)
class Comparison:
    """Clusters against a column of known classes, over the rows that have both."""

    column: str
    adjusted_rand: float
    mutual_information: float
    counts: Ints
    """Clusters by classes."""
    classes: tuple[str, ...]


def compute_centroid_scores(points: Points, partition: Partition) -> tuple[float, float]:
    """Compute Davies-Bouldin (1979) and Calinski-Harabasz (1974) on all rows of two clusters or more."""
    from scipy.sparse import csr_array

    clustered, count, sizes = np.flatnonzero(partition.labels >= 0), partition.count, partition.sizes
    labels, counts = partition.labels[clustered], points.counts[clustered]
    centres = csr_array((counts / sizes[labels], (labels, clustered)), (count, len(points))) @ points.values
    blocks = np.array_split(clustered, 1 + len(clustered) * centres.shape[1] // BLOCK_CELLS)
    squares = np.concatenate(
        [((points.values[block] - centres[partition.labels[block]]) ** 2).sum(axis=1) for block in blocks]
    )
    radius = np.bincount(labels, counts * np.sqrt(squares)) / sizes
    max_ratios = np.empty(count)
    for start in range(0, count, step := max(1, BLOCK_CELLS // count)):
        distances = compute_pairwise_distances(centres[start : start + step], centres, "euclidean")
        np.fill_diagonal(distances[:, start:], np.inf)
        ratios = (radius[start : start + step, None] + radius) / np.where(distances > 0, distances, np.inf)
        max_ratios[start : start + step] = ratios.max(axis=1)
    between, within = sizes @ ((centres - sizes @ centres / sizes.sum()) ** 2).sum(axis=1), counts @ squares
    return float(max_ratios.mean()), float(
        between * (sizes.sum() - count) / (within * (count - 1)) if within else np.inf
    )


def compute_density_score(subsample: Subsample) -> float:
    """Compute a density-based validity index from -1 to 1, as in DBCV (Moulavi and others 2014).

    It compares each cluster's distance to the others with its longest internal edge in the
    mutual-reachability spanning tree. An edge to a leaf is not internal.
    """
    points, labels = subsample.points, subsample.labels
    tree = build_spanning_tree(points, find_neighbours(points, MIN_SAMPLES), MIN_SAMPLES)
    first, second = labels[tree.ends.T]
    inner = (first == second) & (np.bincount(tree.ends.ravel())[tree.ends] > 1).all(axis=1)
    sparseness, separation = np.zeros(subsample.count + 1), np.full(subsample.count + 1, tree.lengths.max())
    np.maximum.at(sparseness, first[inner], tree.lengths[inner])
    for label, other in ((first, second), (second, first)):
        np.minimum.at(
            separation, label[(label != other) & (other >= 0)], tree.lengths[(label != other) & (other >= 0)]
        )
    scores = (separation - sparseness) / np.maximum(np.maximum(separation, sparseness), 1e-300)
    return float(np.average(scores[labels], weights=points.counts * (labels >= 0)))


def compare_with_classes(table: Table, column: str, labels: Ints, included_rows: Ints) -> Comparison:
    """Compare `labels` with the classes in `column`. Noise counts as one more cluster in the two scores."""
    classes = encode_category(column, table.frame[column])
    rows = included_rows[classes.codes[included_rows] >= 0]
    joint_counts = build_contingency_table(labels[rows], classes.codes[rows])
    counts, names = cross_tabulate(classes, labels, min(labels.max() + 1, MAX_CLUSTERS), MAX_CLASSES)
    return Comparison(
        column, compute_adjusted_rand(joint_counts), compute_mutual_information(joint_counts), counts, names
    )
