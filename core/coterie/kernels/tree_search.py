"""The k-d tree's traversal, for blocks of queries that share each box and tile that is fetched.

Float32 estimates may skip a box or a tile, but only where their error bound shows that it holds no result.
Every distance that is returned is computed in float64.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from coterie.arrays import Floats, Ints
from coterie.kernels.simd import (
    LANE_COUNT,
    broadcast_scalar,
    compile_inlined,
    find_lowest_bit,
    load_vector,
    multiply_add,
    store_vector,
    sum_lanes,
)
from coterie.kernels.tiles import compute_tile_distances

MAX_DEPTH = 32
# Added to each squared norm, so that a float32 threshold never underflows to zero.
MIN_NORM = 1e-24


class Estimator(NamedTuple):
    """The arrays on which a search prunes. They are either float32, or the exact float64 ones."""

    boxes: Floats
    """With shape (nodes, 2, columns): the minima, then the maxima."""
    origin: Floats
    """What was subtracted from the coordinates before rounding."""
    tiles: Floats | None
    """-2 times the coordinates, and then their squared norm. None if `boxes` is exact."""
    tolerance: float
    """A bound on the error of an estimate, relative to the raw distance plus the query's squared norm."""


class Constraints(NamedTuple):
    """A query skips the rows of its own group, and no distance is less than either row's floor."""

    node_group: Ints
    """The group of all of a node's rows, or -1 if they differ."""
    group: Ints
    """With shape (tiles, lanes), as is `floor`."""
    floor: Floats


@compile_inlined
def _compute_box_distances(
    boxes: Floats, node: int, block: Floats, size: int, vectors: int, manhattan: bool, out: Floats, slot: int
) -> float:
    """Fill `out[slot]` with the raw distances to a node's box for the mask of `vectors`; return their sum."""
    total, dims = 0.0, block.shape[1]
    if size == 1:
        for dim in range(dims):
            offset = block[0, dim, 0] - min(max(block[0, dim, 0], boxes[node, 0, dim]), boxes[node, 1, dim])
            total += abs(offset) if manhattan else offset * offset
        out[slot, 0, 0] = total
        return total
    totals = zeros = broadcast_scalar(block.dtype.type(0))
    while vectors:
        vector, sums = find_lowest_bit(vectors), zeros
        vectors &= vectors - 1
        for dim in range(dims):
            low, high = broadcast_scalar(boxes[node, 0, dim]), broadcast_scalar(boxes[node, 1, dim])
            x = load_vector(block, (vector, dim, 0))
            offsets = x - min(max(x, low), high)
            sums = sums + (abs(offsets) if manhattan else offsets * offsets)
        store_vector(out, (slot, vector, 0), sums)
        totals = totals + sums
    return sum_lanes(totals)


@compile_inlined
def _filter_queries(tiles: Floats, tile: int, rounded: Floats, active: Ints, count: int, out: Ints) -> int:
    """Copy to `out` those of `active[:count]` whose estimate for any lane is below their threshold.

    A row of `rounded` is a query and then its threshold. Return the number copied.
    """
    candidate_count, dims = 0, rounded.shape[1] - 1
    # Two queries share each load. The loop has no branch on their results, which would be unpredictable.
    for index in range(0, count, 2):
        first, second = active[index], active[min(index + 1, count - 1)]
        first_sums = second_sums = load_vector(tiles, (tile, dims, 0))
        for dim in range(dims):
            values = load_vector(tiles, (tile, dim, 0))
            first_sums = multiply_add(values, broadcast_scalar(rounded[first, dim]), first_sums)
            second_sums = multiply_add(values, broadcast_scalar(rounded[second, dim]), second_sums)
        out[candidate_count] = first
        candidate_count += (first_sums < broadcast_scalar(rounded[first, dims])) != 0
        out[candidate_count] = second
        candidate_count += ((second_sums < broadcast_scalar(rounded[second, dims])) != 0) & (second != first)
    return candidate_count


@compile_inlined
def _insert_neighbour(indices: Ints, raw: Floats, query: int, other: int, distance: float) -> None:
    # Unsigned indices skip numba's handling of negative ones.
    slot, one = np.uint64(indices.shape[1] - 1), np.uint64(1)
    while slot and raw[query, slot - one] > distance:
        raw[query, slot], indices[query, slot] = raw[query, slot - one], indices[query, slot - one]
        slot -= one
    raw[query, slot], indices[query, slot] = distance, other


class Block(NamedTuple):
    """One thread's scratch arrays for a block of queries. Masks hold one bit per vector of `LANE_COUNT`."""

    size: int
    vectors: Floats
    """The queries, with shape (vectors, columns, lanes)."""
    rounded: Floats
    """The queries as rows, each followed by its threshold for `Estimator.tiles`."""
    norms: Floats
    groups: Floats
    thresholds: Floats
    """A query skips a box at this distance or more."""
    box_distances: Floats
    """With shape (slots, vectors, lanes). The children at one depth use two adjacent slots."""
    stack: Ints
    """Each entry is a node, its slot and its mask of vectors."""
    active: Ints
    candidates: Ints
    distances: Floats


