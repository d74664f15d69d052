"""ECOD: outlier scores from each column's empirical distribution function (Li and others 2022)."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from coterie.arrays import Floats, State
from coterie.engine.declarations import Settings
from coterie.kernels.points import Points
from coterie.methods.anomaly.base import Detector
from coterie.methods.anomaly.threshold import compute_false_positive_rate

MAX_KNOTS = 1024
"""A column with more distinct values keeps this many, dense at either end, and interpolates."""


class ECOD(Detector):
    id = "ecod"
    title = "ECOD"
    summary = "Rows in the tails of many columns. It goes by ranks, and is blind to combinations."
    cost = "One sort a column."
    position = 50
    value_arrays = ("knots",)

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        knots, tails, skews = [], [], []
        for column in points.values.T:
            levels, inverse = np.unique(column, return_inverse=True)
            frequencies = np.bincount(inverse, points.counts) / points.rows
            column_tails = -np.log([np.cumsum(frequencies), np.cumsum(frequencies[::-1])[::-1]])
            skews.append(frequencies @ (levels - frequencies @ levels) ** 3)
            knot_indices = np.arange(len(levels))
            if len(levels) > MAX_KNOTS:
                ranks = np.geomspace(1, len(levels) / 2, MAX_KNOTS // 2).astype(np.int64)
                knot_indices = np.union1d(ranks - 1, len(levels) - ranks)
            knots.append(levels[knot_indices])
            tails.append(column_tails[:, knot_indices])
        ends = np.cumsum([len(levels) for levels in knots])
        return {"knots": np.hstack(knots), "tails": np.hstack(tails), "ends": ends, "skews": np.array(skews)}

    def score_rows(self, model: State, values: Floats) -> Floats:
        left, right, skewed = np.zeros((3, len(values)))
        starts = [0, *model["ends"][:-1]]
        for column, start, stop, skew in zip(values.T, starts, model["ends"], model["skews"], strict=True):
            low, high = (
                np.interp(column, model["knots"][start:stop], tail[start:stop]) for tail in model["tails"]
            )
            left += low
            right += high
            skewed += low if skew < 0 else high
        return np.maximum.reduce([left, right, skewed])

    def suggest_threshold(self, model: State, scores: Floats) -> float:
        """Cap the threshold by a gamma tail: the score is a sum of one exponential variable per column."""
        from scipy.special import gammainccinv

        default, mean, variance = super().suggest_threshold(model, scores), scores.mean(), scores.var()
        if variance < 1e-12:
            return default
        gamma_threshold = (
            variance / mean * gammainccinv(mean**2 / variance, compute_false_positive_rate(len(scores)))
        )
        return min(default, float(gamma_threshold))
