"""Metric multidimensional scaling by majorisation (SMACOF; de Leeuw 1977)."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from coterie.arrays import State
from coterie.engine.declarations import Settings
from coterie.engine.tasks import report_progress
from coterie.kernels.distances import compute_pairwise_distances
from coterie.kernels.points import Points
from coterie.messages import Notice
from coterie.methods.reduction.base import DIMS, DISTANCES, build_convergence_notice
from coterie.methods.reduction.eigenvectors import compute_classical_scaling
from coterie.methods.reduction.landmarks import LandmarkReducer

MAX_ITERATIONS = 500
# Converged when an iteration lowers the squared stress by less than this.
TOLERANCE = 2e-6
# Majorisation still converges with steps up to twice its own, and takes about half as many.
RELAXATION = 1.8


class MDS(LandmarkReducer):
    id = "mds"
    title = "MDS"
    summary = "Lays rows out so that every distance, near or far, is as true as a flat map allows."
    max_landmarks = 1200
    cost = f"Square of the rows up to {max_landmarks:,} landmarks, then linear."
    purpose = DISTANCES
    position = 50
    params = (DIMS,)
    allows_projection = False

    def embed_landmarks(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        from scipy.spatial.distance import cdist

        dissimilarities = compute_pairwise_distances(points.values, points.values, points.metric)
        np.fill_diagonal(dissimilarities, 0)
        total = np.vdot(dissimilarities, dissimilarities)
        embedding = compute_classical_scaling(dissimilarities**2, slice(None), settings["dims"])
        previous_stress = stress = np.inf
        for iteration in range(MAX_ITERATIONS):
            report_progress(iteration / MAX_ITERATIONS)
            distances = cdist(embedding, embedding)
            previous_stress, stress = (
                stress,
                (total - 2 * np.vdot(dissimilarities, distances) + np.vdot(distances, distances)) / total,
            )
            if stress < TOLERANCE or previous_stress - stress < TOLERANCE:
                break
            ratios = np.divide(dissimilarities, distances, out=distances, where=distances > 0)
            guttman_transform = (ratios.sum(axis=1, keepdims=True) * embedding - ratios @ embedding) / len(
                points
            )
            embedding += (RELAXATION if iteration % 4 else 1) * (guttman_transform - embedding)
        converged = bool(stress < TOLERANCE or previous_stress - stress < TOLERANCE)
        return {"positions": embedding, "stress": float(np.sqrt(max(0, stress))), "settled": converged}

    def list_findings(self, fit: State) -> list[str]:
        return [f"Stress is {fit['stress']:.2f}: under 0.1 is a close fit, over 0.2 a rough one."]

    def list_notices(self, fit: State, settings: Settings) -> list[Notice]:
        convergence_notices = (
            [] if fit["settled"] else [build_convergence_notice(self.title, "More dimensions settle sooner.")]
        )
        return super().list_notices(fit, settings) + convergence_notices
