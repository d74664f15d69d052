"""Parsing cells to typed values, a column at a time. Other columns may resolve what one leaves ambiguous."""

from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from coterie.arrays import Bools, Ints
from coterie.io.cells import is_text, to_text
from coterie.io.values.answers import parse_answers
from coterie.io.values.dates import Dates, convert_numbers_to_dates, parse_dates
from coterie.io.values.notation import DEFAULT_NOTATION, Notation
from coterie.io.values.numbers import MAX_EXACT_INTEGER, Numbers, parse_numbers
from coterie.io.values.vectors import Vectors, parse_vectors
from coterie.io.values.words import encode_words, normalize_cells, quote_cell
from coterie.messages import InputError
from coterie.tables.names import normalize_name, suggests_category, suggests_date, suggests_id, suggests_past

# Below this many rows, handing a column to a thread costs more than parsing it.
_MIN_THREADED_ROWS = 20_000


@dataclass
class Column:
    name: str
    kind: Literal["numbers", "dates", "words", "levels", "vectors"]
    """ "levels" are words that are known to be categories, as when the source declares them so."""
    values: Any
    """A NumPy array of numbers or dates, an Arrow dictionary array of words, or an Arrow array of vectors."""
    note: str = ""
    invalid_rows: Ints | None = None
    notation: Notation = DEFAULT_NOTATION
    mixed_units: tuple[str, ...] = ()
    """The inconvertible units or currencies that the cells name."""
    sentinels: tuple[float, ...] = ()
    level_order: Sequence[str] = ()
    """The levels of an ordinal scale, in the order that the source declares."""
    rejection: str = ""
    """Why lists of numbers are not vectors."""
    normalized_name: str = field(init=False)
    low: float = field(init=False)
    high: float = field(init=False)
    """The extremes of a column of numbers; NaN if it is empty."""

    def __post_init__(self) -> None:
        self.normalized_name = normalize_name(self.name)
        if self.kind == "numbers":
            self._update_extremes()

    def set_missing(self, mask: Bools) -> None:
        self.values = np.where(mask, np.nan, self.values)
        self._update_extremes()

    def _update_extremes(self) -> None:
        self.low, self.high = float(np.fmin.reduce(self.values)), float(np.fmax.reduce(self.values))


type ParsedColumn = Column | Numbers | Dates


def parse_columns(
    names: Sequence[str],
    cells: Sequence[pa.ChunkedArray],
    reading: dict[str, Any],
    force: str | None = None,
    unparsed: Collection[str] = (),
    notations: Mapping[str, Notation] | None = None,
) -> list[Column]:
    """Parse each column as numbers, dates or words.

    `reading` gives the user's "decimal" and "date_order", and gains those that were inferred. Its
    "usual_decimal" and "usual_date_order" resolve only what the cells leave ambiguous. Its "scanned_decimal"
    is the mark that was in the cells that are numbers already.

    With `force` ("number" or "date"), text is parsed that way if any cell allows it. An ambiguous column in
    `unparsed` stays words and raises no error. `notations` holds, by column, the decisions of an earlier fit.
    """
    arguments = (names, cells, [force] * len(names), [(notations or {}).get(name) for name in names])
    if cells and len(cells[0]) >= _MIN_THREADED_ROWS:
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            parsed = list(pool.map(_parse_column, *arguments))
    else:
        parsed = list(map(_parse_column, *arguments, strict=True))
    conventions = _Conventions(parsed, cells, reading)
    columns = []
    for name, column_cells, candidate in zip(names, cells, parsed, strict=True):
        try:
            column = conventions.resolve_column(name, candidate, column_cells)
        except InputError:
            if name not in unparsed:
                raise
            column = Column(name, "words", encode_words(to_text(column_cells)))
        if column.mixed_units and not force:
            column = Column(
                name, "words", encode_words(to_text(column_cells)), mixed_units=column.mixed_units
            )
        columns.append(_convert_if_dates(column, force) if column.kind == "numbers" else column)
    reading.pop("scanned_decimal", None)
    for option, used in (("decimal", conventions.used_marks), ("date_order", conventions.used_orders)):
        if len(used) == 1 and not reading.get(option):
            reading[option] = next(iter(used))
    return columns


