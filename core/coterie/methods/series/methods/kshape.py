"""k-Shape (Paparrizos and Gravano 2015)."""

from typing import TYPE_CHECKING

import numpy as np

from coterie.arrays import Floats, State
from coterie.engine.declarations import Settings
from coterie.methods.series.base import SeriesClusterer, SeriesSample, fill_empty_clusters
from coterie.methods.series.prepare import standardise_rows

if TYPE_CHECKING:
    from coterie.methods.series.shifts import CrossCorrelator

RESTARTS = 4
MAX_ITERATIONS = 100
# The cost can rise, and labels can cycle, so a run ends after this many iterations without improvement.
MAX_STALLED_ITERATIONS, MIN_IMPROVEMENT = 5, 1e-3
# A centre is its members' first principal axis. The initial vector is close, so few iterations suffice.
POWER_ITERATIONS = 3


class KShape(SeriesClusterer):
    id = "kshape"
    title = "k-Shape"
    summary = "The same shape at any time: series may be shifted, but not stretched."
    position = 20
    alignment = "shifted"

    def preprocess_series(self, values: Floats) -> Floats:
        return standardise_rows(values)

    def compute_distances(self, values: Floats, centres: Floats, settings: Settings) -> Floats:
        from coterie.methods.series.shifts import CrossCorrelator

        return CrossCorrelator(values).compute_distances(centres)[0]

    def align_series(self, values: Floats, centre: Floats, settings: Settings) -> Floats:
        from coterie.methods.series.shifts import CrossCorrelator, shift_rows

        return shift_rows(values, CrossCorrelator(values).compute_distances(centre[None])[1][:, 0], np.nan)

    def fit_centres(self, sample: SeriesSample, k: int, settings: Settings) -> State:
        return fit_kshape(sample.values, sample.weights, k, settings["seed"])


def fit_kshape(values: Floats, weights: Floats, k: int, seed: int) -> State:
    """Return the `centres`, `labels` and `cost` of the best of `RESTARTS` runs."""
    from coterie.methods.series.shifts import CrossCorrelator

    series, rng = CrossCorrelator(values), np.random.default_rng([seed, k])
    runs = [
        _run_iterations(series, weights.astype(np.float32), k, rng) for _ in range(RESTARTS if k > 1 else 1)
    ]
    return min(runs, key=lambda run: run["cost"])


def _run_iterations(series: CrossCorrelator, weights: Floats, k: int, rng: np.random.Generator) -> State:
    from coterie.methods.series.shifts import shift_rows

    indices = np.arange(len(weights))
    labels, aligned, best_cost, stalled_count = rng.permutation(indices) % k, series.unit_vectors, np.inf, 0
    centres = aligned[np.unique(labels, return_index=True)[1]]
    for _ in range(MAX_ITERATIONS):
        for cluster in range(k):
            members, member_weights = aligned[labels == cluster], weights[labels == cluster]
            members -= members.mean(axis=1, keepdims=True)
            axis = member_weights @ members
            for _ in range(POWER_ITERATIONS):
                axis = member_weights * (members @ (axis / (np.linalg.norm(axis) or 1))) @ members
            centres[cluster] = axis / (np.linalg.norm(axis) or 1)
        distances, shifts = series.compute_distances(centres)
        previous_labels, misfit = labels, distances.min(axis=1)
        labels, cost = fill_empty_clusters(distances.argmin(axis=1), misfit, k), float(weights @ misfit)
        best_cost, stalled_count = (
            (cost, 0) if cost < best_cost * (1 - MIN_IMPROVEMENT) else (best_cost, stalled_count + 1)
        )
        if converged := stalled_count >= (1 if (labels == previous_labels).all() else MAX_STALLED_ITERATIONS):
            break
        aligned = shift_rows(series.unit_vectors, shifts[indices, labels], 0)
    return {
        "centres": standardise_rows(centres.astype(float)),
        "labels": labels,
        "cost": cost,
        "converged": converged,
    }
