"""Making another clustering strictly coarser or finer than a partition, with the fewest changes."""

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.kernels.neighbours import find_nearest
from coterie.kernels.points import Points
from coterie.methods.clustering.base import NOISE, Partition, build_partition
from coterie.methods.clustering.edits import regroup_clusters


def coarsen_partition(points: Points, partition: Partition, other: Partition) -> Partition:
    """Merge the clusters that lie mostly in the same cluster of `other`."""
    parents = _count_overlaps(points, partition, other).argmax(axis=1)
    _, largest_members, codes = np.unique(parents, return_index=True, return_inverse=True)
    return regroup_clusters(points, partition, largest_members[codes])


def refine_partition(points: Points, partition: Partition, other: Partition) -> Partition:
    """Split each cluster by the clusters of `other` that lie mostly in it. Other rows join the nearest of
    those.

    The result's `numbers` are indexed by a label of `partition` and one of `other`.
    """
    from scipy.sparse import csr_array

    overlaps, is_clustered = _count_overlaps(points, partition, other), other.labels != NOISE
    members = csr_array(
        (points.counts[is_clustered], (other.labels[is_clustered], np.flatnonzero(is_clustered))),
        (other.count, len(points)),
    )
    centres, parents = members @ points.values / other.sizes[:, None], overlaps.argmax(axis=0)
    # A parent's largest child keeps the parent's number and colour. The other children come after all
    # parents.
    raw_labels = np.repeat([*range(partition.count), NOISE], other.count + 1).reshape(-1, other.count + 1)
    for parent in np.unique(parents):
        children = np.flatnonzero(parents == parent)
        child_labels = np.where(children == children[0], parent, partition.count + children)
        nearest = find_nearest(centres[children], centres, 1, points.metric)[0][:, 0]
        nearest[children] = np.arange(len(children))
        raw_labels[parent, :-1] = child_labels[nearest]
    colours: Ints = np.zeros(partition.count + other.count, np.int64)
    new_labels = np.unique(raw_labels[raw_labels >= partition.count])
    colours[: partition.count] = partition.colours
    colours[new_labels] = np.setdiff1d(np.arange(len(colours)), partition.colours)[: len(new_labels)]
    result = build_partition(raw_labels[partition.labels, other.labels], points.counts, colours)
    return Partition(result.labels, result.sizes, result.colours, result.numbers[raw_labels])


def _count_overlaps(points: Points, partition: Partition, other: Partition) -> Floats:
    """Count the rows by cluster of `partition` and of `other`, without noise."""
    overlaps = np.zeros((partition.count + 1, other.count + 1))
    np.add.at(overlaps, (partition.labels, other.labels), points.counts)
    return overlaps[:-1, :-1]
