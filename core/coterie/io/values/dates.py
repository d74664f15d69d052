"""Parsing dates as people write them: 2024-01-31, 31/01/2024, Jan 31, 2024, 31-Jul-18, with any time.

A time keeps its local clock reading, and its UTC offset is dropped, as for a typed column with a time zone.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coterie.arrays import Bools, Ints
from coterie.io.values.centuries import DEFAULT_MAX_YEAR, choose_max_year, expand_years
from coterie.io.values.durations import to_24_hour_clock
from coterie.io.values.months import MONTH_PATTERN, MONTHS
from coterie.io.values.notation import DEFAULT_NOTATION, Notation
from coterie.io.values.words import extract_groups, factorize_cells, match_cells, normalize_cells

_ORDINAL = "(?:st|nd|rd|th|er)?"
_WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_TIME = (
    r"(?:(?:t|,? +(?:at )?|:)(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:\.\d+)?))? ?"
    r"(?:(?P<meridiem>[ap])\.? ?m\.?)? ?(?:z|utc|gmt)?"
    r"(?:(?P<offset_hours>[-+]\d\d?):?(?P<offset_minutes>\d\d)?)?"
    r"(?: [a-z]{3,4}| ?[(\[][a-z_/ ]+[)\]])?)?"
)
_DATE = (
    rf"^{_WEEKDAY}(?P<first>\d{{4}}|\d\d?|{MONTH_PATTERN}){_ORDINAL}(?P<separator>[-/. 年]) ?(?:de )?"
    rf"(?P<middle>\d\d?|{MONTH_PATTERN}){_ORDINAL}[-/., 月]+(?:de )?(?P<last>\d{{4}}|\d\d?)日?{_TIME}$"
)
# Months alone, SAS's 31jan2024 and C's "Wed Jan 31 10:00:00 2024" are rewritten as ordinary dates first.
_REWRITES = (
    (r"^((?:19|20)\d\d)[-/m](0[1-9]|1[0-2])$", r"\1-\2-01"),
    (r"^(0?[1-9]|1[0-2])/((?:19|20)\d\d)$", r"\2-\1-01"),
    (rf"^({MONTH_PATTERN})[-. ]+(?:de )?(\d{{4}})$", r"01 \1 \2"),
    (rf"^(\d\d?)({MONTH_PATTERN})(\d\d)", r"\1 \2 \3"),
    (r"^[a-z]{3} ([a-z]{3}) +(\d\d?) (\d\d:\d\d:\d\d(?: \S+)?) (\d{4})$", r"\2 \1 \4 \3"),
    # Chinese, Japanese and Korean for AM and PM, before or after the time.
    (r"(?:上午|午前|오전) ?([\d:]{4,8})|(:\d\d) (?:上午|午前|오전)", r"\1\2 am"),
    (r"(?:下午|午後|오후) ?([\d:]{4,8})|(:\d\d) (?:下午|午後|오후)", r"\1\2 pm"),
)
_SAMPLE_SIZE = 200
_MICROSECONDS = np.dtype("datetime64[us]")
_NAT = np.datetime64("NaT", "us")


@dataclass(frozen=True)
class Dates:
    values_by_order: Mapping[str, np.ndarray]
    """The values under each date order. Where the order cannot matter, there is one entry, under ""."""
    order: str | None = None
    """The order that the column's own cells prove."""
    ambiguous_cell: str = ""
    invalid_rows: Ints | None = None
    notation_by_order: Mapping[str, Notation] | None = None
    """None where the dates leave nothing to decide."""


def parse_dates(
    text: pa.ChunkedArray, force: bool = False, fitted: Notation | None = None, is_past: bool = False
) -> Dates | None:
    """Parse a column of dates. Return None if it holds other cells; with `force`, only if none is a date.

    `fitted` holds the decisions of an earlier reading. With `is_past`, no two-digit year is in the future.
    """
    sample = _normalize_dates(text.drop_null().slice(0, _SAMPLE_SIZE).combine_chunks()).drop_null()
    if not force and 2 * np.count_nonzero(match_cells(sample, _DATE)) < len(sample):
        return None
    try:
        text.slice(0, _SAMPLE_SIZE).cast(pa.timestamp("us"))
        return Dates({"": text.cast(pa.timestamp("us")).to_numpy()})
    except pa.ArrowInvalid:
        return _parse_formatted(text, force, fitted or DEFAULT_NOTATION, is_past)


