"""Explanations of anomalous rows, in the table's own units.

A reason depends on the row and the table, not on the detector. A cell can be anomalous marginally (an extreme
value or a rare level) or only conditionally on the rest of its row.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from coterie.arrays import Floats, State
from coterie.features.categories import encode_column
from coterie.features.numbers import read_numbers, to_dates
from coterie.io.values.vectors import is_vector_dtype
from coterie.messages import format_number
from coterie.methods.anomaly.base import get_substate, map_blocks
from coterie.methods.anomaly.currencies import compute_factors
from coterie.methods.anomaly.gaussians import compute_conditionals
from coterie.methods.anomaly.rarity import compute_rarity
from coterie.methods.anomaly.view import encode_levels, get_group_indices, to_original_units

MAX_CLAUSES = 3
NOTABLE_DEVIATION, ANOMALOUS_DEVIATION, EXTREME_DEVIATION = 2.0, 3.0, 4.0
"""In standard deviations: the minimum for a first clause, for a further one, and to precede a combination."""
QUANTILE_Z_SCORE = 1.645
"""The distance from the median to the 5% or 95% quantile of a standard Gaussian."""
MAX_LEVEL_DEVIATION = 4.0
"""The cap on a level's conditional deviation: beyond it, a Gaussian claims more than counts support."""
MIN_RATIO = 3
FALLBACK_REASON = "no single column stands out"


@dataclass(frozen=True)
class RowProfile:
    """Numeric cells with their 5%, 50% and 95% quantiles. Each array is rows by columns."""

    values: Floats
    low: Floats
    median: Floats
    high: Floats
    deviations: Floats
    """Signed, in units of the spread on the same side of the median. Zero for a missing value."""


def build_row_profile(view: State, prepared: State, values: Floats, frame: pd.DataFrame) -> RowProfile:
    """Return the numeric cells of `frame` with their reference quantiles and marginal deviations."""
    cells, groups = read_numbers(frame, view["numbers"], [])[0].T, get_group_indices(view, frame)
    numbers, (low, median, high) = values[:, : cells.shape[1]], view["usual"].T
    side_spread = np.where(numbers > median, high - median, median - low) / QUANTILE_Z_SCORE
    # Where nearly all rows tie, one side's spread is almost zero, so the column's is used.
    side_spread = np.where(side_spread > view["sizes"] / 10, side_spread, view["sizes"])
    factors = compute_factors(view.get("currencies"), frame, view["numbers"])
    quantiles = (
        to_original_units(view, prepared, np.broadcast_to(quantile, numbers.shape), groups) * factors
        for quantile in view["usual"].T
    )
    low_values, median_values, high_values = quantiles
    return RowProfile(
        cells * factors,
        low_values,
        median_values,
        high_values,
        np.where(np.isnan(cells), 0, (numbers - median) / side_spread),
    )


def explain_rows(
    view: State,
    prepared: State,
    values: Floats,
    frame: pd.DataFrame,
    get_display_name: Callable[[str], str] = str,
) -> list[str]:
    """Return a reason for each row, given as view features and as cells. The strongest cause is first."""
    if not len(values):
        return []
    explainer = _Explainer(view, prepared, values, frame, get_display_name)
    return [explainer.build_reason(row) for row in range(len(values))]


