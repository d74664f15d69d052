"""Independent component analysis (FastICA; Hyvärinen 1999)."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from coterie.arrays import Floats, State
from coterie.engine.declarations import Settings
from coterie.engine.tasks import report_progress
from coterie.kernels.axes import compute_principal_axes, project_rows
from coterie.kernels.points import Points
from coterie.messages import Notice
from coterie.methods.reduction.base import DIMS, Decoder, build_convergence_notice, pad_columns
from coterie.methods.reduction.eigenvectors import normalise_signs
from coterie.methods.reduction.linear import Projection

MAX_ROWS = 50_000
MAX_ITERATIONS, TOLERANCE = 1000, 1e-6
# The fixed-point iteration can oscillate for ever; past this many iterations its step size decays.
UNDAMPED_ITERATIONS = 50


class ICA(Projection, Decoder):
    id = "ica"
    title = "ICA"
    summary = "Unmixes the columns into signals that vary independently, such as sources behind sensors."
    cost = f"Linear in rows; unmixes on at most {MAX_ROWS:,}."
    position = 14
    params = (DIMS,)
    model_keys = (*Projection.model_keys, "mixing")

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        n_components = settings["dims"]
        axes = compute_principal_axes(points.values, points.counts, n_components)
        directions, deviations = (
            axes.directions[axes.variances > 0],
            np.sqrt(axes.variances[axes.variances > 0]),
        )
        whitening = directions / deviations[:, None]
        whitened = project_rows(
            points.values[points.sample_rows(MAX_ROWS, settings["seed"])], axes.centre, whitening
        )
        unmixing, converged = _compute_unmixing(whitened, np.random.default_rng(settings["seed"]))
        mixing: Floats = unmixing @ (directions * deviations[:, None])
        mixing = normalise_signs(mixing[np.argsort(-np.square(mixing).sum(axis=1))].T)
        state: State = {
            "centre": axes.centre,
            "directions": pad_columns(whitening.T @ (whitening @ mixing), n_components).T,
            "mixing": pad_columns(mixing, n_components).T,
            "settled": converged,
            "sampled": points.rows > MAX_ROWS,
        }
        state["explained"] = np.square(state["mixing"]).sum(axis=1) / axes.total_variance
        return self.add_coordinates(state, points.values)

    def inverse_transform(self, model: State, coordinates: Floats) -> Floats:
        return coordinates @ model["mixing"] + model["centre"]

    def get_loadings(self, fit: State) -> Floats:
        return fit["mixing"]

    def list_notices(self, fit: State, settings: Settings) -> list[Notice]:
        advice = "Some signals may be too close to normal noise to unmix; try fewer dimensions."
        sampled = Notice(f"The signals were unmixed on a sample of {MAX_ROWS:,} rows.", "sampled")
        return [build_convergence_notice(self.title, advice)] * (not fit["settled"]) + [sampled] * fit[
            "sampled"
        ]


def _compute_unmixing(whitened: Floats, rng: np.random.Generator) -> tuple[Floats, bool]:
    """Return the rotation that maximises the log-cosh contrast of `whitened`, and whether it converged."""
    unmixing = _orthogonalise_matrix(rng.normal(size=(whitened.shape[1],) * 2))
    for iteration in range(MAX_ITERATIONS):
        report_progress(iteration / MAX_ITERATIONS)
        g = np.tanh(whitened @ unmixing.T)
        g_prime = 1 - np.einsum("ij,ij->j", g, g) / len(whitened)
        update = _orthogonalise_matrix(g.T @ whitened / len(whitened) - g_prime[:, None] * unmixing)
        cosines = np.einsum("ij,ij->i", update, unmixing)
        if 1 - np.abs(cosines).min() < TOLERANCE:
            return update, True
        step_size = min(1, UNDAMPED_ITERATIONS / (iteration + 1))
        unmixing = _orthogonalise_matrix(
            unmixing + step_size * (update * np.sign(cosines)[:, None] - unmixing)
        )
    return unmixing, False


def _orthogonalise_matrix(matrix: Floats) -> Floats:
    left, _, right = np.linalg.svd(matrix)
    return left @ right
