"""The cells of a text file, parsed lazily from the file's bytes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
from pyarrow import csv

from coterie.arrays import Ints
from coterie.io.lazy_cells import LazyCells


def split_cells(
    text: pa.Buffer, separator: str, width: int, has_quotes: bool, column_indices: Sequence[int] = ()
) -> pa.Table:
    """Parse lines of `width` cells into text columns, with null for an empty cell."""
    names = list(map(str, range(width)))
    return csv.read_csv(
        pa.BufferReader(text),
        # Blocks grow with the width, or a wide table would be split into very many tiny arrays.
        csv.ReadOptions(column_names=names, block_size=max(2**22, width * 2**13)),
        csv.ParseOptions(delimiter=separator, newlines_in_values=has_quotes, ignore_empty_lines=width > 1),
        csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            include_columns=[names[index] for index in column_indices],
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )


@dataclass(frozen=True, eq=False)
class Lines(LazyCells):
    content: bytes
    line_offsets: Ints
    """The offset of each line, and of the end of the last."""
    separator: str
    width: int
    rows: Ints
    """The line index of each row."""
    column_indices: dict[str, int]
    """The index of each column within a line."""

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def column_names(self) -> list[str]:
        return list(self.column_indices)

    @property
    def nbytes(self) -> int:
        return len(self.content) + self.line_offsets.nbytes + self.rows.nbytes

    def select(self, names: Sequence[str]) -> Self:
        return replace(self, column_indices={name: self.column_indices[name] for name in names})

    def take(self, rows: Ints) -> Self:
        return replace(self, rows=self.rows[rows])

    def to_arrow(self) -> pa.Table:
        if not len(self) or not self.column_indices:
            return pa.table({name: pa.array([], pa.string()) for name in self.column_indices})
        if (np.diff(self.rows) == 1).all():
            text = pa.py_buffer(self.content)[
                self.line_offsets[self.rows[0]] : self.line_offsets[self.rows[-1] + 1]
            ]
        else:
            spans = zip(
                self.line_offsets[self.rows].tolist(), self.line_offsets[self.rows + 1].tolist(), strict=True
            )
            text = pa.py_buffer(b"\n".join(self.content[start:end] for start, end in spans))
        cells = split_cells(text, self.separator, self.width, False, list(self.column_indices.values()))
        return cells.rename_columns(self.column_names)
