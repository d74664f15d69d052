"""A category column as integer codes, and the choice of the levels that are kept."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from coterie.arrays import Ints
from coterie.tables.reshaping.base import format_level

MIN_LEVEL_SHARE = 0.01
MAX_LEVELS = 50
OTHER, BLANK = "(other)", "(blank)"


@dataclass(frozen=True)
class EncodedColumn:
    codes: Ints
    levels: list[str]
    """The last is BLANK."""


def encode_column(column: pd.Series) -> EncodedColumn:
    codes, values = pd.factorize(column)
    return EncodedColumn(
        np.where(codes < 0, len(values), codes), [*map(format_level, values.tolist()), BLANK]
    )


def choose_levels(column: EncodedColumn) -> tuple[list[str], int]:
    """Return the levels that get an indicator, most frequent first, and how many others were pooled."""
    counts = pd.Series(np.bincount(column.codes, minlength=len(column.levels)), column.levels)
    counts = counts[counts > 0].groupby(level=0).sum().sort_values(ascending=False, kind="stable")
    frequent_count = min(int((counts >= max(2, MIN_LEVEL_SHARE * len(column.codes))).sum()), MAX_LEVELS)
    if len(counts) - frequent_count < 2:
        return counts.index.tolist(), 0
    return list(dict.fromkeys([*counts.index[:frequent_count], OTHER])), len(counts) - frequent_count
