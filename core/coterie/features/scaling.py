"""Scaling: an optional non-linear transform of each column (log, power or quantile), then an affine one.

Arrays hold one table column a row, so that every statistic runs along contiguous memory. NaN means missing.
"""

from typing import TypedDict

import numpy as np

from coterie.arrays import Floats, Ints

SAMPLE_ROWS = 20_000
"""Enough to estimate a column's shape. Means, spreads and ranges use every row."""
KNEE_QUANTILE = 0.05
"""The log is linear below this quantile of a column's non-zero magnitudes, so zero and negatives are safe."""
POWER_RANGE = (-2.0, 3.0)
MAX_EXPONENT = 230
"""e to this power is 1e100, whose square is still finite."""
QUANTILE_KNOTS = 257


class ScalingState(TypedDict):
    """`logged`, `powered`, `ranked` and `unit` hold the indices of the columns under each treatment."""

    logged: Ints
    knee: Floats
    powered: Ints
    power: Floats
    ranked: Ints
    knots: Floats
    unit: Ints
    unit_length: float
    """The median length of a row over the `unit` columns, before normalisation."""
    centre: Floats
    spread: Floats


def sample_rows(columns: Floats) -> Floats:
    rows = columns.shape[1]
    if rows <= SAMPLE_ROWS:
        return columns
    return columns[:, np.sort(np.random.default_rng(0).choice(rows, SAMPLE_ROWS, replace=False))]


def compute_quantiles(columns: Floats, shares: Floats | list[float]) -> Floats:
    """Compute each column's quantiles at `shares`. `np.nanquantile` would loop over the columns in Python."""
    ordered = np.sort(columns, axis=1)
    last = np.maximum((~np.isnan(ordered)).sum(axis=1, keepdims=True) - 1, 0)
    positions = last * np.asarray(shares)
    below = np.take_along_axis(ordered, np.floor(positions).astype(np.intp), axis=1)
    above = np.take_along_axis(ordered, np.ceil(positions).astype(np.intp), axis=1)
    return below + (above - below) * (positions % 1)


def compute_extremes(columns: Floats) -> tuple[Floats, Floats]:
    return np.fmin.reduce(columns, axis=1), np.fmax.reduce(columns, axis=1)


def compute_moments(columns: Floats) -> tuple[Floats, Floats]:
    """Compute the mean and standard deviation of each column's non-missing values."""
    is_missing = np.isnan(columns)
    counts = np.maximum(columns.shape[1] - np.count_nonzero(is_missing, axis=1), 1)
    mean = (np.where(is_missing, 0, columns) if is_missing.any() else columns).sum(axis=1) / counts
    offsets = columns - mean[:, None]
    offsets[is_missing] = 0
    return mean, np.sqrt(np.einsum("ij,ij->i", offsets, offsets) / counts)


def compute_knees(columns: Floats) -> Floats:
    magnitudes = np.abs(columns)
    knee = compute_quantiles(np.where(magnitudes > 0, magnitudes, np.nan), [KNEE_QUANTILE])[:, 0]
    # The floor keeps the ratio of the largest allowed value to the knee finite.
    return np.maximum(np.nan_to_num(knee, nan=1.0), 1e-200)


def apply_soft_log(columns: Floats, knee: Floats) -> Floats:
    magnitudes = np.abs(columns)
    magnitudes /= knee[:, None]
    return np.copysign(np.log1p(magnitudes, out=magnitudes), columns, out=magnitudes)


def fit_scaling(
    columns: Floats, scales: list[str], damping: Floats, knees: Floats | None = None
) -> ScalingState:
    """Fit each column's scaling, and apply it in place. Columns under "unit" are left to `normalize_rows`.

    A column with a positive value in `knees` is logged with that knee, whatever its scaling.
    """
    kinds = np.array(scales, dtype=str)
    knees = np.zeros(len(kinds)) if knees is None else knees
    logged = np.flatnonzero((kinds == "log") | (kinds == "power") | (knees > 0))
    ranked = np.flatnonzero(kinds == "quantile")
    knee = np.where(knees[logged] > 0, knees[logged], compute_knees(sample_rows(columns)[logged]))
    powered = np.flatnonzero(kinds == "power")
    state: ScalingState = {
        "logged": logged,
        "knee": knee,
        "powered": powered,
        "power": _fit_powers(apply_soft_log(sample_rows(columns[powered]), knee[np.isin(logged, powered)])),
        "ranked": ranked,
        "knots": compute_quantiles(columns[ranked], np.linspace(0, 1, min(QUANTILE_KNOTS, columns.shape[1]))),
        "unit": np.flatnonzero(kinds == "unit"),
        "unit_length": 1.0,
        "centre": np.zeros(len(columns)),
        "spread": np.ones(len(columns)),
    }
    _apply_nonlinear(state, columns)

    centre, spread = compute_moments(columns)
    low, high = compute_extremes(columns)
    if (robust := kinds == "robust").any():
        first, centre[robust], third = compute_quantiles(columns[robust], [0.25, 0.5, 0.75]).T
        spread[robust] = np.where(third > first, third - first, spread[robust])
    is_unscaled = (kinds == "none") | (kinds == "unit")
    centre = np.select([kinds == "minmax", (kinds == "maxabs") | is_unscaled], [low, 0], centre)
    spread = np.select(
        [kinds == "minmax", kinds == "maxabs", is_unscaled], [high - low, np.maximum(-low, high), 1], spread
    )
    # Squares of tiny values underflow to a spread of zero.
    spread = np.select([spread > 0, high > low], [spread, high - low], 1.0)
    state["centre"], state["spread"] = centre, spread / damping
    _apply_affine(state, columns)
    return state


