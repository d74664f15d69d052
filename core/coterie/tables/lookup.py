"""The values that a join adds: one row of the joined table for each key, spread over the main table's
rows."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from coterie.arrays import Ints
from coterie.io.cells import extract_columns, make_unique_names, select_columns
from coterie.io.extended_cells import ColumnGroup
from coterie.messages import Notice
from coterie.tables.aggregation import aggregate_column
from coterie.tables.extension import infer_word_column
from coterie.tables.keys import KeyCodes
from coterie.tables.table import Role, Table

ROW_COUNT = "joined rows"
PROBED_ROWS = 5000
"""How many rows decide whether an id of the joined table repeats enough to be a category."""


def combine_repeats(
    right: Table, names: list[str], codes: KeyCodes, treatment: str | None
) -> tuple[Table, Ints]:
    """Return the columns `names` of `right`, combined by key, and each left row's position there or -1."""
    roles = {name: right.roles[name] for name in names}
    cells = select_columns(right.frame if right.original is None else right.original, names)
    lookup = replace(right, frame=right.frame[names], roles=roles, original=cells)
    if treatment in (None, "first"):
        return lookup, codes.left_matches
    keyed_rows = np.flatnonzero(codes.right >= 0)
    groups = codes.right[keyed_rows]
    if treatment == "last":
        return lookup, np.append(pd.Series(keyed_rows).groupby(groups).max(), -1)[codes.left]
    columns = {
        name: aggregate_column(
            right,
            name,
            str(treatment) if right.get_kind(name) == "number" else "commonest",
            keyed_rows,
            groups,
        )
        for name in names
    }
    [count_name] = make_unique_names([ROW_COUNT], names)
    frame = pd.DataFrame(columns | {count_name: np.bincount(groups)})
    reasons = {**right.reasons, count_name: "How many rows share the key."}
    return replace(
        lookup, frame=frame, roles=roles | {count_name: "number"}, reasons=reasons, original=frame
    ), codes.left


def look_up_rows(table: Table, lookup: Table, rows: Ints) -> tuple[Table, ColumnGroup, dict[str, str]]:
    """Return the `rows` of `lookup` as columns to add to `table`, their cells, and the names that changed."""
    new_names = dict(zip(lookup.roles, make_unique_names(lookup.roles, table.roles), strict=True))
    has_gaps = bool(rows.min() < 0)
    values, roles, reasons = {}, {}, {}
    for name, new_name in new_names.items():
        column, roles[new_name] = _convert_repeated_id(lookup, name, rows)
        if has_gaps and roles[new_name] == "id" and column.dtype.kind in "iu":
            column = column.convert_dtypes()
        array = column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
        values[new_name] = (
            pd.api.extensions.take(array, rows, allow_fill=True) if has_gaps else array.take(rows)
        )
        reason = lookup.reasons[name] if roles[new_name] == lookup.roles[name] else "It repeats once joined."
        reasons[new_name] = reason if isinstance(reason, Notice) else f"From {lookup.name}. {reason}"

    def rename_keys[T](by_name: Mapping[str, T]) -> dict[str, T]:
        return {new_names[name]: value for name, value in by_name.items() if name in new_names}

    added = Table(
        lookup.name,
        pd.DataFrame(values, copy=False),
        roles,
        reasons,
        label=new_names.get(lookup.label or ""),
        reading=lookup.reading,
        sentinels=rename_keys(lookup.sentinels),
        notations=rename_keys(lookup.notations),
        column_labels=rename_keys(lookup.column_labels),
        value_labels=rename_keys(lookup.value_labels),
    )
    cells = pa.table(extract_columns(lookup.original), names=list(new_names.values()))
    return added, ColumnGroup(cells, rows), {name: new for name, new in new_names.items() if name != new}


def _convert_repeated_id(lookup: Table, name: str, rows: Ints) -> tuple[pd.Series, Role]:
    """Return a column and its role. A product's name is an id in the list, and a category in the sales."""
    column, role = lookup.frame[name], lookup.roles[name]
    if role != "id" or not isinstance(column.dtype, pd.StringDtype) or lookup.has_reason(name, "assigned"):
        return column, role
    probed_rows = rows[:: len(rows) // PROBED_ROWS + 1]
    [cells] = extract_columns(column.take(probed_rows[probed_rows >= 0]).to_frame())
    if infer_word_column(name, cells)[1] != "category":
        return column, role
    return column.astype("category"), "category"
