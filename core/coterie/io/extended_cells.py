"""A table's original cells beside those of joined or computed columns, without a copy of either."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd
import pyarrow as pa

from coterie.arrays import Ints
from coterie.io.cells import Cells, extract_columns, get_column_names, select_columns, take_rows
from coterie.io.lazy_cells import LazyCells


@dataclass(frozen=True, eq=False)
class ColumnGroup:
    cells: Cells
    rows: Ints | None = None
    """For each row, its position in `cells`, or -1 for empty cells. None if that is its own position."""

    def take(self, rows: Ints) -> ColumnGroup:
        if self.rows is None:
            return ColumnGroup(take_rows(self.cells, rows))
        return ColumnGroup(self.cells, self.rows[rows])

    def extract_columns(self, names: Sequence[str]) -> dict[str, pa.ChunkedArray]:
        """Return those of `names` that it holds."""
        held_names = set(get_column_names(self.cells))
        if not (names := [name for name in names if name in held_names]):
            return {}
        columns = extract_columns(select_columns(self.cells, names))
        if self.rows is not None:
            indices = pa.array(self.rows, mask=self.rows < 0)
            columns = [column.take(indices) for column in columns]
        return dict(zip(names, columns, strict=True))


@dataclass(frozen=True, eq=False)
class ExtendedCells(LazyCells):
    groups: tuple[ColumnGroup, ...]
    """The table's own cells first."""
    names: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.groups[0].cells)

    @property
    def column_names(self) -> list[str]:
        return list(self.names)

    @property
    def nbytes(self) -> int:
        return sum(
            int(
                cells.memory_usage().sum() if isinstance(cells := group.cells, pd.DataFrame) else cells.nbytes
            )
            + (0 if group.rows is None else group.rows.nbytes)
            for group in self.groups
        )

    def select(self, names: Sequence[str]) -> Self:
        return replace(self, names=tuple(names))

    def take(self, rows: Ints) -> Self:
        return replace(self, groups=tuple(group.take(rows) for group in self.groups))

    def to_arrow(self) -> pa.Table:
        columns: dict[str, pa.ChunkedArray] = {}
        for group in self.groups:
            columns |= group.extract_columns(self.names)
        return pa.table({name: columns[name] for name in self.names})


def extend_cells(cells: Cells, group: ColumnGroup) -> ExtendedCells:
    """Return `cells` with the columns of `group` after them."""
    groups = cells.groups if isinstance(cells, ExtendedCells) else (ColumnGroup(cells),)
    return ExtendedCells((*groups, group), (*get_column_names(cells), *get_column_names(group.cells)))
