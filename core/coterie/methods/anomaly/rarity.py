"""The rarity of a category's level: the fraction of rows whose level is at most as frequent.

That is a p-value: one of a thousand singleton vendors is not rare by it; the only singleton country is.
"""

import numpy as np
import pandas as pd

from coterie.arrays import Floats, Ints, State
from coterie.features.categories import EncodedColumn

MAX_P_VALUE = 0.02
"""Rarity is zero for a p-value at or above this."""


def get_level_indices(column: EncodedColumn, levels: list[str]) -> Ints:
    """Return each row's index in `levels`, or `len(levels)` for an unknown level."""
    indices = pd.Index(levels).get_indexer(pd.Index(column.levels))
    return np.where(indices < 0, len(levels), indices)[column.codes]


def fit_rarity(column: EncodedColumn, groups: Ints, global_group: int) -> State:
    """Count the levels in each group, and over all rows as the group `global_group`."""
    levels = list(dict.fromkeys(column.levels))
    codes, width = get_level_indices(column, levels), len(levels) + 1
    keys = np.concatenate([(groups * width + codes)[groups != global_group], global_group * width + codes])
    keys, counts = np.unique(keys, return_counts=True)
    key_groups = keys // width
    sizes = np.bincount(key_groups, counts)
    cumulative_counts = pd.Series(counts).groupby([key_groups, counts]).sum().groupby(level=0).cumsum()
    p_values = (
        cumulative_counts.reindex(pd.MultiIndex.from_arrays([key_groups, counts])).to_numpy()
        / sizes[key_groups]
    )
    # The probability of an unseen level is the total frequency of the singletons (Good 1953).
    unseen = (np.bincount(key_groups, counts == 1) + 1) / (sizes + 1)
    return {
        "levels": levels,
        "keys": keys,
        "counts": counts,
        "tails": p_values,
        "sizes": sizes,
        "unseen": unseen,
    }


def compute_rarity(state: State, column: EncodedColumn, groups: Ints) -> tuple[Floats, Ints]:
    """Return each row's log(MAX_P_VALUE / p-value), clipped at zero, and its level's training count."""
    keys = groups * (len(state["levels"]) + 1) + get_level_indices(column, state["levels"])
    indices = np.minimum(np.searchsorted(state["keys"], keys), len(state["keys"]) - 1)
    is_known = state["keys"][indices] == keys
    p_values = np.where(is_known, state["tails"][indices], state["unseen"][groups])
    return np.maximum(np.log(MAX_P_VALUE / p_values), 0), np.where(is_known, state["counts"][indices], 0)
