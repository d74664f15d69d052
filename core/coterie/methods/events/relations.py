"""Linear relations between the columns of one series, which predict a sensor from the others."""

import numpy as np

from coterie.arrays import Floats, State
from coterie.methods.events.robust import estimate_scale

MAX_COLUMNS, MAX_ROWS, MIN_ROWS_PER_COLUMN = 40, 20_000, 20
MAX_NOISE_RATIO = 0.6
"""A relation is used if it leaves at most this fraction of the noise that the column's own baseline
leaves."""
RIDGE, TRIM_DEVIATIONS, TRIM_ITERATIONS = 1e-6, 3.5, 5
MIN_NOISE_RATIO = 1e-4
"""Below this, the column is a formula of the others, and what remains is rounding."""


def fit_relation(values: Floats, index: int, own_scale: float) -> State | None:
    """Return the trimmed least-squares prediction of row `index` of `values` from its other rows."""
    if not 1 < len(values) <= MAX_COLUMNS:
        return None
    sample = values[:, ~np.isnan(values).any(axis=0)]
    sample = sample[:, :: sample.shape[1] // MAX_ROWS + 1]
    if sample.shape[1] < MIN_ROWS_PER_COLUMN * len(values):
        return None
    centres = np.median(sample, axis=1)
    scales = np.array([estimate_scale(row) or 1.0 for row in sample - centres[:, None]])
    standardised = (sample.T - centres) / scales
    target, design = standardised[:, index].copy(), standardised
    design[:, index] = 1
    is_kept = (np.abs(design).max(axis=1) < 3 * TRIM_DEVIATIONS) & (np.abs(target) < 3 * TRIM_DEVIATIONS)
    for _ in range(TRIM_ITERATIONS):
        kept = design[is_kept]
        weights = np.linalg.solve(
            kept.T @ kept + RIDGE * len(target) * np.eye(len(values)), kept.T @ target[is_kept]
        )
        residuals = target - design @ weights
        scale = estimate_scale(residuals)
        is_kept = np.abs(residuals) <= TRIM_DEVIATIONS * scale
    if scale < MIN_NOISE_RATIO or scale * scales[index] > MAX_NOISE_RATIO * own_scale:
        return None
    constant, weights[index] = weights[index], 0
    coefficients = weights * scales[index] / scales
    return {
        "coefficients": coefficients,
        "intercept": float(centres[index] + constant * scales[index] - coefficients @ centres),
        "partners": np.flatnonzero(np.abs(weights) >= np.abs(weights).max() / 3).tolist(),
    }


def predict_relation(relation: State, values: Floats) -> Floats:
    """Return the predicted reading, which is NaN where any column is missing."""
    return relation["intercept"] + relation["coefficients"] @ values
