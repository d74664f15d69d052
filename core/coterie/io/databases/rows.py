"""Conversion of a cursor's rows to an Arrow table, which stops as soon as a table limit is exceeded."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

import pyarrow as pa

from coterie.io.cells import make_unique_names, to_text
from coterie.io.limits import MAX_BYTES, check_bytes, check_shape, get_max_rows
from coterie.messages import InputError

_MAX_BATCH_ROWS = 10_000
_BATCH_BYTES = MAX_BYTES // 64


def fetch_batches(cursor: Any, column_names: Sequence[str]) -> Iterator[pa.Table]:
    """Yield the rows of `cursor`. Batches grow from one row, and stay small where rows are large."""
    names, batch_rows = make_unique_names(column_names), 1
    yield pa.table({name: pa.nulls(0) for name in names})
    while rows := cursor.fetchmany(batch_rows):
        batch = pa.table([_convert_values(values) for values in zip(*rows, strict=True)], names=names)
        yield batch
        batch_rows = max(
            1, min(8 * batch_rows, _MAX_BATCH_ROWS, _BATCH_BYTES * len(rows) // (batch.nbytes + 1))
        )


def collect_batches(name: str, batches: Iterable[pa.Table]) -> pa.Table:
    """Concatenate `batches`, of which there is at least one. A column of mixed types becomes text."""
    collected, row_count, byte_count = [], 0, 0
    for batch in batches:
        row_count, byte_count = row_count + len(batch), byte_count + batch.nbytes
        check_shape(name, 0, batch.num_columns)
        check_bytes(name, byte_count)
        if row_count > (max_rows := get_max_rows(batch.num_columns)):
            raise InputError(
                f"{name} has more than {max_rows:,} rows, which is Coterie's limit for its columns. "
                "Select a part of it.",
                "too-large",
            )
        collected.append(batch)
    names = collected[0].column_names
    columns = [_concatenate([batch.select([index]) for batch in collected]) for index in range(len(names))]
    return pa.table(columns, names=names)


def _concatenate(parts: list[pa.Table]) -> pa.ChunkedArray:
    with suppress(pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError):
        return pa.concat_tables(parts, promote_options="permissive").column(0)
    return pa.chunked_array(
        [chunk for part in parts for chunk in to_text(part.column(0)).chunks], pa.string()
    )


def _convert_values(values: Sequence[Any]) -> pa.Array:
    if not any(issubclass(kind, dict | UUID | bytes) for kind in set(map(type, values))):
        with suppress(pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError, OverflowError):
            return pa.array(values)
    return pa.array([None if value is None else _format_value(value) for value in values], pa.string())


def _format_value(value: Any) -> str:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return value.hex() if isinstance(value, bytes) else str(value)
