"""Principal component analysis (Pearson 1901)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from coterie.arrays import State
from coterie.diagnostics import Curves, Diagnostic
from coterie.engine.declarations import Param, Settings
from coterie.kernels.axes import compute_principal_axes
from coterie.kernels.points import Points
from coterie.messages import Notice, format_count, format_percent
from coterie.methods.reduction.base import DIMS, MAX_DIMS
from coterie.methods.reduction.linear import Rotation

SCREE_AXES = 30
ROUNDING = 1e-9

VARIANCE = Param(
    "variance",
    "Share of variance to keep",
    float,
    None,
    "Take the fewest components that hold this share of the variance, such as 0.95.",
    low=0.01,
    high=1,
    replaces="dims",
)


class PCA(Rotation):
    id = "pca"
    title = "PCA"
    summary = "The flat view that keeps the most variance; its axes are blends of your columns."
    cost = "Linear in rows."
    position = 10
    params = (DIMS, VARIANCE)
    quick = True

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        n_components, target = settings["dims"], settings.get("variance")
        n_computed = min(self.get_max_dims(points), MAX_DIMS if target else SCREE_AXES)
        axes = compute_principal_axes(points.values, points.counts, max(n_components, n_computed))
        explained = axes.variances / axes.total_variance
        if target:
            n_components = min(n_computed, int(np.searchsorted(np.cumsum(explained), target - ROUNDING)) + 1)
        state = {
            "centre": axes.centre,
            "directions": axes.directions[:n_components].copy(),
            "explained": explained[: max(n_components, SCREE_AXES)],
        }
        return self.add_coordinates(state, points.values)

    def build_diagnostics(self, fit: State, names: Sequence[str]) -> list[Diagnostic]:
        return [build_scree_curve(fit), *super().build_diagnostics(fit, names)]

    def list_findings(self, fit: State) -> list[str]:
        return [describe_explained_variance(fit)]

    def list_notices(self, fit: State, settings: Settings) -> list[Notice]:
        if (settings.get("variance") or 0) <= fit["explained"].sum() + ROUNDING:
            return []
        return [
            Notice(f"Stopped at {MAX_DIMS:,} components, short of the variance asked for.", "dims-capped")
        ]


def describe_explained_variance(fit: State) -> str:
    n_components = len(fit["directions"])
    retained = round(float(fit["explained"][:n_components].sum()), 9)
    return f"{format_percent(retained)} of the variance lies in {format_count(n_components, 'component')}."


def build_scree_curve(fit: State) -> Curves:
    percent = 100 * fit["explained"]
    return Curves(
        "Variance by component",
        "Components past the bend add little.",
        "Component",
        "% of variance",
        np.arange(1, len(percent) + 1),
        {"Each": percent, "Cumulative": np.cumsum(percent)},
        x_marks={"kept": len(fit["directions"])},
    )
