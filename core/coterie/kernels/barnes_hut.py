"""The gradient of t-SNE, with repulsion by the Barnes-Hut approximation (van der Maaten 2014).

The tree is traversed once per leaf instead of once per row (Barnes 1990). All rows of the leaf then share one
flat interaction list, in a loop that vectorises.
"""

from typing import Any

import numpy as np
from numba import njit

from coterie.arrays import Floats, Ints
from coterie.engine.threads import map_chunks

LEAF_SIZE = 32
# A node is treated as a point mass when its diagonal over its distance from a leaf is below this.
THETA = 0.7
# The kernel is nearly constant over a squared diagonal this small, as in the first iterations.
MIN_SQUARED_DIAGONAL = 0.02
CHUNK_ROWS = 1024
ONE = np.float32(1)


@njit(cache=True, nogil=True)
def _summarise_nodes(coordinates: Floats, offsets: Ints, nodes: Floats, mass: Floats) -> None:
    """Compute each node's bounding box, centre of mass and mass, bottom-up."""
    first_leaf = len(offsets) - 2
    for node in range(len(nodes) - 1, -1, -1):
        left, leaf = 2 * node + 1, node - first_leaf
        mass[node] = offsets[leaf + 1] - offsets[leaf] if leaf >= 0 else mass[left] + mass[left + 1]
        for dim in range(len(coordinates)):
            low, high, total = np.inf, -np.inf, 0.0
            if leaf >= 0:
                for row in range(offsets[leaf], offsets[leaf + 1]):
                    low, high = min(low, coordinates[dim, row]), max(high, coordinates[dim, row])
                    total += coordinates[dim, row]
            else:
                for child in range(left, left + 2):
                    low, high = min(low, nodes[child, 0, dim]), max(high, nodes[child, 1, dim])
                    total += nodes[child, 2, dim] * mass[child]
            nodes[node, 0, dim], nodes[node, 1, dim], nodes[node, 2, dim] = low, high, total / mass[node]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _compute_repulsion(
    coordinates: Floats,
    offsets: Ints,
    nodes: Floats,
    mass: Floats,
    start: int,
    stop: int,
    repulsion: Floats,
    axes: Any,
) -> float:
    """Fill `repulsion` for leaves `start` to `stop`, and return their part of the normalisation sum Z.

    `axes` is a tuple with an entry for each dimension, which makes their number a compile-time constant.
    """
    dims, first_leaf, total = len(axes), len(offsets) - 2, 0.0
    sources, masses = (
        np.empty((dims, coordinates.shape[1]), np.float32),
        np.empty(coordinates.shape[1], np.float32),
    )
    coefficient, stack = np.empty_like(masses), np.empty(64, np.int64)
    for leaf in range(start, stop):
        leaf_node, count, depth = first_leaf + leaf, 0, 1
        stack[0] = 0
        while depth:
            depth -= 1
            node, squared_diagonal, squared_distance = stack[depth], np.float32(0), np.float32(0)
            for dim in range(dims):
                extent, mean = nodes[node, 1, dim] - nodes[node, 0, dim], nodes[node, 2, dim]
                displacement = mean - min(max(mean, nodes[leaf_node, 0, dim]), nodes[leaf_node, 1, dim])
                squared_diagonal, squared_distance = (
                    squared_diagonal + extent * extent,
                    squared_distance + displacement * displacement,
                )
            if squared_diagonal < THETA * THETA * squared_distance + MIN_SQUARED_DIAGONAL:
                for dim in range(dims):
                    sources[dim, count] = nodes[node, 2, dim]
                masses[count] = mass[node]
                count += 1
            elif node < first_leaf:
                stack[depth], stack[depth + 1] = 2 * node + 1, 2 * node + 2
                depth += 2
            else:
                for row in range(offsets[node - first_leaf], offsets[node - first_leaf + 1]):
                    for dim in range(dims):
                        sources[dim, count] = coordinates[dim, row]
                    masses[count] = ONE
                    count += 1
        for row in range(offsets[leaf], offsets[leaf + 1]):
            similarity = np.float32(0)
            for other in range(count):
                square = ONE
                for dim in range(dims):
                    offset = coordinates[dim, row] - sources[dim, other]
                    square += offset * offset
                kernel = ONE / square
                similarity += masses[other] * kernel
                coefficient[other] = masses[other] * kernel * kernel
            # The row is in its own list, with a similarity of one.
            total += float(similarity) - 1
            for dim in range(dims):
                force, coordinate = np.float32(0), coordinates[dim, row]
                for other in range(count):
                    force += coefficient[other] * (coordinate - sources[dim, other])
                repulsion[dim, row] = force
    return total


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _compute_attraction(
    embedding: Floats, indptr: Ints, indices: Ints, weights: Floats, rows: Ints, attraction: Floats, axes: Any
) -> None:
    dims = len(axes)
    for row in rows:
        # Two axes at a time keep their sums in registers.
        for first in range(0, dims, 2):
            second, first_sum, second_sum = min(first + 1, dims - 1), np.float32(0), np.float32(0)
            for edge in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
                other, square = np.uint64(indices[edge]) * np.uint64(dims), ONE
                for dim in range(dims):
                    offset = embedding[row * dims + dim] - embedding[other + np.uint64(dim)]
                    square += offset * offset
                coefficient = weights[edge] / square
                first_sum += coefficient * (
                    embedding[row * dims + first] - embedding[other + np.uint64(first)]
                )
                second_sum += coefficient * (
                    embedding[row * dims + second] - embedding[other + np.uint64(second)]
                )
            attraction[row, first], attraction[row, second] = first_sum, second_sum


