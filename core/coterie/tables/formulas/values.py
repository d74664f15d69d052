"""The typed values that a formula computes with, and the conversions between their kinds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from coterie.arrays import Bools, Floats
from coterie.io.cells import to_arrow_array, to_text
from coterie.tables.formulas.syntax import build_error

Kind = Literal["number", "condition", "date", "text", "blank"]

MAX_BATCH_TEXT_BYTES = 2**26
"""The most text that one operation may produce for one batch of rows."""
_TRUTH_WORDS = {"true": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}
_NOUNS = {"number": "a number", "condition": "a condition", "date": "a date", "text": "text"}


@dataclass(frozen=True)
class Value:
    """One value for each row of a batch, or a single one for all of them."""

    kind: Kind
    data: Any
    """Floats for a number and for a condition (1, 0 or NaN), datetime64[us], or an Arrow string array."""
    origin: str = "this value"
    """What to call it in an error."""
    levels: tuple[str, ...] = ()
    """For text with few possible values: all of them, in order."""
    is_constant: bool = False
    """Whether it depends on no column."""

    @property
    def missing(self) -> Bools:
        if self.kind == "text":
            return self.data.is_null().to_numpy(zero_copy_only=False)
        return np.isnan(self.data)

    def convert(self, kind: Kind) -> Any:
        """Return the data as `kind`, or raise an InputError if it has no such meaning."""
        match self.kind, kind:
            case own, _ if own == kind:
                return self.data
            case "blank", "text":
                return pa.nulls(1, pa.string())
            case "blank", "date":
                return np.array(["NaT"], "M8[us]")
            case ("blank" | "condition", "number") | ("blank", "condition"):
                return self.data
            case "number", "condition":
                return to_condition(self.data != 0, self.missing)
            case "text", "condition":
                indices = pc.index_in(pc.utf8_lower(self.data), pa.array(list(_TRUTH_WORDS)))
                if indices.null_count == self.data.null_count:
                    return np.array([*_TRUTH_WORDS.values(), np.nan])[indices.fill_null(-1).to_numpy()]
            case "text", "date" if self.is_constant:
                if not np.isnan(dates := parse_iso_dates(self.data)).any():
                    return dates
                raise build_error(f"needs a date such as '2024-03-31', not {self.data[0].as_py()!r}.")
            case _, "text":
                text = to_text(pa.chunked_array([pa.array(self.data, from_pandas=True)])).combine_chunks()
                return pc.replace_substring_regex(text, " 00:00:00$", "")
        raise build_error(f"needs {_NOUNS[kind]} where it has {self.origin}, which is {_NOUNS[self.kind]}.")


BLANK = Value("blank", np.array([np.nan]))


def create_reader(cells: pd.Series) -> Callable[[slice], Value]:
    """Return the function that gives some rows of a column, whatever its role."""
    origin, levels = f"the column {cells.name!r}", getattr(cells.dtype, "categories", None)
    if levels is not None:
        # The last entry is the missing value, whose code is -1.
        entries = pd.Series(levels, name=cells.name).convert_dtypes().reindex(range(len(levels) + 1))
        values, codes = create_reader(entries)(slice(None)), cells.array.codes
        return lambda rows: replace(values, data=values.data.take(codes[rows].astype(np.intp) % len(entries)))
    if cells.dtype.kind in "iufb":
        numbers = (
            cells.to_numpy() if isinstance(cells.dtype, np.dtype) else cells.to_numpy(float, na_value=np.nan)
        )
        return lambda rows: Value("number", numbers[rows].astype(float, copy=False), origin)
    if cells.dtype.kind == "M":
        dates = pd.DatetimeIndex(cells).tz_localize(None).as_unit("us").to_numpy()
        return lambda rows: Value("date", dates[rows], origin)
    text = to_arrow_array(cells.astype("str"))
    return lambda rows: Value("text", text[rows].combine_chunks().cast(pa.string()), origin)


def to_condition(is_true: Bools, *missing_masks: Bools) -> Floats:
    """Return `is_true` as floats, with NaN where any of `missing_masks` is set."""
    truth = is_true.astype(float)
    for is_missing in missing_masks:
        truth = np.where(is_missing, np.nan, truth) if is_missing.any() else truth
    return truth


def to_number(values: Floats) -> Value:
    """Return a number, with a missing value for each infinity, as from a division by zero."""
    is_infinite = np.isinf(values)
    return Value("number", np.where(is_infinite, np.nan, values) if is_infinite.any() else values)


def parse_iso_dates(text: pa.Array) -> np.ndarray:
    dates = pd.to_datetime(text.to_pandas(), format="ISO8601", errors="coerce", utc=True)
    return pd.DatetimeIndex(dates).tz_localize(None).as_unit("us").to_numpy()


def find_common_kind(*values: Value) -> Kind:
    """Return the kind in which `values` are compared or chosen between."""
    kinds = {value.kind for value in values} - {"blank"}
    if len(kinds) < 2:
        return next(iter(kinds), "number")
    if "date" in kinds:
        return "date"
    return "number" if "number" in kinds else "condition"


def check_text_size(byte_count: float) -> None:
    if byte_count > MAX_BATCH_TEXT_BYTES:
        raise build_error("would produce too much text.")


def broadcast_text(text: pa.Array, row_count: int) -> pa.Array:
    if len(text) == row_count:
        return text
    check_text_size(text.nbytes * row_count)
    return text.take(np.zeros(row_count, np.int32))


def choose_values(is_chosen: Bools, chosen: Value, other: Value) -> Value:
    """Return `chosen` in the rows where `is_chosen`, and `other` elsewhere."""
    kind = find_common_kind(chosen, other)
    first, second = chosen.convert(kind), other.convert(kind)
    if kind != "text":
        return Value(kind, np.where(is_chosen, first, second))
    row_count = max(len(is_chosen), len(first), len(second))
    mask = pa.array(np.broadcast_to(is_chosen, row_count))
    return Value(kind, pc.if_else(mask, broadcast_text(first, row_count), broadcast_text(second, row_count)))
