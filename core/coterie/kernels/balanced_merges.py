"""The order in which Genie (Gagolewski, Bartoszuk and Cena 2016) merges a spanning tree's edges."""

import numpy as np
from numba import njit

from coterie.arrays import Bools, Ints
from coterie.kernels.union_find import find_root


def compute_genie_order(ends: Ints, counts: Ints, threshold: float) -> Ints:
    """Return the edge indices in merge order, given `ends` sorted by length.

    Each step merges the shortest edge or, while the Gini index of cluster sizes exceeds `threshold`, the
    shortest edge incident to a smallest cluster.
    """
    order, size = np.empty(len(ends), np.int64), counts.astype(np.int64)
    # The Gini index's numerator: the differences in size, summed over all pairs of clusters.
    gini_numerator = int(np.sort(size) @ np.arange(1 - len(size), len(size), 2))
    sizes, multiplicities = np.unique(size, return_counts=True)
    size_counts = np.zeros((len(size) + 1, 2), np.int64)
    size_counts[: len(sizes), 0], size_counts[: len(sizes), 1] = sizes, multiplicities
    parent, is_merged = np.arange(len(size)), np.zeros(len(ends), bool)
    _merge_edges(
        ends, size, threshold * size.sum(), gini_numerator, size_counts, len(sizes), parent, is_merged, order
    )
    return order


@njit(cache=True, nogil=True)
def _merge_edges(
    ends: Ints,
    size: Ints,
    gini_limit: float,
    gini_numerator: int,
    size_counts: Ints,
    n_sizes: int,
    parent: Ints,
    is_merged: Bools,
    order: Ints,
) -> None:
    """Fill `order`. The first `n_sizes` rows of `size_counts` hold each cluster size and its frequency."""
    shortest = cursor = cursor_size = 0
    for merge in range(len(ends)):
        while is_merged[shortest]:
            shortest += 1
        edge = shortest
        if gini_numerator > gini_limit * (len(ends) - merge):
            min_size = size_counts[0, 0]
            for size_index in range(n_sizes):
                min_size = min(min_size, size_counts[size_index, 0])
            # Clusters only grow, so the cursor for one size never moves backwards.
            edge = cursor if min_size == cursor_size else shortest
            while is_merged[edge] or (
                size[find_root(parent, ends[edge, 0])] != min_size
                and size[find_root(parent, ends[edge, 1])] != min_size
            ):
                edge += 1
            cursor, cursor_size = edge, min_size
        is_merged[edge], order[merge] = True, edge
        target, source = find_root(parent, ends[edge, 0]), find_root(parent, ends[edge, 1])
        for rows, change in ((size[target], -1), (size[source], -1), (size[target] + size[source], 1)):
            slot = n_sizes
            for size_index in range(n_sizes):
                gini_numerator += change * size_counts[size_index, 1] * abs(rows - size_counts[size_index, 0])
                slot = size_index if size_counts[size_index, 0] == rows else slot
            if slot == n_sizes:
                size_counts[slot, 0], size_counts[slot, 1], n_sizes = rows, 0, n_sizes + 1
            size_counts[slot, 1] += change
            if not size_counts[slot, 1]:
                n_sizes -= 1
                size_counts[slot, 0], size_counts[slot, 1] = size_counts[n_sizes, 0], size_counts[n_sizes, 1]
        parent[source] = target
        size[target] += size[source]
