"""Distance to the nearest normal rows (Angiulli and Pizzuti 2002)."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from coterie.arrays import Floats, State
from coterie.engine.declarations import Param, Settings
from coterie.kernels.neighbours import find_nearest
from coterie.kernels.points import Points, build_points
from coterie.methods.anomaly.base import Detector
from coterie.methods.anomaly.reference import compute_neighbour_distances, sample_inliers

NEIGHBOURS = Param(
    "neighbours",
    "Neighbours",
    int,
    20,
    "How many of its nearest rows a row is compared with.",
    low=1,
    high=200,
)
REFERENCE_ROWS = 2048
MIN_GRID_STEPS = 1.5
"""In grid steps: just above the diagonal of a grid cell."""


class NeighbourDistance(Detector):
    id = "knn"
    title = "Neighbour distance"
    summary = "Rows that are far from their nearest normal rows, whatever the shape of the data."
    cost = f"Linear in rows. Compares with at most {REFERENCE_ROWS:,}."
    position = 30
    row_arrays = ("rows",)
    params = (NEIGHBOURS,)

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        rows, sample_size = sample_inliers(points, settings["seed"], REFERENCE_ROWS)
        k = max(1, min(settings["neighbours"], len(rows) // 2))
        return {"rows": rows, "k": k, "metric": points.metric, "sampled": sample_size}

    def score_rows(self, model: State, values: Floats) -> Floats:
        return compute_neighbour_distances(model["rows"], values, model["k"], model["metric"])

    def suggest_threshold(self, model: State, scores: Floats) -> float:
        """Keep the threshold above one grid step, since most rows of counts or ratings score zero."""
        reference, threshold = build_points(model["rows"]), super().suggest_threshold(model, scores)
        if len(reference) in (1, reference.rows):
            return threshold
        steps = find_nearest(reference.values, reference.values, 2, model["metric"])[1][reference.inverse, 1]
        return max(threshold, MIN_GRID_STEPS * float(np.median(steps)))
