"""t-SNE (van der Maaten and Hinton 2008), with the step size of Belkina et al. (2019)."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from coterie.arrays import Floats, Ints, State
from coterie.engine.declarations import Param, Settings
from coterie.engine.tasks import report_progress
from coterie.kernels.points import Points
from coterie.methods.reduction.base import DIMS, NEIGHBOURS
from coterie.methods.reduction.landmarks import LandmarkReducer, initialise_with_pca

NEIGHBOURS_PER_PERPLEXITY = 3
# The iteration count and the exaggeration of each phase.
PHASES = ((150, 12.0), (450, 1.0))
MOMENTUM, MAX_STEP = 0.8, 5.0
# Rows move little per iteration, so the tree is rebuilt only at this interval.
REBUILD_INTERVAL = 10
BISECTIONS, BLOCK_ROWS = 24, 2000
MAX_COMPONENTS = 10

PERPLEXITY = Param(
    "perplexity",
    "Perplexity",
    float,
    30.0,
    "Roughly how many neighbours each row attends to. Higher shows broader structure.",
    low=1,
    high=200,
    main=True,
)


class TSNE(LandmarkReducer):
    id = "tsne"
    title = "t-SNE"
    summary = "Keeps each row beside its nearest neighbours best of all. Sizes and gaps mean little."
    max_landmarks = 100_000
    cost = f"Rows times their logarithm; fits on at most {max_landmarks:,} landmarks."
    purpose = NEIGHBOURS
    position = 32
    params = (DIMS, PERPLEXITY)
    is_discontinuous = sorts_points = True

    def get_max_dims(self, points: Points) -> int:
        return min(super().get_max_dims(points), MAX_COMPONENTS)

    def resolve_fit_settings(self, points: Points, settings: Settings) -> dict[str, Any]:
        max_perplexity = max(1, (len(points) - 1) / NEIGHBOURS_PER_PERPLEXITY)
        return super().resolve_fit_settings(points, settings) | {
            "perplexity": min(settings["perplexity"], max_perplexity)
        }

    def get_neighbour_count(self, settings: Settings) -> int:
        return int(NEIGHBOURS_PER_PERPLEXITY * settings["perplexity"])

    def embed_landmarks(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        from coterie.kernels.barnes_hut import BarnesHutGradient

        graph, width = inputs["graph"], self.get_neighbour_count(settings)
        joint_probabilities = compute_joint_probabilities(
            graph.indices[:, :width], graph.get_distances(width), settings["perplexity"]
        )
        embedding = initialise_with_pca(points, settings) * np.float32(1e-4)
        barnes_hut, iteration, n_iterations = (
            BarnesHutGradient(joint_probabilities, embedding),
            0,
            sum(count for count, _ in PHASES),
        )
        gains = np.ones_like(embedding)
        for count, exaggeration in PHASES:
            velocity, learning_rate = np.zeros_like(embedding), len(points) / exaggeration
            for _ in range(count):
                if iteration % REBUILD_INTERVAL == 0:
                    report_progress(iteration / n_iterations)
                    barnes_hut.rebuild_tree(embedding)
                gradient = barnes_hut.compute_gradient(embedding, exaggeration)
                gains = np.where(gradient * velocity < 0, gains + 0.2, gains * 0.8 + 0.01)
                velocity = np.clip(
                    MOMENTUM * velocity - learning_rate * gains * gradient, -MAX_STEP, MAX_STEP
                )
                embedding += velocity
                iteration += 1
        return {"positions": embedding - embedding.mean(axis=0)}


def compute_joint_probabilities(indices: Ints, distances: Floats, perplexity: float) -> Any:
    """Return the sparse, symmetric joint probabilities, each row's Gaussian calibrated to `perplexity`."""
    from scipy import sparse

    size, width = indices.shape
    probabilities = np.empty(indices.shape, np.float32)
    for start in range(0, size, BLOCK_ROWS):
        squared_distances = np.square(distances[start : start + BLOCK_ROWS])
        squared_distances -= squared_distances[:, :1]
        squared_distances = (
            squared_distances / np.maximum(squared_distances.mean(axis=1, keepdims=True), 1e-300)
        ).astype(np.float32)
        # Bisection on the logarithm of the precision.
        log_precision, step = np.zeros((len(squared_distances), 1), np.float32), 16.0
        for _ in range(BISECTIONS):
            energies = np.minimum(squared_distances * np.exp(log_precision), 60)
            weights = np.exp(-energies)
            totals = weights.sum(axis=1, keepdims=True)
            entropy = np.log(totals) + np.einsum("ij,ij->i", weights, energies)[:, None] / totals
            log_precision += np.where(entropy > np.log(perplexity), step, -step)
            step /= 2
        probabilities[start : start + BLOCK_ROWS] = weights / totals
    indptr = np.arange(size + 1, dtype=np.int32) * width
    directed = sparse.csr_array((probabilities.ravel(), indices.flatten(), indptr), (size, size))
    return (directed + directed.T) * np.float32(0.5 / size)
