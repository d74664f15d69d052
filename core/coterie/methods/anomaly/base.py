"""The interface of an anomaly detector, and the parameters that all detectors share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from coterie.arrays import Floats, State
from coterie.engine.declarations import Method, Param, Settings, discover_methods
from coterie.engine.tasks import Task, report_progress, suppress_progress
from coterie.engine.threads import limit_blas_threads, map_chunks
from coterie.kernels.points import Points
from coterie.messages import Notice
from coterie.methods.anomaly.threshold import estimate_threshold

BLOCK_ROWS, BLOCK_CELLS = 16_384, 4_000_000
MATCH_TOLERANCE = 1e-9
"""A query within this distance of a stored row is treated as that row."""

TOP = Param(
    "top",
    "Rows to flag",
    int,
    None,
    "Flag this many of the oddest rows. Left out, the scores suggest a cut.",
    low=0,
    post_fit=True,
    main=True,
)
SHARE = Param(
    "share",
    "Share to flag",
    float,
    None,
    "Flag this share of the rows, such as 0.01.",
    low=0,
    high=1,
    post_fit=True,
    main=True,
    replaces="top",
)
WITHIN = Param(
    "within",
    "Unusual within",
    str,
    None,
    "Compare each row with those that share its value of this column: its vendor, store or sensor.",
    main=True,
)
COMMON_PARAMS = (TOP, SHARE, WITHIN)
"""The parameters that every detector takes besides its own."""

OVER_TIME = Param(
    "over_time",
    "Judge as readings over time",
    bool,
    None,
    "Judge each row against its time and its neighbours, and list events. Left out, the table decides.",
    main=True,
)
TIME = Param(
    "time",
    "Time column",
    str,
    None,
    "The dates or numbers that order the readings. It implies over_time.",
    main=True,
)
TOP_EVENTS = Param(
    "top_events",
    "Events to list",
    int,
    None,
    "List this many of the strongest events in readings over time. Left out, the noise sets the cut.",
    low=0,
    post_fit=True,
    main=True,
)
TIME_PARAMS = (OVER_TIME, TIME, TOP_EVENTS)
"""The parameters for readings over time, which no detector's `fit` sees."""


class Detector(Method, ABC):
    """Higher scores are more anomalous. `fit` never sees the threshold, so changing it refits nothing."""

    uses_graph: ClassVar[bool] = False
    """Whether it uses the neighbour graph, which it shares with other analyses where it can."""
    is_fast: ClassVar[bool] = True
    """Whether it takes at most a few seconds for a million rows."""
    needs_clusters: ClassVar[bool] = False
    """Whether `fit` gets each row's cluster as `inputs["clusters"]`."""
    metrics = ("euclidean", "manhattan")

    def plan_inputs(
        self, points_task: Task[Points], points: Points, settings: Settings
    ) -> dict[str, Task[Any]]:
        """Return tasks for precomputed inputs that methods share; `fit` gets their results by name."""
        return {}

    @abstractmethod
    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        """Return the minimal state that `score_rows` needs."""

    @abstractmethod
    def score_rows(self, model: State, values: Floats) -> Floats:
        """Return finite scores for any rows. A training row gets its training score."""

    def score_training_points(self, model: State, points: Points) -> tuple[Floats, float]:
        """Return the score of each training point, and the suggested threshold."""
        scores = map_blocks(lambda block: self.score_rows(model, block), points.values)
        return scores, self.suggest_threshold(model, scores[points.inverse])

    def suggest_threshold(self, model: State, scores: Floats) -> float:
        """Return a threshold for `scores`. The default suits scores that grow like a distance."""
        return estimate_threshold(scores)

    def list_notices(self, model: State, row_count: int) -> list[Notice]:
        if model.get("sampled", row_count) >= row_count:
            return []
        text = f"What is normal was learned from a sample of {model['sampled']:,} rows; all are scored."
        return [Notice(text, "sampled")]


def map_blocks(function: Callable[[Floats], Floats], values: Floats) -> Floats:
    """Apply `function` to blocks of rows, which bounds its memory. Progress is reported over all rows."""
    block_size = max(1, min(BLOCK_ROWS, BLOCK_CELLS // values.shape[1]))

    def process_block(start: int, stop: int) -> Floats:
        report_progress(start / len(values))
        with suppress_progress():
            return function(values[start:stop])

    with limit_blas_threads():
        return (
            np.concatenate(map_chunks(process_block, len(values), block_size)) if len(values) else np.empty(0)
        )


def get_detectors() -> dict[str, Detector]:
    return discover_methods("coterie.methods.anomaly.detectors", Detector)  # type: ignore[type-abstract]


def prefix_keys(name: str, state: State) -> State:
    """Return `state` with each key prefixed by "name/", so that several states fit in one flat state."""
    return {f"{name}/{key}": value for key, value in state.items()}


def get_substate(state: State, name: str) -> State:
    """Return the entries that `prefix_keys` stored under `name`, without the prefix."""
    return {key.removeprefix(f"{name}/"): value for key, value in state.items() if key.startswith(f"{name}/")}
