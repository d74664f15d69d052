"""The best candidate of a ranking, the reason for it, and the best distinct alternatives."""

from dataclasses import dataclass

import numpy as np

from coterie.arrays import Bools, Floats
from coterie.evaluation.model_selection.criteria import CLEAR_BOUNDARY_DENSITY
from coterie.evaluation.model_selection.ranking import Candidate, Ranking
from coterie.messages import format_count, format_list
from coterie.methods.clustering.base import get_clusterers

MAX_RUNNERS_UP = 3
# Clusterings that agree more than this are the same answer.
EQUIVALENT_AGREEMENT = 0.85
TIE_MARGIN = 0.01


@dataclass(frozen=True)
class RankedCandidate:
    candidate: Candidate
    score: float
    """From 0 to 1: its expected agreement with the true groups, as the ranking estimates it."""
    agreement: float
    """Adjusted Rand index with the winner."""
    boundary_density: float

    @property
    def title(self) -> str:
        return (
            f"{get_clusterers()[self.candidate.method].title}, "
            f"{format_count(self.candidate.count, 'cluster')}"
        )


@dataclass(frozen=True)
class Shortlist:
    candidates: tuple[RankedCandidate, ...]
    """The winner first."""
    reason: str
    is_segmentation: bool = False


def build_shortlist(
    ranking: Ranking,
    allowed: Bools | None = None,
    segment_count: int | None = None,
    preferred: Bools | None = None,
) -> Shortlist:
    """Select the best of the `allowed` candidates, and its runners-up.

    With `segment_count`, the cut of the first fit that is nearest to it is first, whatever the others score.
    With `preferred`, the best of those is.
    """
    scores = ranking.compute_scores(allowed).round(9)
    chosen: list[int] = []
    if segment_count:
        is_segmenter = [candidate.method == ranking.candidates[0].method for candidate in ranking.candidates]
        chosen.append(int(np.where(is_segmenter, np.abs(ranking.counts - segment_count), np.inf).argmin()))
    else:
        chosen.append(
            _find_winner(ranking, scores if preferred is None else np.where(preferred, scores, -np.inf))
        )
    for index in np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()]:
        if len(chosen) <= MAX_RUNNERS_UP and (ranking.agreement[index, chosen] < EQUIVALENT_AGREEMENT).all():
            chosen.append(int(index))
    best = chosen[0]
    finalists = tuple(
        RankedCandidate(
            ranking.candidates[i],
            float(scores[i]),
            float(ranking.agreement[best, i]),
            float(ranking.boundary_density[i]),
        )
        for i in chosen
    )
    candidate_count = int(np.isfinite(scores).sum())
    if segment_count:
        reason = (
            f"The shape of the best of {candidate_count} candidates did not stand out, so compact segments "
            "serve better."
        )
        return Shortlist(finalists, reason, is_segmentation=True)
    return Shortlist(finalists, _explain_selection(ranking, best, candidate_count))


def _find_winner(ranking: Ranking, scores: Floats) -> int:
    """Return the best candidate of the earliest method, which is the simplest, that ties with the best
    score."""
    methods = np.array([candidate.method for candidate in ranking.candidates])
    method = methods[np.argmax(scores >= scores.max() - TIE_MARGIN)]
    return int(np.where(methods == method, scores, -np.inf).argmax())


def _explain_selection(ranking: Ranking, best: int, candidate_count: int) -> str:
    methods, winner = get_clusterers(), ranking.candidates[best]
    agreeing_ids = {
        candidate.method
        for candidate, ari in zip(ranking.candidates, ranking.agreement[best], strict=True)
        if ari >= EQUIVALENT_AGREEMENT
    }
    titles = [method.title for name, method in methods.items() if name in agreeing_ids - {winner.method}]
    reasons = []
    if ranking.boundary_density[best] < CLEAR_BOUNDARY_DENSITY:
        reasons.append("its borders run through nearly empty space")
    if ranking.criteria["density_gap"][best] > CLEAR_BOUNDARY_DENSITY / 2:
        reasons.append("every finer split cuts through denser places")
    if titles:
        reasons.append(
            f"{format_list(titles)} {'finds' if len(titles) == 1 else 'find'} much the same groups"
        )
    explanation = "; ".join(reasons) or "none stands out, and it is near to what the best have in common"
    return f"Chosen from {format_count(candidate_count, 'candidate')}: {explanation}."
