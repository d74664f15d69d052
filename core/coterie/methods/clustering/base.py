"""The interface of a clustering method, and the partition that it returns."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from coterie.arrays import Floats, Ints, State
from coterie.diagnostics import Diagnostic
from coterie.engine.declarations import Method, Param, Range, Settings, discover_methods
from coterie.engine.tasks import Task
from coterie.kernels.neighbours import find_nearest
from coterie.kernels.points import Points
from coterie.messages import InputError, Notice, format_count

NOISE = -1
MAX_CLUSTERS = 1000
SLIDER_TRIALS = 15

K = Param(
    "k",
    "Number of clusters (k)",
    int,
    None,
    "How many clusters to make. Left out, the data suggest it.",
    low=1,
    high=MAX_CLUSTERS,
    post_fit=True,
    main=True,
)
RESTARTS = Param(
    "restarts",
    "Restarts",
    int,
    6,
    "Fresh starts for each k. Fewer are quicker, and may miss the best fit.",
    low=1,
    high=100,
)


@dataclass(frozen=True)
class Partition:
    """A clustering. Clusters are numbered by descending size, independently of earlier computations."""

    labels: Ints
    """By point."""
    sizes: Ints
    """Rows in each cluster."""
    colours: Ints
    """Each cluster's palette index, which it keeps as a slider moves."""
    numbers: Ints
    """The cluster number for each of the method's raw labels, then NOISE."""
    confidence: Floats | None = None
    """By point, from 0 to 1, if the method provides it."""

    @property
    def count(self) -> int:
        return len(self.sizes)


def build_partition(
    raw_labels: Ints, counts: Ints, colours: Ints, confidence: Floats | None = None
) -> Partition:
    """Build a partition from `raw_labels`, each NOISE or an index into `colours`.

    Clusters of equal size are ordered by their first row.
    """
    shifted = raw_labels.astype(np.intp) + 1
    sizes = np.bincount(shifted, counts, len(colours) + 1)[1:].astype(np.int64)
    first_indices = np.zeros(len(colours) + 1, np.int64)
    if len(np.unique(sizes)) < len(sizes):
        first_indices[shifted[::-1]] = np.arange(len(raw_labels))[::-1]
    order = np.lexsort((first_indices[1:], -sizes))[: np.count_nonzero(sizes)]
    numbers = np.full(len(colours) + 1, NOISE, np.int32)
    numbers[order] = np.arange(len(order))
    return Partition(numbers[raw_labels], sizes[order], colours[order], numbers, confidence)


def require_rows(k: int | None, points: Points) -> None:
    if k is not None and k > len(points):
        raise InputError(
            f"k is {k:,}, but the table has only {format_count(len(points), 'distinct row')}. "
            f"Choose a k of at most {len(points):,}.",
            "k-above-rows",
        )


class Clusterer(Method, ABC):
    """A clustering method. `fit` is slow and sees no post-fit parameter; a slider runs `cut_partition`."""

    row_arrays: ClassVar[tuple[str, ...]] = ("landmarks",)
    takes_missing: ClassVar[bool] = False
    """Whether `fit` reads `Points.missing`, and `predict` takes NaN for a missing value."""

    def resolve_fit_settings(self, points: Points, settings: Settings) -> dict[str, Any]:
        """Return the settings that the fit depends on, with defaults and limits derived from the data."""
        require_rows(settings.get("k"), points)
        post_fit = {param.name for param in self.params if param.post_fit}
        return {name: value for name, value in settings.items() if name not in post_fit}

    def plan_inputs(self, points: Task[Points], settings: Settings) -> dict[str, Task[Any]]:
        """Return tasks for precomputed inputs that methods share; `fit` gets their results by name."""
        return {}

    @abstractmethod
    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State: ...

    @abstractmethod
    def compute_ranges(self, points: Points, fit: State) -> dict[str, Range]:
        """Return the range and the suggested value of each post-fit parameter."""

    @abstractmethod
    def cut_partition(self, points: Points, fit: State, settings: Settings) -> Partition: ...

    def list_trial_values(self, interval: Range, is_integer: bool) -> Sequence[float]:
        """Return a few values of its slider, among which to search for a given clustering."""
        stops = interval.compute_stops(is_integer, interval.suggested)
        return (interval.suggested, *stops[:: -(-len(stops) // SLIDER_TRIALS)])

    def build_model(self, points: Points, fit: State, settings: Settings, partition: Partition) -> State:
        """Return the minimal state that `predict` needs. By default every point is a landmark."""
        return build_landmark_model(points.values, partition.labels, points.metric)

    def predict(self, model: State, values: Floats) -> Ints:
        """Return cluster numbers for new rows: by default the nearest landmark's, if within `reach`."""
        if not len(model["landmarks"]):
            return np.full(len(values), NOISE)
        indices, distances = find_nearest(model["landmarks"], values, 1, model["metric"])
        in_reach = distances[:, 0] <= (np.inf if model["reach"] is None else model["reach"])
        return np.where(in_reach, model["labels"][indices[:, 0]], NOISE)

    def build_diagnostics(
        self, points: Points, fit: State, settings: Settings, partition: Partition
    ) -> list[Diagnostic]:
        return []

    def list_notices(self, fit: State, settings: Settings) -> list[Notice]:
        return []


class SoftClusterer(Clusterer):
    """A method that gives each row a probability for every cluster. Maps outline these with ellipses."""

    @abstractmethod
    def predict_proba(self, model: State, values: Floats) -> Floats:
        """Return membership probabilities, with one column per cluster number."""


def build_landmark_model(landmarks: Floats, labels: Ints, metric: str, reach: float | None = None) -> State:
    return {"landmarks": landmarks, "labels": labels, "metric": metric, "reach": reach}


def get_clusterers() -> dict[str, Clusterer]:
    return discover_methods("coterie.methods.clustering", Clusterer)  # type: ignore[type-abstract]
