"""Evaluation of a recommender on held-out interactions."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from coterie.arrays import State
from coterie.engine.declarations import Settings
from coterie.messages import InputError
from coterie.methods.recommendation.base import Recommender
from coterie.methods.recommendation.ranking import rank_items

if TYPE_CHECKING:
    from scipy.sparse import csr_array

TEST_SHARE = 0.2
TOP_K = 10
MAX_USERS = 5000


@dataclass(frozen=True)
class Score:
    """Top-10 metrics, averaged over the users who have a held-out item."""

    ndcg: float
    recall: float
    hit_rate: float
    coverage: float
    """The share of all items that anyone is offered."""
    users: int


def split_interactions(interactions: csr_array, seed: int) -> tuple[csr_array, csr_array]:
    """Return the training interactions, and a random TEST_SHARE of all interactions that is held out."""
    train = interactions.copy()
    train.data[
        np.random.default_rng(seed).permutation(interactions.nnz)[: int(TEST_SHARE * interactions.nnz)]
    ] = 0
    train.eliminate_zeros()
    return train, interactions - train


def evaluate_model(method: Recommender, state: State, train: csr_array, test: csr_array, seed: int) -> Score:
    users = np.flatnonzero(np.diff(test.indptr))
    users = np.sort(np.random.default_rng(seed).permutation(users)[:MAX_USERS])
    items, _ = rank_items(method, state, train[users], train[users], train.sum(axis=0), TOP_K)
    hits = test[np.repeat(users, TOP_K), items.ravel()].reshape(items.shape) * (items >= 0)
    relevant_counts, gains = np.diff(test.indptr)[users], 1 / np.log2(np.arange(TOP_K) + 2)
    return Score(
        float(np.mean(hits @ gains / np.cumsum(gains)[np.minimum(relevant_counts, TOP_K) - 1])),
        float(np.mean(hits.sum(axis=1) / relevant_counts)),
        float(hits.any(axis=1).mean()),
        len(np.unique(items[items >= 0])) / train.shape[1],
        len(users),
    )


def compute_held_out_score(method: Recommender, interactions: csr_array, settings: Settings) -> Score:
    train, test = split_interactions(interactions, settings["seed"])
    if not test.nnz:
        raise InputError("There are too few interactions to hold any out for a score.", "too-few-rows")
    return evaluate_model(method, method.fit(train, settings), train, test, settings["seed"])
