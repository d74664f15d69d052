"""Robust Mahalanobis distance, by concentration steps (Rousseeuw and Van Driessen 1999)."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from coterie.arrays import Floats, State
from coterie.engine.declarations import Settings
from coterie.kernels.points import Points
from coterie.methods.anomaly.base import Detector
from coterie.methods.anomaly.gaussians import (
    compute_mahalanobis_distances,
    compute_variance_floors,
    fit_gaussians,
)
from coterie.methods.anomaly.reference import SAMPLE_ROWS, sample_inliers
from coterie.methods.anomaly.threshold import estimate_threshold

SUPPORT_FRACTION = 0.75
MAX_ITERATIONS = 10
MIN_VARIANCE = 1e-3
"""Low, so that a row which breaks an exact relation between columns stands out."""


class Mahalanobis(Detector):
    id = "mahalanobis"
    title = "Robust Mahalanobis"
    summary = "Rows outside one cloud of correlated columns. Good at odd combinations of ordinary values."
    cost = f"Linear in rows. Learns from at most {SAMPLE_ROWS:,}."
    position = 40

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        rows, sample_size = sample_inliers(points, settings["seed"])
        floors, labels = compute_variance_floors(rows, points, MIN_VARIANCE), np.zeros(len(rows), np.int64)
        in_support = np.ones(len(rows), bool)
        for _ in range(MAX_ITERATIONS):
            distances = compute_mahalanobis_distances(
                fit_gaussians(rows[in_support], labels[in_support], floors), rows
            )
            in_support, previous = (
                distances <= np.quantile(distances, SUPPORT_FRACTION, method="higher"),
                in_support,
            )
            if (in_support == previous).all():
                break
        # Reweighting: readmitting the inliers corrects the shrinkage of the concentration steps.
        in_support |= distances <= estimate_threshold(distances)
        return fit_gaussians(rows[in_support], labels[in_support], floors) | {"sampled": sample_size}

    def score_rows(self, model: State, values: Floats) -> Floats:
        return compute_mahalanobis_distances(model, values)
