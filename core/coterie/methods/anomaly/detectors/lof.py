"""Local outlier factor (Breunig, Kriegel, Ng and Sander 2000), on the shared neighbour graph.

Neighbours are distinct rows, so no distance is zero; a row that repeats is that much denser.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from coterie.arrays import Floats, Ints, State
from coterie.engine.declarations import Settings
from coterie.engine.tasks import Task
from coterie.kernels.neighbours import APPROXIMATE, build_neighbours_task, find_nearest
from coterie.kernels.points import Points
from coterie.messages import Notice
from coterie.methods.anomaly.base import MATCH_TOLERANCE, Detector
from coterie.methods.anomaly.detectors.knn import NEIGHBOURS
from coterie.methods.anomaly.threshold import estimate_threshold


class LocalOutlierFactor(Detector):
    id = "lof"
    title = "Local outlier factor"
    summary = "Rows in a sparser place than their neighbours. Good where groups differ in density."
    cost = "One neighbour search, shared with other methods. The model holds every distinct row."
    position = 20
    row_arrays = ("rows",)
    params = (NEIGHBOURS,)
    uses_graph = True
    is_fast = False

    def plan_inputs(
        self, points_task: Task[Points], points: Points, settings: Settings
    ) -> dict[str, Task[Any]]:
        return {"graph": build_neighbours_task(points_task, settings["neighbours"])}

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        graph = inputs["graph"]
        # With nearly all rows as neighbours, every row has the same neighbourhood and none stands out.
        k = max(1, min(settings["neighbours"], len(points) // 2))
        indices, distances = graph.indices[:, :k], graph.get_distances(k)
        model = {"rows": points.values, "k": k, "metric": points.metric, "exact": graph.exact}
        model["radii"] = distances[:, -1].copy()
        model["densities"] = _compute_reachability_densities(model, indices, distances)
        model["scores"] = model["densities"][indices].mean(axis=1) / model["densities"] / points.counts
        return model

    def score_rows(self, model: State, values: Floats) -> Floats:
        indices, distances = find_nearest(model["rows"], values, model["k"], model["metric"])
        factors = model["densities"][indices].mean(axis=1) / _compute_reachability_densities(
            model, indices, distances
        )
        return np.where(distances[:, 0] <= MATCH_TOLERANCE, model["scores"][indices[:, 0]], factors)

    def score_training_points(self, model: State, points: Points) -> tuple[Floats, float]:
        """Compute the threshold on log scores: a density ratio has a heavy tail even in clean data."""
        # Duplicate counts vary far more than densities, and would raise the threshold above all rows.
        logs = np.log(model["scores"] * points.counts)
        return model["scores"], float(np.exp(min(estimate_threshold(logs[points.inverse]), 700)))

    def list_notices(self, model: State, row_count: int) -> list[Notice]:
        return [] if model["exact"] else [APPROXIMATE]


def _compute_reachability_densities(model: State, indices: Ints, distances: Floats) -> Floats:
    return 1 / (np.maximum(distances, model["radii"][indices]).mean(axis=1) + 1e-10)
