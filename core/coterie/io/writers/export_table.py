"""The table that an export writes: the original cells, with the result columns appended."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from coterie.io.cells import Cells, extract_columns, get_column_names, is_text, make_unique_names, take_rows
from coterie.io.extended_cells import ExtendedCells
from coterie.io.values.words import is_full_match

# Literals that a numeric type holds without loss: no leading zero, and no more digits than its precision.
_INTEGER_PATTERN = r"^(0|-?[1-9]\d{0,18})$"
_DECIMAL_PATTERN = r"^-?((0|[1-9]\d{0,14})(\.\d*)?|\.\d+)([eE][-+]?\d{1,2})?$"


@dataclass(frozen=True, eq=False)
class ExportTable:
    """Original cells and result columns, row for row."""

    cells: Cells
    added: pd.DataFrame
    """The result columns under their exported names, on a default index."""
    untyped_columns: Mapping[str, bool] = field(default_factory=dict)
    """The columns that came from a text file, each with whether it may be cast to floating point."""
    index: pd.Index | None = None
    """The row labels of the caller's DataFrame."""

    @property
    def row_count(self) -> int:
        return len(self.added)

    @cached_property
    def index_columns(self) -> pd.DataFrame:
        """The named levels of `index`, renamed where another column has the name."""
        if self.index is None:
            return pd.DataFrame(index=self.added.index)
        levels = [level for level, name in enumerate(self.index.names) if name not in (None, "")]
        names = deduplicate_names(
            [self.index.names[level] for level in levels],
            [*get_column_names(self.cells), *self.added.columns],
        )
        # `get_level_values` would take a position for a name where the levels have integer names.
        labels = self.index.set_names([None] * self.index.nlevels)
        return pd.DataFrame(
            {name: labels.get_level_values(level) for name, level in zip(names, levels, strict=True)},
            index=self.added.index,
        )

    @property
    def names(self) -> list[str]:
        """The header of an exported file."""
        return [*self.index_columns.columns, *get_column_names(self.cells), *self.added.columns]

    def iterate_batches(self, row_count: int) -> Iterator[ExportTable]:
        """Yield batches of `row_count` rows, so that an export never holds a second copy of the table."""
        for start in range(0, self.row_count, row_count):
            stop = min(start + row_count, self.row_count)
            yield ExportTable(
                take_rows(self.cells, np.arange(start, stop)),
                self.added.iloc[start:stop].reset_index(drop=True),
                self.untyped_columns,
                None if self.index is None else self.index[start:stop],
            )

    def to_columns(self, typed: bool = False) -> list[pa.ChunkedArray]:
        """Return a column for each of `names`. `typed` casts numeric text where the cast is lossless."""
        columns = [
            *extract_columns(self.index_columns),
            *extract_columns(self.cells),
            *extract_columns(self.added),
        ]
        if not typed:
            return columns
        return [
            _cast_numeric_text(column, self.untyped_columns[name])
            if name in self.untyped_columns and is_text(column)
            else column
            for name, column in zip(self.names, columns, strict=True)
        ]

    def to_arrow(self) -> pa.Table:
        """Return the typed columns of an exported file."""
        return pa.table(self.to_columns(typed=True), names=self.names)

    def to_frame(self) -> pd.DataFrame:
        """Return the cells and the result columns, labelled by `index` if there is one."""
        cells = self.cells
        if not isinstance(cells, pd.DataFrame):
            arrow_table = self.to_arrow().select(cells.column_names)
            own_cells = cells.groups[0].cells if isinstance(cells, ExtendedCells) else None
            cells = arrow_table.to_pandas()
            for name, column in zip(arrow_table.column_names, arrow_table.columns, strict=True):
                if isinstance(own_cells, pd.DataFrame) and name in own_cells:
                    cells[name] = own_cells[name].reset_index(drop=True)
                elif column.null_count and pa.types.is_integer(column.type):
                    cells[name] = pd.array(
                        column.to_pylist(), "UInt64" if column.type == pa.uint64() else "Int64"
                    )
        frame = pd.concat([cells.set_axis(self.added.index), self.added], axis=1)
        return frame if self.index is None else frame.set_axis(self.index)


def _cast_numeric_text(column: pa.ChunkedArray, allow_float: bool) -> pa.ChunkedArray:
    nullable = pc.if_else(pc.equal(column, ""), None, column)
    candidates = [(_INTEGER_PATTERN, pa.int64()), *([(_DECIMAL_PATTERN, pa.float64())] * allow_float)]
    for pattern, data_type in candidates:
        if is_full_match(nullable, pattern) and nullable.null_count < len(nullable):
            try:
                return nullable.cast(data_type)
            except pa.ArrowInvalid:
                break
    return nullable


def deduplicate_names(labels: Iterable[Any], existing: Collection[str]) -> list[str]:
    """Return names for new columns that differ from the `existing` names in more than case.

    Spreadsheets and databases treat "Cluster" and "cluster" as one name.
    """
    names, folded = make_unique_names(labels), {name.casefold() for name in existing}
    return make_unique_names(names, [*existing, *(name for name in names if name.casefold() in folded)])


def build_export_table(frame: pd.DataFrame) -> ExportTable:
    """Return an export table of a computed DataFrame, without its index."""
    cells = frame.set_axis(make_unique_names(frame.columns), axis=1).reset_index(drop=True)
    return ExportTable(cells, pd.DataFrame(index=cells.index))
