"""The two-way clustered heatmap: rows and columns, each ordered by its own dendrogram."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from coterie.arrays import Floats, Ints
from coterie.engine.declarations import Param
from coterie.evaluation.columns import Category
from coterie.features.matrix import Features
from coterie.tables.table import Table

MAX_ROWS = 200
RANKING_ROWS = 2000
"""Columns are ranked on an evenly spaced sample of about this many rows."""
COUNTS_SKEW = 2
"""Where the mean of all cells is this many times their median, they are counts or the like, whose variance
only follows their size until they are logged."""

COLUMNS = Param("columns", "Columns shown", int, 50, "The most columns to draw.", low=2, high=300)
PICK = Param(
    "pick",
    "Which columns",
    str,
    "varied",
    "Those that vary most owe nothing to the clusters. Those that tell them apart show blocks even in noise.",
    choices=("varied", "telling"),
)


@dataclass(frozen=True)
class Tree:
    """A dendrogram. Each merge has a row with its bracket's four corners. Leaves are at 0, 1, 2, ..."""

    positions: Floats
    heights: Floats


@dataclass(frozen=True)
class Heatmap:
    """The heatmap's data, all in display order."""

    rows: Ints
    """Positions in the table."""
    labels: Ints
    frame: pd.DataFrame
    """The original values, transposed: indexed by column name, with the rows' names as columns."""
    scores: Floats
    """The same cells as prepared, in standard deviations from their column's mean."""
    row_tree: Tree
    column_tree: Tree
    reading: str
    annotations: tuple[Category, ...] = ()
    """Columns that describe the rows, each drawn as a bar. Their codes are in display order."""


def build_heatmap(table: Table, features: Features, labels: Ints, columns: int, pick: str) -> Heatmap:
    """Select and order the rows and columns to draw. `labels` has one entry for each feature row."""
    ranking_rows = np.arange(0, len(labels), len(labels) // RANKING_ROWS + 1)
    sample, chosen = features.values[ranking_rows], np.arange(len(features.names))
    if len(chosen) > columns:
        if pick == "telling":
            column_scores = _compute_explained_variance(sample, labels[ranking_rows])
        else:
            column_scores = _compute_variances(table, features, ranking_rows)
        chosen = np.sort(np.argsort(-column_scores, kind="stable")[:columns])
    entries = sample_rows(labels)
    centre, deviation = sample[:, chosen].mean(axis=0), sample[:, chosen].std(axis=0)
    scores = (features.values[np.ix_(entries, chosen)] - centre) / np.where(deviation > 0, deviation, np.inf)
    row_order, row_tree = order_by_linkage(features.values[entries], labels[entries])
    column_order, column_tree = order_by_linkage(scores.T, np.zeros(len(chosen), int))
    reading = _build_caption(len(entries), len(labels), len(chosen), len(features.names), pick)
    entries, chosen = entries[row_order], chosen[column_order]
    rows = features.rows[entries]
    names = (
        table.get_cells(rows, [key])[key].astype("str").fillna("") if (key := table.id_column) else rows + 1
    )
    frame = pd.DataFrame(
        _get_original_values(table, features, entries, chosen).T,
        pd.Index([features.names[column] for column in chosen], name="column"),
        [str(name) if key else f"Row {name}" for name in names],
    )
    return Heatmap(
        rows,
        labels[entries],
        frame,
        scores[np.ix_(row_order, column_order)].T,
        row_tree,
        column_tree,
        reading,
    )


def sample_rows(labels: Ints) -> Ints:
    """Return all rows if they are few; else a proportional sample with at least one row of each cluster."""
    if len(labels) <= MAX_ROWS:
        return np.arange(len(labels))
    order = np.argsort(labels, kind="stable")
    firsts = np.flatnonzero(np.diff(labels[order], prepend=-2))[: MAX_ROWS // 2]
    even = np.linspace(0, len(labels) - 1, MAX_ROWS - len(firsts)).astype(int)
    return np.sort(order[np.union1d(firsts, even)])


def _get_original_values(table: Table, features: Features, entries: Ints, chosen: Ints) -> Floats:
    """Return numbers as they were read, a level as 0 or 1, and other features as prepared."""
    values, numbers = features.values[np.ix_(entries, chosen)], features.state["numbers"]
    values = np.where(features.categorical[chosen], values > 0, values)
    is_number = chosen < len(numbers)
    cells = table.frame[[numbers[column] for column in chosen[is_number]]].take(features.rows[entries])
    values[:, is_number] = cells.to_numpy(np.float64, na_value=np.nan)
    return values


def _compute_variances(table: Table, features: Features, entries: Ints) -> Floats:
    """Compute variances before scaling, which would equalise them. Number columns rank first."""
    column_scores, numbers = np.full(len(features.names), -1.0), np.arange(len(features.state["numbers"]))
    if len(numbers):
        cells = np.ma.masked_invalid(_get_original_values(table, features, entries, numbers))
        known_values = cells.compressed()
        if (
            len(known_values)
            and known_values.min() >= 0
            and known_values.mean() > COUNTS_SKEW * np.median(known_values)
        ):
            cells = np.ma.log(cells + np.median(known_values[known_values > 0]))
        column_scores[numbers] = cells.var(axis=0).filled(0)
    return column_scores


def _compute_explained_variance(values: Floats, labels: Ints) -> Floats:
    """Compute the share of each column's variance that lies between the clusters."""
    centred = values - values.mean(axis=0)
    between = sum(
        centred[labels == label].sum(axis=0) ** 2 / (labels == label).sum() for label in np.unique(labels)
    )
    total = (centred**2).sum(axis=0)
    return between / np.where(total > 0, total, np.inf)


def order_by_linkage(values: Floats, groups: Ints) -> tuple[Ints, Tree]:
    """Order by average linkage in which each group is merged fully before it joins another."""
    if len(values) < 2:
        return np.arange(len(values)), Tree(np.empty((0, 4)), np.empty((0, 4)))
    distances = scipy.spatial.distance.pdist(values)
    # Averaging preserves this between-group penalty, so it can be subtracted from the heights again.
    penalty = 2 * distances.max() + 1
    merges = scipy.cluster.hierarchy.linkage(
        distances + penalty * (scipy.spatial.distance.pdist(groups[:, None]) > 0),
        "average",
        optimal_ordering=True,
    )
    order = scipy.cluster.hierarchy.leaves_list(merges)
    node_x, height = list(np.argsort(order)), [0.0] * len(values)
    positions, heights = [], []
    for left, right, distance, _ in merges:
        left, right = int(left), int(right)
        top = max(distance - penalty * (distance >= penalty), height[left], height[right])
        positions.append([node_x[left], node_x[left], node_x[right], node_x[right]])
        heights.append([height[left], top, top, height[right]])
        node_x.append((node_x[left] + node_x[right]) / 2)
        height.append(top)
    # With many columns all distances are large, and stems from zero would squeeze the branches together.
    lowest = 0.9 * min(height[len(values) :])
    return order, Tree(np.array(positions, float), np.maximum(np.array(heights) - lowest, 0))


def _build_caption(rows: int, all_rows: int, columns: int, all_columns: int, pick: str) -> str:
    sentences = ["Red is above a column's mean and blue below. The trees put like beside like."]
    if columns < all_columns:
        criterion = "vary most" if pick == "varied" else "best tell the clusters apart"
        sentences.append(
            f"Drawn: the {columns:,} of {all_columns:,} columns that {criterion}; the rows' tree uses all."
        )
    if rows < all_rows:
        sentences.append(f"{rows:,} rows stand for all {all_rows:,}.")
    return " ".join(sentences)
