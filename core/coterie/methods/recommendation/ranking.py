"""Top-k lists from a model's scores, excluding seen items and falling back on popular ones."""

from typing import TYPE_CHECKING

import numpy as np

from coterie.arrays import Floats, Ints, State
from coterie.methods.recommendation.base import Recommender

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Scores held at once: 16 MB.
BATCH_CELLS = 4_000_000


def rank_items(
    method: Recommender, state: State, interactions: csr_array, seen: csr_array, popularity: Floats, top: int
) -> tuple[Ints, Floats]:
    """Return each user's `top` items and their scores. A popularity fallback scores NaN; -1 pads a list."""
    users, width = interactions.shape[0], state["width"]
    items, scores = np.full((users, top), -1), np.full((users, top), np.nan, np.float32)
    covered = interactions[:, :width]
    modelled, top_k = np.flatnonzero(np.diff(covered.indptr)), min(top, width)
    batch = max(1, BATCH_CELLS // max(1, width))
    for start in range(0, len(modelled), batch):
        rows = modelled[start : start + batch]
        batch_scores = np.ascontiguousarray(method.score_items(state, covered[rows]))
        batch_scores[seen[rows][:, :width].nonzero()] = -np.inf
        best = np.sort(np.argpartition(batch_scores, width - top_k, axis=1)[:, width - top_k :], axis=1)
        best = np.take_along_axis(
            best, np.argsort(-np.take_along_axis(batch_scores, best, 1), 1, kind="stable"), 1
        )
        best_scores = np.take_along_axis(batch_scores, best, 1)
        # A non-positive score is no evidence for an item, and popularity is the better predictor.
        items[rows, :top_k] = np.where(best_scores > 0, best, -1)
        scores[rows, :top_k] = np.where(best_scores > 0, best_scores, np.nan)
    popular = np.argsort(-popularity, kind="stable").tolist()
    for user in np.flatnonzero(items[:, -1] < 0).tolist():
        selected = [item for item in items[user].tolist() if item >= 0]
        excluded = {*selected, *seen.indices[seen.indptr[user] : seen.indptr[user + 1]].tolist()}
        selected += [item for item in popular[: top + len(excluded)] if item not in excluded]
        items[user, : len(selected)] = selected[:top]
    return items, scores


def explain_recommendations(
    method: Recommender, state: State, interactions: csr_array, items: Ints, scores: Floats
) -> Ints:
    """Return, for each recommended item, the user's item that contributes most to its score, or -1."""
    causes = np.full(items.shape, -1)
    covered, scored = interactions[:, : state["width"]], ~np.isnan(scores)
    for user in np.flatnonzero(scored.any(axis=1)).tolist():
        sources = covered.indices[covered.indptr[user] : covered.indptr[user + 1]]
        contributions = method.compute_influence(state, sources, items[user, scored[user]])
        causes[user, scored[user]] = np.where(
            contributions.max(axis=0) > 0, sources[contributions.argmax(axis=0)], -1
        )
    return causes
