"""Each group's share of the rows by period, and the groups whose share changed beyond chance."""

import numpy as np
import pandas as pd
import scipy

from coterie.arrays import Floats, Ints
from coterie.messages import InputError, format_percent

PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
MAX_PERIODS, MIN_ROWS_PER_PERIOD, MAX_CHOSEN_PERIODS = 40, 30, 2000
SIGNIFICANCE_LEVEL = 0.05
MIN_RATIO, NEW_RATIO = 1.5, 10
"""A share must change by the first factor to rise or fade, and by the second to be new."""
MIN_SEGMENT_ROWS = 20
COLUMNS = ("trend", "since", "before", "after", "q_value")


def choose_period(dates: pd.Series) -> str:
    """Return the shortest period of which there are few enough, with enough rows in each."""
    counts = {name: len(_list_periods(dates, name)) for name in PERIODS}
    max_count = max(2, min(MAX_PERIODS, dates.count() // MIN_ROWS_PER_PERIOD))
    fitting = [name for name, count in counts.items() if 1 < count <= max_count]
    return fitting[0] if fitting else next((name for name in reversed(PERIODS) if counts[name] > 1), "day")


def _list_periods(dates: pd.Series, period: str) -> pd.PeriodIndex:
    return pd.period_range(dates.min(), dates.max(), freq=PERIODS[period])


def count_by_period(dates: pd.Series, labels: Ints, group_count: int, period: str) -> pd.DataFrame:
    """Return the number of each group's rows in every period from the first to the last."""
    if len(periods := _list_periods(dates, period)) > MAX_CHOSEN_PERIODS:
        raise InputError(f"The dates span {len(periods):,} {period}s. Choose a longer period.", "bad-setting")
    is_counted = dates.notna().to_numpy() & (labels >= 0)
    indices = pd.PeriodIndex(dates[is_counted], freq=PERIODS[period]).asi8 - periods.asi8[0]
    counts = np.bincount(indices * group_count + labels[is_counted], minlength=len(periods) * group_count)
    return pd.DataFrame(counts.reshape(len(periods), group_count), periods.rename(period))


def find_trends(counts: pd.DataFrame) -> pd.DataFrame:
    """Return each group's trend: "new", "rising", "fading" or "steady".

    The periods are split where the group's shares before and after differ most. That is tested against the
    scatter of its share between periods, since texts come in bursts, and corrected for every split and group.
    """
    counts = counts[counts.sum(axis=1) > 0]
    values, totals = counts.to_numpy(float), counts.sum(axis=1).to_numpy(float)[:, None]
    before_totals = np.cumsum(totals, axis=0)[:-1]
    splits = np.flatnonzero(np.minimum(before_totals, totals.sum() - before_totals) >= MIN_SEGMENT_ROWS)
    if not len(splits):
        return pd.DataFrame({"trend": "steady"}, counts.columns).reindex(columns=COLUMNS)
    before_counts, before_totals = np.cumsum(values, axis=0)[splits], before_totals[splits]
    after_counts, after_totals = values.sum(axis=0) - before_counts, totals.sum() - before_totals
    gains = 2 * (
        _compute_likelihood(before_counts, before_totals)
        + _compute_likelihood(after_counts, after_totals)
        - _compute_likelihood(values.sum(axis=0), totals.sum())
    )
    best, groups = gains.argmax(axis=0), np.arange(values.shape[1])
    before, after = (before_counts / before_totals)[best, groups], (after_counts / after_totals)[best, groups]
    expected = np.where(np.arange(len(values))[:, None] <= splits[best], before, after)
    p_values = _test_gains(gains[best, groups], values, totals, expected)
    q_values = scipy.stats.false_discovery_control(np.minimum(1, p_values * len(splits)))
    trends = np.select(
        [
            q_values > SIGNIFICANCE_LEVEL,
            after >= NEW_RATIO * before,
            after >= MIN_RATIO * before,
            before >= MIN_RATIO * after,
        ],
        ["steady", "new", "rising", "fading"],
        "steady",
    )
    return pd.DataFrame(
        dict(zip(COLUMNS, (trends, counts.index[splits[best] + 1], before, after, q_values), strict=True)),
        counts.columns,
    )


def _compute_likelihood(counts: Floats, totals: Floats | float) -> Floats:
    from scipy.special import xlogy

    return xlogy(counts, counts / totals) + xlogy(totals - counts, 1 - counts / totals)


def _test_gains(gains: Floats, values: Floats, totals: Floats, expected: Floats) -> Floats:
    """Return quasi-binomial p-values. Without a sign of excess scatter, they are the binomial ones."""
    degrees = len(values) - 2
    if degrees < 1:
        return scipy.stats.chi2.sf(gains, 1)
    pearson = ((values - totals * expected) ** 2 / np.maximum(totals * expected * (1 - expected), 1e-12)).sum(
        axis=0
    )
    is_overdispersed = scipy.stats.chi2.sf(pearson, degrees) < SIGNIFICANCE_LEVEL
    scaled = gains / np.maximum(1, pearson / degrees)
    return np.where(is_overdispersed, scipy.stats.f.sf(scaled, 1, degrees), scipy.stats.chi2.sf(scaled, 1))


def describe_trend(name: str, trend: pd.Series) -> str:
    verb = "is new" if trend["trend"] == "new" else f"is {trend['trend']}"
    # Whole percentages would hide much of a change between small shares.
    before, after = (
        f"{share:.1%}" if 0.01 <= share < 0.05 else format_percent(share)
        for share in trend[["before", "after"]]
    )
    return (
        f"“{name}” {verb}: {after} of the texts from {format_period(trend['since'])} on, against {before} "
        "before."
    )


def format_period(period: pd.Period) -> str:
    if period.freqstr.startswith(("D", "W")):
        return f"{period.start_time:%Y-%m-%d}"
    return f"{period.start_time:%B %Y}" if period.freqstr == "M" else str(period).replace("Q", " Q")
