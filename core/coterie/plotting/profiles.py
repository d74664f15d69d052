"""Figures that compare clusters in the user's columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from coterie.arrays import Floats
from coterie.evaluation.columns import SECONDS_PER_DAY
from coterie.evaluation.profiles import Profile, Spread
from coterie.evaluation.quality import Comparison
from coterie.plotting import palette
from coterie.plotting.colour_encoding import Groups
from coterie.plotting.figures import Figure, build_figure, build_named_ticks, escape_plotly

# Scores beyond this many standard deviations get the most saturated colour.
SATURATION_Z_SCORE = 1.5


def build_cluster_axis(groups: Groups, count: int) -> dict[str, Any]:
    """Return a vertical axis with the names of the first `count` clusters, the largest on top."""
    return build_named_ticks(groups.names[:count], 30) | {"autorange": "reversed"}


def plot_cluster_sizes(shares: Mapping[str, Floats], groups: Groups) -> Figure:
    """Plot each cluster's `shares` of one whole in its own colour, or of two wholes side by side."""
    count = len(next(iter(shares.values())))
    own_colours = [palette.get_colour(index) for index in groups.palette_indices[:count]]
    colours: list[Any] = [own_colours] if len(shares) == 1 else [palette.NOISE, palette.ACCENT]
    bars = [
        {"type": "bar", "orientation": "h", "x": values, "name": name, "marker": {"color": colour}}
        for (name, values), colour in zip(shares.items(), colours, strict=True)
    ]
    x_title = next(iter(shares)) if len(shares) == 1 else "Share"
    return build_figure(
        bars, x_title, "Cluster", xaxis={"tickformat": ".0%"}, yaxis=build_cluster_axis(groups, count)
    )


def plot_profile(profile: Profile, groups: Groups) -> Figure:
    """Plot the profile as a heatmap of columns by clusters."""
    count = profile.scores.shape[1] - 1
    names = [escape_plotly(name) for name in (*groups.names[:count], "All rows")]
    grid = {
        "type": "heatmap",
        "z": profile.scores,
        "text": profile.texts,
        "texttemplate": "%{text}",
        "hovertext": [[f"{name}<br>{escape_plotly(title)}" for name in names] for title in profile.titles],
        "hoverinfo": "text",
        "colorscale": palette.build_colour_scale(palette.DIVERGING),
        "zmin": -SATURATION_Z_SCORE,
        "zmax": SATURATION_Z_SCORE,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    x_axis, y_axis = (
        build_named_ticks([*groups.names[:count], "All rows"], 16),
        build_named_ticks(profile.titles, 26) | {"autorange": "reversed"},
    )
    return build_figure([grid], "Cluster", "Column", xaxis=x_axis, yaxis=y_axis)


def plot_spread(spread: Spread, groups: Groups) -> Figure:
    """Plot a column's distribution in each cluster, as box plots or stacked bars."""
    clusters = np.arange(len(spread.values))
    y_axis = build_cluster_axis(groups, len(clusters))
    if spread.levels:
        # Levels are not clusters, so they do not take the clusters' colours.
        colour_indices = np.linspace(0, len(palette.SEQUENTIAL) - 1, len(spread.levels)).round().astype(int)
        bars = [
            {
                "type": "bar",
                "orientation": "h",
                "y": clusters,
                "x": 100 * shares,
                "name": escape_plotly(level, 24),
            }
            | {
                "marker": {
                    "color": palette.SEQUENTIAL[colour_index],
                    "line": {"color": "white", "width": 0.5},
                }
            }
            for level, shares, colour_index in zip(
                spread.levels, spread.values.T, colour_indices, strict=True
            )
        ]
        return build_figure(bars, f"{spread.column} (% of rows)", "Cluster", yaxis=y_axis, barmode="stack")
    values = spread.values * (1000 * SECONDS_PER_DAY if spread.is_date else 1)
    boxes = [
        dict(zip(("lowerfence", "q1", "median", "q3", "upperfence"), values[cluster, :, None], strict=True))
        | {"type": "box", "orientation": "h", "y": [cluster], "hoverinfo": "x"}
        | {"marker": {"color": palette.get_colour(groups.palette_indices[cluster])}}
        for cluster in range(len(clusters))
    ]
    x_axis = {"type": "date" if spread.is_date else "linear"}
    return build_figure(boxes, spread.column, "Cluster", xaxis=x_axis, yaxis=y_axis, showlegend=False)


def plot_cross_table(comparison: Comparison, groups: Groups) -> Figure:
    """Plot the counts of clusters by known classes."""
    grid = {"type": "heatmap", "z": comparison.counts, "texttemplate": "%{z:,}", "hoverinfo": "none"}
    style = {
        "colorscale": palette.build_colour_scale(("#EDEDED", palette.ACCENT)),
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    y_axis = build_cluster_axis(groups, len(comparison.counts))
    return build_figure(
        [grid | style],
        comparison.column,
        "Cluster",
        xaxis=build_named_ticks(comparison.classes, 16),
        yaxis=y_axis,
    )
