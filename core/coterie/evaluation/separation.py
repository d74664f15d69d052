"""The test of whether clusters are better separated than those of tables without groups."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from coterie.arrays import Bools, Floats, Ints
from coterie.engine.tasks import report_progress, suppress_progress
from coterie.engine.threads import limit_blas_threads, parallel_map
from coterie.evaluation.boundaries import assign_noise
from coterie.evaluation.null_model import NullModel
from coterie.evaluation.separation_scores import NEIGHBOURS, SeparationScorer
from coterie.evaluation.subsample import Subsample
from coterie.evaluation.traits import MAX_GROUPS

# Null samples are drawn in batches until the outcome is clear. A short table affords more of them.
BATCH_DRAWS, MIN_DRAW_LIMIT, MAX_DRAW_LIMIT, ROW_BUDGET = 4, 12, 40, 2400
# The significance level is strict because there are two tests, and automatic selection keeps the best of many
# candidates. Stopping early takes a stricter one.
SIGNIFICANCE, EARLY_SIGNIFICANCE, SUGGESTIVE_SIGNIFICANCE = 0.004, 0.001, 0.05
# The null model is approximate, so the effect must also be large: this much more silhouette, or this fraction
# more where many columns keep every silhouette low; or at most this fraction of the conductance.
MIN_SILHOUETTE_GAIN, MIN_RELATIVE_GAIN, MAX_CONDUCTANCE_RATIO = 0.03, 0.3, 0.5


@dataclass(frozen=True)
class Contrast:
    """A score against the same score of null samples. Higher is better."""

    score: float
    null_scores: Floats
    min_margin: float

    @property
    def margin(self) -> float:
        return self.score - float(self.null_scores.mean())

    def compute_required_margin(self, significance: float = SIGNIFICANCE) -> float:
        """Return the smallest margin that is large, and beyond the null scores' prediction interval."""
        from scipy.special import stdtrit

        count = len(self.null_scores)
        spread = self.null_scores.std(ddof=1) * np.sqrt(1 + 1 / count)
        return float(max(self.min_margin, stdtrit(count - 1, 1 - significance) * spread))

    def exceeds_null(self, significance: float = SIGNIFICANCE) -> bool:
        return bool(self.margin > self.compute_required_margin(significance))

    @property
    def is_decided(self) -> bool:
        """Whether further null samples are unlikely to change the outcome."""
        is_hopeless = self.margin < max(self.min_margin / 2, float(self.null_scores.std(ddof=1)))
        return is_hopeless or self.exceeds_null(EARLY_SIGNIFICANCE)


@dataclass(frozen=True)
class Separation:
    """The clusters' scores, and the best that the plain methods reach on each null sample."""

    silhouette: float
    conductance: float
    null_silhouettes: Floats
    null_conductances: Floats
    row_count: int
    has_noise: bool
    clusters: Ints
    """The numbers of the tested clusters, which index the next three arrays."""
    cluster_silhouettes: Floats
    cluster_conductances: Floats
    is_fragmented: Bools
    """Whether a cluster is not compact, and a gap divides it."""

    @property
    def edge_share(self) -> float:
        """The share of one edge: the smallest meaningful difference in conductance."""
        return len(self.clusters) / (NEIGHBOURS * self.row_count)

    @property
    def compactness(self) -> Contrast:
        min_gain = min(MIN_SILHOUETTE_GAIN, MIN_RELATIVE_GAIN * abs(float(self.null_silhouettes.mean())))
        return Contrast(self.silhouette, self.null_silhouettes, min_gain)

    @property
    def is_compact(self) -> Bools:
        """By cluster, whether its own silhouette would pass the test."""
        margins = self.cluster_silhouettes - self.null_silhouettes.mean()
        return np.asarray(margins > self.compactness.compute_required_margin())

    @property
    def isolation(self) -> Contrast:
        return Contrast(
            -np.log(self.conductance + self.edge_share),
            -np.log(self.null_conductances + self.edge_share),
            -np.log(MAX_CONDUCTANCE_RATIO),
        )

    @property
    def is_significant(self) -> bool:
        return self.compactness.exceeds_null() or self.isolation.exceeds_null()

    @property
    def is_suggestive(self) -> bool:
        return any(one.exceeds_null(SUGGESTIVE_SIGNIFICANCE) for one in (self.compactness, self.isolation))


@limit_blas_threads()
def compute_separation(subsample: Subsample) -> Separation | None:
    """Score the clusters and the null samples. Return None without two clusters of several rows."""
    points = subsample.points
    labels = np.where(subsample.labels < MAX_GROUPS, subsample.labels, -1)
    clusters, has_noise = np.unique(labels[labels >= 0]), bool((subsample.labels < 0).any())
    if np.count_nonzero(np.bincount(labels + 1, points.counts)[1:] > 1) < 2:
        return None
    labels = np.searchsorted(clusters, assign_noise(points.values, labels, points.metric))[points.inverse]
    null_model = NullModel(points.values[points.inverse], points.categories)
    # Cosine rows have unit length already, and null samples do not, so neither is normalised here.
    metric = "manhattan" if points.metric == "manhattan" else "euclidean"
    scorer = SeparationScorer(null_model.values, metric, np.random.default_rng(0))
    silhouettes, conductances = scorer.score_clusters(labels)
    observed = Separation(
        silhouette=float(np.average(silhouettes, weights=np.bincount(labels))),
        conductance=float(conductances.mean()),
        null_silhouettes=np.empty(0),
        null_conductances=np.empty(0),
        row_count=points.rows,
        has_noise=has_noise,
        clusters=clusters,
        cluster_silhouettes=silhouettes,
        cluster_conductances=conductances,
        is_fragmented=np.zeros(len(clusters), bool),
    )
    separation = compare_with_null(observed, null_model.draw_sample, metric, scorer.compute_centres(labels))
    is_fragmented = [
        not is_compact and scorer.is_fragmented(labels == index)
        for index, is_compact in enumerate(separation.is_compact)
    ]
    return replace(separation, is_fragmented=np.array(is_fragmented))


def compare_with_null(
    observed: Separation,
    draw_sample: Callable[[np.random.Generator], Floats],
    metric: str,
    centres: Floats | None,
    max_draws: int = MAX_DRAW_LIMIT,
) -> Separation:
    """Return `observed` with the null scores of as many tables from `draw_sample` as the outcome needs."""
    limit = int(np.clip(ROW_BUDGET // observed.row_count, MIN_DRAW_LIMIT, max_draws))
    score_draw = partial(_score_null_sample, draw_sample, metric, len(observed.clusters), centres)
    scores: list[tuple[float, float]] = []
    for start in range(0, limit, BATCH_DRAWS):
        report_progress(start / limit)
        scores += parallel_map(score_draw, range(start, start + BATCH_DRAWS))
        silhouettes, conductances = np.array(scores).T
        separation = replace(observed, null_silhouettes=silhouettes, null_conductances=conductances)
        # The null scores of a short table vary widely, and cost little.
        is_enough = len(scores) >= limit // 3
        if is_enough and separation.compactness.is_decided and separation.isolation.is_decided:
            break
    return separation


@suppress_progress()
def _score_null_sample(
    draw_sample: Callable[[np.random.Generator], Floats],
    metric: str,
    k: int,
    centres: Floats | None,
    index: int,
) -> tuple[float, float]:
    # Each draw has its own generator, so that the thread count cannot change the result.
    rng = np.random.default_rng([1, index])
    return SeparationScorer(draw_sample(rng), metric, rng).score_best_partition(k, centres, rng)
