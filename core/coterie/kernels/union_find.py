"""Union-find kernels: growing a spanning forest, and ordering the leaves of its merge tree."""

import numpy as np
from numba import njit

from coterie.arrays import Floats, Ints


@njit(inline="always")
def find_root(parent: Ints, point: int) -> int:
    while parent[point] != point:
        parent[point] = parent[parent[point]]
        point = parent[point]
    return point


@njit(cache=True, nogil=True)
def update_shortest_edges(
    rows: Ints,
    neighbour_indices: Ints,
    raw: Floats,
    first_columns: Ints,
    core: Floats,
    components: Ints,
    min_lengths: Floats,
    min_edges: Ints,
) -> None:
    """Update each component's shortest outgoing edge. Each row's neighbours are sorted by distance.

    `first_columns` counts each row's leading neighbours that are known to be in its component, and is
    updated.
    """
    for index in range(len(rows)):
        row = rows[index]
        component = components[row]
        if core[row] >= min_lengths[component]:
            continue
        for column in range(first_columns[index], neighbour_indices.shape[1]):
            other, length = neighbour_indices[index, column], max(raw[index, column], core[row])
            if other < 0 or length >= min_lengths[component]:
                break
            if components[other] == component:
                first_columns[index] += first_columns[index] == column
                continue
            length = max(length, core[other])
            if length < min_lengths[component]:
                min_lengths[component], min_edges[component, 0], min_edges[component, 1] = length, row, other


@njit(cache=True, nogil=True)
def merge_components(
    components: Ints, min_lengths: Floats, min_edges: Ints, ends: Ints, lengths: Floats, n_edges: int
) -> int:
    """Add the `min_edges` that close no cycle, relabel `components`, and return the number of edges."""
    for component in range(len(components)):
        if min_edges[component, 0] >= 0:
            first, second = (
                find_root(components, min_edges[component, 0]),
                find_root(components, min_edges[component, 1]),
            )
            if first != second:
                components[first] = second
                ends[n_edges, 0], ends[n_edges, 1], lengths[n_edges] = (
                    min_edges[component, 0],
                    min_edges[component, 1],
                    min_lengths[component],
                )
                n_edges += 1
    for point in range(len(components)):
        components[point] = find_root(components, point)
    return n_edges


def order_leaves(ends: Ints, counts: Ints, order: Ints, merge_after: Ints, lost_at: Ints) -> None:
    """Fill the arrays of a `Hierarchy`, appending the smaller cluster to the larger at each merge."""
    size = len(counts)
    successor, merge_at = np.empty((2, size), np.int64)
    _order_leaves(
        ends,
        order,
        merge_after,
        lost_at,
        np.arange(size),
        np.arange(size),
        counts.copy(),
        successor,
        merge_at,
    )


@njit(cache=True, nogil=True)
def _order_leaves(
    ends: Ints,
    order: Ints,
    merge_after: Ints,
    lost_at: Ints,
    parent: Ints,
    last: Ints,
    mass: Ints,
    successor: Ints,
    merge_at: Ints,
) -> None:
    size = len(order)
    for merge in range(size - 1):
        large, small = find_root(parent, ends[merge, 0]), find_root(parent, ends[merge, 1])
        if mass[small] > mass[large]:
            large, small = small, large
        successor[last[large]], merge_at[small], lost_at[small] = small, merge, mass[small]
        parent[small], last[large] = large, last[small]
        mass[large] += mass[small]
    point = find_root(parent, 0)
    order[0], lost_at[point] = point, mass[point]
    for position in range(1, size):
        point = successor[point]
        order[position], merge_after[position - 1] = point, merge_at[point]
