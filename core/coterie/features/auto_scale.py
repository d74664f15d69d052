"""Choosing each number column's scaling under `scale="auto"`. Arrays hold one table column a row.

Standard scaling goes wrong in two ways. A long tail leaves most rows squeezed together, so it is put on a
log scale, unless the "tail" is a separate group. A column that is nearly always one value has a tiny standard
deviation, which would throw its few other rows far out, so it is damped. No rule depends on a column's unit.
"""

from dataclasses import dataclass

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.features.scaling import (
    SAMPLE_ROWS,
    apply_soft_log,
    compute_knees,
    compute_moments,
    compute_quantiles,
    sample_rows,
)
from coterie.messages import format_number, format_percent

MIN_TAIL_SKEWNESS = 1.0
"""The usual bound of "highly skewed"; an exponential has a skewness of 2."""
MAX_REMAINING_SKEWNESS = 0.75
"""The log must leave less than this share of the skewness."""
MAX_NEGATIVE_SHARE = 0.1
"""Balances and net spend dip below zero. With more negatives than this, zero is no floor to log from."""
MIN_SEPARATION = 2.0
"""Distance between a column's two halves over their summed deviations. A unimodal distribution gives 1.3 to
1.7, from Gaussian to uniform."""
MIN_GROUP_SIZE = 5
"""Fewer far values than this are outliers, not a group."""
FAR_VARIANCE_SHARE = 0.1
"""One value with this share of a full sample's variance may be all that the sample holds of a group."""


@dataclass(frozen=True)
class AutoScales:
    scales: list[str]
    reasons: list[str]
    damping: Floats
    """At most 1; multiplies the scaled column."""


def choose_scales(columns: Floats) -> AutoScales:
    sample = sample_rows(columns)
    skew = _compute_skewness(sample)
    tailed = np.flatnonzero(skew > MIN_TAIL_SKEWNESS)
    tails = sample[tailed]
    separated_counts = _count_separated_values(tails)
    # A sample may hold too little of a small group to tell it from outliers.
    has_far_value = (
        np.fmax.reduce(_standardize_columns(tails), axis=1) ** 2
    ) > FAR_VARIANCE_SHARE * SAMPLE_ROWS
    is_uncertain = ((separated_counts > 0) | has_far_value) & (separated_counts < MIN_GROUP_SIZE)
    separated_counts[is_uncertain] = _count_separated_values(columns[tailed[is_uncertain]])
    grouped = separated_counts >= MIN_GROUP_SIZE
    log_skew = _compute_skewness(apply_soft_log(tails, compute_knees(tails)))
    is_mostly_positive = (tails < 0).sum(axis=1) <= MAX_NEGATIVE_SHARE * (~np.isnan(tails)).sum(axis=1)
    logged = ~grouped & is_mostly_positive & (np.abs(log_skew) < MAX_REMAINING_SKEWNESS * skew[tailed])

    scales, reasons = ["standard"] * len(columns), ["No long upper tail."] * len(columns)
    for index, is_group, is_logged, remaining in zip(tailed, grouped, logged, log_skew, strict=True):
        if is_logged:
            scales[index] = "log"
            reasons[index] = f"A long tail: skewness {skew[index]:.1f}, and {remaining:z.1f} on a log scale."
        elif is_group:
            reasons[index] = "Its high values stand apart as a group, which a log would blur."
        else:
            reasons[index] = f"Skewed ({skew[index]:.1f}), but a log does not suit it."

    medians = compute_quantiles(sample, [0.5])
    counts = columns.shape[1] - np.count_nonzero(np.isnan(columns), axis=1)
    median_shares = np.count_nonzero(columns == medians, axis=1) / counts
    # This leaves the other values about 1.4 from the usual one, however few they are.
    damping = np.sqrt(np.minimum(2 * (1 - median_shares), 1))
    for index in np.flatnonzero(damping < 1):
        fraction, median = format_percent(median_shares[index]), format_number(medians[index, 0])
        damped = f"{fraction} of it is {median}, so it is damped like a rare flag."
        reasons[index] = f"{reasons[index]} {damped}" if scales[index] == "log" else damped
    return AutoScales(scales, reasons, damping)


def _standardize_columns(columns: Floats) -> Floats:
    mean, spread = compute_moments(columns)
    return (columns - mean[:, None]) / np.where(spread > 0, spread, 1)[:, None]


def _compute_skewness(columns: Floats) -> Floats:
    scores = _standardize_columns(columns)
    return compute_moments(scores * scores * scores)[0]


def _count_separated_values(columns: Floats, depth: int = 3) -> Ints:
    """Count the high values, where the best split (Otsu, 1979) leaves two tight groups; else return 0."""
    scores = np.sort(_standardize_columns(columns), axis=1)
    counts = np.count_nonzero(~np.isnan(scores), axis=1)[:, None]
    below = np.arange(1, scores.shape[1] + 1)
    gain = np.nancumsum(scores, axis=1) ** 2 / np.where(below < counts, below * (counts - below), np.inf)
    split = gain.argmax(axis=1)[:, None] + 1
    lows = np.where(below <= split, scores, np.nan)
    low, low_spread = compute_moments(lows)
    high, high_spread = compute_moments(np.where(below > split, scores, np.nan))
    is_separated = high - low > MIN_SEPARATION * (low_spread + high_spread)
    # The few largest values of a tail can look like a group. Then what lies below them is still a tail.
    skewed = (
        is_separated
        & (np.nanmax(lows, axis=1) > scores[:, 0])
        & (_compute_skewness(lows) > MIN_TAIL_SKEWNESS)
    )
    if skewed.any():
        is_separated[skewed] = depth > 1 and _count_separated_values(lows[skewed], depth - 1) > 0
    return np.where(is_separated, (counts - split)[:, 0], 0)
