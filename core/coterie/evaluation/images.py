"""Detection of tables whose rows are square images, so that rows and patterns can be drawn as images."""

import math
import re

import numpy as np

from coterie.tables.table import Table

MIN_SIDE = 6
SAMPLE_ROWS = 500


def find_pixel_columns(table: Table) -> list[str]:
    """Return the pixel columns in row-major order, or an empty list if the rows are not images.

    They are a square number of columns whose names differ only in their digits. Unlike the steps of a series,
    each is closer to the column at a lag of one side, which is the pixel below it, than to the column at half
    that lag.
    """
    columns_by_stem: dict[str, list[str]] = {}
    dtypes = table.frame.dtypes.to_dict()
    for name in table.roles:
        if dtypes[name].kind in "fiu":
            columns_by_stem.setdefault(re.sub(r"\d+", "", name), []).append(name)
    names = max(columns_by_stem.values(), key=len, default=[])
    side = math.isqrt(len(names))
    if side < MIN_SIDE or side**2 != len(names):
        return []
    rows = table.frame[names].iloc[:: len(table.frame) // SAMPLE_ROWS + 1].to_numpy(float, na_value=0)
    vertical_difference, half_row_difference = (
        np.abs(rows[:, lag:] - rows[:, :-lag]).mean() for lag in (side, side // 2)
    )
    return names if vertical_difference < 0.8 * half_row_difference else []