def apply_scaling(state: ScalingState, columns: Floats) -> None:
    _apply_nonlinear(state, columns)
    _apply_affine(state, columns)


def normalize_rows(state: ScalingState, columns: Floats) -> float:
    """Give each row unit length over the columns under "unit". Return the median length before."""
    if not len(state["unit"]) or not columns.shape[1]:
        return 1.0
    lengths = np.linalg.norm(columns[state["unit"]], axis=0)
    columns[state["unit"]] /= np.where(lengths > 0, lengths, 1)
    return float(np.median(lengths))


def invert_scaling(state: ScalingState, scaled: Floats) -> Floats:
    columns = scaled * state["spread"][:, None] + state["centre"][:, None]
    columns[state["unit"]] *= state["unit_length"]
    for index, knots in zip(state["ranked"], state["knots"], strict=True):
        values, ranks = _rank_knots(knots)
        columns[index] = np.interp(columns[index], ranks, values)
    powered = columns[state["powered"]]
    power = _select_powers(powered, state["power"])
    reachable = np.maximum(power * np.abs(powered), np.finfo(float).eps - 1)
    columns[state["powered"]] = np.copysign(np.log1p(reachable) / power, powered)
    logs = columns[state["logged"]]
    columns[state["logged"]] = np.copysign(np.expm1(np.abs(logs)), logs) * state["knee"][:, None]
    return columns


def _apply_nonlinear(state: ScalingState, columns: Floats) -> None:
    columns[state["logged"]] = apply_soft_log(columns[state["logged"]], state["knee"])
    columns[state["powered"]] = _apply_yeo_johnson(columns[state["powered"]], state["power"])
    for index, knots in zip(state["ranked"], state["knots"], strict=True):
        columns[index] = np.interp(columns[index], *_rank_knots(knots))


def _apply_affine(state: ScalingState, columns: Floats) -> None:
    columns -= state["centre"][:, None]
    with np.errstate(over="ignore"):
        columns /= state["spread"][:, None]


def _rank_knots(knots: Floats) -> tuple[Floats, Floats]:
    """Return the distinct knots and their ranks from 0 to 1. Tied knots share their middle rank."""
    edges: Ints = np.flatnonzero(np.concatenate([[True], knots[1:] != knots[:-1], [True]]))
    return knots[edges[:-1]], (edges[:-1] + edges[1:] - 1) / (2 * (len(knots) - 1))


def _select_powers(values: Floats, power: Floats) -> Floats:
    signed = np.where(values < 0, 2 - power[:, None], power[:, None])
    return np.where(signed == 0, 1e-12, signed)


def _apply_yeo_johnson(logs: Floats, power: Floats) -> Floats:
    """Apply the transform of Yeo and Johnson (2000), expressed on the values' soft logs."""
    signed = _select_powers(logs, power)
    return np.copysign(np.expm1(np.minimum(signed * np.abs(logs), MAX_EXPONENT)) / signed, logs)


def _fit_powers(logs: Floats) -> Floats:
    """Fit each column's maximum-likelihood power, by a golden-section search on all columns at once."""
    mean_log = compute_moments(logs)[0]

    def compute_loss(power: Floats) -> Floats:
        spread = compute_moments(_apply_yeo_johnson(logs, power))[1]
        return np.log(np.where(spread > 0, spread, np.inf)) - (power - 1) * mean_log

    golden = (np.sqrt(5) - 1) / 2
    far, near = np.full(len(logs), POWER_RANGE[0]), np.full(len(logs), POWER_RANGE[1])
    best = far + golden * (near - far)
    best_loss = compute_loss(best)
    for _ in range(16):
        trial = near + golden * (far - near)
        loss = compute_loss(trial)
        better = loss < best_loss
        far, near = np.where(better, far, near), np.where(better, best, trial)
        best, best_loss = np.where(better, trial, best), np.minimum(loss, best_loss)
    return best
