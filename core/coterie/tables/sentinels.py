"""Sentinels: numbers such as -999, or 98 and 99 on a scale of 1 to 5, that stand for a missing value."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coterie.messages import InputError
from coterie.tables.columns import Column
from coterie.tables.names import suggests_category, suggests_id, suggests_money, suggests_quantity

_CERTAIN_CODES = {-999, -9999, -99999, -999999, -999.9, -999.99, -9999.9, -9999.99, -999.25, -32768}
_NEGATIVE_CODES = {-9, -99, -99.9, -99.99, -100, -200, -777, -888, -1000, -7777, -8888}
_POSITIVE_CODES = {99, 999, 999.9, 9999, 9999.9, 99999, 999999, 9999999, 99999999}
_CODES = _CERTAIN_CODES | _NEGATIVE_CODES | _POSITIVE_CODES
# Once or twice, a distant value is more likely the very outlier that someone is looking for.
_MIN_OCCURRENCES = 3
# In a column of money, smaller codes are customary prices, refunds, or payments just under a limit.
_MIN_MONEY_CODE = 999_999
# A price list marks an item that is not for sale with this.
_MIN_PRICE_CODE = 9999

# Questionnaires number their kinds of non-response at the end of the field's range: 97 to 99, or 77 and 88.
_WIDE_FAMILY = {
    *(10**width - offset for width in range(2, 9) for offset in range(1, 6)),
    *(digit * (10**width - 1) // 9 for width in range(2, 9) for digit in (6, 7, 8)),
}
_HIGH_FAMILY = {7, 8, 9, *_WIDE_FAMILY}
_LOW_FAMILY = {*range(-9, 0), *(-code for code in _WIDE_FAMILY)}
_MAX_SCALE_POINTS = 11
# A scale's last point holds at least this share of the answers. The tail of a count thins out before it ends.
_MIN_LAST_POINT_SHARE = 0.05
# Among more columns than this, a few look coded by chance.
_MAX_INDEPENDENT_COLUMNS = 200
_MIN_SHARED_FRACTION = 0.05


@dataclass(frozen=True)
class _Family:
    """Codes at one end of a column of integers, separated from all its other values."""

    column: Column
    codes: list[float]
    is_convincing: bool
    """The column is evidence enough. Otherwise other columns must have these codes too."""


def mask_sentinels(columns: Sequence[Column], option: str | None) -> None:
    """Replace sentinels with missing values, and record them. `option` lists them, or is "none"."""
    numeric = [column for column in columns if column.kind == "numbers"]
    if option is not None:
        codes = _parse_option(option)
        _mask_codes([(column, code) for column in numeric for code in codes if (column.values == code).any()])
        return
    for detect_codes in (_detect_families, _detect_single_codes):
        _mask_codes([pair for pair in detect_codes(numeric) if not _is_plausible_money(*pair)])


def _is_plausible_money(column: Column, code: float) -> bool:
    min_code = _MIN_PRICE_CODE if "price" in column.normalized_name else _MIN_MONEY_CODE
    is_customary = 99 <= abs(code) < min_code and code in _CODES - _CERTAIN_CODES
    return is_customary and suggests_money(column.normalized_name)


def _mask_codes(pairs: Sequence[tuple[Column, float]]) -> None:
    for column, code in pairs:
        column.set_missing(column.values == code)
        column.sentinels += (code,)


def _parse_option(option: str) -> list[float]:
    if option.strip().lower() in ("none", ""):
        return []
    try:
        return [float(code) for code in re.split(r"[\s,;]+", option.strip(" ,;"))]
    except ValueError:
        raise InputError(
            f'sentinels must list numbers, as in "-999 -200", or be "none"; got {option!r}.',
            "sentinels",
        ) from None


def _detect_single_codes(columns: Sequence[Column]) -> list[tuple[Column, float]]:
    """Find customary codes that lie at one end of a column, separated from all its other values."""
    candidates = []
    for column in columns:
        for code in {column.low, column.high} & _CODES:
            rest = column.values[(column.values != code) & np.isfinite(column.values)]
            if not len(rest) or rest.min() < code < rest.max():
                continue
            distance = rest.min() - code if code < 0 else code - rest.max()
            spread = np.ptp(rest)
            if distance > 0 and (spread or code in _CERTAIN_CODES):
                count = np.count_nonzero(column.values == code)
                candidates.append((column, code, count, distance / (spread or 1), code < 0 <= rest.min()))
    # A code that recurs as the only negative value of several columns is the file's convention.
    column_counts = Counter(
        code
        for _, code, count, _, is_only_negative in candidates
        if is_only_negative and count >= _MIN_OCCURRENCES
    )
    return [
        (column, code)
        for column, code, count, separation, is_only_negative in candidates
        if ((code in _CERTAIN_CODES or column_counts[code] >= 2) and (is_only_negative or separation > 0.5))
        or (
            count >= _MIN_OCCURRENCES
            and (separation > 3 or (is_only_negative and (separation > 1 or code in (-99, -99.9))))
        )
    ]


def _detect_families(columns: Sequence[Column]) -> list[tuple[Column, float]]:
    """Find the non-response codes of questionnaires: 98 and 99, 7 to 9, or -1 and -2."""
    families = [family for column in columns for family in _find_families(column)]
    column_counts = Counter(code for family in families if family.is_convincing for code in family.codes)
    min_count = max(1, _MIN_SHARED_FRACTION * len(columns))
    return [
        (family.column, code)
        for family in families
        if (family.is_convincing and len(columns) <= _MAX_INDEPENDENT_COLUMNS)
        or all(column_counts[code] >= min_count for code in family.codes)
        for code in family.codes
    ]


def _find_families(column: Column) -> list[_Family]:
    if (column.high not in _HIGH_FAMILY and column.low not in _LOW_FAMILY) or column.note:
        return []
    # Of a category's own codes, 9 is as good a level as any other.
    is_code = suggests_category(column.normalized_name) or suggests_id(column.normalized_name)
    if is_code or not _may_have_family(column):
        return []
    values, counts = np.unique(column.values[~np.isnan(column.values)], return_counts=True)
    start = next((index for index, value in enumerate(values) if value not in _LOW_FAMILY), len(values))
    stop = len(values)
    while stop and values[stop - 1] in _WIDE_FAMILY:
        stop -= 1
    # The codes start after the widest step, so that a true 96 is not taken along with 998 and 999.
    if 0 < stop < len(values):
        stop += int(np.diff(values[stop - 1 :]).argmax())
    elif column.high <= 9 and len(steps := np.flatnonzero((np.diff(values) > 1) & (values[1:] >= 7))):
        stop = int(steps[0]) + 1
    answers, answer_counts = values[start:stop], counts[start:stop]
    if len(answers) < 2 or answers[0] < 0 or (values % 1).any():
        return []
    ends = (
        _assess_low_codes(values[:start], int(counts[:start].sum()), answers, answer_counts),
        _assess_high_codes(values[stop:], int(counts[stop:].sum()), answers, answer_counts),
    )
    return [
        _Family(column, codes.astype(float).tolist(), is_convincing)
        for codes, is_convincing in zip((values[:start], values[stop:]), ends, strict=True)
        # A quantity of -1 is a return.
        if is_convincing is not None
        and not (suggests_quantity(column.normalized_name) and np.abs(codes).max() < 10)
    ]


def _may_have_family(column: Column) -> bool:
    """Return False if the first rows rule out both ends, which spares sorting an ordinary column."""
    sample = set(column.values[:1000].tolist())
    if any(value % 1 > 0 for value in sample):
        return False
    ordinary = [value for value in sample - _WIDE_FAMILY if value >= 0] or [0]
    is_separated = column.high - max(ordinary) > max(ordinary) - min(ordinary)
    may_be_high = column.high in _HIGH_FAMILY and (
        is_separated if column.high > 9 else not sample >= {5, 6, 7, 8}
    )
    return may_be_high or (column.low in _LOW_FAMILY and not sample >= {-1, 0})


def _is_scale(answers: np.ndarray) -> bool:
    """Return whether the distinct values are nearly all the points of a rating scale from 0 or 1."""
    return bool(answers[0] <= 1 and answers[-1] < _MAX_SCALE_POINTS and np.ptp(answers) <= len(answers))


def _assess_high_codes(codes: np.ndarray, count: int, answers: np.ndarray, counts: np.ndarray) -> bool | None:
    """Return whether the column alone proves these codes, or None if they cannot be codes."""
    if not len(codes):
        return None
    recurs, is_scale = count >= _MIN_OCCURRENCES, _is_scale(answers)
    if codes[0] < 10:
        if not is_scale or np.ptp(answers) >= len(answers):
            return None
        ends_abruptly = counts[-1] >= max(_MIN_OCCURRENCES, _MIN_LAST_POINT_SHARE * counts.sum())
        return bool(recurs and ends_abruptly and (len(codes) > 1 or codes[0] == 9) and answers[-1] <= 5)
    if codes[0] - answers[-1] <= np.ptp(answers):
        return None
    return recurs and (is_scale or len(codes) > 1)


def _assess_low_codes(codes: np.ndarray, count: int, answers: np.ndarray, counts: np.ndarray) -> bool | None:
    """Return whether the column alone proves these codes, or None if they cannot be codes."""
    if not len(codes):
        return None
    recurs, step = count >= _MIN_OCCURRENCES, answers[0] - codes[-1]
    # A scale from -2 to 2 may have no midpoint, and one that passes through 0 has no step at all.
    if step == 1 or np.array_equal(-codes[::-1], answers[answers > 0]):
        return None
    if _is_scale(answers):
        # Counts thin out from 1 upwards, and may be negative without ever being 0.
        is_count = len(answers) > 2 and (np.diff(counts) <= 0).all() and counts[0] > 2 * counts[-1]
        return bool(
            recurs and counts.sum() >= 4 * len(answers) and (step > 3 or (answers[0] == 1 and not is_count))
        )
    if answers[0] >= max(5, np.ptp(answers) / 10):
        return recurs
    return recurs and len(codes) > 1 if step > max(5, np.ptp(answers)) else None
