"""Isolation forest (Liu, Ting and Zhou 2008)."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from coterie.arrays import Floats, State
from coterie.engine.declarations import Param, Settings
from coterie.kernels.points import Points
from coterie.methods.anomaly.base import Detector
from coterie.methods.anomaly.threshold import estimate_threshold


class IsolationForest(Detector):
    id = "iforest"
    title = "Isolation forest"
    summary = "Rows that a few random splits set apart. Good where several columns are off at once."
    cost = "Linear in rows."
    position = 10
    params = (
        Param("trees", "Trees", int, 200, "More trees give steadier scores.", low=1, high=2000),
        Param("tree_rows", "Rows a tree", int, 256, "How many rows each tree is grown on.", low=2, high=4096),
    )

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        from coterie.methods.anomaly.trees import grow_forest

        return grow_forest(
            points.values, points.inverse, settings["trees"], settings["tree_rows"], settings["seed"]
        )

    def score_rows(self, model: State, values: Floats) -> Floats:
        from coterie.methods.anomaly.trees import compute_isolation_scores

        return compute_isolation_scores(model, values)

    def suggest_threshold(self, model: State, scores: Floats) -> float:
        """Scores saturate near 1, so the threshold is computed on the inverse square of the path length."""
        return float(2 ** -(estimate_threshold(np.log2(scores) ** -2) ** -0.5))
