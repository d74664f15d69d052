"""The minimum spanning tree under mutual reachability (Campello, Moulavi and Sander 2013).

An edge's length is the maximum of the distance between its endpoints and their core distances. The core
distance covers `min_samples` rows, the row itself and its duplicates included, as in scikit-learn.
"""

from dataclasses import dataclass

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.engine.tasks import Task, report_progress
from coterie.engine.threads import map_chunks
from coterie.kernels.distances import from_raw
from coterie.kernels.neighbours import MAX_TREE_DIMS, Neighbours, build_neighbours_task
from coterie.kernels.points import Points

# Past MAX_TREE_DIMS with approximate neighbours, this many rows of a disconnected component search for an
# outgoing edge.
N_PROBES = 8
# This many rows of the neighbour graph stay in the CPU cache while each column is read.
CHUNK_SIZE = 4096


@dataclass(frozen=True)
class SpanningTree:
    ends: Ints
    """The endpoints of each edge, by ascending length."""
    lengths: Floats
    core: Floats
    exact: bool

    @property
    def min_distance(self) -> float:
        """Half the smallest positive distance, which replaces zero when distances are inverted."""
        lengths = np.concatenate([self.core, self.lengths])
        return float(lengths[lengths > 0].min()) / 2 if lengths.any() else 1.0


def build_spanning_tree_task(points: Task[Points], min_samples: int) -> Task[SpanningTree]:
    graph = build_neighbours_task(points, min_samples - 1)
    return Task(build_spanning_tree, points, graph, min_samples).mark_slow("Linking the rows into a tree")


def compute_raw_core_distances(points: Points, graph: Neighbours, min_samples: int) -> Floats:
    """Return raw core distances; with fewer than `min_samples` rows, the distance to the farthest."""
    core = np.zeros(len(points))
    # A narrow dtype keeps the counts in the CPU cache, since they are read in random order.
    counts = points.counts.astype(np.min_scalar_type(points.counts.max()))

    def process_chunk(start: int, stop: int) -> None:
        reached = points.counts[start:stop].copy()
        for column in range(min(min_samples - 1, graph.indices.shape[1])):
            np.copyto(core[start:stop], graph.raw[start:stop, column], where=reached < min_samples)
            reached += counts.take(graph.indices[start:stop, column])

    map_chunks(process_chunk, len(points), CHUNK_SIZE)
    return core


def build_spanning_tree(points: Points, graph: Neighbours, min_samples: int) -> SpanningTree:
    """Build the tree by Borůvka's algorithm, querying the k-d tree only where `graph` is not enough."""
    from coterie.kernels.kdtree import KDTree
    from coterie.kernels.union_find import merge_components, update_shortest_edges

    size = len(points)
    core = compute_raw_core_distances(points, graph, min_samples)
    tree = KDTree(points.values, points.metric == "manhattan")
    # A lower bound on a point's edges to other components, apart from the edges in `graph`.
    lower_bounds = np.maximum(core, graph.raw[:, -1])
    uses_probes = not graph.exact and points.values.shape[1] > MAX_TREE_DIMS
    components, first_columns = np.arange(size, dtype=np.int32), np.zeros(size, np.int32)
    ends, lengths, n_edges = np.empty((size - 1, 2), np.int64), np.empty(size - 1), 0
    while n_edges < size - 1:
        report_progress(1 - np.log(size - n_edges) / np.log(size))
        min_lengths, min_edges = np.full(size, np.inf), np.full((size, 2), -1, np.int32)
        # Skip the largest component: the others reach it anyway, and it is the costliest to search.
        min_lengths[np.bincount(components).argmax()] = 0.0
        update_shortest_edges(
            np.arange(size), graph.indices, graph.raw, first_columns, core, components, min_lengths, min_edges
        )
        bounds = min_lengths[components]
        needs_search = np.isinf(bounds) if uses_probes else lower_bounds < bounds
        rows = tree.order[needs_search[tree.order]]
        rows = rows[np.argsort(components[rows], kind="stable")]
        if uses_probes:
            rows = _select_probes(rows, components[rows])
        neighbour_indices, raw = tree.find_nearest_outside_group(
            rows, components.astype(np.int64), core, bounds[rows], graph.exact or uses_probes
        )
        lower_bounds[rows] = np.maximum(lower_bounds[rows], raw)
        update_shortest_edges(
            rows,
            neighbour_indices[:, None].copy(),
            raw[:, None].copy(),
            np.zeros(len(rows), np.int32),
            core,
            components,
            min_lengths,
            min_edges,
        )
        n_edges = merge_components(components, min_lengths, min_edges, ends, lengths, n_edges)
    order = np.argsort(lengths, kind="stable")
    metric = points.metric
    return SpanningTree(ends[order], from_raw(lengths[order], metric), from_raw(core, metric), graph.exact)


def _select_probes(rows: Ints, components: Ints) -> Ints:
    _, starts, sizes = np.unique(components, return_index=True, return_counts=True)
    return rows[np.unique(starts[:, None] + sizes[:, None] * np.arange(N_PROBES) // N_PROBES)]