def _normalize_dates(spellings: pa.Array) -> pa.Array:
    cells = normalize_cells(spellings)
    for pattern, replacement in _REWRITES:
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    return cells


def _parse_formatted(text: pa.ChunkedArray, force: bool, notation: Notation, is_past: bool) -> Dates | None:
    spellings, codes, counts = factorize_cells(text)
    cells = _normalize_dates(spellings)
    groups = {name: group.fill_null("") for name, group in extract_groups(cells, _DATE).items()}
    by_order, notations = _parse_in_each_order(groups, notation, is_past)
    valid = {order: ~np.isnat(values) for order, values in by_order.items()}
    is_usual = valid["day-first"] | valid["month-first"]
    valid_counts = {order: counts[mask].sum() for order, mask in valid.items()}
    # 24-01-31 is rare, so it needs to explain more cells than the usual orders do together.
    is_year_first = valid_counts["year-first"] > counts[is_usual].sum()
    is_parsed = valid["year-first"] if is_year_first else is_usual
    is_invalid = ~is_parsed & np.asarray(cells.is_valid())
    date_count, invalid_count = int(counts[is_parsed].sum()), int(counts[is_invalid].sum())
    if not date_count or (not force and invalid_count > max(date_count / 8, date_count > 2)):
        return None

    def expand_to_rows(values: np.ndarray) -> np.ndarray:
        for fallback in ("day-first", "month-first"):
            values = np.where(np.isnat(values), by_order[fallback], values)
        return np.append(values, _NAT)[codes]

    invalid_rows = np.flatnonzero(np.append(is_invalid, False)[codes]) if invalid_count else None
    day_first, month_first = by_order["day-first"], by_order["month-first"]
    ambiguous = np.flatnonzero(valid["day-first"] & valid["month-first"] & (day_first != month_first))
    proven = [order for order in ("day-first", "month-first") if valid_counts[order] == date_count]
    order = "year-first" if is_year_first else proven[0] if len(proven) == 1 else None
    if order is None and not len(ambiguous) and (by_order["year-first"] == day_first)[is_parsed].all():
        return Dates({"": expand_to_rows(day_first)}, None, "", invalid_rows, {"": notations["day-first"]})
    if order is None and (not len(ambiguous) or groups["separator"][ambiguous[0]].as_py() == "."):
        # Nobody writes the month first between dots; and with no ambiguous cell, either order will do.
        order = "day-first" if len(ambiguous) else ""
    example = spellings[ambiguous[0]].as_py().strip() if len(ambiguous) else ""
    values_by_order = {name: expand_to_rows(values) for name, values in by_order.items()}
    return Dates(values_by_order, order, example, invalid_rows, notations)


