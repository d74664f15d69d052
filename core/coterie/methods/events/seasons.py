"""Seasonal profiles: calendar periods and any other cycle, each kept only if it predicts held-out cycles."""

import calendar
from typing import TypedDict

import numpy as np
import scipy

from coterie.arrays import Floats, Ints
from coterie.methods.events.robust import (
    compute_group_medians,
    compute_moving_mean,
    estimate_scale,
    winsorise,
)

HOUR, DAY, WEEK, YEAR = 3600.0, 86_400.0, 604_800.0, 31_556_952.0
CALENDAR_PERIODS = ((DAY, False), (DAY, True), (WEEK, False), (YEAR, False))
"""Each with `splits_weekend`, which takes far fewer weeks to estimate than a weekly profile does."""
MIN_CYCLES = 2.9
FOLD_COUNT, MAX_BINS = 10, 2016
MIN_GAIN = 0.02
"""The fraction of the held-out error that a season must remove, beside a margin for chance."""
CHANCE_GAIN = 8
"""That margin is this number divided by the count of independent readings."""
MIN_AUTOCORRELATION = 0.2
MAX_GRID_RATIO = 8
"""A cycle is searched for in at most this many time steps per reading, which bounds memory over long gaps."""


class Season(TypedDict):
    period: float
    step: float
    splits_weekend: bool
    """Whether a daily profile is followed by a second one, for Saturday and Sunday."""
    profiles: Floats
    """Folds by phase bins. A cycle's profile is fitted on the other folds, so it never explains itself."""


def predict_season(season: Season, times: Floats) -> Floats:
    profiles = season["profiles"]
    return profiles[
        _locate_bins(times, season["period"], season["step"], profiles.shape[1], season["splits_weekend"])
    ]


def fit_seasons(times: Floats, values: Floats, step: float, is_calendar: bool) -> list[Season]:
    """Return the additive seasons of `values`, the shortest calendar period first."""
    seasons: list[Season] = []
    remainder = values
    for known_period, splits_weekend in (*(CALENDAR_PERIODS if is_calendar else ()), *[(None, False)] * 2):
        period = known_period or find_period(times, remainder, step)
        if period and (season := _fit_season(times, remainder, period, step, splits_weekend)):
            seasons.append(season)
            remainder = remainder - predict_season(season, times)
    return seasons


