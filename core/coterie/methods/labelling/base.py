"""The interface of a label spreading method, and the subsample graph that it runs on."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.engine.declarations import Method, Param, Settings, discover_methods
from coterie.kernels.affinity import compute_affinities
from coterie.kernels.neighbours import Neighbours, find_nearest
from coterie.kernels.points import Points

if TYPE_CHECKING:
    from scipy.sparse import csr_array

DEFAULT_METHOD = "graph"
MAX_GRAPH_ROWS = 20_000
EDGES_PER_NODE = 10
# A row outside the subsample averages the scores of this many nearest neighbours inside it.
NEIGHBOUR_COUNT = 5

ASK = Param("ask", "Rows in a round", int, 20, "How many rows to ask about.", low=1, high=500, main=True)


@dataclass(frozen=True)
class SubsampleGraph:
    """The graph on the distinct rows, or on a uniform subsample, and the other rows' neighbours in it."""

    points: Points
    affinities: csr_array
    neighbour_indices: Ints
    """For each distinct row of the table, the indices of its nearest nodes."""
    neighbour_weights: Floats
    """The neighbours' weights, which sum to one. A row that is a node has weight 1 on itself."""


def build_subsample_graph(points: Points, subsample: Points, neighbours: Neighbours) -> SubsampleGraph:
    # In a small table, EDGES_PER_NODE edges would make the graph complete.
    affinities = compute_affinities(neighbours, max(1, min(EDGES_PER_NODE, len(subsample) // 6)))
    if len(subsample) == len(points):
        return SubsampleGraph(
            subsample, affinities, np.arange(len(points))[:, None], np.ones((len(points), 1))
        )
    return SubsampleGraph(
        subsample, affinities, *find_weighted_neighbours(subsample.values, points.values, points.metric)
    )


def find_weighted_neighbours(nodes: Floats, values: Floats, metric: str) -> tuple[Ints, Floats]:
    """Return the indices of each row's nearest `nodes`, and normalised inverse-square distance weights."""
    indices, distances = find_nearest(nodes, values, NEIGHBOUR_COUNT, metric)
    weights = (
        np.where(distances == distances[:, :1], 1, distances[:, :1] / np.maximum(distances, 1e-300)) ** 2
    )
    return indices, weights / weights.sum(axis=1, keepdims=True)


def interpolate_classes(scores: Floats, neighbour_indices: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """Return each row's most likely class and its score, from a weighted mean of its neighbours' scores."""
    codes, confidence = np.empty(len(neighbour_indices), np.intp), np.empty(len(neighbour_indices))
    for start in range(0, len(neighbour_indices), 20_000):
        batch = slice(start, start + 20_000)
        mean_scores = np.einsum("ijk,ij->ik", scores[neighbour_indices[batch]], weights[batch])
        codes[batch], confidence[batch] = mean_scores.argmax(axis=1), mean_scores.max(axis=1)
    return codes, confidence


class Spreader(Method, ABC):
    cost = f"Linear in rows; spreads among at most {MAX_GRAPH_ROWS:,}, and the others follow their nearest."
    metrics = ("euclidean", "manhattan", "cosine")
    row_arrays = ("landmarks",)

    @abstractmethod
    def propagate_labels(self, graph: SubsampleGraph, label_counts: Floats, settings: Settings) -> Floats:
        """Turn `label_counts`, by node and class, into scores that sum to one for each node."""


def get_spreaders() -> dict[str, Spreader]:
    return discover_methods("coterie.methods.labelling.methods", Spreader)  # type: ignore[type-abstract]
