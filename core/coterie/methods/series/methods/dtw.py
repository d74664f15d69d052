"""k-means under dynamic time warping, with barycentres (Petitjean, Ketterlin and Gançarski 2011)."""

from dataclasses import replace

import numpy as np

from coterie.arrays import Floats, Ints, State
from coterie.engine.declarations import Param, Settings
from coterie.kernels.sampling import sample_indices
from coterie.methods.series.base import PATH_PARAMS, SeriesClusterer, SeriesSample, fill_empty_clusters

WARP = Param(
    "warp",
    "Warping band",
    float,
    0.1,
    "How far a step may move to meet its match, as a share of the series' length.",
    low=0,
    high=1,
)
RESTARTS, MAX_MEDOID_ITERATIONS = 10, 10
MAX_ITERATIONS = 100
# A run has converged when an iteration lowers the cost by less than this fraction.
TOLERANCE = 2e-3


class DTWClusterer(SeriesClusterer):
    """The base class of the methods that use dynamic time warping."""

    needs_pairwise_distances = True
    alignment = "warped"

    def preprocess_series(self, values: Floats) -> Floats:
        from coterie.methods.series.warping import downsample_series

        return downsample_series(values)

    def compute_distances(self, values: Floats, centres: Floats, settings: Settings) -> Floats:
        from coterie.methods.series.warping import compute_dtw_distances

        # The series take the SIMD lanes, since there are more of them.
        return compute_dtw_distances(centres, values, settings["warp"]).T

    def compute_pairwise_distances(self, values: Floats, settings: Settings) -> Floats:
        from coterie.methods.series.warping import compute_dtw_matrix

        return compute_dtw_matrix(values, settings["warp"])

    def align_series(self, values: Floats, centre: Floats, settings: Settings) -> Floats:
        from coterie.methods.series.warping import accumulate_alignments

        return np.divide(*accumulate_alignments(values, centre, settings["warp"]))

    @staticmethod
    def update_centres(
        sample: SeriesSample, labels: Ints, centres: Floats, warp: float, iterations: int = 1
    ) -> Floats:
        from coterie.methods.series.warping import compute_barycentre

        members = labels == np.arange(len(centres))[:, None]
        return np.array(
            [
                compute_barycentre(
                    sample.values[is_member], sample.weights[is_member], centre, warp, iterations
                )
                for is_member, centre in zip(members, centres, strict=True)
            ]
        )


class DTWKMeans(DTWClusterer):
    id = "dtw"
    title = "DTW k-means"
    summary = "The same ups and downs at a varying pace, each cluster around one average shape."
    position = 30
    # One centre must reach every member, which takes a wider band than reaching a neighbour does.
    params = (*PATH_PARAMS, replace(WARP, default=0.3))

    def fit_centres(self, sample: SeriesSample, k: int, settings: Settings) -> State:
        assert sample.pairwise_distances is not None
        # Medoids need no new distances, so they take most of the restarts.
        rng, costs = np.random.default_rng([settings["seed"], k]), sample.pairwise_distances**2
        medoid_runs = [_run_k_medoids(costs, sample.weights, k, rng) for _ in range(RESTARTS)]
        medoids = min(medoid_runs, key=lambda indices: costs[indices].min(axis=0) @ sample.weights)
        # A barycentre keeps the noise of the series that it starts from, so runs also start from plain means.
        starts = [sample.values[medoids]]
        for labels in (
            fill_empty_clusters(costs[medoids].argmin(axis=0), costs[medoids].min(axis=0), k),
            rng.permutation(len(costs)) % k,
        ):
            starts.append(np.array([sample.values[labels == cluster].mean(axis=0) for cluster in range(k)]))
        return min(
            (self._run_iterations(sample, start, settings) for start in starts), key=lambda run: run["cost"]
        )

    def _run_iterations(self, sample: SeriesSample, centres: Floats, settings: Settings) -> State:
        previous_cost = np.inf
        for _ in range(MAX_ITERATIONS):
            distances = self.compute_distances(sample.values, centres, settings)
            misfit = distances.min(axis=1)
            cost = sample.weights @ misfit**2
            if converged := bool(previous_cost - cost <= TOLERANCE * cost):
                break
            labels = fill_empty_clusters(distances.argmin(axis=1), misfit, len(centres))
            previous_cost, centres = (
                float(cost),
                self.update_centres(sample, labels, centres, settings["warp"]),
            )
        return {"centres": centres, "cost": cost, "converged": converged}


def find_medoids(costs: Floats, weights: Floats, labels: Ints, k: int) -> Ints:
    """Return each cluster's member with the lowest total cost to the others. No cluster may be empty."""
    members = labels == np.arange(k)[:, None]
    return np.where(members, (members * weights) @ costs, np.inf).argmin(axis=1)


def _run_k_medoids(costs: Floats, weights: Floats, k: int, rng: np.random.Generator) -> Ints:
    medoids = sample_indices(weights, 1, rng)
    while len(medoids) < k:
        medoids = np.append(medoids, sample_indices(costs[medoids].min(axis=0) * weights, 1, rng))
    for _ in range(MAX_MEDOID_ITERATIONS):
        labels = fill_empty_clusters(costs[medoids].argmin(axis=0), costs[medoids].min(axis=0), k)
        previous, medoids = medoids, find_medoids(costs, weights, labels, k)
        if (previous == medoids).all():
            break
    return medoids
