"""The base class of series methods, which declare a distance, an alignment and a solver."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from coterie.arrays import Floats, Ints, State
from coterie.diagnostics import Diagnostic
from coterie.engine.declarations import Param, Range, Settings, discover_methods
from coterie.engine.tasks import report_progress
from coterie.engine.threads import parallel_map
from coterie.kernels.points import Points
from coterie.kernels.sampling import build_coresets
from coterie.messages import Notice
from coterie.methods.clustering.base import K, Partition, require_rows
from coterie.methods.clustering.k_path import MAX_K, PathClusterer, downcast_labels

DEFAULT_METHOD = "consensus"
DEFAULT_MAX_K = 10
# Fits run on a sample, which is smaller for very long series.
MAX_SAMPLE_SIZE, MIN_SAMPLE_SIZE, MAX_SAMPLE_CELLS = 1200, 300, 600_000

PATH_PARAMS: tuple[Param, ...] = (
    replace(K, high=100),
    replace(
        MAX_K, help=f"Every k up to this is fitted at once. Left out: {DEFAULT_MAX_K}, or only a given k."
    ),
)


@dataclass(frozen=True)
class SeriesSample:
    """The series that a method is fitted on."""

    indices: Ints
    weights: Floats
    values: Floats
    """After the method's `preprocess_series`."""
    pairwise_distances: Floats | None
    """None unless the method or the choice of k needs them."""


class SeriesClusterer(PathClusterer):
    """A series method. Its fit holds the k path's labels, `centres_<k>`, and each series' `misfit_<k>`."""

    params = PATH_PARAMS
    cost = f"Linear in series; learns from about {MAX_SAMPLE_SIZE:,} of them."
    # The centre of a cluster with one member is that series.
    row_arrays: ClassVar[tuple[str, ...]] = ("centres",)
    needs_pairwise_distances: ClassVar[bool] = False
    alignment: ClassVar[str] = ""
    """How a series is aligned with its centre: "shifted", "warped", or empty for no alignment."""

    def preprocess_series(self, values: Floats) -> Floats:
        """Return the series in the form that the method compares."""
        return values

    @abstractmethod
    def compute_distances(self, values: Floats, centres: Floats, settings: Settings) -> Floats:
        """Return the distance matrix, with a row for each series and a column for each centre."""

    def compute_pairwise_distances(self, values: Floats, settings: Settings) -> Floats:
        return self.compute_distances(values, values, settings)

    def align_series(self, values: Floats, centre: Floats, settings: Settings) -> Floats:
        """Return the series on the time axis of `centre`, with NaN at steps that a series does not cover."""
        return values

    @abstractmethod
    def fit_centres(self, sample: SeriesSample, k: int, settings: Settings) -> State:
        """Return the `centres` of `k` clusters, and whether the solver `converged`."""

    def build_assignment_state(self, points: Points, sample: SeriesSample, settings: Settings) -> State:
        """Return the state that `assign_labels` needs, which is the same for every k."""
        return {}

    def assign_labels(self, assignment_state: State, solution: State, distances: Floats) -> Ints:
        return distances.argmin(axis=1)

    def resolve_fit_settings(self, points: Points, settings: Settings) -> dict[str, Any]:
        require_rows(settings["k"], points)
        max_k = settings["max_k"] or (1 if settings["k"] else DEFAULT_MAX_K)
        return super().resolve_fit_settings(points, {**settings, "max_k": max_k})

    def fit(self, points: Points, settings: Settings, shared: Mapping[str, Any]) -> State:
        values, k_values = self.preprocess_series(points.values), self.list_k_values(settings)
        sample_size = int(
            np.clip(MAX_SAMPLE_CELLS // points.values.shape[1], MIN_SAMPLE_SIZE, MAX_SAMPLE_SIZE)
        )
        coreset = build_coresets(points, [sample_size], settings["seed"])[0]
        sample_values, selects_k = values[coreset.indices], settings["max_k"] > 1
        pairwise = (
            self.compute_pairwise_distances(sample_values, settings)
            if selects_k or self.needs_pairwise_distances
            else None
        )
        sample = SeriesSample(coreset.indices, coreset.weights, sample_values, pairwise)
        assignment_state = self.build_assignment_state(points, sample, settings)
        state: State = {
            "unsettled": [],
            "sampled": len(sample_values) if len(sample_values) < len(points) else 0,
        }
        labellings = []

        def fit_one_k(k: int) -> State:
            report_progress(0.1 + 0.7 * sum(k_values[: k_values.index(k)]) / sum(k_values))
            return self.fit_centres(sample, k, settings)

        for index, (k, solution) in enumerate(zip(k_values, parallel_map(fit_one_k, k_values), strict=True)):
            report_progress(0.8 + 0.2 * sum(k_values[:index]) / sum(k_values))
            distances = self.compute_distances(values, solution["centres"], settings)
            labels = self.assign_labels(assignment_state, solution, distances)
            state[f"centres_{k}"] = solution["centres"]
            state[f"misfit_{k}"] = distances[np.arange(len(values)), labels].astype(np.float32)
            state["unsettled"] += [] if solution["converged"] else [k]
            labellings.append(downcast_labels(labels, k))
        state["silhouette"] = np.array(
            [
                _compute_silhouette(pairwise, labels[coreset.indices])
                for labels in labellings[: settings["max_k"]]
            ]
        )
        return state | assignment_state | self.build_path_state(points, settings, labellings)

    def compute_ranges(self, points: Points, fit: State) -> dict[str, Range]:
        return super().compute_ranges(points, fit) if fit["max_k"] > 1 else {}

    def build_model(self, points: Points, fit: State, settings: Settings, partition: Partition) -> State:
        method_settings = {param.name: settings[param.name] for param in self.params}
        return {
            "centres": fit[f"centres_{settings['k']}"],
            "numbers": partition.numbers,
            "settings": method_settings,
        }

    def predict(self, model: State, values: Floats) -> Ints:
        distances = self.compute_distances(
            self.preprocess_series(values), model["centres"], model["settings"]
        )
        return model["numbers"][distances.argmin(axis=1)]

    def build_diagnostics(
        self, points: Points, fit: State, settings: Settings, partition: Partition
    ) -> list[Diagnostic]:
        return super().build_diagnostics(points, fit, settings, partition) if fit["max_k"] > 1 else []

    def list_notices(self, fit: State, settings: Settings) -> list[Notice]:
        text = f"The shapes were learned from a sample of {fit['sampled']:,} series; all were then assigned."
        return [Notice(text, "sampled")] * bool(fit["sampled"]) + super().list_notices(fit, settings)


def _compute_silhouette(pairwise_distances: Floats | None, labels: Ints) -> float:
    if pairwise_distances is None or not 1 < len(np.unique(labels)) < len(labels):
        return np.nan
    from sklearn.metrics import silhouette_score

    return float(
        silhouette_score(pairwise_distances * (1 - np.eye(len(labels))), labels, metric="precomputed")
    )


def fill_empty_clusters(labels: Ints, misfit: Floats, k: int) -> Ints:
    """Return `labels` with each empty cluster given the highest-misfit series of a non-singleton cluster."""
    labels, sizes = labels.copy(), np.bincount(labels, minlength=k)
    for empty in np.flatnonzero(sizes == 0):
        worst = np.where(sizes[labels] > 1, misfit, -1).argmax()
        sizes[labels[worst]] -= 1
        labels[worst], sizes[empty] = empty, 1
    return labels


def get_series_methods() -> dict[str, SeriesClusterer]:
    """Return the series methods by id."""
    return discover_methods("coterie.methods.series.methods", SeriesClusterer)  # type: ignore[type-abstract]
