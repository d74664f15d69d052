"""A copy of the .h5ad file that a table was read from, with a result's values for each cell."""

import os
from collections.abc import Mapping
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd

from coterie.io.writers.h5ad import append_observations
from coterie.messages import InputError, Notice, format_list
from coterie.tables.source import Source
from coterie.tables.table import Table


def is_h5ad_path(path: str | os.PathLike[str]) -> bool:
    return os.fspath(path).lower().endswith(".h5ad")


def can_annotate(source: Source, table: Table) -> bool:
    """Return whether each row of `table` is a cell of the one .h5ad file `source`."""
    is_file = source.content is None or isinstance(source.content, bytes)
    return is_file and not source.parts and table.reading.get("format") == "h5ad" and table.matrix is not None


def build_annotated_copy(
    source: Source, table: Table, columns: Mapping[str, Any], embeddings: Mapping[str, np.ndarray]
) -> tuple[bytes, tuple[Notice, ...]]:
    """Return the file with `columns` in obs and `embeddings` in obsm. Both are by row of `table`.

    A cell that the table lacks, as after a filter, gets missing values.
    """
    if not can_annotate(source, table):
        raise InputError(
            "An .h5ad output is a copy of the input with the results added, so the input must be the path "
            "of one "
            ".h5ad file whose cells are the rows. Write .csv, .xlsx or .parquet.",
            "unknown-format",
        )
    assert table.matrix
    cells, rows = pd.RangeIndex(table.matrix.values.shape[0]), table.row_ids

    def align_rows(frame: pd.DataFrame) -> pd.DataFrame:
        return frame if rows is None else frame.convert_dtypes().set_axis(rows).reindex(cells)

    file = BytesIO(source.read_bytes())
    renamed = append_observations(
        file,
        align_rows(pd.DataFrame(columns, pd.RangeIndex(len(table.frame)))),
        {
            key: align_rows(pd.DataFrame(values)).to_numpy(float, na_value=np.nan)
            for key, values in embeddings.items()
        },
    )
    text = f"The file already has these names, so they became {format_list(renamed.values())}."
    return file.getvalue(), (Notice(text, "columns-renamed"),) * bool(renamed)
