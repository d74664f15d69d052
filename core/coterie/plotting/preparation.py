"""Figures of a table before and after preprocessing."""

import numpy as np
import pandas as pd

from coterie.arrays import Floats
from coterie.diagnostics import Histogram
from coterie.features.matrix import Features
from coterie.features.numbers import read_numbers
from coterie.features.summary import Summary
from coterie.io.values.vectors import to_matrix
from coterie.plotting.diagnostics import plot_diagnostic
from coterie.plotting.figures import Figure, build_figure, build_named_ticks
from coterie.plotting.palette import ACCENT, NOISE
from coterie.tables.table import Table

BINS = 40
MAX_BARS = 14


def plot_column_influence(summary: Summary) -> Figure:
    """Plot each column's share of the squared distances between rows: as read, and as prepared."""
    shares = summary.columns.loc[summary.used, ["before", "after"]]
    shares = shares.loc[shares.max(axis=1).nlargest(MAX_BARS).index]
    traces = [
        {"type": "bar", "y": shares[stage].to_numpy(), "name": name, "marker": {"color": colour}}
        for stage, name, colour in (("before", "Numbers as read", NOISE), ("after", "Prepared", ACCENT))
    ]
    return build_figure(
        traces,
        "Column",
        "Share of distance",
        xaxis=build_named_ticks(shares.index),
        yaxis={"tickformat": ".3~p"},
    )


def plot_before_and_after(table: Table, features: Features, column: str) -> tuple[Figure, Figure]:
    """Plot a column's distribution as read, and as prepared."""
    feature_indices = np.flatnonzero([source == column for source in features.sources])
    role, cells = table.roles[column], table.frame[[column]].take(features.rows)
    if role == "category":
        indicator_counts = np.count_nonzero(features.values[:, feature_indices], axis=0)
        names = [features.names[index].removeprefix(f"{column} = ") for index in feature_indices]
        return _plot_counts(cells[column].value_counts(), column), _plot_counts(
            pd.Series(indicator_counts, names), "Mark"
        )
    after = _plot_histogram(
        features.values[:, feature_indices[0]], f"{features.names[feature_indices[0]]}, prepared"
    )
    if role == "vector":
        lengths = np.linalg.norm(to_matrix(cells[column].dropna()), axis=1).round(6)
        return _plot_histogram(lengths, f"Length of {column}"), after
    if role == "text":
        lengths = cells[column].astype("str").str.len().to_numpy(float, na_value=np.nan)
        return _plot_histogram(lengths, f"Characters in {column}"), after
    if role == "number":
        return _plot_histogram(read_numbers(cells, [column], [])[0][0], column), after
    # Plotly reads numbers on a date axis as milliseconds.
    before = _plot_histogram(read_numbers(cells, [], [column])[0][0] * 86_400_000, column)
    before["layout"]["xaxis"]["type"] = "date"
    return before, after


def _plot_histogram(values: Floats, title: str) -> Figure:
    known_values = values[~np.isnan(values)]
    edges = np.unique(np.linspace(known_values.min(), known_values.max(), BINS + 1))
    counts, edges = np.histogram(known_values, edges if len(edges) > 1 else 1)
    return plot_diagnostic(
        Histogram(title=title, caption="", x_title=title, y_title="Rows", edges=edges, counts=counts)
    )


def _plot_counts(counts: pd.Series, title: str) -> Figure:
    counts = counts.nlargest(BINS)
    bars = {"type": "bar", "y": counts.to_numpy(), "marker": {"color": ACCENT}}
    return build_figure([bars], title, "Rows", xaxis=build_named_ticks(counts.index))
