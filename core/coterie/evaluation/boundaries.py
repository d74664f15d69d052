"""Cluster boundaries in the neighbour graph."""

from typing import TYPE_CHECKING

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.kernels.neighbours import find_nearest

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def assign_noise(values: Floats, labels: Ints, metric: str) -> Ints:
    """Assign each noise row to its nearest cluster, so that dropping rows cannot fake a clear boundary."""
    labels, noise = labels.copy(), labels < 0
    if noise.any():
        labels[noise] = labels[~noise][find_nearest(values[~noise], values[noise], 1, metric)[0][:, 0]]
    return labels


class WeightedGraph:
    """A symmetric weighted graph, to score many labellings on. Labels are consecutive from 0."""

    def __init__(self, weights: csr_array) -> None:
        self.weights = weights
        edges = weights.tocoo()
        self._sources, self._targets, self._edge_weights = (
            edges.row.astype(np.intp),
            edges.col.astype(np.intp),
            edges.data,
        )

    def compute_conductance(self, labels: Ints) -> float:
        """Return the share of a cluster's edge weight that leaves it, averaged over clusters."""
        source_labels = labels[self._sources]
        cut_weights = np.bincount(
            source_labels, self._edge_weights * (source_labels != labels[self._targets])
        )
        return float((cut_weights / np.bincount(source_labels, self._edge_weights)).mean())

    def compute_boundary_density(self, labels: Ints) -> Floats:
        """Return each cluster's boundary density: 0 if no edge leaves it, about 0.5 if there is no gap.

        A breadth-first search goes inwards from the boundary. The boundary's weight is compared with that of
        the heaviest layer, which measures the cluster's cross-section whatever its shape and size. A small
        cluster may be all boundary and have no layer, so the cross-section is at least one point's internal
        edge weight.
        """
        from coterie.kernels.breadth_first import compute_level_weights

        graph = self.weights
        boundary, layer_weights = compute_level_weights(
            graph.indptr.astype(np.intp), self._targets, self._edge_weights, labels.astype(np.intp)
        )
        inner = np.bincount(labels[self._sources], self._edge_weights) - boundary
        return boundary / np.maximum(
            boundary + np.maximum(layer_weights, inner / np.bincount(labels)), 1e-300
        )
