"""A table's columns in the user's units, arranged for comparing groups of rows with the whole table."""

import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from coterie.arrays import Floats, Ints
from coterie.messages import format_number
from coterie.tables.table import Table

SAMPLE_ROWS = 20_000
SECONDS_PER_DAY = 86_400


@dataclass(frozen=True)
class Category:
    name: str
    levels: tuple[str, ...]
    codes: Ints
    """-1 for a missing value."""
    shares: Floats
    """Of the rows that have a level."""


@dataclass(frozen=True)
class ColumnData:
    names: tuple[str, ...]
    """The number columns, then the dates, which count days from 1970."""
    dates: frozenset[str]
    values: Floats
    bounds: Floats
    """Each column's 1st and 99th percentile. Comparisons clip to them, to limit the effect of outliers."""
    centre: Floats
    spread: Floats
    categories: tuple[Category, ...]
    vectors: tuple[pd.Series, ...] = ()
    """Embeddings. They choose typical rows, and give no traits: a single dimension means nothing."""

    def compute_z_scores(self, rows: Ints, columns: Ints | slice = slice(None)) -> Floats:
        """Return the z-scores of the clipped values; NaN for a missing value."""
        clipped = np.clip(self.values[rows][:, columns], *self.bounds[:, columns])
        return (clipped - self.centre[columns]) / self.spread[columns]

    def rename_columns(self, get_name: Callable[[str], str]) -> ColumnData:
        """Return the same arrays under other column names, which must be distinct."""
        return replace(
            self,
            names=tuple(map(get_name, self.names)),
            dates=frozenset(map(get_name, self.dates)),
            categories=tuple(replace(one, name=get_name(one.name)) for one in self.categories),
        )

    def get_values(self, name: str) -> Floats:
        return self.values[:, self.names.index(name)]

    def get_category(self, name: str) -> Category:
        return next(category for category in self.categories if category.name == name)

    def format_value(self, name: str, value: float, exact: bool = False) -> str:
        """Format a value of the column `name`: a date, a year or a number, rounded unless `exact`."""
        if not np.isfinite(value):
            return "blank"
        if name in self.dates:
            return str(np.datetime64(round(value * SECONDS_PER_DAY), "s").astype("datetime64[D]"))
        # Years are the one kind of number that nobody writes with a thousands separator.
        low, high = self.bounds[:, self.names.index(name)]
        text = f"{value:,.12g}" if exact else format_number(value)
        return text.replace(",", "") if 1800 < low < high < 2100 else text


def extract_columns(table: Table, omitted: Collection[str] = ()) -> ColumnData:
    """Extract the number, date and category columns of `table`, with their robust statistics."""
    numbers = [name for name in table.get_columns("number") if name not in omitted]
    dates, frame = table.get_columns("date"), table.frame
    values = frame[numbers].to_numpy(np.float64, na_value=np.nan)
    if dates:
        values = np.column_stack([values, *(to_epoch_days(frame[name]) for name in dates)])
    if np.isinf(values).any():
        values = np.where(np.isinf(values), np.nan, values)
    # Evenly spaced order statistics of each column, which do not depend on the order of the rows.
    step = max(1, len(values) // SAMPLE_ROWS)
    sample = np.empty_like(values[step // 2 :: step], order="F")
    for index, column in enumerate(values.T):
        sample[:, index] = np.sort(column)[step // 2 :: step]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        known_counts = np.count_nonzero(~np.isnan(sample), axis=0)
        bounds = np.take_along_axis(
            sample, np.round(np.outer([0.01, 0.99], known_counts - 1)).astype(int), axis=0
        )
        # A column that is nearly always one value keeps its whole range.
        bounds = np.where(
            bounds[0] < bounds[1], bounds, [np.nanmin(sample, axis=0), np.nanmax(sample, axis=0)]
        )
        clipped = np.clip(sample, *bounds)
        centre, spread = np.nanmean(clipped, axis=0), np.nanstd(clipped, axis=0)
    categories = tuple(encode_category(name, frame[name]) for name in table.get_columns("category"))
    spread = np.where(spread > 0, spread, np.inf)
    vectors = tuple(frame[name] for name in table.get_columns("vector"))
    return ColumnData(
        (*numbers, *dates), frozenset(dates), values, bounds, centre, spread, categories, vectors
    )


def to_epoch_days(dates: pd.Series) -> Floats:
    """Convert datetimes to days since 1970 in local time; NaN for a missing value."""
    naive = dates.dt.tz_localize(None)
    return ((naive - pd.Timestamp(0).as_unit("s")) / pd.Timedelta(days=1)).to_numpy(
        np.float64, na_value=np.nan
    )


def encode_category(name: str, cells: pd.Series) -> Category:
    """Encode `cells` as levels and integer codes."""
    categorical = pd.Categorical(cells)
    counts = np.bincount(categorical.codes[categorical.codes >= 0], minlength=len(categorical.categories))
    levels = tuple(
        f"{level:g}" if isinstance(level, float) else str(level) for level in categorical.categories
    )
    return Category(name, levels, categorical.codes, counts / max(1, int(counts.sum())))
