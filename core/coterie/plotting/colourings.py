"""Colouring a map by any column of the table."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from coterie.arrays import Floats
from coterie.evaluation.columns import Category
from coterie.features.numbers import read_numbers
from coterie.plotting.colour_encoding import LEGEND_ENTRIES, Colouring, Gradient, Groups
from coterie.tables.table import Table

# A number column with no more values than this is a set of classes, such as digits or ratings.
MAX_DISCRETE_VALUES = 12
FIRST_ANNOTATION_COLOUR = 7
DAYS_PER_YEAR = 365.2425
MIN_SIZE_FACTOR, MAX_SIZE_FACTOR = 0.6, 3.0


def colour_by_column(table: Table, name: str) -> Colouring:
    """Return a colouring by the column `name`: a gradient for numbers and dates, else groups."""
    column = table.frame[name]
    if column.dtype.kind == "M":
        years = column.dt.year + (column.dt.day_of_year - 1 + column.dt.hour / 24) / DAYS_PER_YEAR
        return Gradient(years.to_numpy(float, na_value=np.nan), f"{name} (year)")
    codes, levels = column.factorize()
    is_number = column.dtype.kind in "fiu"
    if is_number and len(levels) > (
        LEGEND_ENTRIES if table.roles[name] == "category" else MAX_DISCRETE_VALUES
    ):
        return Gradient(column.to_numpy(float, na_value=np.nan), name)
    common = np.argsort(-np.bincount(codes[codes >= 0], minlength=len(levels)), kind="stable")[
        :LEGEND_ENTRIES
    ]
    common = np.array(sorted(common, key=lambda code: levels[code] if is_number else str(levels[code])), int)
    group_codes = np.full(len(levels) + 1, -1)
    group_codes[common] = np.arange(len(common))
    names = [f"{levels[code]:.15g}" if is_number else str(levels[code]) for code in common]
    rest = "Blank" if len(names) == len(levels) else "Other"
    return Groups(group_codes[codes], names, range(len(names)), rest, has_map_labels=False)


def list_colour_offsets(annotations: Sequence[Category]) -> list[int]:
    """Return the palette index of each annotation's first level. They follow those of the first clusters."""
    level_counts = (len(annotation.levels) for annotation in annotations)
    return list(accumulate(level_counts, initial=FIRST_ANNOTATION_COLOUR))[:-1]


def colour_by_annotations(annotations: Sequence[Category]) -> dict[str, Groups]:
    """Return a colouring for each annotation by its name, in the colours of its bar on the heatmap."""
    return {
        one.name: Groups(
            one.codes, one.levels, range(offset, offset + len(one.levels)), "Blank", has_map_labels=False
        )
        for one, offset in zip(annotations, list_colour_offsets(annotations), strict=True)
    }


def size_by_column(table: Table, name: str) -> tuple[Floats, float, float]:
    """Return each row's marker diameter as a factor, and the values that get the least and the greatest.

    The area is linear in the value, between the 1st and the 99th percentile. A missing value gets the least.
    """
    values = read_numbers(table.frame, [name], [])[0][0]
    known = values[~np.isnan(values)]
    low, high = np.percentile(known, [1, 99]) if len(known) else (0.0, 0.0)
    shares = np.nan_to_num(np.clip((values - low) / ((high - low) or 1), 0, 1))
    areas = MIN_SIZE_FACTOR**2 + shares * (MAX_SIZE_FACTOR**2 - MIN_SIZE_FACTOR**2)
    return np.sqrt(areas).astype(np.float32), float(low), float(high)


def build_uniform_colouring(row_count: int) -> Groups:
    """Return a colouring that puts all rows in one group."""
    return Groups(np.zeros(row_count, np.int8), ["All rows"], [0])
