"""Isomap (Tenenbaum, de Silva and Langford 2000)."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from coterie.arrays import State
from coterie.engine.declarations import Settings
from coterie.engine.tasks import report_progress
from coterie.kernels.points import Points
from coterie.kernels.spanning_tree import build_spanning_tree
from coterie.messages import Notice
from coterie.methods.reduction.base import DIMS, DISTANCES, N_NEIGHBORS
from coterie.methods.reduction.eigenvectors import compute_classical_scaling
from coterie.methods.reduction.landmarks import LandmarkReducer

# Geodesics are computed from this many rows only; distances to them determine all other coordinates.
N_PIVOTS, PIVOTS_PER_BATCH = 400, 50


class Isomap(LandmarkReducer):
    id = "isomap"
    title = "Isomap"
    summary = "Flattens a curved sheet of rows, keeping distances as measured along the sheet."
    max_landmarks = 10_000
    cost = f"About linear in rows; fits on at most {max_landmarks:,} landmarks."
    purpose = DISTANCES
    position = 52
    params = (DIMS, replace(N_NEIGHBORS, default=10))

    def get_neighbour_count(self, settings: Settings) -> int:
        return settings["n_neighbors"]

    def embed_landmarks(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        from scipy import sparse
        from scipy.sparse.csgraph import connected_components, dijkstra

        graph, size = inputs["graph"], len(points)
        lengths = graph.get_distances(settings["n_neighbors"])
        sources = np.repeat(np.arange(size), lengths.shape[1])
        targets, lengths = graph.indices[:, : lengths.shape[1]].ravel(), lengths.ravel()
        component_count, components = connected_components(
            sparse.csr_array((lengths, (sources, targets)), (size, size)), False
        )
        if component_count > 1:
            tree = build_spanning_tree(points, graph, 1)
            bridges = components[tree.ends[:, 0]] != components[tree.ends[:, 1]]
            sources, targets = np.concatenate([[sources, targets], tree.ends[bridges].T], axis=1)
            lengths = np.concatenate([lengths, tree.lengths[bridges]])
        adjacency = sparse.csr_array((lengths, (sources, targets)), (size, size))
        pivots = np.sort(np.random.default_rng(settings["seed"]).permutation(size)[:N_PIVOTS])
        geodesics = []
        for start in range(0, len(pivots), PIVOTS_PER_BATCH):
            report_progress(start / len(pivots))
            geodesics.append(dijkstra(adjacency, False, pivots[start : start + PIVOTS_PER_BATCH]))
        embedding = compute_classical_scaling(np.square(np.vstack(geodesics).T), pivots, settings["dims"])
        return {"positions": embedding, "pieces": int(component_count)}

    def list_notices(self, fit: State, settings: Settings) -> list[Notice]:
        text = f"The rows fall into {fit['pieces']:,} unconnected groups; the shortest gaps were bridged."
        return super().list_notices(fit, settings) + [Notice(text, "disconnected")] * (fit["pieces"] > 1)
