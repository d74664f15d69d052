"""Ranking of candidate clusterings without labels. docs/auto.md explains the rule."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from coterie.arrays import Bools, Floats, Ints, State
from coterie.engine.declarations import Settings
from coterie.engine.tasks import report_progress
from coterie.engine.threads import limit_blas_threads, parallel_map
from coterie.evaluation.agreement import compute_entropy, compute_pairwise_rand
from coterie.evaluation.boundaries import WeightedGraph, assign_noise
from coterie.evaluation.model_selection.criteria import (
    compute_compactness_criteria,
    compute_density_criteria,
    compute_gaussian_criteria,
    compute_silhouette_scores,
    compute_support_criteria,
)
from coterie.evaluation.model_selection.crossed_categories import find_crossed_candidates
from coterie.evaluation.model_selection.search_space import (
    DEFAULT_MAX_K,
    LARGE_KS,
    CandidateFit,
    get_base_space,
    is_low_dimensional,
)
from coterie.evaluation.model_selection.weights import HIGH_DIMENSIONAL, LOW_DIMENSIONAL, Weights
from coterie.kernels.affinity import compute_affinities
from coterie.kernels.communities import build_shared_neighbour_graph, compute_modularity
from coterie.kernels.neighbours import GRAPH_WIDTH, Neighbours
from coterie.kernels.points import Points

AGREEMENT_ROWS = 1000
MAX_NOISE_SHARE = 0.3
# A row with more edges than its group has rows shows no density gap, so a small table's rows get fewer.
ROWS_PER_EDGE, MIN_EDGES = 10, 3


@dataclass(frozen=True)
class Candidate:
    method: str
    settings: Settings
    labels: Ints
    """By point."""
    colours: Ints

    @property
    def count(self) -> int:
        return len(self.colours)


@dataclass(frozen=True)
class Ranking:
    candidates: tuple[Candidate, ...]
    boundary_density: Floats
    """Each candidate's highest boundary density."""
    criteria: dict[str, Floats]
    agreement: Floats
    """Adjusted Rand index between every two candidates."""
    weights: Weights
    is_crossed: Bools
    """Which candidates follow an unrelated category. They are probable only if all allowed ones do."""

    @property
    def counts(self) -> Ints:
        return np.array([candidate.count for candidate in self.candidates])

    def compute_scores(self, allowed: Bools | None = None) -> Floats:
        """Return each candidate's expected agreement with the true clustering.

        This assumes that the truth is one of the `allowed` candidates, with a softmax of the weighted
        criteria as its probability. Any other scores minus infinity.
        """
        allowed = np.ones(len(self.candidates), bool) if allowed is None else allowed
        is_probable = allowed & ~self.is_crossed if (allowed & ~self.is_crossed).any() else allowed
        logits = np.where(
            is_probable, sum(weight * self.criteria[name] for name, weight in self.weights.items()), -np.inf
        )
        probabilities = np.exp(logits - logits.max())
        return np.where(allowed, self.agreement @ probabilities / probabilities.sum(), -np.inf)


@limit_blas_threads()
def rank_candidates(
    sample: Points,
    points: Points,
    candidate_fits: Sequence[CandidateFit],
    k: int | None,
    *fits: State,
    **graphs: Neighbours,
) -> Ranking:
    """Cut each fit at its settings, and compute the criteria of the resulting candidates.

    `points` is `sample` in its base space, and `graphs` holds the neighbours in each space.
    """
    cuts = parallel_map(
        lambda pair: list(_cut_fit(sample, *pair)), list(zip(candidate_fits, fits, strict=True))
    )
    candidates = [candidate for of_fit in cuts for candidate in of_fit]
    labellings = [
        assign_noise(points.values, one.labels, points.metric).astype(np.intp) for one in candidates
    ]
    report_progress(0.3)
    silhouettes = compute_silhouette_scores(points, labellings)
    is_kept = _thin_large_cuts(cuts, silhouettes, k)
    candidates, labellings = list(compress(candidates, is_kept)), list(compress(labellings, is_kept))
    counts = np.array([candidate.count for candidate in candidates])
    entropies = np.array([compute_entropy(np.bincount(labels, points.counts)) for labels in labellings])
    base_space = get_base_space(sample)
    edge_count = min(GRAPH_WIDTH, max(MIN_EDGES, len(points) // ROWS_PER_EDGE))
    weighted_graph = WeightedGraph(compute_affinities(graphs[base_space], edge_count))
    boundaries = parallel_map(weighted_graph.compute_boundary_density, labellings)
    report_progress(0.6)
    rows = points.sample_rows(AGREEMENT_ROWS, 0)
    agreement = compute_pairwise_rand([candidate.labels[rows] for candidate in candidates])
    criteria = {
        **compute_density_criteria(boundaries, counts, entropies),
        **compute_support_criteria(agreement, [candidate.method for candidate in candidates], counts),
        **compute_compactness_criteria(silhouettes[is_kept], entropies),
        "evenness": entropies / np.log(np.maximum(counts, 2)),
        "parsimony": -counts / np.sqrt(len(points)),
        # All methods agree on the two halves of any elongated cloud, which inflates their support.
        "beyond_halves": (counts > 2) * 1.0,
    }
    is_crossed = np.zeros(len(candidates), bool)
    if not is_low_dimensional(sample):
        is_crossed = find_crossed_candidates(sample, labellings)
        shared = {
            space: build_shared_neighbour_graph(graph, points.counts) for space, graph in graphs.items()
        }
        own_graphs = [shared[candidate.settings.get("space", base_space)] for candidate in candidates]
        criteria["modularity"] = np.array(list(map(compute_modularity, own_graphs, labellings, strict=True)))
        criteria |= compute_gaussian_criteria(points, labellings)
    max_densities = np.array([densities.max() for densities in boundaries])
    weights = LOW_DIMENSIONAL if is_low_dimensional(sample) else HIGH_DIMENSIONAL
    return Ranking(tuple(candidates), max_densities, criteria, agreement, weights, is_crossed)


def _cut_fit(points: Points, candidate_fit: CandidateFit, fit: State) -> Iterator[Candidate]:
    """Yield a candidate for each cut, unless it has no `k` and gives one cluster or much noise."""
    method = candidate_fit.method
    for cut in candidate_fit.cuts:
        settings = {**candidate_fit.settings, **cut}
        partition = method.cut_partition(points, fit, method.resolve_settings(settings))
        is_usable = partition.count >= 2 and partition.sizes.sum() >= (1 - MAX_NOISE_SHARE) * points.rows
        if "k" in cut or is_usable:
            yield Candidate(method.id, settings, partition.labels, partition.colours)


def _thin_large_cuts(cuts: Sequence[Sequence[Candidate]], silhouettes: Floats, k: int | None) -> Bools:
    """Return which candidates to keep. `cuts` lists them by fit."""
    masks = []
    for candidates, scores in zip(
        cuts, np.split(silhouettes, np.cumsum([*map(len, cuts)])[:-1]), strict=True
    ):
        ks = np.array([candidate.settings.get("k", 0) for candidate in candidates], int)
        masks.append(
            (ks <= DEFAULT_MAX_K) | np.isin(ks, [*LARGE_KS, k or 0]) | (scores == scores.max(initial=-np.inf))
        )
    return np.concatenate(masks)
