"""Density under a Gaussian mixture, whose size is chosen by the Bayesian information criterion."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from coterie.arrays import Floats, State
from coterie.engine.declarations import Param, Settings
from coterie.engine.tasks import report_progress
from coterie.kernels.axes import compute_principal_axes, project_rows
from coterie.kernels.points import Points, build_points
from coterie.messages import Notice
from coterie.methods.anomaly.base import Detector
from coterie.methods.anomaly.gaussians import compute_variance_floors
from coterie.methods.anomaly.reference import SAMPLE_ROWS, compute_typical_variance, sample_inliers
from coterie.methods.clustering.gmm import MAX_DIMS
from coterie.methods.clustering.mixture import (
    compute_responsibilities,
    compute_variance_floor,
    count_parameters,
    expand_terms,
    fit_mixture,
)

COMPONENT_COUNTS = (1, 2, 3, 4, 6, 8, 12)
MIN_VARIANCE = 1e-3
COMPONENTS = Param(
    "components", "Gaussians", int, None, "How many to mix. Left out, the BIC chooses.", low=1, high=50
)


class MixtureDensity(Detector):
    id = "gmm"
    title = "Gaussian-mixture density"
    summary = "Rows where a mixture of Gaussians expects few, with contours of the density."
    cost = f"Linear in rows. Learns from at most {SAMPLE_ROWS:,}, in at most {MAX_DIMS} dimensions."
    position = 70
    params = (COMPONENTS,)

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        from coterie.kernels.lloyd import run_restarts
        from coterie.kernels.tiles import TiledRows

        rows, sample_size = sample_inliers(points, settings["seed"])
        scale, feature_count = compute_typical_variance(rows, points) ** 0.5, rows.shape[1]
        dims = min(feature_count, MAX_DIMS, max(2, len(rows) // 5))
        axes = compute_principal_axes(rows, np.ones(len(rows)), dims)
        directions = np.eye(feature_count) if dims == feature_count else axes.directions
        residual_variance = (axes.total_variance - axes.variances.sum()) / max(
            1, feature_count - dims
        ) + MIN_VARIANCE * scale**2
        values = project_rows(rows, axes.centre, directions) / scale
        floor = directions**2 @ compute_variance_floors(
            rows, points, MIN_VARIANCE
        ) / scale**2 + compute_variance_floor(values)
        expanded, tiled, distinct_count = expand_terms(values), TiledRows(values), len(build_points(values))
        component_counts = sorted(
            {
                min(k, distinct_count)
                for k in ([settings["components"]] if settings["components"] else COMPONENT_COUNTS)
            }
        )
        fits = []
        for index, k in enumerate(component_counts):
            report_progress(index / len(component_counts))
            initial = run_restarts(tiled, k, 1, 1e-3, np.random.default_rng([settings["seed"], k]))[0]
            mixture = fit_mixture(
                expanded, tiled.weights, np.eye(k)[:, initial.assignment.labels], "full", floor
            )
            penalty = count_parameters(k, dims, "full") * np.log(len(rows))
            fits.append((penalty - 2 * len(rows) * mixture.log_likelihood, mixture))
            if len(fits) > 2 and fits[-1][0] > fits[-2][0] > fits[-3][0]:
                break
        best = min(fits, key=lambda fit: fit[0])[1]
        responsibilities, log_density = compute_responsibilities(best.coefficients @ expanded)
        model = {"centre": axes.centre, "directions": directions, "scale": scale, "rest": residual_variance}
        model |= {"coefficients": best.coefficients, "peak": float(log_density.max()) + 1}
        plane = np.eye(2) if feature_count == 2 else np.vstack([axes.directions, np.zeros(feature_count)])[:2]
        return (
            model
            | _project_mixture(rows, responsibilities, plane, scale)
            | {"sampled": sample_size, "settled": best.converged}
        )

    def score_rows(self, model: State, values: Floats) -> Floats:
        """Return the drop in log density from the peak, as the equivalent deviation of one Gaussian."""
        projected = project_rows(values, model["centre"], model["directions"])
        log_density = compute_responsibilities(
            model["coefficients"] @ expand_terms(projected / model["scale"])
        )[1]
        squares = 2 * (model["peak"] - log_density)
        if projected.shape[1] < values.shape[1]:
            residuals = values - model["centre"] - projected @ model["directions"]
            squares += np.einsum("ij,ij->i", residuals, residuals) / model["rest"]
        return np.sqrt(np.maximum(squares, 0))

    def list_notices(self, model: State, row_count: int) -> list[Notice]:
        not_converged = Notice(
            "The mixture had not settled when it stopped. Try fewer Gaussians.", "not-converged"
        )
        return super().list_notices(model, row_count) + ([] if model["settled"] else [not_converged])


def compute_plane_log_density(model: State, coordinates: Floats) -> Floats:
    """Return the mixture's log density at `coordinates` on its `plane`, up to a constant."""
    offsets = coordinates - model["plane_means"][:, None]
    squares = np.einsum("kri,kij,krj->kr", offsets, np.linalg.inv(model["plane_covariances"]), offsets)
    log_weights = np.log(model["plane_weights"]) - np.linalg.slogdet(model["plane_covariances"])[1] / 2
    return compute_responsibilities(log_weights[:, None] - squares / 2)[1]


def _project_mixture(rows: Floats, responsibilities: Floats, plane: Floats, scale: float) -> State:
    """Return the mixture's marginal distribution on the two axes of `plane`."""
    projected, mass = rows @ plane.T, responsibilities.sum(axis=1)
    means = responsibilities @ projected / mass[:, None]
    offsets = projected - means[:, None]
    scatter = np.einsum("kr,kri,krj->kij", responsibilities, offsets, offsets) / mass[:, None, None]
    covariances = scatter + MIN_VARIANCE * scale**2 * np.eye(2)
    return {"plane": plane, "plane_weights": mass, "plane_means": means, "plane_covariances": covariances}
