"""The functions that a formula may call. Each uses one row only, so a saved analysis gives it one meaning."""

from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from coterie.io.cells import get_text_bytes
from coterie.tables.formulas.syntax import build_error
from coterie.tables.formulas.values import (
    BLANK,
    Kind,
    Value,
    broadcast_text,
    check_text_size,
    choose_values,
    find_common_kind,
    parse_iso_dates,
    to_condition,
    to_number,
)

type Function = Callable[..., Value]

DAY = np.timedelta64(1, "D")
MAX_TEXT_POSITION = 2**30


def get_constant(value: Value, kind: Kind, role: str) -> Any:
    """Return an argument that must be the same for every row."""
    if not value.is_constant or value.missing.any():
        raise build_error(f"needs a fixed value as {role}, not {value.origin}.")
    data = value.convert(kind)
    return data[0].as_py() if kind == "text" else float(data[0])


def choose_by_condition(condition: Value, chosen: Value, other: Value = BLANK) -> Value:
    """Return `chosen` where `condition` holds, `other` where it does not, and a gap where it is unknown."""
    truth = condition.convert("condition")
    value, is_unknown = choose_values(truth == 1, chosen, other), np.isnan(truth)
    return choose_values(is_unknown, BLANK, value) if is_unknown.any() else value


def fill_gaps(first: Value, *others: Value) -> Value:
    return reduce(lambda value, other: choose_values(value.missing, other, value), others, first)


def round_number(value: Value, digits: Value | None = None) -> Value:
    """Round halves away from zero, as spreadsheets do."""
    scale = 10.0 ** np.clip(
        0 if digits is None else int(get_constant(digits, "number", "the digits")), -300, 300
    )
    numbers = value.convert("number")
    # The inner rounding takes 2.675 * 100 for the 267.5 that it stands for.
    return to_number(np.sign(numbers) * np.floor(np.round(np.abs(numbers) * scale, 9) + 0.5) / scale + 0.0)


def compute_logarithm(value: Value, base: Value | None = None) -> Value:
    logarithms = np.log(value.convert("number"))
    return to_number(
        logarithms if base is None else logarithms / to_number(np.log(base.convert("number"))).data
    )


def assign_bins(value: Value, first_edge: Value, *other_edges: Value) -> Value:
    """Name the interval that each number is in. An edge belongs to the interval above it."""
    edges = [get_constant(edge, "number", "an edge of bin") for edge in (first_edge, *other_edges)]
    if any(low >= high for low, high in pairwise(edges)):
        raise build_error("needs the edges of bin in rising order.")
    names = [f"{edge:.15g}" for edge in edges]
    levels = (
        f"below {names[0]}",
        *(f"{low} to <{high}" for low, high in pairwise(names)),
        f"{names[-1]} and above",
    )
    numbers = value.convert("number")
    indices = pa.array(np.searchsorted(edges, numbers, "right"), mask=np.isnan(numbers))
    return Value("text", pa.array(levels).take(indices), levels=levels)


def parse_number(value: Value) -> Value:
    if value.kind != "text":
        return Value("number", value.convert("number"))
    return to_number(pd.to_numeric(value.data.to_pandas(), errors="coerce").to_numpy(float, na_value=np.nan))


def drop_time(value: Value) -> Value:
    dates = parse_iso_dates(value.data) if value.kind == "text" else value.convert("date")
    return Value("date", dates.astype("M8[D]").astype("M8[us]"))


def count_months(start: Value, end: Value) -> np.ndarray:
    """Return the whole calendar months from `start` to `end`, negative if `end` is the earlier."""
    first, last = start.convert("date"), end.convert("date")
    first_month, last_month = first.astype("M8[M]"), last.astype("M8[M]")
    months = (last_month - first_month) / np.timedelta64(1, "M")
    remainder = ((last - last_month) - (first - first_month)) / DAY
    return months - np.sign(months) * (months * remainder < 0) + 0.0


def concatenate_text(first: Value, *others: Value) -> Value:
    """Join the values as text, in which a gap counts as nothing."""
    texts, byte_count = [], 0
    row_count = max(len(value.data) for value in (first, *others))
    for value in (first, *others):
        texts.append(broadcast_text(value.convert("text").fill_null(""), row_count))
        check_text_size(byte_count := byte_count + texts[-1].nbytes)
    return Value("text", pc.binary_join_element_wise(*texts, ""))


def replace_text(value: Value, old: Value, new: Value) -> Value:
    text, pattern, replacement = (
        value.convert("text"),
        _get_pattern(old),
        get_constant(new, "text", "a replacement"),
    )
    check_text_size(
        (pc.sum(pc.count_substring(text, pattern)).as_py() or 0) * len(replacement.encode()) + text.nbytes
    )
    return Value("text", pc.replace_substring(text, pattern, replacement))


def take_left(value: Value, length: Value) -> Value:
    return _slice_text(value, 0, _get_count(length))


def take_right(value: Value, length: Value) -> Value:
    count = _get_count(length)
    return _slice_text(value, -count, MAX_TEXT_POSITION if count else 0)


def take_middle(value: Value, start: Value, length: Value) -> Value:
    offset = max(_get_count(start), 1) - 1
    return _slice_text(value, offset, offset + _get_count(length))