class _Conventions:
    """The decimal marks and date orders that a table's columns prove, applied to the ambiguous columns."""

    def __init__(
        self, parsed: Sequence[ParsedColumn], cells: Sequence[pa.ChunkedArray], reading: Mapping[str, Any]
    ) -> None:
        self.reading = reading
        numbers = [column for column in parsed if isinstance(column, Numbers)]
        self.marks = {c.decimal_mark for c in numbers if c.decimal_mark and c.list_evidence == "none"}
        scanned = reading.get("scanned_decimal")
        if scanned == "comma" or (scanned and any(map(_has_fractions, cells))):
            self.marks.add(scanned)
        self.has_decimal_point = reading.get("decimal") == "point" or (
            self.marks == {"point"} and not reading.get("decimal")
        )
        if not self.has_decimal_point and any(column.list_evidence == "possible" for column in numbers):
            self.marks.add("comma")
        self.likely_marks = {column.likely_mark for column in numbers if column.likely_mark}
        self.orders = {column.order for column in parsed if isinstance(column, Dates) and column.order}
        self.used_marks, self.used_orders = set(self.marks), set[str]()

    def resolve_column(self, name: str, parsed: ParsedColumn, cells: pa.ChunkedArray) -> Column:
        if isinstance(parsed, Numbers):
            if parsed.list_evidence == "possible" and self.has_decimal_point:
                return Column(name, "levels", encode_words(to_text(cells)))
            values = parsed.values
            if parsed.comma_values is not None and not (parsed.mixed_units and not parsed.decimal_mark):
                mark = self.reading.get("decimal") or self._choose_decimal_mark(name, parsed)
                values = parsed.comma_values if mark == "comma" else values
                self.used_marks.add(mark)
            details = parsed.note, parsed.invalid_rows, parsed.notation, parsed.mixed_units
            return Column(name, "numbers", values, *details)
        if isinstance(parsed, Dates):
            order = ""
            if order not in parsed.values_by_order:
                order = self.reading.get("date_order") or self._choose_date_order(name, parsed)
            if order and parsed.order != "":
                self.used_orders.add(order)
            notation = (parsed.notation_by_order or {}).get(order, DEFAULT_NOTATION)
            return Column(name, "dates", parsed.values_by_order[order], "", parsed.invalid_rows, notation)
        return parsed

    def _choose_decimal_mark(self, name: str, numbers: Numbers) -> str:
        if numbers.decimal_mark:
            return numbers.decimal_mark
        if len(self.marks) == 1:
            return next(iter(self.marks))
        if usual_mark := self.reading.get("usual_decimal"):
            return str(usual_mark)
        # 1.234 is what every program writes for a decimal. Only a sign of the other convention casts doubt.
        separator, cell = self.reading.get("separator", "comma"), numbers.ambiguous_cell
        if "," in cell or "€" in cell or separator == "semicolon":
            if mark := numbers.likely_mark or (len(self.likely_marks) == 1 and next(iter(self.likely_marks))):
                return mark
        elif separator == "comma" or "comma" not in self.likely_marks:
            return "point"
        raise InputError(
            f"In the column {name!r}, {quote_cell(cell)} could have three decimals or be in the thousands, "
            "and nothing else in the table tells which. Set decimal to point (as in 1,234.5) or to comma "
            "(as in 1.234,5).",
            "decimal",
        )

    def _choose_date_order(self, name: str, dates: Dates) -> str:
        if dates.order is not None:
            return dates.order or "day-first"
        if len(self.orders) == 1:
            return next(iter(self.orders))
        if usual_order := self.reading.get("usual_date_order"):
            return str(usual_order)
        raise InputError(
            f"In the column {name!r}, {quote_cell(dates.ambiguous_cell)} could have the day or the month "
            "first, and no other date tells which. Set the date order (date_order) to day-first or "
            "month-first.",
            "date_order",
        )


