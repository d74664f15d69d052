"""Spectral clustering (Ng, Jordan and Weiss 2001) on the shared neighbour graph."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from coterie.arrays import State
from coterie.diagnostics import Curves, Diagnostic
from coterie.engine.declarations import Param, Range, Settings
from coterie.engine.tasks import Task, report_progress
from coterie.kernels.affinity import compute_affinities, compute_laplacian_eigenpairs, discretise_embedding
from coterie.kernels.landmarks import find_nearest_landmarks
from coterie.kernels.neighbours import build_neighbours_task
from coterie.kernels.points import Points
from coterie.kernels.spanning_tree import build_spanning_tree_task
from coterie.methods.clustering.base import K, Partition
from coterie.methods.clustering.k_path import MAX_K, PathClusterer, downcast_labels
from coterie.methods.clustering.landmarks import LandmarkClusterer
from coterie.methods.clustering.spaces import SPACE

NEIGHBOURS = Param(
    "neighbours",
    "Neighbours",
    int,
    10,
    "How many of its nearest rows each row is linked to.",
    low=2,
    high=200,
)

# The spanning tree's edges are added at this weight, so that the graph is always connected.
TREE_WEIGHT = 0.01
# Eigenvalues under this all indicate a nearly disconnected component, so their gaps are uninformative.
MIN_EIGENVALUE = 1e-3


class Spectral(LandmarkClusterer, PathClusterer):
    id = "spectral"
    title = "Spectral"
    summary = "Cuts the web of nearest neighbours where it is thinnest, whatever the groups' shape."
    position = 54
    duplicates = "distinct"
    params = (K, NEIGHBOURS, MAX_K, SPACE)

    def plan_inputs(self, points: Task[Points], settings: Settings) -> dict[str, Task[Any]]:
        inputs = super().plan_inputs(points, settings)
        graph = build_neighbours_task(inputs["landmarks"], settings["neighbours"])
        return inputs | {"graph": graph, "tree": build_spanning_tree_task(inputs["landmarks"], 1)}

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        from scipy.sparse import csr_array

        landmarks, ks = inputs["landmarks"], self.list_k_values(settings)
        size = len(landmarks)
        tree = csr_array((np.full(size - 1, TREE_WEIGHT), tuple(inputs["tree"].ends.T)), (size, size))
        weights = (
            compute_affinities(inputs["graph"], min(settings["neighbours"], max(1, size // 4)))
            + tree
            + tree.T
        )
        eigenvalues, vectors = compute_laplacian_eigenpairs(weights, min(size, ks[-1] + 1))
        leaves, labellings = find_nearest_landmarks(points, landmarks), []
        for index, k in enumerate(ks):
            report_progress(index / len(ks))
            labellings.append(downcast_labels(discretise_embedding(vectors[:, :k]), k)[leaves])
        state = {"landmarks": landmarks.values, "leaves": leaves}
        return (
            state
            | {"eigenvalues": eigenvalues[: settings["max_k"] + 1]}
            | self.build_path_state(points, settings, labellings)
        )

    def compute_ranges(self, points: Points, fit: State) -> dict[str, Range]:
        eigengaps = np.diff(np.log(fit["eigenvalues"][1:] + MIN_EIGENVALUE))
        best = int(eigengaps.argmax()) + 2 if len(eigengaps) else 2
        return {
            "k": Range(2, fit["max_k"], best, f"The graph's eigenvalues rise most steeply after k = {best}.")
        }

    def build_diagnostics(
        self, points: Points, fit: State, settings: Settings, partition: Partition
    ) -> list[Diagnostic]:
        caption = "Each eigenvalue near zero is a group with few links to the rest. Look for a jump."
        ks, series = np.arange(1, len(fit["eigenvalues"]) + 1), {"Eigenvalue": fit["eigenvalues"]}
        return [
            Curves(
                "Eigenvalues",
                caption,
                "Number of clusters",
                "Eigenvalue",
                ks,
                series,
                {"current": settings["k"]},
            )
        ]
