"""Clusters compared: a grid of the columns that distinguish them, and one column's distribution in each."""

from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
import pandas as pd

from coterie.arrays import Floats, Ints
from coterie.evaluation.columns import Category, ColumnData, encode_category, to_epoch_days
from coterie.evaluation.traits import LEVEL_SPREAD, Trait, has_enough_values
from coterie.messages import format_percent
from coterie.tables.table import Table

MAX_COLUMNS = 18
MAX_CLUSTERS = 20
MAX_LEVELS = 8


@dataclass(frozen=True)
class Profile:
    """One row for each table column, and one entry for each cluster."""

    titles: tuple[str, ...]
    texts: list[list[str]]
    """Averages and shares in the user's units, with the whole table's last."""
    scores: Floats
    """The same as standard deviations from the whole table."""


@dataclass(frozen=True)
class Spread:
    """By cluster: its 5th, 25th, 50th, 75th and 95th percentiles, or its share of each level."""

    column: str
    values: Floats
    levels: tuple[str, ...] = ()
    is_date: bool = False


def build_profile(columns: ColumnData, labels: Ints, traits: list[list[Trait]]) -> Profile:
    """Compute each cluster's means and level shares in the columns of the strongest traits."""
    count = min(len(traits), MAX_CLUSTERS)
    ranked = [(trait.column, trait.level) for rank in zip_longest(*traits[:count]) for trait in rank if trait]
    ranked += [(name, None) for name in columns.names[:MAX_COLUMNS]]
    # One level of a binary column determines the other.
    binary_levels = {
        category.name: category.levels[1] for category in columns.categories if len(category.levels) == 2
    }
    shown = list(dict.fromkeys((name, binary_levels.get(name, level)) for name, level in ranked))
    titles, texts, scores = [], [], []
    for name, level in shown[:MAX_COLUMNS]:
        if level is None:
            values, spread = columns.get_values(name), columns.spread[columns.names.index(name)]
        else:
            category = columns.get_category(name)
            values = np.where(category.codes < 0, np.nan, category.codes == category.levels.index(level))
            spread = LEVEL_SPREAD
        column = pd.Series(values)
        summary = column.groupby(labels).agg(["mean", "count", "size"]).reindex(range(count))
        is_sparse = np.append(
            ~has_enough_values(summary["count"].to_numpy(), summary["size"].to_numpy()), False
        )
        means = np.append(summary["mean"], column.mean())
        titles.append(name if level is None else f"{name}: {level}{' (where known)' * column.hasnans}")
        texts.append(
            [_format_mean(columns, name, level, *cell) for cell in zip(means, is_sparse, strict=True)]
        )
        means[is_sparse] = np.nan
        scores.append((means - means[-1]) / spread)
    return Profile(tuple(titles), texts, np.array(scores))


def _format_mean(columns: ColumnData, name: str, level: str | None, mean: float, is_sparse: bool) -> str:
    if np.isnan(mean):
        return "blank"
    if is_sparse:
        return "few values"
    return columns.format_value(name, mean) if level is None else format_percent(mean)


def compute_spread(table: Table, name: str, labels: Ints, count: int) -> Spread:
    """Compute the distribution of the column `name` in each cluster, whether or not it is a feature."""
    cells, count = table.frame[name], min(count, MAX_CLUSTERS)
    is_date = cells.dtype.kind == "M"
    if (
        table.roles[name] != "category"
        and name != table.label
        and not is_date
        and cells.dtype.kind not in "fiu"
    ):
        numbers = pd.to_numeric(cells, errors="coerce")
        cells = numbers if numbers.count() > cells.count() / 2 else cells
    if is_date or (cells.dtype.kind in "fiu" and cells.nunique() > MAX_LEVELS):
        values = pd.Series(to_epoch_days(cells) if is_date else cells.to_numpy(np.float64, na_value=np.nan))
        quantiles = values.groupby(labels).quantile(np.array([0.05, 0.25, 0.5, 0.75, 0.95])).unstack()
        return Spread(name, quantiles.reindex(range(count)).to_numpy(), is_date=is_date)
    counts, levels = cross_tabulate(encode_category(name, cells), labels, count, MAX_LEVELS)
    return Spread(name, counts / np.maximum(1, counts.sum(axis=1, keepdims=True)), levels)


def cross_tabulate(
    category: Category, labels: Ints, count: int, max_levels: int
) -> tuple[Ints, tuple[str, ...]]:
    """Count the first `count` clusters' rows by level: the `max_levels` commonest, others, missing."""
    common = np.sort(np.argsort(-category.shares, kind="stable")[:max_levels])
    column_indices = np.full(len(category.levels) + 1, len(common))
    column_indices[common], column_indices[-1] = np.arange(len(common)), len(common) + 1
    shown, width = (labels >= 0) & (labels < count), len(common) + 2
    cell = labels[shown].astype(np.intp) * width + column_indices[category.codes[shown]]
    counts = np.bincount(cell, minlength=count * width).reshape(count, width)
    levels = np.array([*(category.levels[level] for level in common), "(other)", "(blank)"])
    return counts[:, counts.any(axis=0)], tuple(levels[counts.any(axis=0)].tolist())
