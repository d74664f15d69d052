"""HDBSCAN's excess-of-mass cluster selection, in two passes over a merge tree of weighted points.

The hdbscan library gives the same clusters, but takes seconds at a million rows: too long for a slider. Nodes
are the points and then the merges. A node's density is the inverse of the distance at which it forms.
"""

import numpy as np
from numba import njit

from coterie.arrays import Bools, Floats, Ints
from coterie.kernels.union_find import find_root


def link_nodes(ends: Ints, parent: Ints, sizes: Ints) -> None:
    """Fill in each node's parent and each merge's row count. `sizes` starts with the points' counts."""
    _link_nodes(ends, parent, sizes, np.arange(len(parent)))


@njit(cache=True, nogil=True)
def _link_nodes(ends: Ints, parent: Ints, sizes: Ints, roots: Ints) -> None:
    n_points = len(ends) + 1
    for merge in range(len(ends)):
        node = n_points + merge
        for side in range(2):
            child = find_root(roots, ends[merge, side])
            parent[child] = roots[child] = node
            sizes[node] += sizes[child]
    parent[-1] = len(parent) - 1


def select_clusters(
    parent: Ints, sizes: Ints, density: Floats, min_cluster_size: int, labels: Ints, probabilities: Floats
) -> None:
    """Fill `labels` and `probabilities` for the clusters of greatest stability.

    A cluster is a chain of nodes of at least `min_cluster_size` rows, which ends where two such nodes merge.
    """
    size = len(parent)
    _select_clusters(
        parent,
        sizes,
        density,
        min_cluster_size,
        labels,
        probabilities,
        np.zeros(size, np.int8),
        np.zeros(size),
        np.zeros(size),
        np.zeros(size),
        np.zeros(size, bool),
        np.full(size, -1, np.int32),
        density.copy(),
    )


@njit(cache=True, nogil=True)
def _select_clusters(
    parent: Ints,
    sizes: Ints,
    density: Floats,
    min_cluster_size: int,
    labels: Ints,
    probabilities: Floats,
    large_child_count: Ints,
    stability: Floats,
    child_stability: Floats,
    max_density: Floats,
    is_selected: Bools,
    node_labels: Ints,
    exit_density: Floats,
) -> None:
    root = len(parent) - 1
    for node in range(root):
        large_child_count[parent[node]] += sizes[node] >= min_cluster_size
    # Bottom-up: a chain's stability sums, over its rows, the density range in which each belongs to it.
    for node in range(root):
        if sizes[node] >= min_cluster_size:
            parent_node = parent[node]
            if large_child_count[node] != 1:
                max_density[node] = density[node]
            stability[node] += sizes[node] * (density[node] - density[parent_node])
            if large_child_count[parent_node] == 1:
                stability[parent_node], child_stability[parent_node], max_density[parent_node] = (
                    stability[node],
                    child_stability[node],
                    max_density[node],
                )
            else:
                is_selected[node] = stability[node] >= child_stability[node]
                child_stability[parent_node] += max(stability[node], child_stability[node])
    # Top-down: the highest selected chain labels all of its descendants.
    n_clusters = 0
    for node in range(root - 1, -1, -1):
        parent_node = parent[node]
        if sizes[node] < min_cluster_size:
            exit_density[node] = exit_density[parent_node]
        if node_labels[parent_node] >= 0:
            node_labels[node], max_density[node] = node_labels[parent_node], max_density[parent_node]
        elif is_selected[node]:
            node_labels[node] = n_clusters
            n_clusters += 1
    for point in range(len(labels)):
        labels[point] = node_labels[point]
        probabilities[point] = (
            min(1.0, exit_density[point] / max_density[point]) if node_labels[point] >= 0 else 0.0
        )
