"""A table that comes back from its caller, who may have edited its frame or its roles."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from coterie.arrays import Ints
from coterie.io.cells import extract_columns, take_rows
from coterie.tables.build import apply_roles, build_table_from_frame, is_valid_dtype
from coterie.tables.frames import copy_as_frame
from coterie.tables.table import Table


def apply_edits(table: Table) -> Table:
    """Return the table as it now stands. An unedited column keeps its role and its original cells."""
    unedited = table.as_read
    if unedited is not None and not table.frame.equals(unedited):
        table = _rebuild_table(table, unedited)
    table = replace(table, frame=table.frame.reset_index(drop=True), roles=dict(table.roles), as_read=None)
    table.require_columns(list(table.roles))
    dtypes = table.frame.dtypes.to_dict()
    changed_roles = {
        name: role for name, role in table.roles.items() if not is_valid_dtype(dtypes[name], role)
    }
    return apply_roles(table, changed_roles, None) if changed_roles else table


def _trace_rows(edited: pd.Index, unedited: pd.Index) -> Ints | None:
    """Return the position that each edited row had, which its label still tells after a filter or sort."""
    if edited.equals(unedited):
        return np.arange(len(edited))
    if not unedited.is_unique or edited.dtype != unedited.dtype:
        return None
    rows = unedited.get_indexer(edited)
    return rows if (rows >= 0).all() else None


def _rebuild_table(table: Table, unedited: pd.DataFrame) -> Table:
    frame, index = copy_as_frame(table.frame)
    rows = _trace_rows(table.frame.index, unedited.index)
    traced = unedited.iloc[:0] if rows is None else unedited.take(rows).reset_index(drop=True)
    intact_names = {name for name in frame if name in traced and frame[name].equals(traced[name])}
    retyped = build_table_from_frame(table.name, frame[[name for name in frame if name not in intact_names]])
    roles, reasons = dict(retyped.roles), dict(retyped.reasons)
    for name in frame:
        role = table.roles.get(name)
        is_kept = name in intact_names or table.has_reason(name, "assigned")
        if role and (is_kept or (role != "ignored" and frame[name].dtype == unedited[name].dtype)):
            roles[name], reasons[name] = role, table.reasons[name]
    cells = dict(zip(frame, extract_columns(frame), strict=True))
    if rows is not None and intact_names and table.original is not None:
        originals = zip(unedited, extract_columns(take_rows(table.original, rows)), strict=True)
        cells |= {name: column for name, column in originals if name in intact_names}
    for name, role in retyped.roles.items():
        if roles[name] == role or not is_valid_dtype(frame[name].dtype, roles[name]):
            frame[name] = retyped.frame[name]
    return replace(
        table,
        frame=frame,
        roles={name: roles[name] for name in frame},
        reasons=reasons,
        label=table.label if table.label in frame else None,
        original=pa.table(cells),
        row_ids=rows,
        matrix=None if rows is None else table.matrix,
        index=index,
    )
