"""Contours of a mixture's density over two numeric columns, or else over two principal axes."""

from dataclasses import dataclass

import numpy as np

from coterie.arrays import Bools, Floats, Ints, State
from coterie.diagnostics import Diagnostic
from coterie.methods.anomaly.detectors.gmm import compute_plane_log_density
from coterie.methods.anomaly.view import View, to_original_units
from coterie.methods.reduction.linear import format_main_columns

GRID_SIZE = 90
ENCLOSED_FRACTIONS = (0.5, 0.9, 0.99)
"""The fraction of the plotted rows inside each contour."""


@dataclass(frozen=True)
class Contours(Diagnostic):
    x: Floats
    y: Floats
    log_density: Floats
    """One row per value of `y`."""
    levels: dict[float, float]
    """The log density of the contour that encloses each fraction of the rows."""
    coordinates: Floats
    flagged: Bools


def build_contours(fit: State, view: View, prepared: State, feature_rows: Ints, flagged: Bools) -> Contours:
    """Return the contours, with the feature rows `feature_rows` plotted on them and `flagged` marked."""
    state, plane = view.state, fit["plane"]
    coordinates = view.points.values[view.points.inverse[feature_rows]] @ plane.T
    inliers = coordinates if flagged.all() else coordinates[~flagged]
    # The grid covers the inliers: extended to an outlier, it would be too coarse for them.
    margin = 0.25 * np.ptp(inliers, axis=0) + 0.01 * fit["scale"]
    axes = np.linspace(inliers.min(axis=0) - margin, inliers.max(axis=0) + margin, GRID_SIZE)
    log_density = compute_plane_log_density(
        fit, np.stack(np.meshgrid(*axes.T), axis=-1).reshape(-1, 2)
    ).reshape(GRID_SIZE, GRID_SIZE)
    levels = np.quantile(compute_plane_log_density(fit, inliers), 1 - np.array(ENCLOSED_FRACTIONS))
    caption = "Each line holds that share of the normal rows. Rows beyond the frame are drawn at its edge."
    if len(state["sources"]) == len(state["numbers"]) == 2 and state["within"] is None:
        x_title, y_title = state["numbers"]
        axes, coordinates = (
            to_original_units(state, prepared, array, np.zeros(len(array), np.int64))
            for array in (axes, coordinates)
        )
    else:
        x_title, y_title = (
            f"Mostly {format_main_columns(axis, state['sources']) or 'nothing'}" for axis in plane
        )
        caption += " A flagged row inside the lines is odd in a direction that this view leaves out."
    level_by_fraction = dict(zip(ENCLOSED_FRACTIONS, levels.tolist(), strict=True))
    return Contours(
        "Density contours",
        caption,
        x_title,
        y_title,
        axes[:, 0],
        axes[:, 1],
        log_density,
        level_by_fraction,
        coordinates,
        flagged,
    )
