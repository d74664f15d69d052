"""Robust statistics of a sequence, and the limits that its noise should not exceed."""

import numpy as np
import scipy

from coterie.arrays import Floats, Ints

CLIP_DEVIATIONS = 3.0
"""Residuals are winsorised at this many standard deviations before they are averaged."""
SCALE_QUANTILES = np.array([0.5, 0.75, 0.9, 0.99])
TAIL_INDICES = np.linspace(1e-3, 0.36, 16)
"""The reciprocal degrees of freedom that a tail is matched to: from Gaussian to just under 3 degrees."""
MIN_TAIL_PROBABILITY, MIN_TAIL_COUNT = 0.005, 4
"""The highest values, which may be events, take no part in a tail's fit."""
MIN_INNER_QUANTILE, TAIL_MARGIN, MAX_TAIL_EXCESS = 0.5, 12, 1.1
RECURRENCE_COUNT = 5
"""A departure that occurs this many times in a series is usual for it."""
TESTS_PER_WINDOW = 4
"""The overlapping windows that start within one width amount to about this many independent tests."""


def estimate_scale(residuals: Floats) -> float:
    """Return a robust standard deviation about 0.

    Where most `residuals` are 0, a higher quantile gives it.
    """
    scales = np.quantile(np.abs(residuals), SCALE_QUANTILES) / scipy.special.ndtri((1 + SCALE_QUANTILES) / 2)
    scale = float(scales[:2].max() or scales[2] or scales[3])
    if not scale:
        return 0.0
    # One winsorised step is more efficient than a quantile, and smoother for discrete values.
    return float(np.sqrt(np.mean(winsorise(residuals, scale) ** 2)))


def winsorise(residuals: Floats, scale: float | Floats = 1.0) -> Floats:
    return np.clip(residuals, -CLIP_DEVIATIONS * scale, CLIP_DEVIATIONS * scale)


def compute_window_means(values: Floats, width: int) -> Floats:
    """Return the mean of `values[i : i + width]` for each full window."""
    sums = np.concatenate([[0], np.cumsum(values)])
    return (sums[width:] - sums[:-width]) / width


def compute_moving_mean(values: Floats, width: int) -> Floats:
    """Return the centred moving mean. Near either end it is that of the nearest full window."""
    width = min(width, len(values))
    return np.pad(compute_window_means(values, width), (width // 2, (width - 1) // 2), "edge")


def compute_moving_median(values: Floats, width: int) -> Floats:
    return scipy.ndimage.median_filter(values, min(width, len(values)) | 1, mode="mirror")


def compute_group_medians(values: Floats, groups: Ints, group_count: int) -> Floats:
    """Return the median of `values` in each group, and an arbitrary value for an empty group."""
    ordered, counts = values[np.lexsort((values, groups))], np.bincount(groups, minlength=group_count)
    doubled_middles = 2 * np.cumsum(counts) - counts - 1
    lower, upper = (ordered.take((doubled_middles + offset) // 2, mode="clip") for offset in (0, 1))
    return (lower + upper) / 2


def estimate_tail_limit(deviations: Floats, probability: float) -> float:
    """Return the value that one of `deviations` exceeds with this `probability`.

    The upper tail is extrapolated as that of the Student distribution with the same ratio of outer to inner
    quantiles. Too light a tail costs more than too heavy a one, so the tail index gets a margin.
    """
    lowest = min(max(MIN_TAIL_PROBABILITY, MIN_TAIL_COUNT / len(deviations)), 0.05)
    probabilities = np.array([np.linspace(0.3, 0.15, 8), np.geomspace(max(0.04, 2 * lowest), lowest, 8)])
    student = -scipy.special.stdtrit(1 / TAIL_INDICES[:, None, None], probabilities).mean(axis=2)
    inner, outer = np.quantile(deviations, 1 - probabilities).mean(axis=1)
    index = np.interp(outer / max(inner, MIN_INNER_QUANTILE), student[:, 1] / student[:, 0], TAIL_INDICES)
    index = min(index * (1 + TAIL_MARGIN / np.sqrt(len(deviations))) + 0.01, TAIL_INDICES[-1])
    # Outer quantiles beyond even the heaviest tail are taken for events.
    outer = min(
        outer, MAX_TAIL_EXCESS * max(inner, 1.5 * MIN_INNER_QUANTILE) * student[-1, 1] / student[-1, 0]
    )
    factor = (
        scipy.special.stdtrit(1 / index, probability)
        / scipy.special.stdtrit(1 / index, probabilities[1]).mean()
    )
    return float(max(outer * factor, -scipy.special.ndtri(probability)))


def estimate_window_limit(statistics: Floats, width: int, error_rate: float, min_scale: float) -> float:
    """Return the value that the largest absolute statistic exceeds with probability `error_rate`.

    An event inflates the scale and the autocorrelation of `statistics`, which masks it. As in the generalised
    ESD test, the limit is therefore estimated without the k highest excursions (runs of one sign), for the
    largest k under RECURRENCE_COUNT at which they all exceed it.
    """
    test_count = min(width, TESTS_PER_WINDOW)
    probability, stride = error_rate * width / (2 * len(statistics) * test_count), width // test_count
    sample, lag = statistics[::stride], round(width / stride)
    starts = np.flatnonzero(np.diff(sample > 0, prepend=sample[0] <= 0))
    peaks, lengths = np.maximum.reduceat(np.abs(sample), starts), np.diff(starts, append=len(sample))
    highest = np.argsort(-peaks, kind="stable")[: RECURRENCE_COUNT - 1]
    for count in range(len(highest), 0, -1):
        remaining = sample[np.repeat(np.isin(np.arange(len(peaks)), highest[:count], invert=True), lengths)]
        if 2 * len(remaining) > len(sample):
            limit = _compute_student_limit(remaining, lag, probability, min_scale)
            if peaks[highest[count - 1]] > limit:
                return limit
    return _compute_student_limit(sample, lag, probability, min_scale)


def _compute_student_limit(statistics: Floats, lag: int, probability: float, min_scale: float) -> float:
    """Return the upper `probability` quantile of `statistics`, whose windows are disjoint `lag` apart.

    The scale is that of `statistics` themselves, so autocorrelation widens the limit. Student's distribution
    accounts for the few independent windows that the scale is estimated from.
    """
    scale = max(estimate_scale(statistics), min_scale)
    clipped = winsorise(statistics, scale) / scale
    correlation = np.clip(clipped[lag:] @ clipped[:-lag] / max(len(clipped) - lag, 1), 0, 0.9)
    degrees = max(len(statistics) / lag * (1 - correlation**2) / (1 + correlation**2), 4)
    return float(-scipy.special.stdtrit(degrees, probability) * scale)
