"""The shift of each column between the fitted rows and new rows."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from coterie.arrays import Floats, Ints, State
from coterie.evaluation.drift.baseline import SUMMARY_QUANTILES, count_cumulative, count_levels
from coterie.evaluation.drift.two_sample import (
    compare_distributions,
    compare_levels,
    compare_proportions,
    estimate_kuiper_limit,
    estimate_level_limit,
    estimate_proportion_limit,
)
from coterie.features.numbers import read_numbers, to_dates
from coterie.features.scaling import compute_quantiles
from coterie.messages import format_number, format_percent


@dataclass(frozen=True)
class Shift:
    name: str
    size: float
    """The share of rows that would have to move for the two samples to match."""
    is_drift: bool
    detection_limit: float
    """The smallest `size` that the test finds reliably in samples this large."""
    before: str
    after: str
    description: str


@dataclass(frozen=True)
class _Criterion:
    """The effect size and the significance level from which a shift is drift."""

    min_size: float
    alpha: float

    def is_met(self, size: float, p_value: float) -> bool:
        return size >= self.min_size and p_value < self.alpha


def compute_column_shifts(baseline: State, frame: pd.DataFrame, min_size: float, alpha: float) -> list[Shift]:
    """Return a shift for each fitted column but dates, which are expected to advance.

    The significance level `alpha` is divided among the columns.
    """
    column_count = len(baseline["numbers"]) + len(baseline["categories"]) + len(baseline["texts"])
    criterion = _Criterion(min_size, alpha / max(1, column_count))
    spread, old_count, new_count = baseline["spread"], baseline["rows"], len(frame)
    values = read_numbers(frame, baseline["numbers"], [])[0]
    cumulative, summary = (
        count_cumulative(values, spread["edges"]),
        compute_quantiles(values, SUMMARY_QUANTILES),
    )
    shifts = []
    for index, name in enumerate(baseline["numbers"]):
        before, after = spread["below"][index], cumulative[index]
        value_shift = _compute_number_shift(
            name, before, after, spread["summary"][index], summary[index], criterion
        )
        missing_shift = _compute_missing_shift(
            name, old_count - before[-1], old_count, new_count - after[-1], new_count, criterion
        )
        # A few remaining values differ widely by chance, which must not hide that the others are missing.
        largest = max(value_shift, missing_shift, key=lambda shift: (shift.is_drift, shift.size))
        shifts.append(replace(largest, detection_limit=value_shift.detection_limit))
    for name, category in baseline["categories"].items():
        after = count_levels(frame[name], category["levels"])
        shifts.append(_compute_level_shift(name, category["levels"], category["counts"], after, criterion))
    for name, old_missing in baseline["texts"].items():
        new_missing = int(frame[name].isna().sum())
        shifts.append(_compute_missing_shift(name, old_missing, old_count, new_missing, new_count, criterion))
    return shifts


def describe_date_ranges(baseline: State, frame: pd.DataFrame) -> list[str]:
    """Return a sentence for each date column, with its new and its fitted range."""
    ranges = np.hstack(
        [baseline["days"], compute_quantiles(read_numbers(frame, [], baseline["dates"])[0], [0, 1])]
    )
    return [
        f"{name} now runs from {ends[2]} to {ends[3]}, against {ends[0]} to {ends[1]}. Dates move on, so "
        "that is not counted as drift."
        for name, days in zip(baseline["dates"], ranges, strict=True)
        if not np.isnan(days).any()
        for ends in [to_dates(days).strftime("%Y-%m-%d")]
    ]


def _compute_number_shift(
    name: str, before: Ints, after: Ints, old: Floats, new: Floats, criterion: _Criterion
) -> Shift:
    """Compare the cumulative counts `before` and `after`. `old` and `new` are the summary quantiles."""
    old_text, new_text = (
        f"{format_number(q[2])} ({format_number(q[1])} to {format_number(q[3])})" for q in (old, new)
    )
    median_change, iqr_change = abs(new[2] - old[2]), abs((new[3] - new[1]) - (old[3] - old[1]))
    if median_change >= iqr_change / 2 and format_number(old[2]) != format_number(new[2]):
        verb = "rose" if new[2] > old[2] else "fell"
        description = (
            f"{name} {verb}: its median is {format_number(new[2])}, against {format_number(old[2])} before."
        )
    else:
        description = (
            f"{name} is spread differently: nine values in ten lie from {format_number(new[0])} to "
            f"{format_number(new[4])}, against {format_number(old[0])} to {format_number(old[4])} before."
        )
    size, p_value = compare_distributions(before, after)
    limit = estimate_kuiper_limit(int(before[-1]), int(after[-1]), criterion.alpha)
    return Shift(name, size, criterion.is_met(size, p_value), limit, old_text, new_text, description)


def _compute_level_shift(
    name: str, levels: list[str], before: Ints, after: Ints, criterion: _Criterion
) -> Shift:
    old_shares, new_shares = before / before.sum(), after / after.sum()
    index = int(np.argmax(np.abs(new_shares - old_shares) + 1e-9 * (before == 0)))
    level, old, new = levels[index], format_percent(old_shares[index]), format_percent(new_shares[index])
    label = "a new or rare value" if index == len(before) - 1 else level
    description = f"{name} is {label} in {new} of rows, against {old} before."
    size, p_value = compare_levels(before, after)
    limit = estimate_level_limit(before, after, criterion.alpha)
    is_drift = criterion.is_met(size, p_value)
    return Shift(name, size, is_drift, limit, f"{old} {level}", f"{new} {level}", description)


def _compute_missing_shift(
    name: str, before: int, before_total: int, after: int, after_total: int, criterion: _Criterion
) -> Shift:
    old, new = format_percent(before / before_total), format_percent(after / after_total)
    description = f"{name} is blank in {new} of rows, against {old} before."
    size, p_value = compare_proportions(before, before_total, after, after_total)
    limit = estimate_proportion_limit(before_total, after_total, criterion.alpha)
    is_drift = criterion.is_met(size, p_value)
    return Shift(name, size, is_drift, limit, f"{old} blank", f"{new} blank", description)
