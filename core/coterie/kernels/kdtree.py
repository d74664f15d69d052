"""A k-d tree whose leaves are tiles. One search serves both neighbours and the spanning tree."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.engine.tasks import report_progress
from coterie.engine.threads import map_chunks, parallel_map
from coterie.kernels.simd import LANE_COUNT
from coterie.kernels.tiles import require_width
from coterie.kernels.tree_search import Constraints, Estimator, allocate_block, traverse_tree

# Leaves this large cost little more to scan than small ones, and save most of the traversal.
LEAF_SIZE = 96
CHUNK_SIZE = 1024
BATCH_SIZE = 16 * CHUNK_SIZE
# The last levels are split one subtree at a time, on a copy of its rows that stays in the CPU cache.
SUBTREE_LEVELS = 8
# A tree of at most this many rows stays in the CPU cache, whatever the order of the queries.
CACHED_ROWS = 4096
# This many adjacent queries traverse a larger tree together, sharing each box and leaf that is fetched.
BLOCK_SIZE = 256
# An approximate search is one whose leaves overflow the CPU cache, so more queries share them.
APPROXIMATE_BLOCK_SIZE = 1024
# The search for a group's shortest edge passes its bound from block to block, so its blocks are smaller.
GROUP_BLOCK_SIZE = 64
# An approximate search skips a box past this fraction of its radius. In many dimensions, a box is much nearer
# than any of its rows.
APPROXIMATE_RADIUS = 0.625
SAMPLED_VECTOR_COUNT = 128
# Float32 estimates are used if their error is at most this fraction of the raw diagonal of nearly every leaf.
MAX_RELATIVE_ERROR, MIN_RESOLVED_FRACTION = 0.01, 0.99
# Squares of coordinates up to this, and down to its inverse, are far from float32's overflow and underflow.
MAX_FLOAT32_MAGNITUDE = 1e12


class _Search(NamedTuple):
    constraints: Constraints
    block_size: int
    share_bound: bool
    exact: bool


def _partition_rows(values: Floats) -> Ints:
    """Return the row indices of each leaf.

    A few rows are repeated so that every level splits evenly; a repeat is stored as its index +
    `len(values)`.
    """
    rows, values = len(values), np.ascontiguousarray(values)
    levels = max(0, int(np.ceil(np.log2(rows / LEAF_SIZE))))
    top_levels = max(0, levels - SUBTREE_LEVELS)

    def split_subtree(slots: Ints) -> Ints:
        subtree_values = values.take(slots, axis=0, mode="wrap")
        return slots[_split_nodes(subtree_values, len(slots), levels - top_levels)]

    subtrees = _split_nodes(values, 2**levels * -(-rows // 2**levels), top_levels)
    return np.concatenate(parallel_map(split_subtree, list(subtrees)))


def _split_nodes(values: Floats, slot_count: int, levels: int) -> Ints:
    """Split `range(slot_count)` on the widest column `levels` times. Slots past the last row wrap around."""
    slots = np.arange(slot_count)
    for level in range(levels):
        nodes = slots.reshape(2**level, -1)
        samples = values.take(nodes[:, :: max(1, nodes.shape[1] // 64)], axis=0, mode="wrap")
        widest = samples.var(axis=1).argmax(axis=1)
        keys = values.take(nodes * values.shape[1] + widest[:, None], mode="wrap")
        slots = np.take_along_axis(nodes, np.argpartition(keys, nodes.shape[1] // 2, axis=1), axis=1).ravel()
    return slots.reshape(2**levels, -1)


class KDTree:
    """A complete binary tree: node i has children 2i + 1 and 2i + 2, and all leaves are equally full."""

    def __init__(self, values: Floats, manhattan: bool) -> None:
        self.values, self.manhattan = values, manhattan
        rows = len(values)
        self._block = BLOCK_SIZE if rows > CACHED_ROWS else 1
        slots = _partition_rows(values)
        leaves, width = slots.shape
        self.order: Ints = slots[slots < rows]
        """The row indices in leaf order. Querying in this order keeps the leaves in the CPU cache."""
        padded = np.full((leaves, -(-width // LANE_COUNT) * LANE_COUNT), rows)
        padded[:, :width] = slots
        self._is_padding = (padded >= rows).reshape(-1, 1, LANE_COUNT)
        self._members = np.where(padded < rows, padded, padded[:, :1] % rows).reshape(-1, LANE_COUNT)
        self._tiles = np.ascontiguousarray(values.take(self._members, axis=0).transpose(0, 2, 1))
        self._leaf_count = leaves
        self._boxes = np.stack(self._compute_node_ranges(self._tiles), axis=1)
        np.copyto(self._tiles, np.inf, where=self._is_padding)
        self._exact_estimator = Estimator(self._boxes, np.zeros(values.shape[1]), None, 0.0)

    @cached_property
    def _block_estimator(self) -> Estimator:
        """The float32 estimator for the tree's own rows, or the exact one if float32 is too coarse."""
        dims = self.values.shape[1]
        origin = np.median(self._boxes[-self._leaf_count :], axis=(0, 1))
        boxes = self._boxes - origin
        if self.manhattan or np.abs(boxes[0]).max() > MAX_FLOAT32_MAGNITUDE:
            return self._exact_estimator
        # A sum of `dims` products errs by at most (dims + 4) eps / 2 times |p|^2 + 2 |p| |q|, which is at
        # most 5 |q|^2 + 3 |p - q|^2. The rest covers the rounding of the threshold.
        tolerance = 4 * (dims + 8) * float(np.finfo(np.float32).eps)
        lows, highs = boxes[-self._leaf_count :].transpose(1, 0, 2)
        errors = tolerance * np.square(highs).sum(axis=1) + MAX_FLOAT32_MAGNITUDE**-2
        is_resolved = errors <= MAX_RELATIVE_ERROR * np.square(highs - lows).sum(axis=1)
        if is_resolved.mean() < MIN_RESOLVED_FRACTION:
            return self._exact_estimator
        tiles = np.empty((len(self._tiles), dims + 1, LANE_COUNT), np.float32)
        centred = np.subtract(self._tiles, origin[:, None], out=tiles[:, :dims])
        tiles[:, dims] = np.einsum("ijk,ijk->ik", centred, centred)
        centred *= -2
        np.copyto(centred, 0, where=self._is_padding)
        return Estimator(boxes.astype(np.float32), origin, tiles, tolerance)

    def estimate_scanned_rows(self, k: int) -> float:
        """Estimate how many rows an exact search for one row's `k` neighbours scans."""
        starts = np.linspace(0, max(0, len(self.order) - LANE_COUNT), SAMPLED_VECTOR_COUNT).astype(np.int64)
        rows = self.order[np.unique(starts[:, None] + np.arange(min(LANE_COUNT, len(self.order))))]
        search = _Search(self._neighbour_constraints, min(self._block, LANE_COUNT), False, True)
        bounds = np.full((len(rows), k), np.inf)
        scan_count = self._run_queries(search, self.values[rows], rows, np.zeros(len(rows)), bounds)[2]
        return scan_count * LANE_COUNT / len(rows)

    def find_nearest(self, k: int, queries: Floats | None = None, exact: bool = True) -> tuple[Ints, Floats]:
        """Return the indices and raw distances of the `k` nearest rows to each of `queries`.

        With `queries=None`, each row of the tree is a query and is excluded from its own result. With
        `exact=False`, a row may be missed, but only one past `APPROXIMATE_RADIUS` times the last distance.
        """
        rows = len(self.values)
        # Tie-breaking depends on the block, and a new row's result must not depend on other queries.
        block_size = 1 if queries is not None else self._block if exact else APPROXIMATE_BLOCK_SIZE
        search = _Search(self._neighbour_constraints, block_size, False, exact)
        if queries is None:
            queries, order, query_group = self.values, self.order, np.arange(rows)
        else:
            require_width(self.values, queries)
            if not 1 <= k <= rows:
                raise ValueError(f"k must be between 1 and the row count {rows}, not {k}")
            order = np.arange(len(queries))
            if len(queries) > BATCH_SIZE and rows > CACHED_ROWS:
                order = (slots := _partition_rows(queries))[slots < len(queries)]
            query_group = np.full(len(queries), rows)
        indices, raw = np.empty((len(queries), k), np.int32), np.empty((len(queries), k))
        for start in range(0, len(order), BATCH_SIZE):
            report_progress(start / len(order))
            batch = order[start : start + BATCH_SIZE]
            bounds = np.full((len(batch), k), np.inf)
            indices[batch], raw[batch], _ = self._run_queries(
                search, queries.take(batch, axis=0), query_group[batch], np.zeros(len(batch)), bounds
            )
        return indices, raw

    def find_nearest_outside_group(
        self, rows: Ints, group: Ints, floor: Floats, bound: Floats, exact: bool = True
    ) -> tuple[Ints, Floats]:
        """Find each group's shortest outgoing edge, where an edge is no shorter than its endpoints' `floor`.

        `rows` is sorted by group. Each gets the nearest row of another group, or -1 if none is closer than
        `bound` or the result of an earlier row of its group; the distance is then a lower bound.
        """
        tiled_group = group[self._members]
        minima, maxima = self._compute_node_ranges(tiled_group)
        constraints = Constraints(np.where(minima == maxima, minima, -1), tiled_group, floor[self._members])
        search = _Search(constraints, min(self._block, GROUP_BLOCK_SIZE), True, exact)
        indices, raw, _ = self._run_queries(
            search, self.values.take(rows, axis=0), group[rows], floor[rows], bound[:, None]
        )
        return indices[:, 0], raw[:, 0]

    @property
    def _neighbour_constraints(self) -> Constraints:
        """Constraints under which each row is its own group."""
        return Constraints(np.full(len(self._boxes), -1), self._members, np.zeros(self._members.shape))

    def _run_queries(
        self, search: _Search, queries: Floats, group: Ints, floor: Floats, bounds: Floats
    ) -> tuple[Ints, Floats, int]:
        """Return the indices, the raw distances and the number of tile scans."""
        indices, raw = np.full(bounds.shape, -1, np.int32), bounds.copy()
        estimator = self._exact_estimator if search.block_size == 1 else self._block_estimator
        box_factor = 1.0 if search.exact else APPROXIMATE_RADIUS ** (1 if self.manhattan else 2)

        def process_chunk(start: int, stop: int) -> int:
            chunk = slice(start, stop)
            return traverse_tree(
                self._tiles,
                self._members,
                self.manhattan,
                *estimator,
                search.constraints,
                allocate_block(search.block_size, estimator.boxes),
                queries[chunk],
                group[chunk],
                floor[chunk],
                search.share_bound,
                box_factor,
                indices[chunk],
                raw[chunk],
            )

        return indices, raw, sum(map_chunks(process_chunk, len(queries), CHUNK_SIZE))

    def _compute_node_ranges(self, tiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the minima and maxima of `tiles` over the lanes of every node."""
        by_leaf = tiles.reshape(self._leaf_count, -1, *tiles.shape[1:])
        lows, highs = [by_leaf.min(axis=1).min(axis=-1)], [by_leaf.max(axis=1).max(axis=-1)]
        while len(lows[0]) > 1:
            lows.insert(0, np.minimum(lows[0][::2], lows[0][1::2]))
            highs.insert(0, np.maximum(highs[0][::2], highs[0][1::2]))
        return np.concatenate(lows), np.concatenate(highs)
