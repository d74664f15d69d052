"""Adding columns to a table whose rows stay as they are."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa

from coterie.io.extended_cells import ColumnGroup, extend_cells
from coterie.io.limits import check_shape
from coterie.io.values.words import encode_words
from coterie.messages import Notice
from coterie.tables.build import to_frame_values
from coterie.tables.columns import Column
from coterie.tables.roles import infer_roles
from coterie.tables.table import Role, Table


def extend_table(table: Table, added: Table, cells: ColumnGroup, notices: Sequence[Notice]) -> Table:
    """Return `table` with the columns of `added`, whose original cells are `cells`."""
    check_shape(table.name, len(table.frame), len(table.roles) + len(added.roles))
    return replace(
        table,
        frame=pd.concat([table.frame, added.frame], axis=1),
        roles={**table.roles, **added.roles},
        reasons={**table.reasons, **added.reasons},
        notices=(*table.notices, *notices),
        label=table.label or added.label,
        original=extend_cells(table.frame if table.original is None else table.original, cells),
        sentinels={**table.sentinels, **added.sentinels},
        notations={**table.notations, **added.notations},
        column_labels={**table.column_labels, **added.column_labels},
        value_labels={**table.value_labels, **added.value_labels},
        column_readings={**table.column_readings, **dict.fromkeys(added.roles, added.reading)},
        as_read=None,
    )


def infer_word_column(name: str, cells: pa.ChunkedArray) -> tuple[Any, Role]:
    """Return text as the frame holds it, with the role that a file's column of it would get."""
    column = Column(name, "words", encode_words(cells))
    [(role, _)] = infer_roles([column], has_header=False)
    # A column that is constant in this file may vary in the next.
    role = "category" if role == "ignored" else role
    return to_frame_values(column, role, []), role
