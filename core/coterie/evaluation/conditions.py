"""A short rule that selects a group: a conjunction of a few conditions on columns."""

import math
from dataclasses import dataclass

import numpy as np

from coterie.arrays import Bools, Floats, Ints
from coterie.evaluation.columns import ColumnData
from coterie.evaluation.traits import Trait
from coterie.messages import format_percent

MAX_CONDITIONS = 3
MAX_LEVELS = 4
# One more condition must raise the F1 score by this much to be worth reading.
MIN_F1_GAIN = 0.02
SAMPLE_ROWS = 3000


@dataclass(frozen=True)
class Condition:
    """A test on one column. A missing value never satisfies it."""

    column: str
    sign: str
    """ "≥", "<" or "is"."""
    value: float | tuple[str, ...]
    text: str

    def match_rows(self, columns: ColumnData, rows: Ints | slice = slice(None)) -> Bools:
        """Return a mask of the `rows` that satisfy the condition."""
        if isinstance(self.value, tuple):
            category = columns.get_category(self.column)
            return np.append(np.isin(category.levels, self.value), False)[category.codes[rows]]
        values = columns.get_values(self.column)[rows]
        return values >= self.value if self.sign == "≥" else values < self.value


@dataclass(frozen=True)
class Rule:
    conditions: tuple[Condition, ...]
    precision: float
    """Of all the table's rows that meet the rule, the share in the group."""
    coverage: float
    """Of the group, the share that meets the rule."""

    @property
    def text(self) -> str:
        """The rule as a phrase, in which two bounds on one column form a range."""
        phrases: dict[str, str] = {}
        for condition in sorted(self.conditions, key=lambda condition: condition.sign == "<"):
            if condition.column in phrases and condition.sign == "<":
                phrases[condition.column] += f" but{condition.text.removeprefix(condition.column)}"
            elif isinstance(condition.value, tuple) and len(condition.value) > 1 and len(self.conditions) > 1:
                phrases[condition.text] = f"({condition.text})"
            else:
                phrases[condition.text if condition.column in phrases else condition.column] = condition.text
        return " and ".join(phrases.values())

    @property
    def accuracy(self) -> str:
        return (
            f"Fits {format_percent(self.coverage)} of the group; {format_percent(self.precision)} of rows "
            "that fit are in it."
        )

    def __str__(self) -> str:
        return f"{self.text}. {self.accuracy}"


def find_rule(columns: ColumnData, members: Bools, traits: list[Trait]) -> Rule | None:
    """Search greedily on a sample for the rule with the best F1 score, then score it on all rows."""
    sides = [np.flatnonzero(members), np.flatnonzero(~members)]
    samples = [side[:: max(1, len(side) // SAMPLE_ROWS)] for side in sides]
    if not traits or not len(sides[1]):
        return None
    rows = np.concatenate(samples)
    weights = np.repeat(
        [len(a) / len(b) for a, b in zip(sides, samples, strict=True)], list(map(len, samples))
    )
    search = _ConditionSearch(columns, rows, weights, weights * members[rows], traits)
    chosen: list[Condition] = []
    score = 0.0
    while len(chosen) < MAX_CONDITIONS and (best := search.find_best(chosen)):
        extended = [*chosen, best[1]]
        # An earlier condition was optimised alone; in a conjunction it can be relaxed.
        for _ in range(len(extended) * bool(chosen)):
            best = search.find_best(extended[1:]) or best
            extended = [*extended[1:], best[1]]
        if best[0] < score + MIN_F1_GAIN:
            break
        score, chosen = best[0], extended
    if not chosen:
        return None
    matches = np.logical_and.reduce([condition.match_rows(columns) for condition in chosen])
    true_positives = int(np.count_nonzero(matches & members))
    return Rule(
        tuple(chosen), true_positives / max(1, int(np.count_nonzero(matches))), true_positives / len(sides[0])
    )


@dataclass(frozen=True)
class _ConditionSearch:
    columns: ColumnData
    rows: Ints
    weights: Floats
    positive_weights: Floats
    traits: list[Trait]

    def find_best(self, fixed_conditions: list[Condition]) -> tuple[float, Condition] | None:
        """Return the F1 score and the condition that scores highest together with `fixed_conditions`."""
        is_matched = np.ones(len(self.rows), bool)
        for condition in fixed_conditions:
            is_matched &= condition.match_rows(self.columns, self.rows)
        options = [
            scored
            for trait in self.traits
            for scored in (self._search_thresholds if trait.level is None else self._search_levels)(
                trait.column, is_matched
            )
        ]
        return max(options, key=lambda option: option[0], default=None)

    def _compute_f1(self, true_positives: Floats, matches: Floats) -> Floats:
        return 2 * true_positives / (matches + self.positive_weights.sum())

    def _search_thresholds(self, name: str, is_matched: Bools) -> list[tuple[float, Condition]]:
        values = self.columns.get_values(name)[self.rows]
        values = np.floor(values) if name in self.columns.dates else values
        usable = is_matched & ~np.isnan(values)
        distinct_values, value_indices = np.unique(values[usable], return_inverse=True)
        if len(distinct_values) < 2:
            return []
        true_positives, matches = (
            np.bincount(value_indices, part[usable]).cumsum()
            for part in (self.positive_weights, self.weights)
        )
        options = []
        for sign, scores in [
            ("<", self._compute_f1(true_positives[:-1], matches[:-1])),
            ("≥", self._compute_f1(true_positives[-1] - true_positives[:-1], matches[-1] - matches[:-1])),
        ]:
            # Any threshold that scores nearly the best will do, and the roundest reads best.
            best = scores.argmax()
            inferior = np.flatnonzero(scores < scores[best] - MIN_F1_GAIN / 4)
            first, last = (
                inferior[inferior < best].max(initial=-1) + 1,
                inferior[inferior > best].min(initial=len(scores)),
            )
            value = (
                distinct_values[best + 1]
                if name in self.columns.dates
                else _find_roundest(distinct_values[first], distinct_values[last])
            )
            text = f"{name} {sign} {self.columns.format_value(name, value, exact=True)}"
            options.append((float(scores[best]), Condition(name, sign, float(value), text)))
        return options

    def _search_levels(self, name: str, is_matched: Bools) -> list[tuple[float, Condition]]:
        category = self.columns.get_category(name)
        codes = category.codes[self.rows].astype(np.intp)
        usable, count = is_matched & (codes >= 0), len(category.levels)
        true_positives, matches = (
            np.bincount(codes[usable], part[usable], count) for part in (self.positive_weights, self.weights)
        )
        order = np.argsort(-true_positives / np.maximum(matches, 1e-9), kind="stable")[
            : min(MAX_LEVELS, count - 1)
        ]
        if not len(order):
            return []
        scores = self._compute_f1(true_positives[order].cumsum(), matches[order].cumsum())
        last = int(np.argmax(scores >= scores.max() - MIN_F1_GAIN / 4))
        levels = tuple(category.levels[level] for level in order[: last + 1])
        return [(float(scores[last]), Condition(name, "is", levels, f"{name} is {' or '.join(levels)}"))]


def _find_roundest(lower: float, upper: float) -> float:
    """Return the number with the fewest digits that is more than `lower` and at most `upper`."""
    digits = -math.ceil(math.log10(max(abs(lower), abs(upper))))
    for decimals in range(digits, digits + 17):
        for value in (round(float(lower + upper) / 2, decimals), round(float(upper), decimals)):
            if lower < value <= upper:
                return value + 0.0
    return upper
