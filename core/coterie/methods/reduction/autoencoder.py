"""An autoencoder (Hinton and Salakhutdinov 2006), optionally sparse or denoising (Vincent et al. 2008)."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from coterie.arrays import Floats, Ints, State
from coterie.diagnostics import Curves, Diagnostic
from coterie.engine.declarations import Param, Settings
from coterie.engine.tasks import report_progress
from coterie.engine.threads import limit_blas_threads
from coterie.kernels.axes import Axes, compute_principal_axes, compute_row_span, project_rows
from coterie.kernels.points import Points
from coterie.messages import Notice, format_percent
from coterie.methods.reduction.base import DIMS, LEARNED, MAX_DIMS, STEPS, Decoder, split_blocks
from coterie.methods.reduction.network import (
    Adam,
    Weights,
    compute_gradients,
    initialise_weights,
    run_forward_pass,
)

TRAINING_ROWS, TRAINING_CELLS = 50_000, 10_000_000
VALIDATION_SHARE = 0.15
BATCH_SIZE = 128
LEARNING_RATE = 0.01
# Past this many inputs the rate shrinks, since Adam moves a unit by the rate times its number of inputs.
FULL_RATE_INPUTS = 64
N_CHECKPOINTS, CHECKPOINT_ROWS = 40, 2000

PARAMS = (
    DIMS,
    Param("layers", "Layers", int, 2, "Layers in the encoder, and again in the decoder.", low=1, high=6),
    Param("width", "Units in a hidden layer", int, 64, "Wider layers follow finer bends.", low=2, high=1024),
    Param("sparsity", "Sparsity", float, 0.0, "Above 0, each row uses few coordinates.", low=0, high=100),
    Param(
        "noise",
        "Training noise",
        float,
        0.0,
        "Above 0, it learns to remove noise of this many standard deviations.",
        low=0,
        high=10,
    ),
    STEPS,
)


class Autoencoder(Decoder):
    id = "autoencoder"
    title = "Autoencoder"
    summary = "A small neural network that squeezes each row into a code and rebuilds it; a PCA that bends."
    cost = f"Linear in rows; trains on at most {TRAINING_ROWS:,}."
    purpose = LEARNED
    position = 70
    params = PARAMS
    model_keys = ("centre", "spread", "rectified")

    def get_max_dims(self, points: Points) -> int:
        return MAX_DIMS

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        rng, n_components = np.random.default_rng(settings["seed"]), settings["dims"]
        training, held_out = _split_rows(points, rng)
        train_values, validation_values = points.values[training], points.values[held_out]
        span: State = {}
        columns, out_of_span_loss = train_values.shape[1], 0.0
        if span_axes := compute_row_span(train_values):
            span, train_values, validation_values, out_of_span_loss = _project_onto_span(
                span_axes, train_values, validation_values
            )
        features, axes = (
            train_values.shape[1],
            compute_principal_axes(train_values, np.ones(len(train_values)), n_components),
        )
        scale = math.sqrt(axes.total_variance / features)
        rows, validation_rows = (
            ((part - axes.centre) / scale).astype(np.float32) for part in (train_values, validation_values)
        )
        # Noise on every column is spread evenly over all directions, and most of those lie outside the span.
        noise = np.full(features, (features / columns) ** 0.5, np.float32) if span else rows.std(axis=0)
        # A linear code wider than the rows would only copy them.
        rectified = settings["sparsity"] > 0 or n_components > max(columns, 3)
        start = (
            rng.normal(0, max(features, n_components) ** -0.5, (n_components, features))
            if rectified
            else axes.directions
        )
        shape = (settings["layers"], settings["width"], rng)
        weights = initialise_weights("encoder", start.T, *shape) | initialise_weights(
            "decoder", start, *shape
        )
        with limit_blas_threads():
            state = _train_network(
                weights,
                rows,
                validation_rows,
                noise * np.float32(settings["noise"]),
                rectified,
                settings,
                rng,
            )
        state |= {"centre": axes.centre, "spread": scale, "rectified": rectified} | span
        state["pca_loss"] = (
            _compute_mse(validation_rows @ axes.directions.T @ axes.directions, validation_rows)
            + out_of_span_loss
        )
        state["loss"] += out_of_span_loss
        state["losses"][:, 1] += out_of_span_loss
        state["sampled"] = (
            len(training) + len(held_out) if points.rows > _get_max_training_rows(points) else 0
        )
        return state | {"coordinates": self.transform(state, points.values)}

    def build_model(self, fit: State) -> State:
        return super().build_model(fit) | {
            name: fit[name] for name in fit if name.startswith(("encoder", "decoder", "span"))
        }

    def transform(self, model: State, values: Floats) -> Floats:
        if "span" in model:
            values = project_rows(values, model["span_centre"], model["span"])
        scaled = ((block - model["centre"]) / model["spread"] for block in split_blocks(values))
        return np.concatenate([_encode_rows(model, block, model["rectified"]) for block in scaled])

    def inverse_transform(self, model: State, coordinates: Floats) -> Floats:
        output = np.concatenate(
            [run_forward_pass(model, "decoder", block)[0] for block in split_blocks(coordinates)]
        )
        output = output * model["spread"] + model["centre"]
        return output @ model["span"] + model["span_centre"] if "span" in model else output

    def get_axis_names(self, fit: State, sources: Sequence[str]) -> list[str]:
        return [f"Code {axis + 1}" for axis in range(fit["coordinates"].shape[1])]

    def build_diagnostics(self, fit: State, names: Sequence[str]) -> list[Diagnostic]:
        curves = Curves(
            "Training and validation loss",
            "Lower is better. A validation curve that turns up means the network is memorising.",
            "Training step",
            "Error, % of variance",
            fit["checked_at"],
            {"Training": 100 * fit["losses"][:, 0], "Validation": 100 * fit["losses"][:, 1]},
            y_marks={"PCA of the same size": 100 * fit["pca_loss"]},
        )
        return [curves]

    def list_findings(self, fit: State) -> list[str]:
        autoencoder_loss, pca_loss = (format_percent(round(fit[name], 6)) for name in ("loss", "pca_loss"))
        return [
            f"On validation rows it loses {autoencoder_loss} of the variance; "
            f"PCA of the same size loses {pca_loss}."
        ]

    def list_notices(self, fit: State, settings: Settings) -> list[Notice]:
        return (
            [Notice(f"Trained on a sample of {fit['sampled']:,} rows.", "sampled")] if fit["sampled"] else []
        )


def _get_max_training_rows(points: Points) -> int:
    return min(TRAINING_ROWS, max(1000, TRAINING_CELLS // points.values.shape[1]))


def _split_rows(points: Points, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Return training and validation point indices, keeping duplicates of a row on one side.

    With too few distinct rows to hold any out, both sets contain every row.
    """
    sampled = points.sample_rows(_get_max_training_rows(points), int(rng.integers(2**32)))
    distinct = np.unique(sampled)
    if len(distinct) == 1:
        return (np.concatenate([sampled, np.arange(2)]),) * 2
    is_validation = np.isin(
        sampled, rng.choice(distinct, int(VALIDATION_SHARE * len(distinct)), replace=False)
    )
    return (sampled[~is_validation], sampled[is_validation]) if is_validation.any() else (sampled, sampled)


