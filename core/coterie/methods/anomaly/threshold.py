"""Score thresholds. A row is flagged when its score exceeds the threshold, so tied rows share a flag."""

import math

import numpy as np

from coterie.arrays import Floats

INITIAL_QUANTILES, TAIL_QUANTILES = (0.5, 0.8), (0.8, 0.95)
"""The quantiles that the tail is fitted through: initially, and once outliers are excluded."""
MIN_ROWS = 500
"""One false positive is allowed up to this row count; beyond it, the number grows with the square root."""
MAX_ITERATIONS = 50


def compute_false_positive_rate(row_count: int) -> float:
    """Return the fraction of normal rows that a suggested threshold may flag."""
    return 1 / math.sqrt(MIN_ROWS * max(row_count, MIN_ROWS))


def estimate_threshold(scores: Floats) -> float:
    """Return the score that few rows would exceed if the bulk of `scores` had an exponential tail.

    Gaussian noise has a lighter tail, so clean rows seldom exceed it. The search runs upwards from the lowest
    80%, so that many anomalies cannot mask themselves by raising the threshold.
    """
    distinct_scores, counts = np.unique(scores, return_counts=True)
    mode_index = int(counts.argmax())
    if counts[mode_index] >= TAIL_QUANTILES[1] * len(scores):
        return _compute_threshold_above(distinct_scores, mode_index)
    # Tied scores take their mid-rank, which gives a table of few distinct rows a slope too.
    cumulative_counts = np.cumsum(counts)
    mid_ranks = cumulative_counts - counts / 2
    row_count, (low, high), threshold = len(scores), INITIAL_QUANTILES, -math.inf
    for _ in range(MAX_ITERATIONS):
        low_score, high_score = np.interp([low * row_count, high * row_count], mid_ranks, distinct_scores)
        slope = (high_score - low_score) / math.log((1 - low) / (1 - high))
        candidate = float(high_score + slope * math.log((1 - high) / compute_false_positive_rate(row_count)))
        if candidate <= threshold:
            break
        threshold, (low, high) = candidate, TAIL_QUANTILES
        row_count = int(cumulative_counts[np.searchsorted(distinct_scores, threshold, "right") - 1])
    return threshold


def compute_top_threshold(sorted_scores: Floats, top: int) -> float:
    """Return the threshold that flags the `top` highest scores, and their ties unless a majority."""
    row_count = len(sorted_scores)
    if not top:
        return _compute_threshold_above(sorted_scores, row_count - 1)
    if top >= row_count:
        return _compute_threshold_above(sorted_scores, -1)
    tie_start, tie_stop = (
        int(np.searchsorted(sorted_scores, sorted_scores[-top], side)) for side in ("left", "right")
    )
    is_majority = 2 * (tie_stop - tie_start) > row_count > 2 * top
    return _compute_threshold_above(sorted_scores, (tie_stop if is_majority else tie_start) - 1)


def _compute_threshold_above(sorted_scores: Floats, index: int) -> float:
    """Return the midpoint to the next score, so that rounding cannot change a flag when a row is rescored."""
    if index < 0:
        return float(sorted_scores[0] - 1 - abs(sorted_scores[0]))
    if index == len(sorted_scores) - 1:
        return float(sorted_scores[index] + 1e-9 * (1 + abs(sorted_scores[index])))
    low, high = sorted_scores[index : index + 2]
    return float(min((low + high) / 2, np.nextafter(high, low)))
