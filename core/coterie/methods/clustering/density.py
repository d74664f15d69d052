"""What DBSCAN and HDBSCAN share: `min_samples` and the spanning tree that it defines."""

import math
from typing import Any

from coterie.arrays import State
from coterie.engine.declarations import Param, Settings
from coterie.engine.tasks import Task
from coterie.kernels.neighbours import APPROXIMATE
from coterie.kernels.points import Points
from coterie.kernels.spanning_tree import build_spanning_tree_task
from coterie.messages import InputError, Notice
from coterie.methods.clustering.base import Clusterer

MIN_SAMPLES = Param(
    "min_samples",
    "Rows that make a place dense (min_samples)",
    int,
    None,
    "Counts the row itself. More gives smoother clusters and more noise. Left out, it grows with the table.",
    low=1,
)


def suggest_min_samples(rows: int) -> int:
    """Return the default `min_samples`: about log(`rows`) edges per row keep a cluster connected."""
    return min(max(4, round(math.log(rows))), max(2, rows // 3))


class DensityClusterer(Clusterer):
    metrics = ("euclidean", "manhattan", "cosine")

    def resolve_fit_settings(self, points: Points, settings: Settings) -> dict[str, Any]:
        min_samples = settings["min_samples"] or suggest_min_samples(points.rows)
        if min_samples > points.rows:
            raise InputError(
                f"min_samples is {min_samples:,}, but the table has only {points.rows:,} rows.",
                "min-samples-above-rows",
            )
        return {"min_samples": min_samples}

    def plan_inputs(self, points: Task[Points], settings: Settings) -> dict[str, Task[Any]]:
        return {"tree": build_spanning_tree_task(points, settings["min_samples"])}

    def list_notices(self, fit: State, settings: Settings) -> list[Notice]:
        return [] if fit["exact"] else [APPROXIMATE]