def _project_onto_span(
    axes: Axes, train_values: Floats, validation_values: Floats
) -> tuple[State, Floats, Floats, float]:
    """Return the span's state, both sets of rows projected onto it, and the validation loss outside it.

    The loss is a share of the variance.
    """
    directions = axes.directions
    train_projected, validation_projected = (
        project_rows(part, axes.centre, directions) for part in (train_values, validation_values)
    )
    out_of_span_loss = np.square(
        validation_values - axes.centre - validation_projected @ directions
    ).sum() / (len(validation_values) * axes.total_variance)
    return (
        {"span": directions, "span_centre": axes.centre},
        train_projected,
        validation_projected,
        float(out_of_span_loss),
    )


def _encode_rows(weights: State, values: Floats, rectified: bool) -> Floats:
    code = run_forward_pass(weights, "encoder", values)[0]
    return np.maximum(code, 0) if rectified else code


def _compute_mse(output: Floats, clean: Floats) -> float:
    return float(np.mean(np.square(output - clean)))


def _train_network(
    initial_weights: Weights,
    rows: Floats,
    validation_rows: Floats,
    noise: Floats,
    rectified: bool,
    settings: Settings,
    rng: np.random.Generator,
) -> State:
    """Return the weights with the lowest validation objective, and the losses at each checkpoint."""
    adam, steps, sparsity = Adam(initial_weights), settings["steps"], settings["sparsity"]

    def add_noise(values: Floats) -> Floats:
        return values + noise * rng.standard_normal(values.shape, np.float32) if noise.any() else values

    def compute_losses(batch_input: Floats, clean: Floats) -> tuple[float, float]:
        """Return the reconstruction error and the training objective."""
        code = _encode_rows(adam.weights, batch_input, rectified)
        error = _compute_mse(run_forward_pass(adam.weights, "decoder", code)[0], clean)
        return error, error + 2 * sparsity * float(code.sum()) / clean.size

    train_subset, validation_subset = (
        part[:: len(part) // CHECKPOINT_ROWS + 1] for part in (rows, validation_rows)
    )
    noisy_subset = add_noise(validation_subset)
    checked_at = np.unique(np.linspace(0, steps, N_CHECKPOINTS + 1).astype(np.int64))
    learning_rate = (
        LEARNING_RATE
        * min(1, FULL_RATE_INPUTS / max(len(array) for array in initial_weights.values())) ** 0.5
    )
    losses, best_weights, min_objective, step = [], adam.flat.copy(), math.inf, 0
    for stop in checked_at:
        report_progress(step / steps)
        while step < stop:
            batch = rows[rng.integers(len(rows), size=BATCH_SIZE)]
            batch_gradients = compute_gradients(adam.weights, add_noise(batch), batch, rectified, sparsity)
            step += 1
            adam.apply_gradients(
                batch_gradients, learning_rate * min(1, 20 * step / steps, 1.5 * (1 - step / steps) + 0.01)
            )
        losses.append(
            [
                compute_losses(train_subset, train_subset)[0],
                compute_losses(validation_subset, validation_subset)[0],
            ]
        )
        if (objective := compute_losses(noisy_subset, validation_subset)[1]) < min_objective:
            best_weights, min_objective = adam.flat.copy(), objective
    adam.flat[:] = best_weights
    weights = {name: array.copy() for name, array in adam.weights.items()}
    return weights | {
        "checked_at": checked_at,
        "losses": np.array(losses),
        "loss": compute_losses(validation_rows, validation_rows)[0],
    }
