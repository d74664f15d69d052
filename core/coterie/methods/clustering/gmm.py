"""Gaussian mixture, with k suggested by the Bayesian information criterion (Schwarz 1978)."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from coterie.arrays import Floats, State
from coterie.engine.declarations import Param, Settings
from coterie.engine.tasks import report_progress
from coterie.engine.threads import parallel_map
from coterie.kernels.axes import compute_principal_axes, project_rows
from coterie.kernels.points import Points
from coterie.kernels.sampling import build_coresets
from coterie.messages import Notice
from coterie.methods.clustering.base import RESTARTS, K
from coterie.methods.clustering.k_path import MAX_K
from coterie.methods.clustering.mixture import (
    Mixture,
    compute_variance_floor,
    count_parameters,
    expand_terms,
    fit_mixture,
)
from coterie.methods.clustering.mixture_path import SAMPLE_SIZE, MixtureClusterer
from coterie.methods.clustering.spaces import SPACE

COVARIANCE = Param(
    "covariance",
    "Cluster shapes",
    str,
    "full",
    "Any ellipse (full), one ellipse for all (tied), upright ellipses (diagonal), balls (spherical), or any "
    "ellipse that is not thin, in at most ten main directions (shrunk).",
    choices=("full", "tied", "diagonal", "spherical", "shrunk"),
)

# A covariance has dims x dims / 2 numbers to learn, so wider tables are fitted on their principal axes.
MAX_DIMS = 32
# "shrunk" components are fitted on few axes, and each variance gains this share of the mean variance.
SHRUNK_DIMS, MIN_SHRUNK_DIMS, ROWS_PER_SHRUNK_DIM, SHRUNK_RIDGE = 10, 4, 8, 0.03


class GaussianMixture(MixtureClusterer):
    id = "gmm"
    title = "Gaussian mixture"
    summary = "Overlapping, stretched groups, with each row's probability of belonging to each."
    cost = f"Linear in rows. Fitted on about {SAMPLE_SIZE:,} weighted rows and at most {MAX_DIMS} dimensions."
    position = 50
    params = (K, COVARIANCE, MAX_K, replace(RESTARTS, default=3), SPACE)
    term_keys = ("centre", "directions")
    component_name = "Gaussian"

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        from coterie.kernels.lloyd import run_restarts
        from coterie.kernels.tiles import TiledRows

        ks, covariance_type, dims = (
            self.list_k_values(settings),
            settings["covariance"],
            points.values.shape[1],
        )
        (sample,) = build_coresets(points, [SAMPLE_SIZE], settings["seed"])
        max_dims, ridge = MAX_DIMS, 0.0
        if covariance_type == "shrunk":
            max_dims = min(SHRUNK_DIMS, max(MIN_SHRUNK_DIMS, len(points) // ROWS_PER_SHRUNK_DIM))
            covariance_type, ridge = "full", SHRUNK_RIDGE
        axes = compute_principal_axes(points.values[sample.indices], sample.weights, min(dims, max_dims))
        # One scale for all columns keeps shapes as they are and the arithmetic well conditioned.
        scale = np.sqrt(axes.total_variance / dims)
        directions = (np.eye(dims) if dims <= max_dims else axes.directions[axes.variances > 0]) / scale
        values = project_rows(points.values[sample.indices], axes.centre, directions)
        rows, expanded, floor = (
            TiledRows(values, sample.weights),
            expand_terms(values),
            compute_variance_floor(values) + ridge * axes.variances.mean() / scale**2,
        )

        def fit_components(k: int) -> Mixture:
            report_progress(0.8 * sum(ks[: ks.index(k)]) / sum(ks))
            solutions = run_restarts(
                rows, k, settings["restarts"], 1e-3, np.random.default_rng([settings["seed"], k])
            )
            labels = min(solutions, key=lambda start: start.cost).assignment.labels
            return fit_mixture(expanded, sample.weights, np.eye(k)[:, labels], covariance_type, floor)

        # A category's one-hot features sum to a constant, so their rank is below their number.
        rank = int(np.count_nonzero(axes.variances))
        state = self.build_mixture_state(
            points,
            settings,
            {"centre": axes.centre, "directions": directions},
            parallel_map(fit_components, ks),
            [count_parameters(k, rank, covariance_type) for k in ks],
            -points.rows * len(directions) * np.log(scale),
        )
        return state | {"sampled": len(sample.indices) < len(points)}

    def expand_rows(self, model: State, values: Floats) -> Floats:
        return expand_terms(project_rows(values, model["centre"], model["directions"]))

    def list_notices(self, fit: State, settings: Settings) -> list[Notice]:
        notices = super().list_notices(fit, settings)
        used, dims = fit["directions"].shape
        if used < dims:
            text = f"The mixture was fitted on the {used} main directions of the {dims:,} features."
            notices.append(Notice(text, "projected"))
        return notices