class BarnesHutGradient:
    """The t-SNE gradient for `affinities`, a sparse matrix of joint probabilities."""

    def __init__(self, affinities: Any, embedding: Floats) -> None:
        rows, dims = embedding.shape
        self._affinities = (
            affinities.indptr.astype(np.int64),
            affinities.indices.astype(np.uint32),
            affinities.data,
        )
        self._levels = max(0, int(np.ceil(np.log2(rows / LEAF_SIZE))))
        self._offsets = np.arange(2**self._levels + 1) * rows // 2**self._levels
        self._nodes = np.empty((2 ** (self._levels + 1) - 1, 3, dims), np.float32)
        self._mass = np.empty(len(self._nodes), np.float32)
        self._order = np.arange(rows)

    def rebuild_tree(self, embedding: Floats) -> None:
        """Split the rows at the median of their widest axis, level by level.

        A stale tree makes the gradient slower, never wrong.
        """
        for level in range(self._levels):
            offsets = self._offsets[:: 2 ** (self._levels - level)]
            coordinates = embedding.take(self._order, axis=0)
            low = np.minimum.reduceat(coordinates, offsets[:-1])
            extents = np.maximum.reduceat(coordinates, offsets[:-1]) - low
            node = np.repeat(np.arange(2**level), np.diff(offsets))
            projection = (coordinates - low.take(node, axis=0))[
                np.arange(len(node)), extents.argmax(axis=1)[node]
            ]
            self._order = self._order[np.argsort(node + projection / (2 * extents.max(axis=1)[node] + 1e-30))]

    def compute_gradient(self, embedding: Floats, exaggeration: float) -> Floats:
        """Return a quarter of the gradient of the Kullback-Leibler divergence."""
        coordinates, axes = (
            np.ascontiguousarray(embedding.take(self._order, axis=0).T),
            (0,) * embedding.shape[1],
        )
        repulsion, attraction, n_leaves = (
            np.empty_like(coordinates),
            np.empty_like(embedding),
            len(self._offsets) - 1,
        )
        _summarise_nodes(coordinates, self._offsets, self._nodes, self._mass)

        def process_chunk(start: int, stop: int) -> float:
            rows = np.arange(self._offsets[start], self._offsets[stop])
            _compute_attraction(embedding.ravel(), *self._affinities, rows, attraction, axes)
            return _compute_repulsion(
                coordinates, self._offsets, self._nodes, self._mass, start, stop, repulsion, axes
            )

        total = sum(map_chunks(process_chunk, n_leaves, max(CHUNK_ROWS // LEAF_SIZE, n_leaves // 16)))
        inverse_order = np.empty_like(self._order)
        inverse_order[self._order] = np.arange(len(inverse_order))
        return exaggeration * attraction - repulsion.take(inverse_order, axis=1).T / np.float32(
            max(total, 1e-12)
        )
