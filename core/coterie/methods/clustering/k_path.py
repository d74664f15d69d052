"""Methods that fit every k up front, so that the k slider is a look-up."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from coterie.arrays import Floats, Ints, State
from coterie.diagnostics import Curves, Diagnostic
from coterie.engine.declarations import Param, Range, Settings
from coterie.kernels.points import Points
from coterie.kernels.sampling import Sample
from coterie.kernels.silhouette import compute_mean_silhouette, compute_silhouettes
from coterie.messages import Notice
from coterie.methods.clustering.base import Clusterer, Partition, build_partition
from coterie.methods.clustering.colours import inherit_colours

# The path's cost is quadratic in max_k, so large tables get a lower default.
DEFAULT_MAX_K, LARGE_TABLE_MAX_K, LARGE_TABLE_ROWS = 20, 12, 200_000

MAX_K = Param(
    "max_k",
    "Largest k to try",
    int,
    None,
    f"Every k up to this is fitted at once. Left out: {DEFAULT_MAX_K}, "
    f"or {LARGE_TABLE_MAX_K} past {LARGE_TABLE_ROWS:,} rows.",
    low=2,
    high=100,
)


def compute_mean_silhouettes(points: Points, sample: Sample, labellings: Sequence[Ints]) -> Floats:
    scores = compute_silhouettes(points, sample, labellings)
    return np.array([compute_mean_silhouette(score, sample.weights) for score in scores])


def suggest_k_by_silhouette(scores: Floats, high: int) -> Range:
    """Return the range of k, suggesting the best of `scores`. They start at k = 1, where it is NaN."""
    best = int(np.nan_to_num(scores[1:], nan=-1).argmax()) + 2
    return Range(2, high, best, f"k = {best} has the highest silhouette of k = 2 to {len(scores)}.")


def build_silhouette_curve(scores: Floats, k: int) -> Curves:
    return Curves(
        "Silhouette by k",
        "Higher is better: near 1, rows sit far closer to their own cluster than to the next.",
        "Number of clusters",
        "Mean silhouette",
        np.arange(2, len(scores) + 1),
        {"Silhouette": scores[1:]},
        {"current": k},
    )


class PathClusterer(Clusterer):
    """A method whose fit holds `labels_<k>` and `colours_<k>` for every k on the path.

    The result for one k never depends on `max_k`.
    """

    def resolve_fit_settings(self, points: Points, settings: Settings) -> dict[str, Any]:
        default = DEFAULT_MAX_K if points.rows <= LARGE_TABLE_ROWS else LARGE_TABLE_MAX_K
        max_k = min(settings["max_k"] or default, len(points))
        extra_k = settings["k"] if (settings["k"] or 0) > max_k else None
        return {**super().resolve_fit_settings(points, settings), "max_k": max_k, "extra_k": extra_k}

    @staticmethod
    def list_k_values(settings: Settings) -> list[int]:
        return [*range(1, settings["max_k"] + 1), *filter(None, [settings["extra_k"]])]

    def build_path_state(self, points: Points, settings: Settings, labellings: Sequence[Ints]) -> State:
        ks = self.list_k_values(settings)
        state: State = {"max_k": settings["max_k"], "colours_1": np.zeros(1, np.int64)}
        state |= {f"labels_{k}": labels for k, labels in zip(ks, labellings, strict=True)}
        subset = slice(None, None, max(1, len(points) // 50_000))
        for old, new in pairwise(ks):
            coarse, fine = state[f"labels_{old}"][subset], state[f"labels_{new}"][subset]
            state[f"colours_{new}"] = inherit_colours(
                coarse, state[f"colours_{old}"], fine, new, points.counts[subset]
            )
        return state

    def compute_ranges(self, points: Points, fit: State) -> dict[str, Range]:
        return {"k": suggest_k_by_silhouette(fit["silhouette"], fit["max_k"])}

    def cut_partition(self, points: Points, fit: State, settings: Settings) -> Partition:
        k = settings["k"]
        return build_partition(
            fit[f"labels_{k}"], points.counts, fit[f"colours_{k}"], fit.get(f"confidence_{k}")
        )

    def build_diagnostics(
        self, points: Points, fit: State, settings: Settings, partition: Partition
    ) -> list[Diagnostic]:
        return [build_silhouette_curve(fit["silhouette"], settings["k"])]

    def list_notices(self, fit: State, settings: Settings) -> list[Notice]:
        if settings["k"] not in fit.get("unsettled", ()):
            return []
        return [Notice(f"{self.title} had not settled when it stopped. Try another seed.", "not-converged")]


def downcast_labels(labels: Ints, k: int) -> Ints:
    return labels.astype(np.min_scalar_type(-k))