def find_period(times: Floats, values: Floats, step: float) -> float | None:
    """Return the period of the most prominent cycle in the autocorrelation of `values`, if there is one."""
    slots = np.rint((times - times[0]) / step).astype(np.int64)
    count = int(np.searchsorted(slots, MAX_GRID_RATIO * len(slots)))
    residuals = values[:count] - compute_moving_mean(values[:count], max(count // 3, 1))
    residuals -= np.median(residuals)
    grid = np.bincount(slots[:count], winsorise(residuals, estimate_scale(residuals)))
    size = scipy.fft.next_fast_len(2 * len(grid), real=True)
    covariances = scipy.fft.irfft(np.abs(scipy.fft.rfft(grid, size)) ** 2, size)[: len(grid) // 2]
    if len(covariances) < 6 or covariances[0] <= 0:
        return None
    correlations = covariances / covariances[0]
    lags = scipy.signal.find_peaks(correlations[: len(grid) // 3 + 2], height=MIN_AUTOCORRELATION)[0]
    rises = correlations[lags] - np.minimum.accumulate(correlations)[lags]
    if not len(lags) or rises.max() < max(MIN_AUTOCORRELATION, 5 / np.sqrt(count)):
        return None
    # Multiples of the period peak too, so the first lag that is nearly the best is taken.
    period = float(lags[np.argmax(rises >= 0.8 * rises.max())])
    multiple = 1
    while (multiple + 0.25) * period + 2 < len(correlations):
        low, high = int((multiple - 0.25) * period), int((multiple + 0.25) * period) + 1
        peak = low + int(correlations[low:high].argmax())
        before, top, after = correlations[peak - 1 : peak + 2]
        curvature = min(before - 2 * top + after, -1e-12)
        period = (peak + float(np.clip((before - after) / (2 * curvature), -0.5, 0.5))) / multiple
        multiple *= 2
    # A whole number of steps is preferred if it drifts by under a twentieth of a cycle over the series.
    is_whole = abs(period - round(period)) * len(grid) / period < max(0.5, period / 20)
    return float(round(period) if is_whole else period) * step


def _locate_bins(
    times: Floats, period: float, step: float, bin_count: int, splits_weekend: bool
) -> tuple[Ints, Ints]:
    """Return the fold and the phase bin of each time. Half a step keeps regular times off a bin's edge."""
    bin_count //= 1 + splits_weekend
    offset = step / 2 if period == YEAR else period / bin_count * 0.47
    cycles, phases = np.divmod(times + offset, period)
    bins = np.minimum((phases * (bin_count / period)).astype(np.int64), bin_count - 1)
    if splits_weekend:
        bins += bin_count * ((cycles + calendar.THURSDAY) % 7 >= calendar.SATURDAY)
    return cycles.astype(np.int64) % FOLD_COUNT, bins


def _fit_season(
    times: Floats, values: Floats, period: float, step: float, splits_weekend: bool
) -> Season | None:
    steps_per_cycle = period / step
    full_period, min_span = (WEEK, 9 * DAY) if splits_weekend else (period, MIN_CYCLES * period)
    if steps_per_cycle < (0.99 if splits_weekend else 1.9) or times[-1] - times[0] < min_span:
        return None
    is_whole = period == YEAR or abs(steps_per_cycle - round(steps_per_cycle)) < 1e-3
    bin_count = min(round(steps_per_cycle) * (1 if is_whole else 8), MAX_BINS) * (1 + splits_weekend)
    folds, bins = _locate_bins(times, period, step, bin_count, splits_weekend)
    width = int(np.median(np.searchsorted(times, times + full_period - step / 2) - np.arange(len(times))))
    bounded = np.clip(values, *np.quantile(values, [0.005, 0.995]))
    detrended = values - compute_moving_mean(bounded, max(width, 2))
    medians = compute_group_medians(detrended, bins, bin_count)[bins]
    scale = estimate_scale(detrended - medians)
    cleaned = medians + winsorise(detrended - medians, scale)
    shape, cells = (FOLD_COUNT, bin_count), folds * bin_count + bins
    sums, counts = (
        np.bincount(cells, weights, FOLD_COUNT * bin_count).reshape(shape)
        for weights in (cleaned, np.ones(len(cells)))
    )
    sums, counts = sums.sum(axis=0) - sums, counts.sum(axis=0) - counts
    cap = np.quantile((detrended - cleaned.mean()) ** 2, 0.99)

    def compute_error(predicted: Floats | float) -> float:
        return float(np.minimum((detrended - predicted) ** 2, cap).mean())

    null_error = compute_error(cleaned.mean())
    best_error = null_error * (1 - MIN_GAIN - CHANCE_GAIN / len(values))
    # The weekend's profile is smoothed apart from the weekdays', since the level can jump between them.
    best_profiles, cycle_shape = None, (FOLD_COUNT, 1 + splits_weekend, -1)
    for smoothing in 3 ** np.arange(int(np.log(max(bin_count / 4, 1)) / np.log(3)) + 1):
        smooth_sums, smooth_counts = (
            scipy.ndimage.uniform_filter1d(array.reshape(cycle_shape), int(smoothing), mode="wrap").reshape(
                shape
            )
            for array in (sums, counts)
        )
        profiles = np.divide(smooth_sums, smooth_counts, out=np.zeros(shape), where=smooth_counts > 1e-6)
        if (error := compute_error(profiles[folds, bins])) < best_error:
            best_error, best_profiles = error, profiles
    if best_profiles is None:
        return None
    if (period, splits_weekend) not in CALENDAR_PERIODS:
        # A search can find a period in a slow drift, which has too few independent readings to refute it.
        independent_count = _count_independent(detrended - best_profiles[folds, bins])
        if best_error > null_error * np.exp(-CHANCE_GAIN / independent_count):
            return None
    return Season(period=period, step=step, splits_weekend=splits_weekend, profiles=best_profiles)


def _count_independent(residuals: Floats) -> float:
    """Return the effective sample size of `residuals` for a variance, as in a first-order autoregression."""
    clipped = winsorise(residuals, estimate_scale(residuals))
    correlation = clipped[1:] @ clipped[:-1] / (clipped @ clipped or 1)
    return float(len(residuals) * (1 - correlation**2) / (1 + correlation**2))
