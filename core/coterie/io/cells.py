"""Operations on cells in Arrow arrays: column names, row selection and conversion from pandas."""

import datetime as dt
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from coterie.arrays import Ints
from coterie.io.lazy_cells import LazyCells

type Cells = pa.Table | pd.DataFrame | LazyCells
"""The original cells: typed or text columns, a frame of any values, or cells that are read on demand."""


def make_unique_names(labels: Iterable[Any], taken: Iterable[str] = (), stem: str = "column") -> list[str]:
    """Return trimmed, unique names. A blank gets its position, and a duplicate a suffix: "age", "age_2"."""
    base_names = [_format_name(label) or f"{stem}_{position}" for position, label in enumerate(labels, 1)]
    used = set(taken)
    reserved = set(base_names)
    counts: dict[str, int] = {}
    names = []
    for base in base_names:
        name = base
        while name in used or (name != base and name in reserved):
            counts[base] = counts.get(base, 1) + 1
            name = f"{base}_{counts[base]}"
        used.add(name)
        names.append(name)
    return names


def _format_name(label: Any) -> str:
    if isinstance(label, tuple):
        return " ".join(filter(None, map(_format_name, label)))
    return "" if label is None else " ".join(str(label).replace("\ufeff", "").split())


def is_text(cells: pa.ChunkedArray) -> bool:
    return pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)


def select_columns(cells: Cells, names: list[str]) -> Cells:
    return cells[names] if isinstance(cells, pd.DataFrame) else cells.select(names)


def take_rows(table: Any, rows: Ints) -> Any:
    """Return these `rows` of any Cells. Arrow's `take` would first concatenate each column's chunks."""
    if isinstance(table, pd.DataFrame):
        return table.take(rows).reset_index(drop=True)
    if isinstance(table, LazyCells):
        return table.take(rows)
    if len(rows) and (np.diff(rows) == 1).all():
        return table.slice(rows[0], len(rows))
    batches = table.to_batches()
    if len(batches) < 2 or len(rows) == 0:
        return table.take(rows) if len(rows) else table.slice(0, 0)
    starts = np.cumsum([0, *map(len, batches)])
    order = np.argsort(rows, kind="stable")
    parts = np.split(rows[order], np.searchsorted(rows[order], starts[1:-1]))
    selected = [
        batch.take(part - start)
        for batch, part, start in zip(batches, parts, starts, strict=False)
        if len(part)
    ]
    return pa.Table.from_batches(selected).take(np.argsort(order))


def to_arrow_array(values: Any, format_value: Callable[[Any], str] = str) -> pa.ChunkedArray:
    """Convert a column to Arrow. Mixed types become text, so that no integer passes through a float."""
    if values.dtype == object:
        value_type = pd.api.types.infer_dtype(values, skipna=True)
        if value_type in ("mixed", "unknown-array") and (lists := _convert_number_lists(values)):
            return lists
        if value_type in ("mixed", "mixed-integer", "bytes", "unknown-array"):
            return _format_values(values, format_value)
        if value_type == "date" and any(isinstance(value, dt.datetime) for value in values):
            # Arrow infers the type from the first value, and would drop the times of the rest.
            with suppress(ValueError):
                values = pd.to_datetime(values)
    if isinstance(values.dtype, pd.SparseDtype):
        values = np.asarray(values)
    if isinstance(values.dtype, pd.PeriodDtype):
        values = pd.PeriodIndex(values).to_timestamp()
    if isinstance(getattr(values.dtype, "categories", values).dtype, pd.IntervalDtype):
        return pc.dictionary_encode(_format_values(values))
    try:
        array = pa.array(values, from_pandas=True)
    except pa.ArrowException, OverflowError, TypeError:
        return _format_values(values)
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])


def _convert_number_lists(values: Any) -> pa.ChunkedArray | None:
    """Convert cells that are all lists or arrays of numbers. As text, NumPy would round and shorten them."""
    values = np.asarray(values)
    if not isinstance(values[np.argmax(pd.notna(values))], list | tuple | np.ndarray):
        return None
    with suppress(pa.ArrowException, OverflowError, TypeError):
        lists = pa.chunked_array([pa.array(values, from_pandas=True)])
        if pa.types.is_floating(lists.type.value_type) or pa.types.is_integer(lists.type.value_type):
            return lists
    return None


def _format_values(values: Any, format_value: Callable[[Any], str] = str) -> pa.ChunkedArray:
    missing_mask = np.asarray(pd.isna(values))
    texts = [
        None if is_missing else format_value(value)
        for value, is_missing in zip(values, missing_mask, strict=True)
    ]
    return pa.chunked_array([pa.array(texts, pa.string())])


def get_column_names(cells: Cells) -> list[str]:
    return cells.columns.tolist() if isinstance(cells, pd.DataFrame) else cells.column_names


def to_arrow_table(cells: pa.Table | LazyCells) -> pa.Table:
    return cells.to_arrow() if isinstance(cells, LazyCells) else cells


def extract_columns(cells: Cells, format_value: Callable[[Any], str] = str) -> list[pa.ChunkedArray]:
    """Return every column as an Arrow array, with one pandas call per NumPy dtype and not per column."""
    if not isinstance(cells, pd.DataFrame):
        return to_arrow_table(cells).columns
    by_dtype: dict[Any, list[int]] = {}
    for position, dtype in enumerate(cells.dtypes):
        by_dtype.setdefault(dtype, []).append(position)
    columns: dict[int, pa.ChunkedArray] = {}
    for dtype, positions in by_dtype.items():
        part = cells.iloc[:, positions]
        arrays = part.to_numpy().T if isinstance(dtype, np.dtype) else (column for _, column in part.items())
        columns.update(zip(positions, (to_arrow_array(array, format_value) for array in arrays), strict=True))
    return [columns[position] for position in range(len(columns))]


def to_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return cells of any type as strings, in their conventional format."""
    value_type = cells.type
    if is_text(cells):
        return cells
    if pa.types.is_dictionary(value_type):
        parts = [to_text(pa.chunked_array([part.dictionary])).take(part.indices) for part in cells.chunks]
        return pa.chunked_array(
            [chunk for part in parts for chunk in part.cast(pa.string()).chunks], pa.string()
        )
    if pa.types.is_boolean(value_type):
        return pc.if_else(cells, "True", "False")
    if pa.types.is_timestamp(value_type):
        return pc.replace_substring_regex(cells.cast(pa.string()), r"\.0+($|[Z+-])", r"\1")
    if pa.types.is_integer(value_type) or pa.types.is_floating(value_type) or pa.types.is_decimal(value_type):
        return cells.cast(pa.string())
    texts = [None if value is None else str(value) for value in cells.to_pylist()]
    return pa.chunked_array([texts], pa.string())


def get_text_bytes(text: pa.Array) -> NDArray[np.uint8]:
    """Return the concatenated bytes of all cells, without a copy."""
    _, offsets, data = text.buffers()
    if not len(text) or data is None:
        return np.empty(0, np.uint8)
    ends = np.frombuffer(offsets, np.int32 if pa.types.is_string(text.type) else np.int64)
    return np.frombuffer(data, np.uint8)[ends[text.offset] : ends[text.offset + len(text)]]
