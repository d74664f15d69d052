"""Figures that compare a new file with the fitted one."""

import numpy as np
import pandas as pd

from coterie.arrays import Ints
from coterie.evaluation.drift.membership import Moves
from coterie.evaluation.drift.verdict import MIN_SHIFT
from coterie.plotting.figures import (
    Figure,
    build_figure,
    build_named_ticks,
    build_reference_line,
    escape_plotly,
)
from coterie.plotting.palette import ACCENT, CLUSTERS, NOISE, get_colour

MAX_BARS = 15
DRIFTED = CLUSTERS[5]


def plot_column_shifts(columns: pd.DataFrame) -> Figure:
    """Plot each column's shift, with a line at the smallest that counts as drift."""
    shown = columns.head(MAX_BARS)
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": (100 * shown["shift"].to_numpy(float)).round(1),
        "marker": {"color": [DRIFTED if drifted else ACCENT for drifted in shown["drifted"]]},
        "hoverinfo": "x",
    }
    y_axis, line = (
        build_named_ticks(list(shown.index)) | {"autorange": "reversed"},
        build_reference_line("x", 100 * MIN_SHIFT, "sizeable"),
    )
    return build_figure([bars], "Rows that would have to move (%)", "Column", yaxis=y_axis, shapes=[line])


def plot_cluster_shares(shares: pd.DataFrame, palette_indices: Ints) -> Figure:
    """Plot each cluster's share of the fitted rows and of the new rows."""
    shown = shares.head(MAX_BARS)
    colours = [NOISE if number < 0 else get_colour(palette_indices[number]) for number in shown.index]
    bars = [
        {
            "type": "bar",
            "orientation": "h",
            "name": period.capitalize(),
            "x": (100 * shown[period].to_numpy(float)).round(1),
            "marker": {"color": colours, "opacity": opacity},
            "hoverinfo": "x+name",
        }
        for period, opacity in (("before", 0.35), ("now", 1))
    ]
    y_axis = build_named_ticks(list(shown["name"]), 28) | {"autorange": "reversed"}
    return build_figure(bars, "Share of rows (%)", "Cluster", yaxis=y_axis, showlegend=False)


def plot_moves(moves: Moves, names: list[str], palette_indices: Ints) -> Figure:
    """Plot each fitted cluster's members, split by their present cluster."""
    titles, colours = [*names, "Noise"], [*map(get_colour, palette_indices), NOISE]
    starts = np.flatnonzero(moves.counts.any(axis=1))[:MAX_BARS]
    bars = [
        {
            "type": "bar",
            "orientation": "h",
            "name": escape_plotly(titles[end], 40),
            "x": moves.counts[starts, end],
            "marker": {"color": colours[end]},
            "hoverinfo": "x+name",
        }
        for end in np.flatnonzero(moves.counts[starts].any(axis=0))
    ]
    y_axis = build_named_ticks([titles[start] for start in starts], 28) | {"autorange": "reversed"}
    return build_figure(
        bars,
        "Rows, coloured by their cluster now",
        "Cluster before",
        yaxis=y_axis,
        barmode="stack",
        showlegend=False,
    )
