"""A table's original cells with the result columns appended, ready for a writer."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from coterie.io.cells import take_rows
from coterie.io.writers.export_table import ExportTable, deduplicate_names
from coterie.tables.table import Table

SOURCE_ROW = "source_row"


def append_columns(table: Table, added: Mapping[str, Any], rows: Any = None) -> ExportTable:
    """Return the table's original cells with the `added` columns appended.

    `rows` (positions or a mask) selects rows, and adds a `source_row` column with each row's 1-based number
    in the table as read. An added column has one value for each table row, or else for each selected row.
    """
    cells, index = table.frame if table.original is None else table.original, table.index
    total_count = len(table.frame)
    labelled_values = list(added.items())
    positions = None if rows is None else np.arange(total_count)[np.asarray(rows) if len(rows) else slice(0)]
    if positions is not None:
        cells, index = take_rows(cells, positions), None if index is None else index[positions]
        row_ids = np.arange(total_count) if table.row_ids is None else table.row_ids
        labelled_values.insert(0, (SOURCE_ROW, row_ids + 1))
    names = deduplicate_names([label for label, _ in labelled_values], table.roles)
    columns = {}
    for name, (_, values) in zip(names, labelled_values, strict=True):
        column = pd.Series(values)
        if positions is not None and len(column) == total_count:
            column = column.take(positions)
        if len(column) != len(cells):
            raise ValueError(f"added[{name!r}] has {len(column)} values for {len(cells)} rows")
        columns[name] = column.reset_index(drop=True)
    readings = ((name, table.column_readings.get(name, table.reading)) for name in table.roles)
    # Beside a decimal comma, the point in "1.234" separates thousands.
    untyped_columns = {
        name: table.roles[name] != "ignored"
        and table.get_kind(name) == "number"
        and reading.get("decimal") != "comma"
        for name, reading in readings
        if reading.get("format") in ("text", "arff")
    }
    return ExportTable(cells, pd.DataFrame(columns, index=pd.RangeIndex(len(cells))), untyped_columns, index)
