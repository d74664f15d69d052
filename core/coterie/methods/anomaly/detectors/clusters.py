"""Mahalanobis distance to the nearest cluster of an existing clustering."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from coterie.arrays import Floats, State
from coterie.engine.declarations import Settings
from coterie.kernels.points import Points
from coterie.messages import InputError
from coterie.methods.anomaly.base import Detector
from coterie.methods.anomaly.gaussians import (
    compute_mahalanobis_distances,
    compute_variance_floors,
    fit_gaussians,
)
from coterie.methods.anomaly.reference import MIN_CLUSTER_FRACTION, find_inliers

MAX_ROWS_PER_CLUSTER = 2000


class ClusterDistance(Detector):
    id = "clusters"
    title = "Distance from the clusters"
    summary = "Rows that fit none of the current clusters."
    cost = "Linear in rows and in clusters."
    position = 110
    needs_clusters = True

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        labels, rng = inputs["clusters"], np.random.default_rng(settings["seed"])
        sizes = np.bincount(labels[labels >= 0])
        if not len(sizes):
            raise InputError(
                "The clustering calls every row noise, so there is nothing to measure from.", "no-clusters"
            )
        groups = []
        # k-means gives outliers their own cluster, so a cluster far smaller than the rest is excluded.
        min_size = min(MIN_CLUSTER_FRACTION * len(labels), sizes.mean() / 4)
        for cluster in np.flatnonzero(sizes >= max(min_size, 1)):
            rows = points.values[rng.permutation(points.inverse[labels == cluster])[:MAX_ROWS_PER_CLUSTER]]
            groups.append(rows[find_inliers(rows)])
        rows, group_labels = (
            np.vstack(groups),
            np.repeat(np.arange(len(groups)), [len(group) for group in groups]),
        )
        return fit_gaussians(rows, group_labels, compute_variance_floors(rows, points))

    def score_rows(self, model: State, values: Floats) -> Floats:
        return compute_mahalanobis_distances(model, values)
