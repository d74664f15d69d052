"""Spectral clustering of the DTW nearest-neighbour graph, with k-Shape's clusters as low-weight edges.

The graph connects families of shapes that no single centre describes, but its minimum cut can depend on
chance timing. The low-weight edges break such near ties in favour of the cut that k-Shape agrees with.
"""

from typing import Any

import numpy as np

from coterie.arrays import Floats, Ints, State
from coterie.engine.declarations import Param, Settings
from coterie.kernels.affinity import compute_affinities
from coterie.kernels.neighbours import Neighbours
from coterie.kernels.points import Points
from coterie.methods.clustering.base import Partition
from coterie.methods.series.base import PATH_PARAMS, SeriesSample, fill_empty_clusters
from coterie.methods.series.methods.dtw import WARP, DTWClusterer, find_medoids
from coterie.methods.series.methods.kshape import fit_kshape

SHAPE_WEIGHT = Param(
    "shape_weight",
    "Weight of k-Shape",
    float,
    0.05,
    "How strongly k-Shape's clusters link a series, against its neighbours' 1. At 0 neighbours decide.",
    low=0,
    high=10,
)
MAX_NEIGHBOURS = 15
# A small weight on every pair keeps a few outliers from forming a cluster (Amini et al. 2013).
REGULARISATION = 0.01
AVERAGING_ITERATIONS = 4


class Consensus(DTWClusterer):
    id = "consensus"
    title = "Shape consensus"
    summary = "Links each series to those most like it under warping, with k-Shape settling close calls."
    position = 10
    params = (*PATH_PARAMS, WARP, SHAPE_WEIGHT)
    row_arrays = (*DTWClusterer.row_arrays, "landmarks")

    def fit_centres(self, sample: SeriesSample, k: int, settings: Settings) -> State:
        assert sample.pairwise_distances is not None
        labels = _cluster_spectrally(sample, k, settings) if k > 1 else np.zeros(len(sample.values), np.intp)
        medoids = sample.values[find_medoids(sample.pairwise_distances**2, sample.weights, labels, k)]
        centres = self.update_centres(sample, labels, medoids, settings["warp"], AVERAGING_ITERATIONS)
        return {"centres": centres, "labels": labels, "converged": True}

    def build_assignment_state(self, points: Points, sample: SeriesSample, settings: Settings) -> State:
        from coterie.methods.series.warping import find_dtw_nearest

        nearest = np.full(len(points), -1)
        nearest[sample.indices] = np.arange(len(sample.indices))
        nearest[nearest < 0] = find_dtw_nearest(
            self.preprocess_series(points.values[nearest < 0]), sample.values, settings["warp"]
        )
        return {"landmarks": sample.indices, "nearest_landmarks": nearest}

    def assign_labels(self, assignment_state: State, solution: State, distances: Floats) -> Ints:
        return solution["labels"][assignment_state["nearest_landmarks"]]

    def build_model(self, points: Points, fit: State, settings: Settings, partition: Partition) -> State:
        indices = fit["landmarks"]
        landmark_state = {
            "landmarks": self.preprocess_series(points.values[indices]),
            "labels": partition.labels[indices],
        }
        return super().build_model(points, fit, settings, partition) | landmark_state

    def predict(self, model: State, values: Floats) -> Ints:
        from coterie.methods.series.warping import find_dtw_nearest

        # DTW gives distance 0 to two spikes a step apart, so a landmark is first looked up by its bytes.
        queries, landmarks = self.preprocess_series(values), model["landmarks"]
        index_by_bytes = {landmark.tobytes(): index for index, landmark in enumerate(landmarks)}
        nearest = np.array([index_by_bytes.get(row.tobytes(), -1) for row in queries], np.intp)
        nearest[nearest < 0] = find_dtw_nearest(queries[nearest < 0], landmarks, model["settings"]["warp"])
        return model["labels"][nearest]


def _cluster_spectrally(sample: SeriesSample, k: int, settings: Settings) -> Ints:
    from scipy.linalg import eigh

    from coterie.kernels.lloyd import search_centres
    from coterie.kernels.tiles import TiledRows

    size, affinities = len(sample.values), _build_affinities(sample.pairwise_distances, k)
    degree = affinities.sum() / size
    if settings["shape_weight"]:
        shape_labels = fit_kshape(sample.values, sample.weights, k, settings["seed"])["labels"]
        affinities += (
            settings["shape_weight"]
            * degree
            * (shape_labels == shape_labels[:, None])
            / np.bincount(shape_labels)[shape_labels]
        )
    affinities += REGULARISATION * degree / size
    scale = affinities.sum(axis=1) ** -0.5
    vectors = eigh(affinities * scale * scale[:, None], subset_by_index=[size - k, size - 1])[1]
    rows = TiledRows(np.ascontiguousarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True)))
    best = search_centres(rows, rows.values[:0], k, 0.0, np.random.default_rng([settings["seed"], k]))[0]
    return fill_empty_clusters(best.assignment.labels, best.assignment.raw, k)


def _build_affinities(distances: Any, k: int) -> Floats:
    size = len(distances)
    # More neighbours than a cluster has members would connect every cluster to the next.
    neighbour_count = max(1, min(MAX_NEIGHBOURS, size // (k + 1)))
    nearest = np.argpartition(distances + np.diag(np.full(size, np.inf)), neighbour_count - 1, axis=1)[
        :, :neighbour_count
    ]
    graph = Neighbours(nearest, np.take_along_axis(distances, nearest, axis=1) ** 2, "euclidean", True)
    return compute_affinities(graph, neighbour_count).toarray()
