"""A restricted Boltzmann machine with one binary visible unit an item, after Salakhutdinov, Mnih and Hinton.

An item's score is its probability in the reconstruction from the user's hidden probabilities.
"""

from typing import TYPE_CHECKING

import numpy as np

from coterie.arrays import Floats, Ints, State
from coterie.engine.declarations import Param, Settings
from coterie.engine.tasks import report_progress
from coterie.engine.threads import limit_blas_threads
from coterie.methods.recommendation.base import Recommender
from coterie.methods.reduction.contrastive_divergence import (
    BATCH_SIZE,
    compute_hidden_probabilities,
    compute_sigmoid,
    compute_visible_activations,
    iterate_training_steps,
    sample_binary_units,
)

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_ITEMS = 2000
LEARNING_RATE = 0.01
# Without decay, the model learns to reconstruct only the items that each user already has.
WEIGHT_DECAY = 0.001


class Boltzmann(Recommender):
    id = "rbm"
    title = "Boltzmann machine"
    summary = "Learns a few on-or-off tastes (an RBM), and offers the items that suit a user's."
    cost = f"Fixed by the steps; keeps the commonest {MAX_ITEMS:,} items."
    position = 20
    params = (
        Param("tastes", "Hidden tastes", int, 64, "How many hidden units to learn.", 1, 1000),
        Param("steps", "Training steps", int, 1000, f"Each step learns from {BATCH_SIZE} users.", 1, 100_000),
    )

    def fit(self, interactions: csr_array, settings: Settings) -> State:
        interactions = interactions[:, :MAX_ITEMS]
        rng, steps = np.random.default_rng(settings["seed"]), settings["steps"]
        (n_users, n_items), n_hidden = interactions.shape, settings["tastes"]
        frequencies = ((interactions.sum(axis=0) + 0.5) / (n_users + 1)).astype(np.float32)
        model: State = {
            "weights": rng.normal(0, 0.01, (n_items, n_hidden)),
            "visible": np.log(frequencies / (1 - frequencies)),
            "hidden": np.zeros(n_hidden),
            "usual": frequencies,
            "width": n_items,
        }
        learning_rates = (LEARNING_RATE * (1 - step / steps) for step in range(steps))
        with limit_blas_threads():
            for step in iterate_training_steps(
                model,
                interactions,
                learning_rates,
                rng,
                sample_visible=sample_binary_units,
                weight_decay=WEIGHT_DECAY,
            ):
                report_progress(step / steps)
        return model

    def score_items(self, state: State, interactions: csr_array) -> Floats:
        hidden = compute_hidden_probabilities(state, interactions)
        return compute_sigmoid(compute_visible_activations(state, hidden))

    def compute_influence(self, state: State, sources: Ints, targets: Ints) -> Floats:
        """Return the first-order contributions, through the hidden units that two items share."""
        return state["weights"][sources] @ state["weights"][targets].T
