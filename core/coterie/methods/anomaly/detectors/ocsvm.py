"""One-class support vector machine (Schölkopf and others 2001), with a Gaussian kernel."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from coterie.arrays import Floats, State
from coterie.engine.declarations import Param, Settings
from coterie.kernels.distances import compute_pairwise_distances
from coterie.kernels.points import Points
from coterie.methods.anomaly.base import Detector
from coterie.methods.anomaly.reference import sample_inliers

TRAINING_ROWS = 1024


class OneClassSVM(Detector):
    id = "ocsvm"
    title = "One-class SVM"
    summary = "Rows outside a smooth boundary drawn around the data."
    cost = f"Linear in rows. Learns from at most {TRAINING_ROWS:,}."
    position = 60
    row_arrays = ("rows",)
    params = (
        Param(
            "nu", "Rows that shape the boundary (nu)", float, 0.5, "Their least share.", low=0.01, high=0.99
        ),
        Param(
            "bandwidth",
            "Smoothness",
            float,
            1.0,
            "The kernel's width, in spreads of the data. Less follows them more closely.",
            low=0.01,
            high=100,
        ),
    )
    is_fast = False

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        from sklearn import svm

        rows, sample_size = sample_inliers(points, settings["seed"], TRAINING_ROWS)
        gamma = 1 / (max(float(rows.var(axis=0).sum()), 1e-12) * settings["bandwidth"] ** 2)
        estimator = svm.OneClassSVM(gamma=gamma, nu=settings["nu"]).fit(rows)
        weights = estimator.dual_coef_[0] / estimator.dual_coef_.sum()
        return {
            "rows": estimator.support_vectors_,
            "weights": weights,
            "gamma": gamma,
            "sampled": sample_size,
        }

    def score_rows(self, model: State, values: Floats) -> Floats:
        """Return the decision function as a distance: the same order, without underflow for distant rows."""
        exponents = model["gamma"] * compute_pairwise_distances(values, model["rows"], "euclidean") ** 2
        min_exponents = exponents.min(axis=1)
        kernel = np.exp(np.maximum(min_exponents[:, None] - exponents, -100))
        return np.sqrt(np.maximum(min_exponents - np.log(kernel @ model["weights"]), 0))
