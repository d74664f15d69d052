"""Label spreading (Zhou et al. 2004) over the shared neighbour graph."""

import numpy as np

from coterie.arrays import Floats
from coterie.engine.declarations import Param, Settings
from coterie.kernels.neighbours import find_nearest
from coterie.methods.labelling.base import Spreader, SubsampleGraph

REACH = Param(
    "reach",
    "Reach",
    float,
    0.9,
    "The share of a label's pull that survives each step along the graph.",
    low=0.1,
    high=0.99,
)
# Iteration stops once a further step would carry less than this fraction of a label's mass.
TOLERANCE = 1e-3
# A uniform prior with this fraction of the median mass gives barely reached rows low confidence.
PRIOR_WEIGHT = 0.1


class GraphSpreading(Spreader):
    id = "graph"
    title = "Over the neighbour graph"
    summary = "Labels flow from row to similar row, so they follow groups of any shape."
    position = 10
    params = (REACH,)

    def propagate_labels(self, graph: SubsampleGraph, label_counts: Floats, settings: Settings) -> Floats:
        alpha, scale = settings["reach"], graph.affinities.sum(axis=1)[:, None] ** -0.5
        transition, mass = (graph.affinities * (alpha * scale) * scale.T).tocsr(), label_counts
        for _ in range(int(np.log(TOLERANCE) / np.log(alpha))):
            mass = transition @ mass + label_counts
        totals = mass.sum(axis=1, keepdims=True)
        prior_mass = PRIOR_WEIGHT * np.median(totals[totals > 0])
        fractions = np.divide(mass, totals, out=np.zeros_like(mass), where=totals > 0)
        if len(unreached := np.flatnonzero(totals == 0)):
            fractions[unreached] = fractions[
                _find_nearest_labelled(graph, np.flatnonzero(label_counts.any(axis=1)), unreached)
            ]
        # The floor preserves the most likely class where the mass is below floating-point precision.
        weight = np.maximum(totals / (totals + prior_mass), TOLERANCE)
        return weight * fractions + (1 - weight) / label_counts.shape[1]


def _find_nearest_labelled(graph: SubsampleGraph, labelled: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return each row's nearest labelled node: by path length, or by distance if none is connected."""
    from scipy.sparse.csgraph import dijkstra

    paths = dijkstra(
        graph.affinities, indices=labelled, return_predecessors=True, unweighted=True, min_only=True
    )
    sources, values = paths[2][rows], graph.points.values
    if (is_disconnected := sources < 0).any():
        sources[is_disconnected] = labelled[
            find_nearest(values[labelled], values[rows[is_disconnected]], 1, graph.points.metric)[0][:, 0]
        ]
    return sources
