"""Isolation trees (Liu, Ting and Zhou 2008), as complete binary trees, so that scoring never branches."""

import numpy as np
from numba import njit

from coterie.arrays import Floats, Ints, State
from coterie.engine.threads import map_chunks

CHUNK_ROWS = 1024
NO_SPLIT = float(np.finfo(np.float64).max)


@njit(cache=True, nogil=True)
def compute_average_path_length(row_count: int) -> float:
    """Return the mean depth at which a random tree isolates one of `row_count` rows."""
    if row_count <= 2:
        return max(0.0, row_count - 1.0)
    return 2 * (np.log(row_count - 1) + np.euler_gamma) - 2 * (row_count - 1) / row_count


@njit(cache=True, nogil=True)
def _grow_tree(
    values: Floats,
    rows: Ints,
    uniforms: Floats,
    columns: Ints,
    splits: Floats,
    depths: Floats,
    starts: Ints,
    stops: Ints,
    depth: Floats,
    order: Ints,
) -> None:
    """Fill one tree. `starts`, `stops` and `depth` are zeros by node, and `order` lists the columns."""
    internal_count, dims = len(columns), values.shape[1]
    stops[0] = len(rows)
    for node in range(internal_count):
        start, stop = starts[node], stops[node]
        middle, draw = stop, uniforms[node, 0]
        # A random column among those that vary here. A node that cannot split sends every row left.
        for attempt in range(dims if stop - start > 1 else 0):
            draw *= dims - attempt
            other = attempt + min(int(draw), dims - attempt - 1)
            draw = (draw + uniforms[node, 2]) % 1
            order[attempt], order[other] = order[other], order[attempt]
            column, low, high = order[attempt], np.inf, -np.inf
            for index in range(start, stop):
                low, high = min(low, values[rows[index], column]), max(high, values[rows[index], column])
            if high > low:
                columns[node], splits[node] = column, low + uniforms[node, 1] * (high - low)
                middle = start
                for index in range(start, stop):
                    if values[rows[index], column] <= splits[node]:
                        rows[index], rows[middle] = rows[middle], rows[index]
                        middle += 1
                break
        left = 2 * node + 1
        starts[left], stops[left], starts[left + 1], stops[left + 1] = start, middle, middle, stop
        depth[left] = depth[left + 1] = depth[node] + (splits[node] < NO_SPLIT)
    for leaf in range(internal_count, 2 * internal_count + 1):
        depths[leaf - internal_count] = depth[leaf] + compute_average_path_length(stops[leaf] - starts[leaf])


@njit(cache=True, nogil=True)
def _sum_path_lengths(
    values: Floats, columns: Ints, splits: Floats, depths: Floats, levels: int, total: Floats, nodes: Ints
) -> None:
    """Add each row's path lengths to `total`. `nodes` is scratch."""
    for tree in range(len(columns)):
        nodes[:] = 0
        for _ in range(levels):
            for row in range(len(values)):
                node = nodes[row]
                nodes[row] = 2 * node + 1 + (values[row, columns[tree, node]] > splits[tree, node])
        for row in range(len(values)):
            total[row] += depths[tree, nodes[row] - columns.shape[1]]


def grow_forest(values: Floats, point_of_row: Ints, tree_count: int, sample_size: int, seed: int) -> State:
    """Grow `tree_count` trees, each on an independent sample of `sample_size` rows."""
    rng, sample_size = np.random.default_rng(seed), min(sample_size, len(point_of_row))
    values, leaf_count = np.ascontiguousarray(values), 2 ** int(np.ceil(np.log2(sample_size)))
    columns, depths = np.zeros((tree_count, leaf_count - 1), np.int32), np.empty((tree_count, leaf_count))
    splits = np.full(columns.shape, NO_SPLIT)
    for tree in range(tree_count):
        rows = point_of_row[rng.choice(len(point_of_row), sample_size, replace=False)].astype(np.int64)
        starts, stops = np.zeros((2, 2 * leaf_count - 1), np.int64)
        scratch = starts, stops, np.zeros(len(starts)), np.arange(values.shape[1])
        _grow_tree(
            values, rows, rng.random((leaf_count - 1, 3)), columns[tree], splits[tree], depths[tree], *scratch
        )
    return {
        "columns": columns,
        "splits": splits,
        "depths": depths / (tree_count * compute_average_path_length(sample_size)),
    }


def compute_isolation_scores(forest: State, values: Floats) -> Floats:
    """Return isolation scores from 0 to 1. A normal row scores about 0.5."""
    values, (tree_count, internal_count) = np.ascontiguousarray(values), forest["columns"].shape
    arrays = forest["columns"], forest["splits"], forest["depths"]
    # The kernel checks no bounds, and a saved forest may be corrupt.
    is_consistent = (
        arrays[1].shape == (tree_count, internal_count)
        and arrays[2].shape == (tree_count, internal_count + 1)
        and not internal_count & (internal_count + 1)
    )
    if not is_consistent or arrays[0].min() < 0 or arrays[0].max() >= values.shape[1]:
        raise ValueError(f"forest arrays are inconsistent with each other or with {values.shape[1]} features")
    path_lengths = np.zeros(len(values))

    def sum_chunk(start: int, stop: int) -> None:
        nodes = np.empty(stop - start, np.int64)
        _sum_path_lengths(
            values[start:stop], *arrays, internal_count.bit_length(), path_lengths[start:stop], nodes
        )

    map_chunks(sum_chunk, len(values), CHUNK_ROWS)
    return 2.0**-path_lengths
