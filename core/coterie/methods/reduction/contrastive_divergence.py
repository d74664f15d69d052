"""Restricted Boltzmann machines with binary hidden units, trained by contrastive divergence (Hinton 2002).

A model holds `weights` with shape (visible units, hidden units) and the biases `visible` and `hidden`. Hidden
units are centred on one half, and visible units on `usual` if the model has it (otherwise the rows must be
centred already). Centring keeps the weights from taking on the role of the biases.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from coterie.arrays import Floats, State
from coterie.methods.reduction.network import Adam

if TYPE_CHECKING:
    from scipy.sparse import csr_array

type VisibleSampler = Callable[[Floats, np.random.Generator], Floats]
"""Draws the visible units, given their activations."""

BATCH_SIZE = 64


def compute_sigmoid(activations: Floats) -> Floats:
    return (1 + np.tanh(activations / 2)) / 2


def compute_hidden_probabilities(model: State, visible: Floats | csr_array) -> Floats:
    activations = visible @ model["weights"]
    if "usual" in model:
        # Centring the product leaves a sparse `visible` sparse.
        activations = activations - model["usual"] @ model["weights"]
    return compute_sigmoid(activations + model["hidden"])


def compute_visible_activations(model: State, hidden: Floats) -> Floats:
    return (hidden - 0.5) @ model["weights"].T + model["visible"]


def sample_bernoulli(probabilities: Floats, rng: np.random.Generator) -> Floats:
    return (rng.random(probabilities.shape, np.float32) < probabilities).astype(np.float32)


def sample_binary_units(activations: Floats, rng: np.random.Generator) -> Floats:
    return sample_bernoulli(compute_sigmoid(activations), rng)


def sample_gaussian_units(activations: Floats, rng: np.random.Generator) -> Floats:
    return activations + rng.standard_normal(activations.shape, np.float32)


def run_gibbs_step(
    model: State, hidden: Floats, sample_visible: VisibleSampler, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return visible units drawn given `hidden`, and the hidden probabilities given those."""
    visible = sample_visible(compute_visible_activations(model, hidden), rng)
    return visible, compute_hidden_probabilities(model, visible)


def iterate_training_steps(
    model: State,
    rows: Floats | csr_array,
    learning_rates: Iterable[float],
    rng: np.random.Generator,
    *,
    sample_visible: VisibleSampler,
    gibbs_steps: int = 1,
    weight_decay: float = 0.0,
) -> Iterator[int]:
    """Train `model` in place on one random batch per learning rate, yielding the number of steps done."""
    adam = Adam({name: model[name].astype(np.float32) for name in ("weights", "visible", "hidden")})
    model |= adam.weights
    offset = model.get("usual", 0)
    for step, learning_rate in enumerate(learning_rates, 1):
        batch = rows[rng.integers(rows.shape[0], size=BATCH_SIZE)]
        positive_visible = batch if isinstance(batch, np.ndarray) else batch.toarray()
        positive_hidden = negative_hidden = compute_hidden_probabilities(model, positive_visible)
        for _ in range(gibbs_steps):
            hidden = sample_bernoulli(negative_hidden, rng)
            negative_visible, negative_hidden = run_gibbs_step(model, hidden, sample_visible, rng)
        positive = (positive_visible - offset).T @ (positive_hidden - 0.5)
        negative = (negative_visible - offset).T @ (negative_hidden - 0.5)
        gradients = {
            "weights": (negative - positive) / BATCH_SIZE + weight_decay * model["weights"],
            "visible": (negative_visible - positive_visible).mean(axis=0),
            "hidden": (negative_hidden - positive_hidden).mean(axis=0),
        }
        adam.apply_gradients(gradients, learning_rate)
        yield step
