"""The scale that adjacent columns of whole numbers share, and the values outside it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby, takewhile

import numpy as np
import pandas as pd

from coterie.arrays import Floats, Ints
from coterie.io.values.answers import list_answers
from coterie.messages import Notice, format_count, format_list
from coterie.tables.names import normalize_name
from coterie.tables.table import Table

MIN_BATTERY_ITEMS, MIN_POINTS, MAX_POINTS = 3, 4, 11
USUAL_SPANS = ((1, 4), (1, 5), (0, 5), (1, 6), (1, 7))
"""Bare numbers in any other range are ratings only under names that are item codes or questions."""
MIN_TOP_SHARE, MAX_STRAY_SHARE = 0.015, 0.01
MIN_ENDPOINT_RATIO = 20
"""An endpoint is this many times as frequent as the strays beyond it. A tail of counts decays more slowly."""
NON_RESPONSE_CODES = (7, 8, 9)
_SAMPLE_ROWS = 200
_DEMOGRAPHIC = re.compile(
    r"(age|education|educ|edu|income|tenure|grade|year|children|kids|household|marital|race|ethnicity)( \w+)?"
)
_ITEM_NAME = re.compile(
    r"(?!(x|v|f|col|column|var|attr|attribute|feat|feature|dim|pixel) ?\d+$).*\d[a-z]?|(\S+ ){3}.*"
)

type Span = tuple[int, int]


@dataclass(frozen=True)
class Battery:
    columns: list[str]
    span: Span
    """The lowest and the highest code."""
    codes: dict[str, int] | None = None
    """For worded answers, the code of each."""


@dataclass(frozen=True, eq=False)
class _Histogram:
    """The distinct values of a candidate item in ascending order, with their counts."""

    name: str
    values: Floats
    counts: Ints
    stray_limit: int

    @property
    def low(self) -> int:
        return int(self.values[0])

    @property
    def high(self) -> int:
        return int(self.values[-1])

    def count_between(self, low: float, high: float) -> int:
        return int(self.counts[(self.values >= low) & (self.values <= high)].sum())


def is_demographic(name: str) -> bool:
    return bool(_DEMOGRAPHIC.fullmatch(normalize_name(name)))


def keeps_every_number(sentinels: str | None) -> bool:
    """Return whether the read option `sentinels` forbids turning any number into a missing value."""
    return sentinels is not None and sentinels.strip().lower() == "none"


def compute_stray_limit(row_count: int) -> int:
    """Return how many cells of an item may be entry errors."""
    return max(1, int(MAX_STRAY_SHARE * row_count))


def find_numeric_batteries(table: Table, is_declared: bool, allows_strays: bool) -> Iterator[Battery]:
    """Yield each run of adjacent columns of small whole numbers, most of which have the same range.

    With `allows_strays`, that range excludes rare values and non-response codes.
    """
    stray_limit = compute_stray_limit(len(table.frame)) if allows_strays else 0
    for _, run in groupby((_build_histogram(table, name, stray_limit) for name in table.roles), bool):
        remaining = list(filter(None, run))
        if allows_strays:
            remaining = _drop_non_response_codes(remaining)
        while len(remaining) >= MIN_BATTERY_ITEMS:
            [(top, count)] = Counter(item.high for item in remaining).most_common(1)
            members = _select_members(remaining, top)
            remaining = [item for item in remaining if item not in members]
            names, bottom = [item.name for item in members], _find_bottom(members, top)
            is_named = all(
                name in table.value_labels or _ITEM_NAME.fullmatch(normalize_name(name)) for name in names
            )
            has_points = (bottom, top) in USUAL_SPANS or (
                (is_named or is_declared)
                and MIN_POINTS <= top - bottom + 1 <= MAX_POINTS
                and bottom in (0, 1, -top)
            )
            if (
                count >= max(MIN_BATTERY_ITEMS, 2 * len(names) / 3)
                and has_points
                and _is_top_used([item for item in members if item.name not in table.value_labels], top)
            ):
                yield Battery(names, (bottom, top))


def _drop_non_response_codes(items: list[_Histogram]) -> list[_Histogram]:
    """Drop final NON_RESPONSE_CODES that follow an unused value, unless a battery's scale ends there."""
    trimmed = []
    for item in items:
        is_code = np.isin(item.values, NON_RESPONSE_CODES)
        starts = [index for index in np.flatnonzero(np.diff(item.values) > 1) + 1 if is_code[index:].all()]
        stop = starts[0] if starts else None
        trimmed.append(replace(item, values=item.values[:stop], counts=item.counts[:stop]))
    tops = Counter(item.high for item in trimmed)
    return [
        item if tops[item.high] >= MIN_BATTERY_ITEMS else trimmed_item
        for item, trimmed_item in zip(items, trimmed, strict=True)
    ]