def _parse_in_each_order(
    groups: Mapping[str, pa.Array], notation: Notation, is_past: bool
) -> tuple[dict[str, np.ndarray], dict[str, Notation]]:
    """Return the dates and the notation by order. A month's name or a leading year fixes a cell's order."""
    names = ("first", "middle", "last")
    (first, first_is_name), (middle, middle_is_name), (last, _) = (
        _parse_field(groups[name]) for name in names
    )
    first_size, middle_size, last_size = (pc.utf8_length(groups[name]).to_numpy() for name in names)
    starts_with_year = (first_size == 4) & ~first_is_name
    # Version numbers such as 1.2.10 are no dates.
    is_dotted = np.asarray(pc.equal(groups["separator"], "."))
    is_version = is_dotted & (last_size < 4) & ((first_size < 2) | (middle_size < 2))
    times, is_valid_time = _parse_times(groups, notation.basic)
    is_possible = (starts_with_year | ((last_size >= 2) & ~is_version)) & is_valid_time

    ymd, dmy, mdy = (
        np.array(f) for f in ((first, middle, last), (last, middle, first), (last, first, middle))
    )
    fixed = np.where(starts_with_year, ymd, np.where(first_is_name, mdy, dmy))
    is_fixed = starts_with_year | first_is_name | middle_is_name
    dates, notations = {}, {}
    for order, fields in {"day-first": dmy, "month-first": mdy, "year-first": ymd}.items():
        years, months, days = np.where(is_fixed, fixed, fields)
        short_years = years[is_possible & (years < 100)].astype(int)
        max_year = notation.max_year
        if max_year is None and len(short_years) and not notation.basic:
            max_year = choose_max_year(short_years, is_past)
        years = expand_years(years, max_year or DEFAULT_MAX_YEAR)
        dates[order] = np.where(is_possible, _build_dates(years, months, days) + times, _NAT)
        notations[order] = replace(notation, max_year=max_year)
    return dates, notations


def _parse_times(groups: Mapping[str, pa.Array], to_utc: bool) -> tuple[np.ndarray, Bools]:
    """Return each cell's time since midnight, and whether it is valid."""
    hours, minutes, seconds = (_parse_field(groups[name])[0] for name in ("hour", "minute", "second"))
    hours = to_24_hour_clock(hours, groups["meridiem"])
    seconds = seconds + 3600 * hours + 60 * minutes
    if to_utc:
        signs = np.where(pc.starts_with(groups["offset_hours"], "-"), -1, 1)
        seconds -= 3600 * _parse_field(groups["offset_hours"])[0]
        seconds -= 60 * signs * _parse_field(groups["offset_minutes"])[0]
    return np.round(seconds * 1e6).astype("timedelta64[us]"), (hours <= 24) & (minutes < 60)


def _parse_field(cells: pa.Array) -> tuple[np.ndarray, Bools]:
    """Return the number in each cell (a month's for its name, 0 if empty), and which cells name a month."""
    indices = pc.index_in(cells, pa.array(list(MONTHS))).fill_null(-1).to_numpy()
    months = np.array([*MONTHS.values(), 0])[indices]
    digits = pc.if_else(pc.or_(pa.array(months > 0), pc.equal(cells, "")), "0", cells)
    return digits.cast(pa.float64()).to_numpy() + months, months > 0


def _build_dates(years: np.ndarray, months: np.ndarray, days: np.ndarray) -> np.ndarray:
    """Return the dates, with NaT where the calendar has no such day."""
    month_starts = (12 * (years - 1970) + months - 1).astype(np.int64).astype("datetime64[M]")
    dates = month_starts.astype("datetime64[D]") + (days - 1).astype(np.int64)
    is_valid = (months >= 1) & (months <= 12) & (dates.astype("datetime64[M]") == month_starts)
    return np.where(is_valid, dates, _NAT).astype(_MICROSECONDS)


def convert_numbers_to_dates(values: np.ndarray) -> np.ndarray | None:
    """Convert 20240131, spreadsheet serials, or Unix seconds or milliseconds. Return None if out of range."""
    is_missing = np.isnan(values)
    if is_missing.all():
        return None
    low, high = values[~is_missing].min(), values[~is_missing].max()
    filled = np.where(is_missing, low, values).astype(float)
    if low >= 1900_01_01 and high <= 2100_12_31:
        dates = _build_dates(filled // 10_000, filled // 100 % 100, filled % 100)
    elif low >= 10_000 and high < 73_000:
        dates = np.datetime64("1899-12-30", "us") + np.round(filled * 86_400).astype("timedelta64[s]")
    elif (low >= 3e8 and high < 4e9) or (low >= 3e11 and high < 4e12):
        dates = (filled * (1e6 if high < 4e9 else 1e3)).astype(np.int64).astype(_MICROSECONDS)
    else:
        return None
    return None if np.isnat(dates).any() else np.where(is_missing, _NAT, dates)
