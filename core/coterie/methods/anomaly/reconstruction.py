"""Reconstruction error after encoding a row in a few dimensions, by PCA or by an autoencoder."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from coterie.arrays import Floats, State
from coterie.engine.declarations import Param, Settings
from coterie.kernels.axes import compute_principal_axes
from coterie.kernels.points import Points, build_points
from coterie.messages import InputError
from coterie.methods.anomaly.base import Detector
from coterie.methods.anomaly.reference import SAMPLE_ROWS, compute_typical_variance, sample_inliers
from coterie.methods.reduction.base import Decoder

EXPLAINED_VARIANCE = 0.9
MAX_DIMS = 64
CLIP_QUANTILE = 0.01
"""Codes are clipped to this quantile of the inliers' codes and its complement. Otherwise a row far along a
principal axis would be reconstructed perfectly.
"""
DIMS = Param(
    "dims",
    "Numbers a row is squeezed into",
    int,
    None,
    f"Left out: as many as hold {EXPLAINED_VARIANCE:.0%} of the variance, and at most half of the features.",
    low=1,
    high=MAX_DIMS,
)


class Reconstruction(Detector):
    reducer: ClassVar[Decoder]
    cost = f"Linear in rows. Learns from at most {SAMPLE_ROWS:,}."
    params: ClassVar[tuple[Param, ...]] = (DIMS,)
    row_arrays = ("only",)

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        rows, sample_size = sample_inliers(points, settings["seed"])
        inliers, feature_count = build_points(rows), rows.shape[1]
        if (settings["dims"] or 0) > feature_count:
            raise InputError(
                f"dims must be at most {feature_count:,}, the number of features, not {settings['dims']}.",
                "too-many-dimensions",
            )
        if len(inliers) == 1:
            return {"only": rows[:1].copy(), "sampled": sample_size}
        axes = compute_principal_axes(
            inliers.values, inliers.counts, max(1, min(feature_count // 2, len(rows) // 5, MAX_DIMS))
        )
        default_dims = 1 + int(
            (np.cumsum(axes.variances)[:-1] < EXPLAINED_VARIANCE * axes.total_variance).sum()
        )
        reducer_settings = self.reducer.resolve_settings(
            {**settings, "dims": settings["dims"] or default_dims}
        )
        fit = self.reducer.fit(inliers, reducer_settings, {})
        bounds = np.quantile(fit["coordinates"][inliers.inverse], [CLIP_QUANTILE, 1 - CLIP_QUANTILE], axis=0)
        return self.reducer.build_model(fit) | {
            "box": bounds,
            "sampled": sample_size,
            "spread": compute_typical_variance(rows, points) ** 0.5,
        }

    def score_rows(self, model: State, values: Floats) -> Floats:
        if "only" in model:
            return np.linalg.norm(values - model["only"], axis=1)
        code = np.clip(self.reducer.transform(model, values), *model["box"])
        return np.linalg.norm(values - self.reducer.inverse_transform(model, code), axis=1)

    def suggest_threshold(self, model: State, scores: Floats) -> float:
        """Keep the threshold above a column's standard deviation, where errors are almost all zero."""
        return max(super().suggest_threshold(model, scores), model.get("spread", 0.0))