def allocate_block(size: int, boxes: Floats) -> Block:
    """Return the scratch arrays for `size` queries, at most 63 vectors, in the dtype of `boxes`."""
    vector_count, dims, dtype = -(-size // LANE_COUNT), boxes.shape[2], boxes.dtype
    lane_count = vector_count * LANE_COUNT
    return Block(
        size,
        vectors=np.zeros((vector_count, dims, LANE_COUNT), dtype),
        rounded=np.empty((size, dims + 1), dtype),
        norms=np.empty(size),
        groups=np.zeros(lane_count),
        thresholds=np.zeros(lane_count, dtype),
        box_distances=np.zeros((2 * MAX_DEPTH, vector_count, LANE_COUNT), dtype),
        stack=np.empty((MAX_DEPTH, 3), np.int64),
        active=np.empty(size, np.uint32),
        candidates=np.empty(size + 1, np.uint32),
        distances=np.empty(LANE_COUNT),
    )


@njit(cache=True, nogil=True)
def traverse_tree(
    tiles: Floats,
    members: Ints,
    manhattan: bool,
    boxes: Floats,
    origin: Floats,
    rounded_tiles: Floats | None,
    tolerance: float,
    constraints: Constraints,
    block: Block,
    queries: Floats,
    query_group: Ints,
    query_floor: Floats,
    share_bound: bool,
    box_factor: float,
    indices: Ints,
    raw: Floats,
) -> int:
    """Traverse the tree once per block of queries, filling `indices` and `raw`.

    A query skips a box that is no nearer than `box_factor` times its bound, so 1 gives exact results. Return
    the number of times that a query scanned a tile.
    """
    node_group, group, floor = constraints
    size, vectors, rounded, norms, groups, thresholds, box_distances, stack, active, candidates, distances = (
        block
    )
    first_leaf, last, dims = len(boxes) // 2, indices.shape[1] - 1, queries.shape[1]
    tiles_per_leaf, scan_count = len(tiles) // (first_leaf + 1), 0

    def set_thresholds(block_index: int, bound: float, is_active: bool) -> None:
        threshold = bound + tolerance * (bound + norms[block_index] + MIN_NORM) if tolerance else bound
        threshold = threshold if is_active else 0.0
        thresholds[block_index] = box_factor * threshold
        rounded[block_index, dims] = threshold - norms[block_index]

    for start in range(0, len(queries), size):
        shared_bound = np.inf
        for earlier in range(max(0, start - size), start if share_bound else 0):
            if query_group[earlier] == query_group[start]:
                shared_bound = min(shared_bound, raw[earlier, last])
        for block_index in range(size):
            query = min(start + block_index, len(queries) - 1)
            groups[block_index], norms[block_index] = query_group[query], 0.0
            for dim in range(dims):
                centred = queries[query, dim] - origin[dim]
                vectors[block_index // LANE_COUNT, dim, block_index % LANE_COUNT] = centred
                if rounded_tiles is not None:
                    rounded[block_index, dim] = centred
                    norms[block_index] += centred * centred
            if query_group[query] == query_group[start]:
                raw[query, last] = min(raw[query, last], shared_bound)
            is_active = query == start + block_index and query_floor[query] < raw[query, last]
            set_thresholds(block_index, raw[query, last], is_active)
        stack[0, 0], stack[0, 1], stack[0, 2], depth = 0, 0, (1 << len(vectors)) - 1, 1
        while depth:
            depth -= 1
            node, slot, remaining = stack[depth, 0], stack[depth, 1], stack[depth, 2]
            vector_mask: Any = np.int64(0)  # A literal would compile the helper twice.
            active_count = 0
            while remaining:
                vector = find_lowest_bit(remaining)
                remaining &= remaining - 1
                offset = vector * LANE_COUNT
                mask = load_vector(box_distances, (slot, vector, 0)) < load_vector(thresholds, (offset,))
                if node_group[node] >= 0:
                    mask &= load_vector(groups, (offset,)) != broadcast_scalar(float(node_group[node]))
                vector_mask |= (mask != 0) << vector
                while node >= first_leaf and mask:
                    active[np.uint64(active_count)] = offset + find_lowest_bit(mask)
                    mask &= mask - 1
                    active_count += 1
            if not vector_mask:
                continue
            if node < first_leaf:
                left, slot, difference = 2 * node + 1, (slot | 1) + 1, 0.0
                for side in range(2):
                    difference = -difference + _compute_box_distances(
                        boxes, left + side, vectors, size, vector_mask, manhattan, box_distances, slot + side
                    )
                nearer = int(difference < 0)
                for side in (1 - nearer, nearer):
                    stack[depth, 0], stack[depth, 1], stack[depth, 2] = left + side, slot + side, vector_mask
                    depth += 1
                continue
            scan_count += active_count * tiles_per_leaf
            first_tile = (node - first_leaf) * tiles_per_leaf
            for tile in range(first_tile, first_tile + tiles_per_leaf):
                count = active_count
                if rounded_tiles is not None:
                    count = _filter_queries(rounded_tiles, tile, rounded, active, active_count, candidates)
                for index in range(count):
                    block_index = active[index] if rounded_tiles is None else candidates[index]
                    query = start + block_index
                    bound, min_distance = raw[query, last], query_floor[query]
                    exact = compute_tile_distances(tiles, tile, 0, queries, query, manhattan)
                    store_vector(distances, (0,), exact)
                    hits = exact < broadcast_scalar(bound)
                    while hits:
                        lane = find_lowest_bit(hits)
                        hits &= hits - 1
                        distance = max(distances[lane], floor[tile, lane], min_distance)
                        if distance < bound and group[tile, lane] != query_group[query]:
                            _insert_neighbour(indices, raw, query, members[tile, lane], distance)
                            bound = raw[query, last]
                    set_thresholds(block_index, bound, min_distance < bound)
    return scan_count
