"""The features that stand for missing cells, for methods that do not use imputed values."""

import numpy as np

from coterie.arrays import Bools, Ints, State
from coterie.features.blocks.base import discover_blocks
from coterie.tables.table import Table


def find_missing_features(state: State, table: Table, rows: Ints) -> Bools | None:
    """Return a mask over the features of `rows` under the preparation `state`, or None if none is missing."""
    masks, widths = list[Bools](), list[int]()
    for block in discover_blocks():
        if block.state_key in state:
            masks += block.find_missing(block.read_fitted_columns(table, state))
            widths += map(len, block.get_feature_names(state).values())
    by_column = np.vstack(masks)[:, rows]
    return np.repeat(by_column.T, widths, axis=1) if by_column.any() else None