def take_part(value: Value, separator: Value, position: Value) -> Value:
    """Return the piece between separators at `position`, counted from 1, or from the end if negative."""
    pieces = pc.split_pattern(value.convert("text"), _get_pattern(separator))
    index = int(
        np.clip(get_constant(position, "number", "a position"), -MAX_TEXT_POSITION, MAX_TEXT_POSITION)
    )
    offsets = pieces.offsets.to_numpy().astype(np.int64)
    indices = offsets[1:] + index if index < 0 else offsets[:-1] + index - 1
    is_absent = (indices < offsets[:-1]) | (indices >= offsets[1:])
    return Value("text", pieces.values.take(pa.array(np.where(is_absent, 0, indices), mask=is_absent)))


def _slice_text(value: Value, start: int, stop: int) -> Value:
    text = value.convert("text")
    # Slicing bytes is several times as fast.
    if get_text_bytes(text).max(initial=0) < 128:
        return Value("text", pc.binary_slice(text.view(pa.binary()), start, stop).view(pa.string()))
    return Value("text", pc.utf8_slice_codeunits(text, start, stop))


def _get_count(value: Value) -> int:
    return int(np.clip(get_constant(value, "number", "a length or position"), 0, MAX_TEXT_POSITION))


def _get_pattern(value: Value) -> str:
    if not (pattern := get_constant(value, "text", "the text to look for")):
        raise build_error("cannot look for empty text.")
    return pattern


def _wrap_number_function(function: Callable[[np.ndarray], np.ndarray]) -> Function:
    return lambda value: to_number(function(value.convert("number")))


def _wrap_extreme(function: np.ufunc) -> Function:
    def find_extreme(first: Value, second: Value, *others: Value) -> Value:
        values = (first, second, *others)
        kind: Kind = "date" if find_common_kind(*values) == "date" else "number"
        return Value(kind, reduce(function, (value.convert(kind) for value in values)))

    return find_extreme


def _sum_present(values: tuple[Value, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Return the sum and the number of the values that are not missing. The sum of none is missing."""
    total, count = (
        sum(np.nan_to_num(value.convert("number")) for value in values),
        sum(~value.missing for value in values),
    )
    return np.where(count, total, np.nan), np.asarray(count)


def _wrap_date_part(function: Callable[[pa.Array], pa.Array]) -> Function:
    def extract_part(value: Value) -> Value:
        parts = function(pa.array(value.convert("date"), from_pandas=True))
        return Value("number", parts.to_numpy(zero_copy_only=False).astype(float))

    return extract_part


def _wrap_text_function(function: Callable[[pa.Array], pa.Array]) -> Function:
    return lambda value: Value("text", function(value.convert("text")))


def _wrap_search(function: Callable[..., pa.Array]) -> Function:
    def search_text(value: Value, pattern: Value) -> Value:
        matches = function(value.convert("text"), _get_pattern(pattern), ignore_case=True)
        return Value("condition", to_condition(np.asarray(matches.fill_null(False)), value.missing))

    return search_text


FUNCTIONS: dict[str, Function] = {
    "abs": _wrap_number_function(np.abs),
    "sqrt": _wrap_number_function(np.sqrt),
    "exp": _wrap_number_function(np.exp),
    "log": compute_logarithm,
    "log10": _wrap_number_function(np.log10),
    "log2": _wrap_number_function(np.log2),
    "log1p": _wrap_number_function(np.log1p),
    "round": round_number,
    "floor": _wrap_number_function(np.floor),
    "ceil": _wrap_number_function(np.ceil),
    "min": _wrap_extreme(np.fmin),
    "max": _wrap_extreme(np.fmax),
    "sum": lambda first, second, *others: to_number(_sum_present((first, second, *others))[0]),
    "mean": lambda first, second, *others: to_number(np.divide(*_sum_present((first, second, *others)))),
    "bin": assign_bins,
    "number": parse_number,
    "if": choose_by_condition,
    "isblank": lambda value: Value("condition", value.missing.astype(float)),
    "coalesce": fill_gaps,
    "date": drop_time,
    "year": _wrap_date_part(pc.year),
    "quarter": _wrap_date_part(pc.quarter),
    "month": _wrap_date_part(pc.month),
    "week": _wrap_date_part(pc.iso_week),
    "day": _wrap_date_part(pc.day),
    "weekday": _wrap_date_part(lambda dates: pc.day_of_week(dates, count_from_zero=False)),
    "hour": _wrap_date_part(pc.hour),
    "minute": _wrap_date_part(pc.minute),
    "days_between": lambda start, end: Value("number", (end.convert("date") - start.convert("date")) / DAY),
    "months_between": lambda start, end: Value("number", count_months(start, end)),
    "years_between": lambda start, end: Value("number", np.trunc(count_months(start, end) / 12) + 0.0),
    "text": _wrap_text_function(lambda text: text),
    "lower": _wrap_text_function(pc.utf8_lower),
    "upper": _wrap_text_function(pc.utf8_upper),
    "trim": _wrap_text_function(pc.utf8_trim_whitespace),
    "len": lambda value: Value("number", pc.utf8_length(value.convert("text")).to_numpy(False).astype(float)),
    "left": take_left,
    "right": take_right,
    "mid": take_middle,
    "part": take_part,
    "replace": replace_text,
    "concat": concatenate_text,
    "contains": _wrap_search(pc.match_substring),
    "startswith": _wrap_search(pc.starts_with),
    "endswith": _wrap_search(pc.ends_with),
}
