"""Stable row ids, which annotations attach to. A filter changes a row's position but not its id."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from coterie.arrays import Bools, Ints
from coterie.tables.reshaping.base import format_level
from coterie.tables.row_sets import decode_ids, encode_ids, encode_mask
from coterie.tables.table import Table

RowId = int | str

LAYOUT_OPTIONS = ("sheet", "skip_rows", "header")
"""The reading options that decide which line of a file is row 0."""


@dataclass(frozen=True)
class RowIds:
    """The id of each row of a table, by position."""

    namespace: str
    """What a row is. Ids of different namespaces are unrelated."""
    values: pd.Index

    @property
    def nbytes(self) -> int:
        return int(self.values.nbytes)

    def take(self, positions: Ints) -> RowIds:
        return RowIds(self.namespace, self.values.take(positions))

    def get_ids(self, positions: Collection[int] | Ints) -> list[RowId]:
        return self.values.take(np.fromiter(positions, np.int64, len(positions))).tolist()

    def get_key(self, position: int) -> str:
        """Return the id of the row at `position` as the key of a JSON object."""
        return str(self.values[position])

    def find_positions(self, ids: Collection[RowId]) -> Ints:
        """Return the position of each id, or -1 where the table lacks that row."""
        return self.values.get_indexer(pd.Index(list(ids)).astype(self.values.dtype))

    def build_mask(self, ids: Collection[RowId] | str) -> Bools:
        """Return whether each row of the table is among `ids`, which may be a row set."""
        mask = np.zeros(len(self.values) + 1, bool)
        mask[
            self.values.get_indexer(pd.Index(decode_ids(ids)))
            if isinstance(ids, str)
            else self.find_positions(ids)
        ] = True
        return mask[:-1]

    def encode_rows(self, mask: Bools) -> str:
        """Return the ids of the rows in `mask` as a row set."""
        if self.values.equals(pd.RangeIndex(len(mask))):
            return encode_mask(mask)
        return encode_ids(self.values.take(np.flatnonzero(mask)).to_numpy())

    def key_by_position[T](self, by_id: Mapping[str, T]) -> dict[str, T]:
        """Return the entries of the rows that the table has, keyed by position instead of id."""
        pairs = zip(self.find_positions(by_id).tolist(), by_id.values(), strict=True)
        return {str(position): value for position, value in pairs if position >= 0}

    def key_by_id[T](self, by_position: Mapping[str, T]) -> dict[str, T]:
        return {self.get_key(int(position)): value for position, value in by_position.items()}


def number_rows(table: Table) -> RowIds:
    """Return the ids of a table as read: its row numbers."""
    layout = [table.reading.get(name) for name in LAYOUT_OPTIONS]
    return RowIds(f"file {layout} of {len(table.frame)} rows", pd.RangeIndex(len(table.frame)))


def identify_by_key(table: Table, reshape_id: str, key_count: int = 1) -> RowIds:
    """Return the ids of an aggregated or transposed table: the values of its first columns, the key."""
    keys = table.frame.iloc[:, :key_count]
    rows = list(zip(*(column.tolist() for _, column in keys.items()), strict=True))
    names = pd.Index([", ".join(map(format_level, row)) for row in rows], dtype="str")
    if not names.is_unique:
        # Keys of different types, such as 1 and "1", can have the same spelling.
        names = pd.Index([", ".join(map(repr, row)) for row in rows], dtype="str")
    return RowIds(f"{reshape_id} by {', '.join(keys.columns)}", names)
