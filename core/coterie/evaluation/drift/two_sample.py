"""Two-sample tests on counts, and the smallest shift that each can detect.

A test returns an effect size, which is the share of rows that would have to move, and a p-value. A detection
limit is the effect size that the test finds with probability `POWER`.
"""

import math
from statistics import NormalDist

import numpy as np
import scipy

from coterie.arrays import Ints

MIN_EXPECTED_COUNT = 5
"""Rarer levels are pooled, since the chi-squared test overrates them."""
POWER = 0.8


def compare_distributions(before: Ints, after: Ints) -> tuple[float, float]:
    """Run Kuiper's test (1960) on cumulative counts. It detects a change of scale as well as of location."""
    if not before[-1] or not after[-1]:
        return 0.0, 1.0
    size = float(np.ptp(before / before[-1] - after / after[-1]))
    effective_count = 1 / (1 / before[-1] + 1 / after[-1])
    return size, _compute_kuiper_p_value(size**2 * effective_count)


def compare_levels(before: Ints, after: Ints) -> tuple[float, float]:
    """Return the total variation distance and the p-value of Pearson's test, or Fisher's for two levels."""
    if not before.sum() or not after.sum():
        return 0.0, 1.0
    size = float(np.abs(before / before.sum() - after / after.sum()).sum() / 2)
    pooled = _pool_rare_levels(before, after)
    if pooled.shape[1] < 2:
        return size, 1.0
    run_test = scipy.stats.fisher_exact if pooled.shape[1] == 2 else scipy.stats.chi2_contingency
    return size, float(run_test(pooled).pvalue)


def compare_proportions(before: int, before_total: int, after: int, after_total: int) -> tuple[float, float]:
    """Return the absolute difference of two proportions and the p-value of Fisher's exact test."""
    if before * after_total == after * before_total:
        return 0.0, 1.0
    counts = [[before, before_total - before], [after, after_total - after]]
    return abs(after / after_total - before / before_total), float(scipy.stats.fisher_exact(counts).pvalue)


def estimate_kuiper_limit(before_count: int, after_count: int, alpha: float) -> float:
    """Return the detection limit of `compare_distributions` at significance level `alpha`."""
    squared_statistic = scipy.optimize.brentq(lambda value: _compute_kuiper_p_value(value) - alpha, 0, 100)
    return _estimate_limit(math.sqrt(squared_statistic), before_count, after_count)


def estimate_level_limit(before: Ints, after: Ints, alpha: float) -> float:
    """Return the detection limit of `compare_levels` at significance level `alpha`."""
    if not before.sum() or not after.sum():
        return math.inf
    degrees_of_freedom = max(1, _pool_rare_levels(before, after).shape[1] - 1)
    # Pearson's statistic is at least the effective sample size times (2 x total variation distance) squared.
    critical_value = math.sqrt(scipy.stats.chi2.isf(alpha, degrees_of_freedom)) / 2
    return _estimate_limit(critical_value, int(before.sum()), int(after.sum()))


def estimate_proportion_limit(before_count: int, after_count: int, alpha: float) -> float:
    """Return the detection limit of `compare_proportions` at significance level `alpha`."""
    return _estimate_limit(-NormalDist().inv_cdf(alpha / 2) / 2, before_count, after_count)


def estimate_smirnov_limit(before_count: int, after_count: int, alpha: float) -> float:
    """Return the detection limit of the one-sided Smirnov test at significance level `alpha`."""
    return _estimate_limit(math.sqrt(-math.log(alpha) / 2), before_count, after_count)


def _estimate_limit(critical_value: float, before_count: int, after_count: int) -> float:
    """Return the effect size that exceeds the critical one with probability `POWER`.

    `critical_value` is for an effective sample size of one, where a proportion's standard error is at most
    one half.
    """
    if not before_count or not after_count:
        return math.inf
    return (critical_value + NormalDist().inv_cdf(POWER) / 2) * math.sqrt(1 / before_count + 1 / after_count)


def _compute_kuiper_p_value(squared_statistic: float) -> float:
    if squared_statistic < 0.5:
        return 1.0
    return min(1.0, 2 * (4 * squared_statistic - 1) * float(np.exp(-2 * squared_statistic)))


def _pool_rare_levels(before: Ints, after: Ints) -> Ints:
    counts = np.array([before, after])
    is_rare = counts.sum(axis=0) * counts.sum(axis=1).min() / counts.sum() < MIN_EXPECTED_COUNT
    pooled = np.column_stack([counts[:, ~is_rare], counts[:, is_rare].sum(axis=1)])
    return pooled[:, pooled.any(axis=0)]
