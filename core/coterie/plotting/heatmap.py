"""The two-way clustered heatmap: cells, a dendrogram on each axis, and a strip of the clusters' colours."""

from typing import Any

import numpy as np

from coterie.arrays import Floats
from coterie.evaluation.heatmap import Heatmap
from coterie.plotting import palette
from coterie.plotting.colour_encoding import LEGEND_ENTRIES, Groups
from coterie.plotting.colourings import list_colour_offsets
from coterie.plotting.figures import Figure, build_figure, build_named_ticks, escape_plotly

SATURATION_Z_SCORE = 2.5
"""Cells this many standard deviations out get the strongest colour."""
MAX_TICK_LABELS = 70
"""On either axis. More would overlap, so they appear only on hover."""
LINE_PIXELS, FRAME_PIXELS, TREE_PIXELS, STRIP_PIXELS = 12, 130, 70, 14
TREE_WIDTH = 0.08


def compute_heatmap_height(heatmap: Heatmap) -> int:
    """Return the figure's height in pixels."""
    return _compute_plot_height(heatmap) + FRAME_PIXELS


def plot_heatmap(heatmap: Heatmap, groups: Groups, x_title: str) -> Figure:
    """Plot the heatmap. `x_title` says what the table's rows are."""
    frame, height = heatmap.frame, _compute_plot_height(heatmap)
    cells = {
        "type": "heatmap",
        "z": heatmap.scores.round(2),
        "customdata": frame.to_numpy(),
        "hovertemplate": "%{y}<br>%{x}<br>%{customdata:,.6~r}<extra></extra>",
        "colorscale": palette.build_colour_scale(palette.DIVERGING),
        "zmin": -SATURATION_Z_SCORE,
        "zmax": SATURATION_Z_SCORE,
        "colorbar": {"title": {"text": "Standard deviations", "side": "right"}, "thickness": 10, "len": 0.5}
        | {"x": 0, "xref": "container", "xanchor": "left", "outlinewidth": 0},
    }
    strips = [_build_cluster_strip(heatmap, groups, int(label)) for label in np.unique(heatmap.labels)]
    trees = [
        _build_dendrogram_trace(heatmap.row_tree.positions, heatmap.row_tree.heights) | {"yaxis": "y3"},
        _build_dendrogram_trace(heatmap.column_tree.heights, heatmap.column_tree.positions) | {"xaxis": "x2"},
    ]
    strips += _build_annotation_bars(heatmap)
    strip, tree = 1 - (TREE_PIXELS + _compute_strip_height(heatmap)) / height, 1 - TREE_PIXELS / height
    hidden: dict[str, Any] = {"visible": False, "fixedrange": True}
    titles, strip_axis = [annotation.name for annotation in heatmap.annotations], hidden
    if titles:
        strip_axis = _build_name_axis(["Cluster", *titles]) | {
            "side": "right",
            "fixedrange": True,
            "zeroline": False,
        }
        strip_axis["tickvals"] = [0.5 - index for index in range(len(titles) + 1)]
    return build_figure(
        [cells, *strips, *trees],
        x_title,
        str(frame.index.name).capitalize(),
        xaxis=_build_name_axis(list(frame.columns)) | {"domain": [TREE_WIDTH, 1], "tickangle": -90},
        yaxis=_build_name_axis(list(frame.index), -1) | {"domain": [0, strip], "side": "right"},
        xaxis2=hidden | {"domain": [0, TREE_WIDTH], "autorange": "reversed"},
        yaxis2=strip_axis | {"domain": [strip, tree], "range": [-0.2 - len(titles), 1]},
        yaxis3=hidden | {"domain": [tree, 1], "rangemode": "tozero"},
        barmode="overlay",
    )


def _compute_plot_height(heatmap: Heatmap) -> int:
    return (
        TREE_PIXELS
        + _compute_strip_height(heatmap)
        + max(240, LINE_PIXELS * min(len(heatmap.frame), MAX_TICK_LABELS))
    )


def _compute_strip_height(heatmap: Heatmap) -> int:
    return STRIP_PIXELS * (1 + len(heatmap.annotations))


def _build_annotation_bars(heatmap: Heatmap) -> list[dict[str, Any]]:
    """Return a trace for each level of each annotation, in a row of its own below the clusters' strip."""
    bars = []
    for index, (annotation, offset) in enumerate(
        zip(heatmap.annotations, list_colour_offsets(heatmap.annotations), strict=True)
    ):
        for code in np.unique(annotation.codes[annotation.codes >= 0]).tolist():
            positions = np.flatnonzero(annotation.codes == code)
            bars.append(
                {"type": "bar", "x": positions, "y": np.full(len(positions), 0.88), "width": 1, "yaxis": "y2"}
                | {
                    "base": -1 - index,
                    "name": escape_plotly(f"{annotation.name}: {annotation.levels[code]}", 40),
                }
                | {
                    "marker": {"color": palette.get_colour(offset + code), "line": {"width": 0}},
                    "hoverinfo": "name",
                }
            )
    return bars


def _build_name_axis(names: list[str], direction: int = 1) -> dict[str, Any]:
    labels = {"showticklabels": len(names) <= MAX_TICK_LABELS, "tickfont": {"size": 10}}
    return build_named_ticks(names, 24) | labels | {"range": [-0.5, len(names) - 0.5][::direction]}


def _build_cluster_strip(heatmap: Heatmap, groups: Groups, label: int) -> dict[str, Any]:
    positions = np.flatnonzero(heatmap.labels == label)
    name, palette_index = (
        (groups.rest, -1) if label < 0 else (groups.names[label], groups.palette_indices[label])
    )
    bars = {"type": "bar", "x": [positions.mean()], "width": [len(positions)], "y": [1], "yaxis": "y2"}
    return bars | {
        "name": escape_plotly(name, 40),
        "marker": {"color": palette.get_colour(palette_index), "line": {"width": 0}},
        "hoverinfo": "name",
        "showlegend": label < LEGEND_ENTRIES,
    }


def _build_dendrogram_trace(x_corners: Floats, y_corners: Floats) -> dict[str, Any]:
    x, y = (
        np.column_stack([corners, np.full(len(corners), np.nan)]).ravel()
        for corners in (x_corners, y_corners)
    )
    line = {"color": "#8a8f98", "width": 1}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": line} | {
        "hoverinfo": "skip",
        "showlegend": False,
    }