def _select_members(items: list[_Histogram], top: int) -> list[_Histogram]:
    """Return the items of the battery whose scale ends at `top`."""
    tops = Counter(item.high for item in items)
    indices = [index for index, item in enumerate(items) if item.high == top]
    low = min(items[index].low for index in indices)

    def has_strays(item: _Histogram) -> bool:
        return item.low <= top and 0 < item.count_between(top + 1, np.inf) <= item.stray_limit

    def extends_battery(item: _Histogram) -> bool:
        return has_strays(item) and item.low >= low and tops[item.high] < MIN_BATTERY_ITEMS

    # An item in which nobody chose the top answer counts if others of the battery surround it.
    members = [
        *reversed(list(takewhile(extends_battery, reversed(items[: indices[0]])))),
        *(
            item
            for item in items[indices[0] : indices[-1] + 1]
            if item.high == top
            or has_strays(item)
            or (item.high < top and tops[item.high] < MIN_BATTERY_ITEMS)
        ),
        *takewhile(extends_battery, items[indices[-1] + 1 :]),
    ]
    if _is_endpoint(members, top, (top + 1, np.inf)):
        return members
    return [item for item in members if item.high <= top]


def _find_bottom(members: list[_Histogram], top: int) -> int:
    """Return the customary lowest code below which there are only strays, or else the minimum."""
    low = min(item.low for item in members)
    bottoms = (code for code in (1, 0, -top) if _is_endpoint(members, code, (-np.inf, code - 1)))
    return max(low, next(bottoms, low))


def _is_endpoint(members: list[_Histogram], code: int, beyond: tuple[float, float]) -> bool:
    """Return whether the values in the interval `beyond` are few, in few items, and far rarer than `code`."""
    counts = [item.count_between(*beyond) for item in members]
    return (
        max(counts) <= members[0].stray_limit
        and sum(map(bool, counts)) <= len(members) / 3
        and MIN_ENDPOINT_RATIO * sum(counts) <= sum(item.count_between(code, code) for item in members)
    )


def _is_top_used(items: list[_Histogram], top: int) -> bool:
    """Return whether `top` is an answer that people give, and not the far tail of some counts."""
    answer_count = sum(int(item.counts.sum()) for item in items)
    return sum(item.count_between(top, top) for item in items) >= MIN_TOP_SHARE * answer_count


def _build_histogram(table: Table, name: str, stray_limit: int) -> _Histogram | None:
    """Return the histogram of a column's codes, if all but `stray_limit` are small whole numbers."""
    labels, role = table.value_labels.get(name, {}), table.roles[name]
    if (role != "number" and not (labels and role == "category")) or is_demographic(name):
        return None
    column = table.frame[name]
    if role == "category":
        code_by_label = {label: code for code, label in labels.items()}
        # Labels that other columns share mark a scale. Those of regions or brands are a column's own.
        is_shared = sum(other == labels for other in table.value_labels.values()) >= MIN_BATTERY_ITEMS
        if not is_shared or any(isinstance(code, str) for code in labels):
            return None
        # A code without a label is its own text.
        texts = np.array([code_by_label.get(level, level) for level in column.cat.categories], object)
        if np.isnan(levels := pd.to_numeric(texts, errors="coerce")).any():
            return None
        codes = np.append(levels, np.nan)[column.cat.codes]
    else:
        codes = column.to_numpy()
    if labels and stray_limit:
        codes = codes[~np.isin(codes, [code for code, label in labels.items() if not list_answers([label])])]
    # The first rows reject most columns of measurements at little cost.
    for values in (codes[: _SAMPLE_ROWS + 2 * stray_limit], codes):
        values = values[~np.isnan(values)]
        is_stray = (np.abs(values) > MAX_POINTS) | (values % 1 > 0)
        if is_stray.sum() > stray_limit:
            return None
    distinct, counts = np.unique(values[~is_stray], return_counts=True)
    return _Histogram(name, distinct, counts, stray_limit) if counts.sum() > is_stray.sum() else None


def mask_outside_scales(table: Table, spans: Mapping[str, Span]) -> Table:
    """Return `table` with each value outside its column's span missing, and recorded as a sentinel."""
    frame, sentinels = table.frame.copy(deep=False), dict(table.sentinels)
    strays_by_span: dict[Span, dict[str, Floats]] = defaultdict(dict)
    for name, (low, high) in spans.items():
        values = frame[name].to_numpy()
        if (is_outside := (values < low) | (values > high)).any():
            strays_by_span[low, high][name] = values[is_outside]
            sentinels[name] = (*sentinels.get(name, ()), *map(float, np.unique(values[is_outside])))
            frame[name] = np.where(is_outside, np.nan, values)
    notices = [_describe_strays(span, strays) for span, strays in strays_by_span.items()]
    return replace(table, frame=frame, sentinels=sentinels, notices=(*table.notices, *notices))


def _describe_strays(span: Span, strays: Mapping[str, Floats]) -> Notice:
    values = np.concatenate(list(strays.values()))
    distinct = format_list([f"{value:.10g}" for value in np.unique(values)])
    return Notice(
        f"{format_count(len(values), 'value')} outside the scale of {span[0]} to {span[1]} became "
        f"{'a gap' if len(values) == 1 else 'gaps'}: {distinct} in {format_list(list(strays))}. To keep "
        'every number, set the numbers that mean missing (sentinels) to "none".',
        "outside-scale",
    )
