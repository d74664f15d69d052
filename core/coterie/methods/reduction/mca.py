"""Multiple correspondence analysis and, beside numbers, its mixed-data form (Pagès 2004)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from coterie.arrays import Floats, State
from coterie.diagnostics import Diagnostic
from coterie.engine.declarations import Settings
from coterie.kernels.axes import compute_principal_axes
from coterie.kernels.points import Points
from coterie.methods.reduction.base import DIMS
from coterie.methods.reduction.linear import Projection
from coterie.methods.reduction.pca import SCREE_AXES, build_scree_curve, describe_explained_variance


class Correspondence(Projection):
    id = "mca"
    title = "MCA"
    summary = (
        "A map for categories, with each level drawn amid its rows. Numbers take part on an equal footing."
    )
    cost = "Linear in rows."
    position = 11
    params = (DIMS,)
    quick = True
    takes_levels = True
    metrics = ("euclidean", "manhattan")

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        values, weights, dims = points.values, points.counts / points.rows, settings["dims"]
        variances = weights @ np.square(values - weights @ values)
        # A category of two levels has one indicator, which is standardised as a number is.
        for _, levels, start in inputs["levels"]:
            if len(levels) > 2:
                block = values[:, start : start + len(levels)]
                variances[start : start + len(levels)] = weights @ np.square(block)
        scales = np.divide(1, np.sqrt(variances), out=np.zeros_like(variances), where=variances > 0)
        count = max(dims, min(self.get_max_dims(points), SCREE_AXES))
        axes = compute_principal_axes(values * scales, points.counts, count)
        indicator_count = sum(len(levels) if len(levels) > 2 else 1 for _, levels, _ in inputs["levels"])
        # Without numbers, the convention divides the inertia by the number of columns.
        unit = np.sqrt(len(inputs["levels"])) if indicator_count == values.shape[1] else 1
        state = {
            "centre": weights @ values,
            "directions": axes.directions[:dims] * scales / unit,
            "loadings": axes.directions[:dims].copy(),
            "explained": axes.variances / axes.total_variance,
        }
        state = self.add_coordinates(state, values)
        return state | _locate_levels(points, state["coordinates"], inputs["levels"])

    def get_loadings(self, fit: State) -> Floats:
        return fit["loadings"]

    def build_diagnostics(self, fit: State, names: Sequence[str]) -> list[Diagnostic]:
        return [build_scree_curve(fit), *super().build_diagnostics(fit, names)]

    def list_findings(self, fit: State) -> list[str]:
        return [describe_explained_variance(fit)]


def _locate_levels(points: Points, coordinates: Floats, columns: Sequence[Any]) -> State:
    """Return each level's name and the mean position of its rows, those that shape the axes most first."""
    names, positions, contributions = [], [], []
    for column, levels, start in columns:
        for index, level in enumerate(levels):
            is_set = points.values[:, start + (index if len(levels) > 2 else 0)] != 0
            weights = points.counts * (is_set if len(levels) > 2 or index else ~is_set)
            if total := weights.sum():
                names.append(f"{column}: {level}")
                positions.append(weights @ coordinates / total)
                contributions.append(total * np.square(positions[-1][:2]).sum())
    order = np.argsort(-np.array(contributions), kind="stable")
    return {
        "mark_names": [names[index] for index in order],
        "mark_positions": np.reshape(positions, (-1, coordinates.shape[1]))[order],
    }
