"""Locally linear embedding (Roweis and Saul 2000)."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from coterie.arrays import State
from coterie.engine.declarations import Settings
from coterie.kernels.points import Points
from coterie.messages import Notice
from coterie.methods.reduction.base import DIMS, DISTANCES, N_NEIGHBORS
from coterie.methods.reduction.eigenvectors import normalise_signs
from coterie.methods.reduction.landmarks import LandmarkReducer

# The paper's share of the trace that is added where neighbours outnumber dimensions.
RIDGE = 1e-3


class LLE(LandmarkReducer):
    id = "lle"
    title = "LLE"
    summary = "Unrolls one smooth, curved sheet of rows by keeping each row's place among its neighbours."
    max_landmarks = 2000
    cost = f"Cube of the rows up to {max_landmarks:,} landmarks, then linear."
    purpose = DISTANCES
    position = 54
    params = (DIMS, replace(N_NEIGHBORS, default=12))

    def get_neighbour_count(self, settings: Settings) -> int:
        return settings["n_neighbors"]

    def embed_landmarks(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        from scipy import sparse
        from scipy.linalg import eigh
        from scipy.sparse.csgraph import connected_components

        neighbour_indices = inputs["graph"].indices[:, : settings["n_neighbors"]]
        size, k = neighbour_indices.shape
        weights = np.empty(neighbour_indices.shape)
        for row, others in enumerate(neighbour_indices):
            differences = points.values[others] - points.values[row]
            gram = differences @ differences.T
            weights[row] = np.linalg.solve(gram / (gram.trace() or 1) + RIDGE * np.eye(k), np.ones(k))
        weights /= weights.sum(axis=1, keepdims=True)
        weight_matrix = sparse.csr_array(
            (weights.ravel(), neighbour_indices.ravel(), np.arange(size + 1) * k), (size, size)
        )
        residual = sparse.eye_array(size) - weight_matrix
        # Adding a constant to every entry raises the eigenvalue of the trivial all-ones eigenvector.
        cost = (residual.T @ residual).toarray() + 10 / size
        vectors = eigh(cost, subset_by_index=[0, min(settings["dims"], size - 1) - 1])[1]
        component_count = connected_components(weight_matrix, directed=False)[0]
        return {"positions": normalise_signs(vectors) * size**0.5, "pieces": int(component_count)}

    def list_notices(self, fit: State, settings: Settings) -> list[Notice]:
        text = (
            f"The rows fall into {fit['pieces']:,} unconnected groups, which LLE shrinks to points. "
            "Take more neighbours, or Isomap."
        )
        return super().list_notices(fit, settings) + [Notice(text, "disconnected")] * (fit["pieces"] > 1)
