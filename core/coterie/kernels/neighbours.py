"""The nearest-neighbour graph that every method on one feature matrix shares."""

import threading
from dataclasses import dataclass

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.engine.tasks import Task
from coterie.engine.threads import map_chunks
from coterie.kernels.distances import from_raw
from coterie.kernels.points import Points
from coterie.messages import InputError, Notice

# Graph widths are rounded up to a multiple of this, so that most methods share one graph.
GRAPH_WIDTH = 20
# Up to this many dimensions a tree is used at any number of rows.
MAX_TREE_DIMS = 12
# A tree search is approximate if the exact one would pass both limits: rows scanned in all, and per query.
MAX_SCANNED_ROWS, MAX_SCANNED_ROWS_PER_QUERY = 1e10, 8192
# Past MAX_TREE_DIMS, neighbours are exact while rows x rows x dimensions stays under this.
MAX_EXACT_COST = 2e11
# From these sizes on, a tree prunes almost nothing and matrix products repay importing scikit-learn.
MIN_PRODUCT_DIMS, MIN_PRODUCT_COST = 32, 6e9
MAX_EDGES = 200_000_000
# The descent's result depends on its threads, so their number does not follow the machine's cores.
DESCENT_THREADS = 2
# Numba's parallel code can abort a process in which two threads enter it.
_descent_lock = threading.Lock()

APPROXIMATE = Notice(
    "With this many rows and columns, nearest neighbours are approximate.", "approximate-neighbours"
)


@dataclass(frozen=True)
class Neighbours:
    """Each point's nearest other points, nearest first. Copies of a point are not listed: see its count."""

    indices: Ints
    raw: Floats
    metric: str
    exact: bool

    def get_distances(self, k: int | None = None) -> Floats:
        return from_raw(self.raw[:, :k], self.metric)


def build_neighbours_task(points: Task[Points], k: int = GRAPH_WIDTH) -> Task[Neighbours]:
    """Return the task for the shared graph with at least `k` neighbours per point, or all if fewer."""
    return Task(find_neighbours, points, max(1, -(-k // GRAPH_WIDTH)) * GRAPH_WIDTH).mark_slow(
        "Finding nearest neighbours"
    )


def find_neighbours(points: Points, k: int) -> Neighbours:
    rows, dims = points.values.shape
    k = min(k, rows - 1)
    if rows * k > MAX_EDGES:
        raise InputError(
            f"{k:,} neighbours for each of {rows:,} rows would not fit in memory. "
            f"Ask for at most {MAX_EDGES // rows:,}.",
            "too-many-neighbours",
        )
    manhattan = points.metric == "manhattan"
    limit = max(MAX_SCANNED_ROWS / rows, MAX_SCANNED_ROWS_PER_QUERY)
    if dims <= MAX_TREE_DIMS and rows > limit:
        from coterie.kernels.kdtree import KDTree

        tree = KDTree(points.values, manhattan)
        exact = tree.estimate_scanned_rows(k) <= limit
        return Neighbours(*tree.find_nearest(k, exact=exact), points.metric, exact)
    exact = dims <= MAX_TREE_DIMS or rows * rows * dims <= MAX_EXACT_COST
    result = (
        _search_exact(points.values, None, k, manhattan)
        if exact
        else run_nn_descent(points.values, k, manhattan)
    )
    return Neighbours(*result, points.metric, exact)


def find_nearest(reference: Floats, queries: Floats, k: int, metric: str) -> tuple[Ints, Floats]:
    """Return the indices and distances of each query's exact `k` nearest rows of `reference`."""
    indices, raw = _search_exact(reference, queries, min(k, len(reference)), metric == "manhattan")
    return indices, from_raw(raw, metric)


def _search_exact(values: Floats, queries: Floats | None, k: int, manhattan: bool) -> tuple[Ints, Floats]:
    query_rows = values if queries is None else np.ascontiguousarray(queries, dtype=np.float64)
    if manhattan or values.shape[1] < MIN_PRODUCT_DIMS or values.size * len(query_rows) < MIN_PRODUCT_COST:
        from coterie.kernels.kdtree import KDTree

        tree = KDTree(np.asarray(values, dtype=np.float64), manhattan)
        return tree.find_nearest(k, None if queries is None else query_rows)
    from sklearn.neighbors import NearestNeighbors

    centre = values.mean(axis=0)
    search = NearestNeighbors(n_neighbors=k, algorithm="brute").fit(values - centre)
    indices = search.kneighbors(None if queries is None else query_rows - centre, return_distance=False)
    return _recompute_distances(values, query_rows, indices, manhattan)


def run_nn_descent(values: Floats, k: int, manhattan: bool) -> tuple[Ints, Floats]:
    """Find approximate neighbours by nearest-neighbour descent (Dong, Charikar and Li 2011)."""
    from numba import get_num_threads
    from pynndescent import NNDescent

    centred = (values - values.mean(axis=0)).astype(np.float32)
    metric, threads = (
        "manhattan" if manhattan else "euclidean",
        min(DESCENT_THREADS, get_num_threads()),
    )
    with _descent_lock:
        indices = NNDescent(
            centred, metric, n_neighbors=k + 1, random_state=0, n_jobs=threads
        ).neighbor_graph[0]
    self_last = np.argsort(indices == np.arange(len(values))[:, None], axis=1, kind="stable")
    return _recompute_distances(
        values, values, np.take_along_axis(indices, self_last[:, :k], axis=1), manhattan
    )


def _recompute_distances(
    values: Floats, queries: Floats, indices: Ints, manhattan: bool
) -> tuple[Ints, Floats]:
    """Return `indices` sorted by directly computed raw distances: matrix products lose the last digits."""
    sorted_indices, raw = np.empty(indices.shape, np.int32), np.empty(indices.shape)

    def measure_chunk(start: int, stop: int) -> None:
        chunk = slice(start, stop)
        differences = values[indices[chunk]] - queries[chunk, None]
        lengths = (
            np.abs(differences).sum(axis=2)
            if manhattan
            else np.einsum("ijk,ijk->ij", differences, differences)
        )
        order = np.argsort(lengths, axis=1, kind="stable")
        sorted_indices[chunk], raw[chunk] = (
            np.take_along_axis(array, order, axis=1) for array in (indices[chunk], lengths)
        )

    map_chunks(measure_chunk, len(queries), max(1, 200_000 // (indices.shape[1] * values.shape[1])))
    return sorted_indices, raw