class _Explainer:
    """The marginal and conditional deviations of some rows, and the sentences that describe them."""

    def __init__(
        self,
        view: State,
        prepared: State,
        values: Floats,
        frame: pd.DataFrame,
        get_display_name: Callable[[str], str],
    ) -> None:
        self.get_display_name = get_display_name
        self.view, self.frame, self.sources = view, frame, view["sources"]
        self.number_count, self.prepared_count = len(view["numbers"]), len(view["kept"])
        self.profile = build_row_profile(view, prepared, values, frame)
        self.groups = get_group_indices(view, frame)
        gaussians, indicator_blocks = (
            get_substate(view, "shapes"),
            [np.array(block) for block in view["marks"]],
        )
        conditionals = map_blocks(
            lambda block: np.stack(compute_conditionals(gaussians, block, indicator_blocks), axis=1), values
        )
        self.expected = to_original_units(
            view, prepared, conditionals[:, 0, : self.number_count], self.groups
        ) * compute_factors(view.get("currencies"), frame, view["numbers"])
        self.conditional = conditionals[:, 1, : self.prepared_count]
        self.conditional[:, : self.number_count][np.isnan(self.profile.values)] = 0
        for block in indicator_blocks:
            self.conditional[:, block[0]] = MAX_LEVEL_DEVIATION * np.tanh(
                self.conditional[:, block[0]] / MAX_LEVEL_DEVIATION
            )
            self.conditional[:, block[1:]] = 0

        self.levels = {(name, unit): encode_levels(frame, name, unit) for name, unit in view["rare"]}
        self.rarities = [get_substate(view, f"rare {index}") for index in range(len(self.levels))]
        self.counts = [
            compute_rarity(state, column, self.groups)[1]
            for state, column in zip(self.rarities, self.levels.values(), strict=True)
        ]
        self.days = read_numbers(frame, [], view["dates"])[0]

        self.marginal = np.zeros(values.shape)
        magnitude = np.abs(self.profile.deviations)
        strength = np.hypot(magnitude, self.conditional[:, : self.number_count]) * np.where(
            magnitude >= EXTREME_DEVIATION, 2, 1
        )
        self.marginal[:, : self.number_count] = np.where(
            magnitude >= ANOMALOUS_DEVIATION, strength, magnitude
        )
        # Several extreme values are consistent with each other, and would make a normal one deviate.
        self.conditional[(magnitude >= EXTREME_DEVIATION).sum(axis=1) > 1] = 0
        derived = values[:, self.prepared_count :] / view["height"]
        self.marginal[:, self.prepared_count :] = np.where(derived > 0, NOTABLE_DEVIATION + derived, 0)
        self.top_marginals = np.argsort(-self.marginal, axis=1, kind="stable")[:, :MAX_CLAUSES].tolist()
        self.top_conditionals = np.argsort(-self.conditional, axis=1, kind="stable")[:, :MAX_CLAUSES].tolist()

    def build_reason(self, row: int) -> str:
        marginal, clauses = self.marginal[row], {}
        top_marginal, top_conditional = self.top_marginals[row][0], self.top_conditionals[row][0]
        # An extreme value inflates its row's conditional deviations, so a combination must exceed it.
        if self.conditional[row, top_conditional] >= max(ANOMALOUS_DEVIATION, marginal[top_marginal] + 1):
            is_marginal = any(
                self.sources[index] == self.sources[top_conditional]
                and marginal[index] >= ANOMALOUS_DEVIATION
                for index in self.top_marginals[row]
            )
            if not is_marginal:
                clauses[self.sources[top_conditional]] = self._describe_combination(row, top_conditional)
        min_deviation = (
            ANOMALOUS_DEVIATION
            if clauses or marginal[top_marginal] >= ANOMALOUS_DEVIATION
            else NOTABLE_DEVIATION
        )
        for feature in self.top_marginals[row]:
            if marginal[feature] >= min_deviation and self.sources[feature] not in clauses:
                clauses[self.sources[feature]] = self._describe_marginal(row, feature)
        return "; ".join(list(clauses.values())[:MAX_CLAUSES]) or FALLBACK_REASON

    def _describe_marginal(self, row: int, feature: int) -> str:
        name, group_suffix = self.sources[feature], self._format_group_suffix(row)
        if feature < self.number_count:
            profile, cell = self.profile, self._format_cell(row, feature)
            value, low, median, high = (
                float(array[row, feature])
                for array in (profile.values, profile.low, profile.median, profile.high)
            )
            if low >= 0 and median > 1e-9 * high > 0 and value >= MIN_RATIO * median:
                ratio = format_number(float(f"{value / median:.2g}"))
                return f"{cell} is {ratio}× the median{group_suffix} ({format_rounded(median, median)})"
            normal_range = " to ".join(
                dict.fromkeys(format_rounded(end, high - low or value - low) for end in (low, high))
            )
            direction = "high" if value > median else "low"
            return f"{cell} is {direction}{group_suffix} (usually {normal_range})"
        index = feature - self.prepared_count
        if index >= len(self.levels):
            day = to_dates(self.days[index - len(self.levels), [row]])[0]
            return f"{self.get_display_name(name)} {day.date()} is far from the other dates"
        unit = self.view["rare"][index][1]
        column, row_count = self.levels[name, unit], self.rarities[index]["sizes"][self.groups[row]]
        title = self.get_display_name(name)
        subject = f"{title}{'' if unit == 'level' else ':'} {column.levels[column.codes[row]]}"
        if not (count := self.counts[index][row]):
            return f"{subject} is new{group_suffix}"
        return f"{subject} is rare{group_suffix} ({count:,} of {row_count:,.0f} rows)"

    def _describe_combination(self, row: int, feature: int) -> str:
        conditional, name = self.conditional[row], self.sources[feature]
        if is_vector_dtype(self.frame[name].dtype):
            return f"{self.get_display_name(name)} points in an unusual direction"
        min_deviation = min(NOTABLE_DEVIATION + 0.5, conditional[feature] / 2)
        related = [
            index
            for index in self.top_conditionals[row][1:]
            if self.sources[index] != name and conditional[index] >= min_deviation
        ]
        related = [
            index
            for index in related
            if index >= self.number_count or conditional[index] >= conditional[related[0]] * 0.7
        ]
        # Several features can come from one cell, as a timestamp's hour and weekday do.
        cells = dict.fromkeys(self._format_cell(row, other) for other in related)
        context = " and ".join(cells) or "the rest of its row"
        cell = self._format_cell(row, feature)
        if feature >= self.number_count:
            return f"{cell} is unusual with {context}"
        value, expected = self.profile.values[row, feature], self.expected[row, feature]
        direction = "high" if value > expected else "low"
        expected_text = format_rounded(expected, (value - expected) * 10)
        if len(self.sources) == 1:
            return f"{cell} lies where few values do (the nearest group is near {expected_text})"
        group_suffix = self._format_group_suffix(row)
        return f"{cell} is {direction} for {context} (about {expected_text} expected{group_suffix})"

    def _format_cell(self, row: int, feature: int) -> str:
        name, profile = self.sources[feature], self.profile
        title = self.get_display_name(name)
        if feature < self.number_count:
            value = profile.values[row, feature]
            step = min(abs(value), profile.high[row, feature] - profile.low[row, feature] or math.inf)
            return f"{title} {format_rounded(value, step)}{self._format_currency(row, name)}"
        if column := self.levels.get((name, "level")):
            return f"{title} {column.levels[column.codes[row]]}"
        if is_vector_dtype(self.frame[name].dtype):
            return f"its {title}"
        cell = encode_column(self.frame[name].iloc[[row]])
        return f"{title} “{cell.levels[cell.codes[0]][:40]}”"

    def _format_currency(self, row: int, name: str) -> str:
        currencies = self.view.get("currencies")
        if not (currencies and currencies["is_mixed"] and name in currencies["amounts"]):
            return ""
        currency = self.frame[currencies["column"]].iloc[row]
        return "" if pd.isna(currency) else f" {currency}"

    def _format_group_suffix(self, row: int) -> str:
        groups = self.view["groups"]
        return (
            f" for {self.get_display_name(self.view['within'])} {groups[self.groups[row]]}"
            if self.groups[row] < len(groups)
            else ""
        )


def format_rounded(value: float, step: float) -> str:
    """Format `value` to three significant digits of `step`: 40.712 and 40.768 must not both be 40.7."""
    size = abs(step) or abs(value) or 1
    decimals = max(0, 2 - math.floor(math.log10(size)))
    if decimals > 12 or abs(value) >= 1e15:
        return f"{value:.6g}"
    text = f"{value:z,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text