def _parse_column(
    name: str, cells: pa.ChunkedArray, force: str | None, fitted: Notation | None
) -> ParsedColumn:
    dtype = cells.type
    if fitted and fitted.answers and not pa.types.is_floating(dtype):
        codes, invalid_rows = parse_answers(cells, fitted.answers)
        return Column(name, "numbers", codes, "", invalid_rows if len(invalid_rows) else None, fitted)
    if pa.types.is_floating(dtype):
        return Column(name, "numbers", cells.to_numpy().astype(np.float64, copy=False))
    if pa.types.is_dictionary(dtype) and not force:
        order = _list_ordered_levels(cells) if dtype.ordered else ()
        return Column(name, "levels", encode_words(to_text(cells), missing_word="?"), level_order=order)
    if pa.types.is_boolean(dtype):
        if force:
            return Column(name, "numbers", cells.cast(pa.int64()).to_numpy())
        return Column(name, "levels", encode_words(to_text(cells)))
    if not is_text(cells) and (column := _convert_typed_cells(name, cells)):
        return column
    if not force and (vectors := parse_vectors(cells)):
        if isinstance(vectors, str):
            return Column(name, "words", encode_words(to_text(cells)), rejection=vectors)
        return Column(name, "vectors", vectors.values, invalid_rows=vectors.invalid_rows)
    text = to_text(cells)
    if pa.types.is_nested(dtype):
        return Column(name, "words", encode_words(text))
    numbers = parse_numbers(text, force is not None, fitted)
    if numbers and numbers.list_evidence == "certain":
        return Column(name, "levels", encode_words(text))
    if numbers and (force or not _is_named_code(name, numbers)):
        return numbers
    dates = (
        None
        if force == "number"
        else parse_dates(text, force == "date", fitted, suggests_past(normalize_name(name)))
    )
    return dates or Column(name, "words", encode_words(text))


def force_vectors(name: str, cells: pa.ChunkedArray) -> Column:
    """Parse the cells as vectors, or raise InputError. A column without any value stays empty."""
    if isinstance(vectors := parse_vectors(cells, force=True), Vectors):
        return Column(name, "vectors", vectors.values, invalid_rows=vectors.invalid_rows)
    if not len(words := normalize_cells(to_text(cells).unique()).drop_null()):
        return Column(name, "vectors", pa.nulls(len(cells), pa.list_(pa.float64(), 1)))
    cause = vectors or f"Its cells are like {quote_cell(words[0].as_py())}."
    raise InputError(f"The column {name!r} holds no vectors. {cause}", "role-mismatch")


def _list_ordered_levels(cells: pa.ChunkedArray) -> list[str]:
    levels = to_text(pa.chunked_array([chunk.dictionary for chunk in cells.chunks]))
    return [level.strip() for level in levels.unique().drop_null().to_pylist()]


def _is_named_code(name: str, numbers: Numbers) -> bool:
    """Return whether the name marks a code, so that an irregular cell is a code like any other."""
    if numbers.is_padded and suggests_category(normalize_name(name)):
        return True
    is_irregular = numbers.is_padded or numbers.invalid_rows is not None or bool(numbers.notation.to_dict())
    return is_irregular and suggests_id(normalize_name(name))


def _has_fractions(cells: pa.ChunkedArray) -> bool:
    if not pa.types.is_floating(cells.type):
        return False
    values = cells.slice(0, 200).to_numpy()
    return bool((values > np.floor(values)).any())


def _convert_typed_cells(name: str, cells: pa.ChunkedArray) -> Column | None:
    dtype = cells.type
    if pa.types.is_integer(dtype):
        values = cells.to_numpy()
        keeps_dtype = cells.null_count or values.dtype == np.uint64
        column = Column(name, "numbers", values if keeps_dtype else values.astype(np.int64, copy=False))
        return None if max(-column.low, column.high) >= MAX_EXACT_INTEGER else column
    if pa.types.is_decimal(dtype) and dtype.scale > 0:
        return Column(name, "numbers", cells.cast(pa.float64()).to_numpy())
    if pa.types.is_duration(dtype):
        hours = cells.to_numpy() / np.timedelta64(1, "h")
        return Column(name, "numbers", hours, "Durations, read as hours.", notation=Notation(unit="h"))
    if pa.types.is_timestamp(dtype) or pa.types.is_date(dtype):
        local_times = pd.DatetimeIndex(cells.to_pandas()).tz_localize(None)
        return Column(name, "dates", local_times.as_unit("us").to_numpy())
    return None


def _convert_if_dates(column: Column, force: str | None) -> Column:
    name = column.normalized_name
    expects_dates = force == "date" or (not force and suggests_date(name) and not suggests_id(name))
    if expects_dates and (dates := convert_numbers_to_dates(column.values)) is not None:
        return Column(column.name, "dates", dates, "They were stored as numbers.", column.invalid_rows)
    return column
