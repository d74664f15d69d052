"""A restricted Boltzmann machine with Gaussian visible units, by contrastive divergence (Hinton 2002)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from coterie.arrays import Floats, State
from coterie.diagnostics import Curves, Diagnostic, Patterns
from coterie.engine.declarations import Settings
from coterie.engine.tasks import report_progress
from coterie.engine.threads import limit_blas_threads
from coterie.kernels.axes import compute_principal_axes, compute_row_span
from coterie.kernels.points import Points
from coterie.messages import Notice, format_percent
from coterie.methods.reduction.base import DIMS, LEARNED, MAX_DIMS, STEPS, Sampler, split_blocks
from coterie.methods.reduction.contrastive_divergence import (
    compute_hidden_probabilities,
    compute_visible_activations,
    iterate_training_steps,
    run_gibbs_step,
    sample_bernoulli,
    sample_gaussian_units,
)
from coterie.methods.reduction.linear import format_main_columns

MAX_ROWS = 20_000
LEARNING_RATE = 0.02
# The visible units' noise, as a share of a typical feature's spread.
NOISE = 0.7
TRAINING_GIBBS_STEPS, SAMPLING_GIBBS_STEPS = 2, 30
# Chains cross between distant groups of rows very slowly, so they start from hidden states seen in training.
N_CHAIN_STARTS = 500
N_CHECKPOINTS, CHECKPOINT_ROWS = 40, 1000


class RBM(Sampler):
    id = "rbm"
    title = "Boltzmann machine"
    summary = "Learns on-or-off hidden features (an RBM), and can draw new rows that resemble yours."
    cost = f"Linear in rows; trains on at most {MAX_ROWS:,}."
    purpose = LEARNED
    position = 74
    params = (DIMS, STEPS)
    model_keys = ("centre", "unit", "weights", "visible", "hidden", "starts", "scatter", "low", "high")
    default_page_dims = 16

    def get_max_dims(self, points: Points) -> int:
        return MAX_DIMS

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        rng = np.random.default_rng(settings["seed"])
        training = points.values[points.sample_rows(MAX_ROWS, settings["seed"])]
        centre, unit = training.mean(axis=0), NOISE * float(training.var(axis=0).mean()) ** 0.5 or 1.0
        rows = ((training - centre) / unit).astype(np.float32)
        span = compute_row_span(training)
        with limit_blas_threads():
            state = _train_model(
                rows if span is None else (rows @ span.directions.T).astype(np.float32),
                settings["dims"],
                settings["steps"],
                rng,
            )
        if span:
            basis = span.directions.T.astype(np.float32)
            state |= {"weights": basis @ state["weights"], "visible": basis @ state["visible"]}
        state |= {"centre": centre, "unit": unit, "sampled": points.rows > MAX_ROWS}
        state |= {"low": points.values.min(axis=0), "high": points.values.max(axis=0)}
        state["starts"] = (
            sample_bernoulli(
                compute_hidden_probabilities(state, rows[rng.integers(len(rows), size=N_CHAIN_STARTS)]), rng
            )
            > 0
        )
        state["scatter"] = np.sqrt(np.square(self.reconstruct_rows(state, training) - training).mean(axis=0))
        return state | {"coordinates": self.transform(state, points.values)}

    def transform(self, model: State, values: Floats) -> Floats:
        """Return the activation probability of each hidden unit."""
        return np.concatenate(
            [
                compute_hidden_probabilities(model, (block - model["centre"]) / model["unit"])
                for block in split_blocks(values)
            ]
        )

    def inverse_transform(self, model: State, coordinates: Floats) -> Floats:
        return compute_visible_activations(model, coordinates) * model["unit"] + model["centre"]

    def sample_rows(self, model: State, count: int, seed: int) -> Floats:
        rng = np.random.default_rng(seed)
        hidden = model["starts"][rng.integers(N_CHAIN_STARTS, size=count)].astype(np.float32)
        for _ in range(SAMPLING_GIBBS_STEPS):
            hidden = sample_bernoulli(run_gibbs_step(model, hidden, sample_gaussian_units, rng)[1], rng)
        rows = self.inverse_transform(model, hidden)
        return np.clip(rows + model["scatter"] * rng.normal(size=rows.shape), model["low"], model["high"])

    def get_axis_names(self, fit: State, sources: Sequence[str]) -> list[str]:
        return [
            f"Feature {index + 1}: {format_main_columns(row, sources)}"
            for index, row in enumerate(fit["weights"].T)
        ]

    def list_findings(self, fit: State) -> list[str]:
        return [
            f"Rebuilt from its hidden features, a row loses {format_percent(fit['losses'][-1])} of the "
            "variance."
        ]

    def build_diagnostics(self, fit: State, names: Sequence[str]) -> list[Diagnostic]:
        caption = "What each feature adds to a row when it is on. Red raises a column, blue lowers it."
        titles = ("Reconstruction error", "It levels off when training is done.", "Training step")
        return [
            Curves(*titles, "Error, % of variance", fit["checked_at"], {"Training": 100 * fit["losses"]}),
            Patterns("Hidden features", caption, "Column", "Feature", fit["weights"].T, names),
        ]

    def list_notices(self, fit: State, settings: Settings) -> list[Notice]:
        return [Notice(f"Trained on a sample of {MAX_ROWS:,} rows.", "sampled")] * fit["sampled"]


def _train_model(rows: Floats, n_components: int, steps: int, rng: np.random.Generator) -> State:
    """Return the weights and biases, and the reconstruction error at each checkpoint."""
    n_features = rows.shape[1]
    weights = rng.normal(0, 0.05, (n_features, n_components))
    # From noise alone, a few units would all learn the strongest split. Each starts on its own axis.
    axes = compute_principal_axes(rows, np.ones(len(rows)), n_components)
    weights += axes.directions.T * np.sqrt(axes.variances)
    model: State = {"weights": weights, "visible": np.zeros(n_features), "hidden": np.zeros(n_components)}
    subset, variance = rows[:: len(rows) // CHECKPOINT_ROWS + 1], axes.total_variance / n_features or 1.0
    checkpoints, losses = np.unique(np.linspace(1, steps, N_CHECKPOINTS).astype(np.int64)), []
    learning_rates = (LEARNING_RATE * (1.02 - step / steps) for step in range(1, steps + 1))
    for step in iterate_training_steps(
        model,
        rows,
        learning_rates,
        rng,
        sample_visible=sample_gaussian_units,
        gibbs_steps=TRAINING_GIBBS_STEPS,
    ):
        if step in checkpoints:
            report_progress(step / steps)
            reconstruction = compute_visible_activations(model, compute_hidden_probabilities(model, subset))
            losses.append(np.square(reconstruction - subset).mean() / variance)
    model = {name: array.copy() for name, array in model.items()}
    return model | {"checked_at": checkpoints, "losses": np.array(losses, dtype=np.float64)}
