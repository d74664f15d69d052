"""Dictionary learning: approximate K-SVD over matching pursuit (Rubinstein, Zibulevsky and Elad 2008)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from coterie.arrays import Floats, State
from coterie.diagnostics import Diagnostic, Patterns
from coterie.engine.declarations import Param, Settings
from coterie.engine.tasks import report_progress
from coterie.kernels.points import Points
from coterie.messages import Notice, format_count, format_percent
from coterie.methods.reduction.base import (
    DIMS,
    LEARNED,
    MAX_DIMS,
    Decoder,
    build_convergence_notice,
    split_blocks,
)
from coterie.methods.reduction.eigenvectors import normalise_signs
from coterie.methods.reduction.linear import format_main_columns

MAX_ROWS = 5000
MAX_ITERATIONS, CONVERGENCE_WINDOW = 200, 8
# Converged when CONVERGENCE_WINDOW iterations together gain less than this share of the variance.
TOLERANCE = 5e-4
DEFAULT_ATOMS_PER_ROW = 4

ATOMS_PER_ROW = Param(
    "atoms_a_row",
    "Atoms in a row",
    int,
    None,
    f"The most atoms that one row is built from. Left out, it is up to {DEFAULT_ATOMS_PER_ROW}.",
    low=1,
    high=32,
    main=True,
)


class Dictionary(Decoder):
    id = "dictionary"
    title = "Dictionary learning"
    summary = "Learns a stock of patterns (atoms, one a dimension) and builds each row from a few of them."
    cost = f"Linear in rows; learns from at most {MAX_ROWS:,}."
    purpose = LEARNED
    position = 72
    params = (DIMS, ATOMS_PER_ROW)
    model_keys = ("centre", "atoms", "atoms_a_row")
    default_page_dims = 16

    def get_max_dims(self, points: Points) -> int:
        return MAX_DIMS

    def resolve_fit_settings(self, points: Points, settings: Settings) -> dict[str, Any]:
        features = points.values.shape[1]
        requested = settings["atoms_a_row"] or min(DEFAULT_ATOMS_PER_ROW, max(2, features // 3))
        return super().resolve_fit_settings(points, settings) | {
            "atoms_a_row": min(requested, settings["dims"], features)
        }

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        rng, n_components, n_nonzero = (
            np.random.default_rng(settings["seed"]),
            settings["dims"],
            settings["atoms_a_row"],
        )
        centre = points.counts @ points.values / points.rows
        rows = points.values[points.sample_rows(MAX_ROWS, settings["seed"])] - centre
        atoms = rows[rng.choice(len(rows), n_components, replace=n_components > len(rows))]
        atoms = _normalise_rows(
            _normalise_rows(atoms) + rng.normal(0, 0.1 / rows.shape[1] ** 0.5, atoms.shape)
        )
        total, min_losses, best = np.vdot(rows, rows), [np.inf], atoms.copy()
        for iteration in range(MAX_ITERATIONS):
            report_progress(iteration / MAX_ITERATIONS)
            codes = compute_sparse_codes(atoms, rows, n_nonzero)
            residuals = rows - codes @ atoms
            if (loss := float(np.vdot(residuals, residuals) / total)) < min_losses[-1]:
                best = atoms[np.argsort(-np.square(codes).sum(axis=0), kind="stable")]
            min_losses.append(min(loss, min_losses[-1]))
            if (
                converged := len(min_losses) > CONVERGENCE_WINDOW
                and min_losses[-1 - CONVERGENCE_WINDOW] - min_losses[-1] < TOLERANCE
            ):
                break
            _update_atoms(atoms, codes, residuals)
        state = {
            "centre": centre,
            "atoms": normalise_signs(best.T).T,
            "atoms_a_row": n_nonzero,
            "lost": float(min_losses[-1]),
        }
        state |= {"settled": bool(converged), "sampled": points.rows > MAX_ROWS}
        return state | {"coordinates": self.transform(state, points.values)}

    def transform(self, model: State, values: Floats) -> Floats:
        return compute_sparse_codes(model["atoms"], values - model["centre"], model["atoms_a_row"])

    def inverse_transform(self, model: State, coordinates: Floats) -> Floats:
        return coordinates @ model["atoms"] + model["centre"]

    def get_axis_names(self, fit: State, sources: Sequence[str]) -> list[str]:
        return [
            f"Atom {index + 1}: {format_main_columns(atom, sources)}"
            for index, atom in enumerate(fit["atoms"])
        ]

    def list_findings(self, fit: State) -> list[str]:
        atoms, features = fit["atoms"].shape
        kind = "overcomplete" if atoms > features else "complete" if atoms == features else "undercomplete"
        return [
            f"With {fit['atoms_a_row']} of {format_count(atoms, 'atom')} a row, this {kind} dictionary "
            f"loses {format_percent(round(fit['lost'], 6))} of the variance."
        ]

    def build_diagnostics(self, fit: State, names: Sequence[str]) -> list[Diagnostic]:
        caption = (
            "Each row is the average row plus a few of these, the most used first. Red is above average."
        )
        return [Patterns("Atoms", caption, "Column", "Atom", fit["atoms"], names)]

    def list_notices(self, fit: State, settings: Settings) -> list[Notice]:
        sampled = Notice(f"The atoms were learned from a sample of {MAX_ROWS:,} rows.", "sampled")
        return [build_convergence_notice(self.title, "Try fewer atoms.")] * (not fit["settled"]) + [
            sampled
        ] * fit["sampled"]


def compute_sparse_codes(atoms: Floats, rows: Floats, n_nonzero: int) -> Floats:
    """Return codes with `n_nonzero` atoms per row, by orthogonal matching pursuit on blocks of rows."""
    gram, parts = atoms @ atoms.T, []
    for block in split_blocks(rows, n_nonzero * max(n_nonzero, len(atoms))):
        correlations, row_indices = block @ atoms.T, np.arange(len(block))[:, None]
        codes, support = np.zeros_like(correlations), np.empty((len(block), 0), np.int64)
        floor = 1e-7 * np.abs(correlations).max(axis=1, keepdims=True)
        for count in range(1, n_nonzero + 1):
            # Once a row is reconstructed, its residual is rounding error, which must not select the next
            # atom.
            unexplained = np.maximum(np.abs(correlations - codes @ gram), floor)
            unexplained[row_indices, support] = -1
            support = np.column_stack([support, unexplained.argmax(axis=1)])
            system = gram[support[:, :, None], support[:, None]] + 1e-9 * np.eye(count)
            codes[row_indices, support] = np.linalg.solve(system, correlations[row_indices, support, None])[
                ..., 0
            ]
        parts.append(codes)
    return np.concatenate(parts)


def _update_atoms(atoms: Floats, codes: Floats, residuals: Floats) -> None:
    """Run one K-SVD sweep in place. An unused atom is replaced by one of the largest residuals."""
    worst = iter(np.argsort(-np.einsum("ij,ij->i", residuals, residuals)))
    for index, atom in enumerate(atoms):
        active_rows = np.flatnonzero(codes[:, index])
        partial_residuals = residuals[active_rows] + np.outer(codes[active_rows, index], atom)
        direction = (
            codes[active_rows, index] @ partial_residuals if len(active_rows) else residuals[next(worst, 0)]
        )
        if direction.any():
            atom[:] = _normalise_rows(direction)
            residuals[active_rows] = partial_residuals - np.outer(partial_residuals @ atom, atom)


def _normalise_rows(vectors: Floats) -> Floats:
    """Scale `vectors` to unit norm, dividing by the maximum first.

    An atom's update is already quadratic in the table's unit, so squaring it again could overflow.
    """
    tiny = np.finfo(float).tiny
    vectors = vectors / np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), tiny)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), tiny)
