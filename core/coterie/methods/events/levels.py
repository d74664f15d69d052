"""The level of a seasonally adjusted series: its abrupt shifts, and a smooth trend between them."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy

from coterie.arrays import Floats
from coterie.methods.events.limits import CUT, MIN_SCORE, Limits
from coterie.methods.events.robust import (
    compute_moving_median,
    compute_window_means,
    estimate_scale,
    winsorise,
)

BLOCKS_PER_WIDTH = 6
"""The trend is fitted on the means of blocks, this many to one window width."""
BIWEIGHT_DEVIATIONS = 4.685
WHITE_NOISE_DEVIATIONS = 4.0


@dataclass(frozen=True)
class Shift:
    start: int
    stop: int
    """The index at which the level is back, or the length of the series."""
    score: float
    level_before: float


def remove_spikes(values: Floats, width: int) -> Floats:
    """Return `values` winsorised about their moving median, which preserves a step."""
    medians = compute_moving_median(values, width)
    # A coarse sensor mostly repeats its median, so only a high quantile shows its noise.
    scale = np.quantile(np.abs(values - medians), 0.9) / scipy.special.ndtri(0.95)
    return medians + winsorise(values - medians, max(scale, estimate_scale(values - medians)))


def find_shifts(values: Floats, width: int, limits: Limits) -> tuple[list[Shift], list[slice]]:
    """Return the shifts between adjacent windows of `width`, and the rows over which the trend may jump.

    Those rows are an empty slice for an abrupt shift.
    """
    if len(values) < 2 * width + 1:
        return [], []
    means = compute_window_means(values, width)
    steps = means[width:] - means[:-width]
    steps -= limits.get_constant("slope", lambda: np.median(steps))
    scores = _score_steps(values, steps, width, limits)
    shifts, breaks = list[Shift](), []
    for first, last, score in _list_transitions(np.sign(steps) * scores, width):
        sign, height = np.sign(steps[first]), steps[first] + means[last + width] - means[first + width]
        sums = np.cumsum(sign * (values[first:] - means[first] - height / 2))
        offset = int(sums[: last - first + 2 * width - 1].argmin())
        start = first + 1 + offset
        is_gradual = last - first > width / 2
        transition = slice(first + width // 2, last + 3 * width // 2) if is_gradual else slice(start, start)
        if any(abs(start - shift.stop) <= width and shift.score > score / 2 for shift in shifts):
            breaks += [transition] * (score > CUT)
            continue
        # The shift lasts until its cumulative sum peaks, before that sum has fallen back to its start.
        gains = sums[offset + 1 :] - sums[offset]
        stop = start + 1 + int(gains[: int((gains < 0).argmax()) or None].argmax())
        if stop > len(values) - width // 2:
            stop = len(values)
        elif 2 * width <= stop - start and stop - width < len(steps) and sign * steps[stop - width] < 0:
            # The return is independent evidence of the same shift.
            score = max(score, (score + min(float(scores[stop - width]), score)) / 2**0.5)
        breaks += [transition] * (score > CUT)
        shifts.append(Shift(start, stop, float(score), float(means[first])))
    return shifts, breaks


def _list_transitions(signed_scores: Floats, width: int) -> list[tuple[int, int, float]]:
    """Return the indices of the first and last step of each change of level, and its score, in time order.

    An abrupt change gives a triangle of scores, with a half-width of `width`. A gradual one gives a wider
    peak, and the excess on either side is its duration.
    """
    scores, transitions = np.abs(signed_scores), list[tuple[int, int, float]]()
    peaks = scipy.signal.find_peaks(np.pad(scores, 1), height=MIN_SCORE, distance=width)[0] - 1
    for peak in sorted(peaks.tolist(), key=lambda peak: -scores[peak]):
        base = min(scores[peak] / 2, MIN_SCORE)
        runs = np.cumsum(np.sign(signed_scores[peak]) * signed_scores <= base)
        low, high = np.searchsorted(runs, [runs[peak], runs[peak] + 1]).tolist()
        half_width = round(width * (1 - base / scores[peak]))
        if not any(low < last and first < high for first, last, _ in transitions):
            first, last = min(low + half_width, peak), max(high - half_width, peak)
            transitions.append((first, last, float(scores[peak])))
    return sorted(transitions)


def _score_steps(values: Floats, steps: Floats, width: int, limits: Limits) -> Floats:
    """Return each step over its limit, which grows where the noise on either side is higher than usual."""
    noise = compute_window_means(np.abs(np.diff(values, prepend=values[0])), width)
    floor = limits.resolution / np.sqrt(width)
    usual = limits.get_constant("noise", lambda: max(np.median(noise), noise.mean() / 2, floor))
    before, after = np.maximum(noise[:-width], floor), np.maximum(noise[width:], floor)
    scaled = steps / np.maximum(np.minimum(before, after) / usual, 1)
    limit = limits.get_window_limit("shift", scaled, width, usual / np.sqrt(width))
    white_noise_limits = WHITE_NOISE_DEVIATIONS * np.hypot(before, after) / np.sqrt(width)
    return np.minimum(np.abs(scaled) / limit, np.abs(steps) / white_noise_limits)


def fit_trend(times: Floats, values: Floats, width: int, breaks: list[slice]) -> Floats:
    """Return a robust local linear fit with a bandwidth of `width` readings, apart between `breaks`."""
    edges = sorted({0, len(values), *(edge for rows in breaks for edge in (rows.start, rows.stop))})
    trend = np.concatenate([_fit_segment(times[a:b], values[a:b], width) for a, b in pairwise(edges)])
    # A moving median reproduces any monotonic transition, whose corners would otherwise be events.
    for rows in breaks:
        low = max(rows.start - width, 0)
        medians = compute_moving_median(values[low : rows.stop + width], width)
        trend[rows] = medians[rows.start - low : rows.stop - low]
    return trend


def _fit_segment(times: Floats, values: Floats, width: int) -> Floats:
    block_size = max(width // BLOCKS_PER_WIDTH, 1)
    if len(values) < 2 * width or times[-1] == times[0]:
        return np.full(len(values), values.mean())
    positions = (times - times[0]) / (times[-1] - times[0])
    starts = np.linspace(0, len(values), len(values) // block_size, endpoint=False).astype(np.int64)
    x, y = (
        np.add.reduceat(array, starts) / np.diff(starts, append=len(values)) for array in (positions, values)
    )
    bandwidth = width / block_size
    fitted = compute_moving_median(y, int(4 * bandwidth))
    for _ in range(3):
        scale = BIWEIGHT_DEVIATIONS * estimate_scale(y - fitted) or np.inf
        weights = np.maximum(1 - ((y - fitted) / scale) ** 2, 1e-3) ** 2
        total, *sums = scipy.ndimage.gaussian_filter1d(
            weights * np.array([np.ones(len(x)), x, y, x * x, x * y]), bandwidth, mode="constant"
        )
        mean_x, mean_y, mean_xx, mean_xy = np.array(sums) / total
        slopes = (mean_xy - mean_x * mean_y) / (mean_xx - mean_x**2 + 1e-12)
        fitted = mean_y + slopes * (x - mean_x)
    ends = fitted[[0, -1]] + slopes[[0, -1]] * ([0, 1] - x[[0, -1]])
    return np.interp(positions, np.r_[0, x, 1], np.r_[ends[0], fitted, ends[1]])
