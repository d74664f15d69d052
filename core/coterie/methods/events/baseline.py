"""The expected value and spread of each reading of one column: seasons, trend and noise."""

from dataclasses import dataclass

import numpy as np

from coterie.arrays import Floats, State
from coterie.methods.events.levels import Shift, find_shifts, fit_trend, remove_spikes
from coterie.methods.events.limits import Limits
from coterie.methods.events.robust import compute_moving_median, estimate_scale
from coterie.methods.events.seasons import Season, fit_seasons, predict_season

WINDOW_COUNT, MIN_WIDTH = 32, 6
"""The widest window is the fitted series divided into WINDOW_COUNT, and at least MIN_WIDTH readings."""
MAX_SPREAD_BINS, MIN_BIN_READINGS = 8, 100
MIN_LOG_GAIN = 0.02


@dataclass(frozen=True)
class Baseline:
    expected: Floats
    spreads: Floats
    """The standard deviation of the noise at each reading."""
    shifts: list[tuple[Shift, Floats]]
    """Each with the values that its readings would have had without it."""


def fit_baseline(times: Floats, values: Floats, step: float, is_calendar: bool) -> State:
    """Return the seasons of `values`: additive or, where that predicts better, multiplicative."""
    width = max(len(values) // WINDOW_COUNT, MIN_WIDTH)
    model: State = {"width": width, "is_log": False, "seasons": fit_seasons(times, values, step, is_calendar)}
    if model["seasons"] and values.min() > 0:
        log_model = model | {"is_log": True, "seasons": fit_seasons(times, np.log(values), step, is_calendar)}
        if _compute_error(log_model, times, values) < (1 - MIN_LOG_GAIN) * _compute_error(
            model, times, values
        ):
            return log_model
    return model


def compute_baseline(model: State, times: Floats, values: Floats, limits: Limits) -> Baseline:
    seasonal, adjusted = _adjust_values(model, times, values, limits.resolution)
    cleaned = remove_spikes(adjusted, model["width"])
    relative_resolution = (
        limits.resolution / np.abs(values).max(initial=limits.resolution)
        if model["is_log"]
        else limits.resolution
    )
    shifts, breaks = find_shifts(cleaned, model["width"], limits.select("level", relative_resolution))
    expected = _invert(model, seasonal + fit_trend(times, cleaned, model["width"], breaks))
    levels, spreads = limits.get_constant(
        "spreads", lambda: _fit_spreads(expected, values - expected, limits.resolution)
    )
    return Baseline(
        expected,
        np.interp(expected, levels, spreads),
        [
            (shift, _invert(model, seasonal[shift.start : shift.stop] + shift.level_before))
            for shift in shifts
        ],
    )


def _adjust_values(model: State, times: Floats, values: Floats, floor: float) -> tuple[Floats, Floats]:
    """Return the seasonal component, and `values` without it.

    Both are logarithms in a multiplicative model.
    """
    seasons: list[Season] = model["seasons"]
    seasonal = sum((predict_season(season, times) for season in seasons), np.zeros(len(times)))
    return seasonal, (np.log(np.where(values > 0, values, floor)) if model["is_log"] else values) - seasonal


def _invert(model: State, values: Floats) -> Floats:
    return np.exp(values) if model["is_log"] else values


def _compute_error(model: State, times: Floats, values: Floats) -> float:
    seasonal, adjusted = _adjust_values(model, times, values, 1.0)
    expected = _invert(model, seasonal + compute_moving_median(adjusted, 2 * model["width"]))
    errors = np.abs(values - expected)
    return float(np.minimum(errors, np.quantile(errors, 0.98)).mean())


def _fit_spreads(expected: Floats, residuals: Floats, resolution: float) -> Floats:
    """Return expected levels, and the noise at each, since noise often grows with the level."""
    bin_count = int(np.clip(len(expected) // MIN_BIN_READINGS, 1, MAX_SPREAD_BINS))
    bins = np.array_split(np.argsort(expected, kind="stable"), bin_count)
    floor = max(resolution / 2, estimate_scale(residuals) / 4)
    return np.array(
        [[np.median(expected[rows]), max(estimate_scale(residuals[rows]), floor)] for rows in bins]
    ).T
