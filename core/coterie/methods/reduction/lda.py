"""Linear discriminant analysis (Fisher 1936; Rao 1948)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from coterie.arrays import Bools, Floats, Ints, State
from coterie.engine.declarations import Param, Settings
from coterie.kernels.axes import compute_principal_axes, project_rows
from coterie.kernels.points import Points
from coterie.messages import InputError, Notice, format_count, format_percent
from coterie.methods.reduction.base import DIMS, NEIGHBOURS, pad_columns
from coterie.methods.reduction.eigenvectors import normalise_signs
from coterie.methods.reduction.linear import Projection

MAX_CLASSES = 1000
MAX_COMPONENTS = 500
# With fewer rows than this per component, even random classes are separable.
MIN_ROWS_PER_COMPONENT = 5

BY = Param(
    "by",
    "Classes to separate",
    str,
    None,
    "The column that holds each row's class. Left out, it is the label column, or else the clusters.",
    main=True,
)


@dataclass(frozen=True)
class Classes:
    codes: Ints
    """By feature row; -1 where the class is unknown."""
    usable: Bools
    """The features that do not simply restate the classes."""
    origin: str


class LDA(Projection):
    id = "lda"
    title = "LDA"
    summary = "The flat view that best separates known classes, or the current clusters."
    cost = "Linear in rows."
    purpose = NEIGHBOURS
    position = 34
    params = (DIMS, BY)
    supervised = True
    quick = True

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        classes: Classes = inputs["classes"]
        known, n_components = classes.codes >= 0, settings["dims"]
        _, codes, sizes = np.unique(classes.codes[known], return_inverse=True, return_counts=True)
        if not 2 <= len(sizes) <= min(MAX_CLASSES, len(codes) - 1):
            raise InputError(
                f"LDA needs 2 to {MAX_CLASSES:,} classes, and more rows than classes. It found "
                f"{format_count(len(sizes), 'class', 'classes')} among {format_count(len(codes), 'row')} "
                f"in {classes.origin}.",
                "bad-classes",
            )
        rows = points.values[points.inverse[known]] * classes.usable
        n_principal = min(
            rows.shape[1], MAX_COMPONENTS, max(n_components, len(sizes), len(rows) // MIN_ROWS_PER_COMPONENT)
        )
        axes = compute_principal_axes(rows, np.ones(len(rows)), n_principal)
        if not axes.variances.any():
            raise InputError(
                f"No column but {classes.origin} varies among the rows with a class.", "bad-classes"
            )
        whitening = axes.directions[axes.variances > 0] / np.sqrt(axes.variances[axes.variances > 0, None])
        whitened = project_rows(rows, axes.centre, whitening)
        means = np.column_stack([np.bincount(codes, column) for column in whitened.T]) / sizes[:, None]
        # In whitened rows, a direction's variance between the classes is its share of the whole.
        _, singular, rotation = np.linalg.svd(means * np.sqrt(sizes / len(rows))[:, None])
        n_discriminants = min(len(sizes) - 1, len(singular), n_components)
        between = singular[:n_discriminants] ** 2
        directions = rotation[:n_discriminants] @ whitening / np.sqrt(np.maximum(1 - between, 1e-4))[:, None]
        # With fewer discriminants than axes, the other axes take the largest residual variance.
        deviations = np.sqrt(axes.variances[axes.variances > 0])
        residual_axes = (
            np.linalg.svd(rotation[n_discriminants:] * deviations, full_matrices=False)[0].T
            @ rotation[n_discriminants:]
        )
        directions = normalise_signs(
            np.vstack([directions, residual_axes[: n_components - n_discriminants] @ whitening]).T
        )
        state = {
            "centre": axes.centre,
            "directions": pad_columns(directions, n_components).T,
            "between": between,
        }
        state |= {"origin": classes.origin, "classes": len(sizes)}
        state["components"] = (
            n_principal if n_principal < min(int(classes.usable.sum()), len(rows) - 1) else 0
        )
        state["loadings"] = state["directions"] @ axes.directions.T * axes.variances @ axes.directions
        return self.add_coordinates(state, points.values)

    def get_loadings(self, fit: State) -> Floats:
        """Return covariances with the axes. The weights are largest for columns that barely vary."""
        return fit["loadings"]

    def format_axis_note(self, fit: State, axis: int) -> str:
        if axis >= len(fit["between"]):
            return " (other variation)"
        return f" ({format_percent(min(1, fit['between'][axis]))} between classes)"

    def list_findings(self, fit: State) -> list[str]:
        return [f"It was told the {fit['classes']:,} classes in {fit['origin']}, so gaps are to be expected."]

    def list_notices(self, fit: State, settings: Settings) -> list[Notice]:
        text = (
            f"LDA worked on the first {fit['components']:,} principal components; "
            "with more, it could separate any classes by chance."
        )
        return [Notice(text, "narrowed")] if fit["components"] else []
