"""The score of a reading: its significance decides whether there is an event, and its size ranks it."""

import numpy as np

from coterie.arrays import Floats
from coterie.methods.events.departures import list_runs, list_widths
from coterie.methods.events.limits import CUT, MIN_SCORE, PROMOTED_SCORE, Limits
from coterie.methods.events.robust import compute_moving_mean

MIN_PROMOTED_SCORE = 2.0
"""The extremes of Gaussian noise stay below this."""
USUAL_TAIL = 0.01
"""A size of 1 is exceeded by this fraction of the windows, or by two windows' worth if that is more."""


def compute_sizes(
    values: Floats, expected: Floats, width: int, limits: Limits, is_fitted_series: bool
) -> tuple[Floats, Floats]:
    """Return the geometric mean of three distances: from the usual range, the past's, and the expected value.

    The first array is of single readings. In the second, each distance is the highest over windows of up to
    `width`.
    """
    usual, past, context = np.zeros((3, len(values)))
    for window in list_widths(1, width):
        offsets = _scale_means(values, window, limits, "usual")
        usual = np.maximum(usual, np.abs(offsets))
        context = np.maximum(context, np.abs(_scale_means(values - expected, window, limits, "context")))
        for sign in (-1, 1):
            records = np.maximum.accumulate(np.maximum(sign * offsets, 1))
            fitted_record = limits.get_constant(f"record {window} {sign}", records.max)
            # The first readings have no past, so they are compared with the whole series.
            earlier = np.r_[np.full(width, fitted_record), records][: len(values)]
            past = np.maximum(
                past, sign * offsets / (earlier if is_fitted_series else np.maximum(earlier, fitted_record))
            )
        if window == 1:
            point_sizes = np.cbrt(usual * past * context)
    return point_sizes, np.cbrt(usual * past * context)


def combine_scores(significances: Floats, sizes: Floats) -> Floats:
    """Return scores above CUT for significant readings, and for those that outrank a significant stretch.

    Noise alone therefore gives no score above CUT, however heavy its tail.
    """
    # The small term orders the readings of ordinary size.
    weights = np.maximum(sizes, 1) ** 2 + sizes / 1000
    scores = np.clip(significances, MIN_SCORE, CUT) * weights
    peaks = [weights[start:stop].max() for start, stop in list_runs(significances > CUT)]
    bar = max(min(peaks, default=np.inf), MIN_PROMOTED_SCORE)
    below = CUT * scores / (1 + scores)
    return np.where(significances > CUT, PROMOTED_SCORE * weights, np.where(scores > bar, scores, below))


def _scale_means(values: Floats, window: int, limits: Limits, name: str) -> Floats:
    means = compute_moving_mean(values, window)
    offsets = means - limits.get_constant(f"{name} median {window}", lambda: np.median(means))
    tail = min(max(USUAL_TAIL, 2 * window / len(values)), 0.25)
    return offsets / limits.get_constant(
        f"{name} scale {window}",
        lambda: max(np.quantile(np.abs(offsets), 1 - tail), limits.resolution / np.sqrt(window)),
    )
