"""Sentinels that only a few rows hold. Those rows are anomalies, whether the number is a code or a value."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from coterie.arrays import Bools, Floats, Ints
from coterie.io.cells import extract_columns
from coterie.tables.columns import parse_columns
from coterie.tables.table import Table

# Up to 5% of a small table, and 1% of a large one. More rows are an outage or a convention, not anomalies.
_MIN_ROW_LIMIT, _SMALL_TABLE_ROW_LIMIT = 5, 25
_SMALL_TABLE_SHARE, _LARGE_TABLE_SHARE = 0.05, 0.01
_MAX_SHARE = 0.2


def select_rare_sentinels(table: Table, names: Sequence[str]) -> dict[str, list[float]]:
    """Return, by column among `names`, the sentinels that are rare in all the columns that share them."""
    row_count = len(table.frame)
    limit = max(_MIN_ROW_LIMIT, min(_SMALL_TABLE_SHARE * row_count, _SMALL_TABLE_ROW_LIMIT))
    limit = min(max(limit, _LARGE_TABLE_SHARE * row_count), _MAX_SHARE * row_count)
    # None stands for too many rows.
    rows_by_code: dict[float, set[int] | None] = {}
    for name, codes in table.sentinels.items():
        if name not in table.frame or table.frame[name].dtype.kind != "f":
            continue
        is_frequent = any(rows_by_code.get(code, set()) is None for code in codes)
        rows = [] if is_frequent else _find_sentinels(table, name, codes, np.arange(row_count))[0].tolist()
        for code in codes:
            merged = {*rows, *(rows_by_code.get(code) or ())}
            rows_by_code[code] = None if is_frequent or len(merged) > limit else merged
    return {
        name: list(table.sentinels[name])
        for name in names
        if name in table.sentinels and all(map(rows_by_code.get, table.sentinels[name]))
    }


def find_sentinel_rows(table: Table, codes_by_column: Mapping[str, Sequence[float]]) -> Bools:
    """Return which rows hold one of these sentinels."""
    has_sentinel = np.zeros(len(table.frame), bool)
    for name, codes in codes_by_column.items():
        has_sentinel[_find_sentinels(table, name, codes, np.arange(len(table.frame)))[0]] = True
    return has_sentinel


def restore_sentinels(
    table: Table, rows: Ints, frame: pd.DataFrame, codes_by_column: Mapping[str, Sequence[float]]
) -> tuple[pd.DataFrame, Ints]:
    """Put these sentinels back into `frame`, the table's `rows`. Also return the positions that changed."""
    changed = np.zeros(len(rows), bool)
    for name, codes in codes_by_column.items():
        positions, sentinels = _find_sentinels(table, name, codes, rows)
        if len(positions):
            values = frame[name].to_numpy(float, copy=True)
            values[positions], changed[positions] = sentinels, True
            frame = frame.copy(deep=False)
            frame[name] = values
    return frame, np.flatnonzero(changed)


def _find_sentinels(table: Table, name: str, codes: Sequence[float], rows: Ints) -> tuple[Ints, Floats]:
    """Return the positions in `rows` whose missing value was one of `codes` in the source, and the codes."""
    positions = np.flatnonzero(table.frame[name].isna().to_numpy()[rows])
    if len(positions):
        reading = {"usual_decimal": table.reading.get("decimal", "point")}
        cells = extract_columns(table.get_cells(rows[positions], [name]))
        [column] = parse_columns([name], cells, reading, "number", notations=table.notations)
        if column.kind == "numbers":
            is_code = np.isin(column.values, codes)
            return positions[is_code], column.values[is_code].astype(float)
    return positions[:0], np.empty(0)
