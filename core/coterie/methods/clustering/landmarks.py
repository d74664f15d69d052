"""Methods fitted on a uniform sample of a large table; other rows take their nearest landmark's label."""

from typing import Any

import numpy as np

from coterie.arrays import State
from coterie.engine.declarations import Settings
from coterie.engine.tasks import Task
from coterie.kernels.landmarks import MAX_LANDMARKS, build_landmarks_task
from coterie.kernels.points import Points
from coterie.messages import Notice
from coterie.methods.clustering.base import Clusterer, Partition, build_landmark_model


class LandmarkClusterer(Clusterer):
    """The fit holds `landmarks`, and `leaves`: each point's landmark."""

    cost = f"Fitted on at most {MAX_LANDMARKS:,} rows; each other row joins its nearest."
    metrics = ("euclidean", "manhattan", "cosine")

    def resolve_fit_settings(self, points: Points, settings: Settings) -> dict[str, Any]:
        return super().resolve_fit_settings(points, settings) | {"points": len(points)}

    def plan_inputs(self, points: Task[Points], settings: Settings) -> dict[str, Task[Any]]:
        return {"landmarks": build_landmarks_task(points, settings["points"], settings["seed"])}

    def build_model(self, points: Points, fit: State, settings: Settings, partition: Partition) -> State:
        labels = np.empty(len(fit["landmarks"]), np.int32)
        labels[fit["leaves"]] = partition.labels
        return build_landmark_model(fit["landmarks"], labels, points.metric)

    def list_notices(self, fit: State, settings: Settings) -> list[Notice]:
        size = settings.get("max_rows") or MAX_LANDMARKS
        text = f"{self.title} was fitted on a sample of {size:,} rows; each other row joined its nearest."
        return [Notice(text, "sampled")] * (len(fit["landmarks"]) < len(fit["leaves"]))
