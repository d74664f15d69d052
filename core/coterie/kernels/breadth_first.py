"""Breadth-first search of a neighbour graph, from the boundaries between clusters inwards."""

import numpy as np
from numba import njit

from coterie.arrays import Floats, Ints


def compute_level_weights(
    indptr: Ints, indices: Ints, weights: Floats, labels: Ints
) -> tuple[Floats, Floats]:
    """Return, by cluster, the weight of its outgoing edges and the largest weight between adjacent depths.

    A point's depth is its number of edges from a boundary. The graph is symmetric, in CSR form.
    """
    boundary_weight, level_weight, max_level_weight = np.zeros((3, labels.max() + 1))
    depth, queue = np.full((2, len(labels)), -1)
    _search_breadth_first(
        indptr, indices, weights, labels, depth, queue, boundary_weight, level_weight, max_level_weight
    )
    return boundary_weight, max_level_weight


@njit(cache=True, nogil=True)
def _search_breadth_first(
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    labels: Ints,
    depth: Ints,
    queue: Ints,
    boundary_weight: Floats,
    level_weight: Floats,
    max_level_weight: Floats,
) -> None:
    tail = 0
    for point in range(len(labels)):
        for edge in range(indptr[point], indptr[point + 1]):
            if labels[indices[edge]] != labels[point]:
                boundary_weight[labels[point]] += weights[edge]
                depth[point] = 0
        if not depth[point]:
            queue[tail], tail = point, tail + 1
    head = 0
    while head < tail:
        level = queue[head:tail]
        head = tail
        for point in level:
            for edge in range(indptr[point], indptr[point + 1]):
                other = indices[edge]
                if depth[other] < 0:
                    depth[other], queue[tail], tail = depth[point] + 1, other, tail + 1
                level_weight[labels[point]] += weights[edge] * (depth[other] > depth[point])
        for cluster in range(len(level_weight)):
            max_level_weight[cluster], level_weight[cluster] = (
                max(max_level_weight[cluster], level_weight[cluster]),
                0.0,
            )
