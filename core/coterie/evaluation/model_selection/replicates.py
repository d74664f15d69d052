"""Keeping the replicate pairs of a small experiment from being taken for its main clusters."""

import numpy as np

from coterie.arrays import Bools, Ints
from coterie.evaluation.model_selection.ranking import Ranking
from coterie.features.wide import MIN_COLUMNS
from coterie.kernels.points import Points

MAX_ROWS = 30
REASON = "A finer candidate scored higher, but its groups of two may only be replicates."


def find_pair_merges(ranking: Ranking, winner: Ints, points: Points) -> Bools | None:
    """Return the candidates that merge whole clusters of `winner` so that none is a pair, if it has pairs.

    Over hundreds of columns two replicates are always far closer than any other rows, so every criterion
    favours them. A cluster of one row is an outlier, and may stay.
    """
    if points.rows > MAX_ROWS or points.values.shape[1] < MIN_COLUMNS:
        return None

    def count_pairs(labels: Ints) -> int:
        return int(np.count_nonzero(np.bincount(labels + 1, points.counts)[1:] == 2))

    def is_merge(labels: Ints) -> bool:
        keeps_clusters = len(set(zip(winner, labels, strict=True))) == len(set(winner))
        sizes = np.bincount(labels + 1, points.counts)[1:]
        return keeps_clusters and not count_pairs(labels) and int(np.count_nonzero(sizes > 2)) > 1

    if not count_pairs(winner):
        return None
    mask = np.array([is_merge(candidate.labels) for candidate in ranking.candidates])
    return mask if mask.any() else None
