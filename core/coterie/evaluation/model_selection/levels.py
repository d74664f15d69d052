"""The best-supported coarser and finer candidates around a chosen clustering."""

import numpy as np

from coterie.arrays import Ints
from coterie.evaluation.agreement import build_contingency_table
from coterie.evaluation.model_selection.auto import COARSE, FINE
from coterie.evaluation.model_selection.ranking import Candidate, Ranking

# The numbers of clusters of two levels differ by at least this factor.
MIN_COUNT_RATIO = 1.5
# At least this share of the rows must lie in the parent that most of their finer cluster lies in.
MIN_NESTED_SHARE = 0.85
MIN_SUPPORT = 0.5


def find_level_candidates(ranking: Ranking, labels: Ints, counts: Ints) -> dict[str, Candidate]:
    """Return by level the candidate, if any, that nests with `labels`.

    `counts` has the rows of each point.
    """
    scores, best = ranking.criteria["support"] + ranking.criteria["silhouette"], dict[str, Candidate]()
    row_labels = np.repeat(labels, counts)
    for index in np.argsort(-scores.round(9), kind="stable"):
        candidate = ranking.candidates[index]
        if ranking.criteria["support"][index] < MIN_SUPPORT or (candidate.labels < 0).any():
            continue
        table = build_contingency_table(row_labels, np.repeat(candidate.labels, counts))[1:, 1:]
        table = table[table.any(axis=1)]
        level, table = (FINE, table) if candidate.count > len(table) else (COARSE, table.T)
        parents = table.argmax(axis=0)
        parent_count = len(table) if level == FINE else len(np.unique(parents))
        is_distinct = parent_count >= 2 and table.shape[1] >= MIN_COUNT_RATIO * parent_count
        if is_distinct and table.max(axis=0).sum() >= MIN_NESTED_SHARE * table.sum():
            best.setdefault(level, candidate)
    return best
