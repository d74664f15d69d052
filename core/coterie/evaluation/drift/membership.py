"""Movement of rows between clusters. Ids are stored only as hashes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from coterie.arrays import Bools, Ints, State
from coterie.tables.names import normalize_name, suggests_id
from coterie.tables.table import Table

UNMATCHED = -2


@dataclass(frozen=True)
class Moves:
    column: str
    previous: Ints
    """By new row: its fitted cluster, or UNMATCHED."""
    counts: Ints
    """One row for each fitted cluster and one column for each present one; noise is the last of both."""
    new: int
    gone: int

    @property
    def matched(self) -> int:
        return int(self.counts.sum())

    @property
    def stayed(self) -> int:
        return int(self.counts.trace())


def find_id_column(table: Table) -> str | None:
    """Return a unique id column. A mere row counter is skipped, as it would match unrelated rows."""
    for name in table.get_columns("id"):
        ids = table.frame[name].dropna()
        is_counter = ids.dtype.kind in "iu" and ids.max() - ids.min() < len(table.frame)
        if len(ids) and not (is_counter and not suggests_id(normalize_name(name))) and ids.is_unique:
            return name
    return None


def build_membership(table: Table, column: str, labels: Ints, is_scored: Bools) -> State:
    """Return the sorted id hashes of the scored rows, with their cluster labels."""
    has_id = is_scored & table.frame[column].notna().to_numpy()
    hashes = _hash_ids(table.frame[column][has_id])
    order = np.argsort(hashes)
    return {"column": column, "hashes": hashes[order], "labels": labels[has_id][order].astype(np.int32)}


def compute_moves(members: State, table: Table, labels: Ints, is_scored: Bools, k: int) -> Moves | None:
    """Match the new rows to `members` by id. Return None if the id column is absent or no id matches."""
    if (column := members["column"]) not in table.roles or not len(members["hashes"]):
        return None
    rows = np.flatnonzero(is_scored & table.frame[column].notna().to_numpy())
    hashes = _hash_ids(table.frame[column].take(rows))
    indices = np.minimum(np.searchsorted(members["hashes"], hashes), len(members["hashes"]) - 1)
    is_matched = members["hashes"][indices] == hashes
    if not is_matched.any():
        return None
    previous, counts = np.full(len(labels), UNMATCHED), np.zeros((k + 1, k + 1), np.int64)
    previous[rows[is_matched]] = members["labels"][indices[is_matched]]
    np.add.at(counts, (previous[rows[is_matched]], labels[rows[is_matched]]), 1)
    gone = len(members["hashes"]) - len(np.unique(indices[is_matched]))
    return Moves(column, previous, counts, int((~is_matched).sum()), gone)


def _hash_ids(ids: pd.Series) -> np.ndarray:
    """Hash each id's text, so that 17850 is the same id as a number and as a string."""
    return pd.util.hash_array(ids.astype("str").to_numpy(object), categorize=False)
