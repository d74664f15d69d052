"""EASE (Steck 2019): each item is predicted from all the others by ridge regression, in closed form.

With X the users by items and H = X'X (X'X + ridge I)^-1, item i adds H[i, j] / (1 - H[j, j]) to the score of
item j. With fewer users than items, H = F F' for F = X' L'^-1, where L L' = X X' + ridge I.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from coterie.arrays import Floats, Ints, State
from coterie.engine.declarations import Param, Settings
from coterie.engine.tasks import report_progress
from coterie.messages import Notice, format_number
from coterie.methods.recommendation.base import Recommender
from coterie.methods.recommendation.evaluation import evaluate_model, split_interactions

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# The weights take at most this many numbers, 100 MB: 5,000 items, or more where users are fewer.
MAX_WEIGHTS = 25_000_000
RIDGES = (3.0, 10.0, 30.0, 100.0, 300.0, 1000.0, 3000.0, 10_000.0, 30_000.0)
DEFAULT_RIDGE_INDEX = 4
# The penalty is chosen on this many of the commonest items, which fill most lists and solve quickly.
TUNING_ITEMS = 1500


class Ease(Recommender):
    id = "ease"
    title = "EASE"
    summary = "Learns how much each item speaks for each other one. Usually the most accurate."
    cost = "Cubic in the lesser of users and items; keeps the commonest 5,000 items where both are more."
    position = 10
    params = (
        Param(
            "ridge",
            "Ridge penalty",
            float,
            None,
            "Higher leans towards popular items. Left out, held-out items choose it.",
            low=0.1,
        ),
    )

    def fit(self, interactions: csr_array, settings: Settings) -> State:
        users, items = interactions.shape
        interactions = interactions[:, : min(items, max(math.isqrt(MAX_WEIGHTS), MAX_WEIGHTS // users))]
        return _solve_ridge(
            interactions,
            _compute_gram(interactions),
            settings["ridge"] or self._tune_ridge(interactions, settings["seed"]),
        )

    def _tune_ridge(self, interactions: csr_array, seed: int) -> float:
        """Choose the penalty by hill climbing from the default, on a split that evaluation never uses."""
        train, test = split_interactions(interactions[:, :TUNING_ITEMS], seed + 1)
        if not test.nnz:
            return RIDGES[DEFAULT_RIDGE_INDEX]
        gram, ndcg_by_index = _compute_gram(train), dict[int, float]()

        def score_ridge(index: int) -> float:
            if index not in ndcg_by_index and 0 <= index < len(RIDGES):
                report_progress(1 - 0.75 ** len(ndcg_by_index))
                ndcg_by_index[index] = evaluate_model(
                    self, _solve_ridge(train, gram, RIDGES[index]), train, test, seed
                ).ndcg
            return ndcg_by_index.get(index, -1)

        best = DEFAULT_RIDGE_INDEX
        for step in (-1, 1):
            while score_ridge(best + step) > score_ridge(best):
                best += step
        return RIDGES[best]

    def score_items(self, state: State, interactions: csr_array) -> Floats:
        products = interactions @ state["weights"]
        return (products @ state["weights"].T if state["factored"] else products) * state["scale"]

    def compute_influence(self, state: State, sources: Ints, targets: Ints) -> Floats:
        weights = state["weights"]
        products = (
            weights[sources] @ weights[targets].T if state["factored"] else weights[sources[:, None], targets]
        )
        return products * state["scale"][targets]

    def list_notices(self, state: State) -> list[Notice]:
        return [Notice(f"EASE uses a ridge penalty of {format_number(state['ridge'])}.", "ridge")]


def _compute_gram(interactions: csr_array) -> Floats:
    narrow = interactions.T if interactions.shape[0] < interactions.shape[1] else interactions
    return (narrow.T @ narrow).toarray(order="F")


def _solve_ridge(interactions: csr_array, gram: Floats, ridge: float) -> State:
    from scipy import linalg

    # Single precision is twice as fast, and enough unless the penalty is tiny beside the counts.
    system: Floats = gram.astype(np.float32 if gram.trace() < 1e5 * ridge else np.float64, order="F")
    system[np.diag_indices_from(system)] += ridge
    lower = linalg.cholesky(system, lower=True, overwrite_a=True, check_finite=False)
    if factored := interactions.shape[0] < interactions.shape[1]:
        dense = interactions.toarray(order="F")
        weights = linalg.solve_triangular(lower, dense, lower=True, overwrite_b=True, check_finite=False).T
        unexplained = 1 - np.einsum("ij,ij->i", weights, weights)
    else:
        inverse = linalg.get_lapack_funcs("potri", [lower])(lower, lower=True, overwrite_c=True)[0]
        unexplained = ridge * inverse.diagonal()
        # Only the lower triangle is filled. The diagonal is never used: nobody is offered what they have.
        weights = inverse + inverse.T
        weights *= -ridge
        np.fill_diagonal(weights, 0)
    return {
        "width": interactions.shape[1],
        "weights": np.ascontiguousarray(weights, np.float32),
        "scale": (1 / unexplained).astype(np.float32),
        "factored": factored,
        "ridge": ridge,
    }
