"""Which row of a joined table belongs to each row of the main one, with an account of the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from coterie.arrays import Ints
from coterie.io.values.words import quote_cell
from coterie.messages import format_count, format_list, format_percent
from coterie.tables.keys import KeyCodes, encode_keys, find_regrouped_digits
from coterie.tables.reshaping.base import format_level
from coterie.tables.table import Table

EXAMPLE_COUNT = 3
SEARCHED_ROWS = 200
"""How many rows are searched for distinct examples."""


@dataclass(frozen=True, eq=False)
class Matching:
    left: Table
    right: Table
    pairs: Sequence[tuple[str, str]]
    exact: KeyCodes
    loose_codes: Ints
    """As `exact.left`, but also for keys that equal one right key but for case, padding or punctuation."""

    @property
    def loose_rows(self) -> Ints:
        """The left rows that match only loosely."""
        if self.loose_codes is self.exact.left:
            return np.zeros(0, np.int64)
        return np.flatnonzero(self.loose_codes != self.exact.left)

    def get_codes(self, is_loose: bool) -> KeyCodes:
        return KeyCodes(self.loose_codes, self.exact.right) if is_loose else self.exact

    def find_conflicts(self, is_loose: bool, names: Sequence[str]) -> Ints:
        """Return the right rows that repeat a key in use with other values in the columns `names`."""
        codes = self.get_codes(is_loose)
        first_rows = codes.first_rows
        if len(first_rows) == np.count_nonzero(codes.right >= 0):
            return np.zeros(0, np.int64)
        is_used = np.bincount(codes.left + 1, minlength=len(first_rows) + 1) > 0
        is_used[0] = False
        values = self.right.frame[list(names)].set_axis(range(1, len(names) + 1), axis=1)
        is_new = ~pd.concat([pd.Series(codes.right), values], axis=1).duplicated().to_numpy()
        is_new[first_rows] = False
        return np.flatnonzero(is_new & is_used[codes.right + 1])

    def describe_matches(self, is_loose: bool) -> str:
        """Return how many rows match, with examples of those that do not."""
        unmatched = np.flatnonzero(self.get_codes(is_loose).left < 0)
        row_count = len(self.exact.left)
        key = format_list(left if left == right else f"{left} = {right}" for left, right in self.pairs)
        if not len(unmatched):
            return f"All {format_count(row_count, 'row')} match {self.right.name} on {key}."
        matched_count = row_count - len(unmatched)
        return (
            f"{matched_count:,} of {format_count(row_count, 'row')} "
            f"({format_percent(matched_count / row_count)}) "
            f"match {self.right.name} on {key}. It lacks {self.quote_keys(unmatched)}"
            f"{', among others' * (self._count_keys(unmatched) > EXAMPLE_COUNT)}."
        )

    def describe_loose_matches(self) -> str:
        rows = self.loose_rows
        match = self.get_codes(True).left_matches[rows[:1]]
        return (
            f"In {format_count(len(rows), 'row')}, the key differs only in case, padding or punctuation, as "
            f"{self.quote_keys(rows[:1])} from {self.quote_keys(match, on_right=True)}."
        )

    def describe_conflicts(self, rows: Ints) -> str:
        key_count = len(np.unique(self.exact.right[rows]))
        return (
            f"Different rows of {self.right.name} share {format_count(key_count, 'key')}, such as "
            f"{self.quote_keys(rows, on_right=True)}."
        )

    def quote_keys(self, rows: Ints, on_right: bool = False) -> str:
        return format_list(self._list_keys(rows, on_right)[:EXAMPLE_COUNT])

    def _count_keys(self, rows: Ints) -> int:
        return len(self._list_keys(rows, False))

    def _list_keys(self, rows: Ints, on_right: bool) -> list[str]:
        table, names = (self.right if on_right else self.left), [pair[on_right] for pair in self.pairs]
        cells = table.get_cells(rows[:SEARCHED_ROWS], list(dict.fromkeys(names)))
        keys = (
            "a blank key" if pd.isna(list(row)).any() else quote_cell(", ".join(map(format_level, row)))
            for row in cells.itertuples(index=False)
        )
        return list(dict.fromkeys(keys))


def match_rows(left: Table, right: Table, pairs: Sequence[tuple[str, str]]) -> Matching:
    exact = encode_keys(left, right, pairs)
    loose_codes = exact.left
    if len(unmatched := np.flatnonzero(exact.left < 0)):
        loose = encode_keys(left, right, pairs, is_loose=True, rows=unmatched)
        # A loose key that stands for several right keys matches none of them.
        keys = pd.Series(exact.right[loose.right >= 0]).groupby(loose.right[loose.right >= 0])
        codes_by_loose_code = np.append(np.where(keys.nunique() == 1, keys.first(), -1), -1)
        loose_codes = exact.left.copy()
        loose_codes[unmatched] = codes_by_loose_code[loose.left]
        rows = unmatched[loose_codes[unmatched] >= 0]
        right_rows = exact.first_rows[loose_codes[rows]]
        for pair in pairs:
            loose_codes[rows[find_regrouped_digits(left, right, pair, rows, right_rows)]] = -1
    return Matching(left, right, pairs, exact, loose_codes)
