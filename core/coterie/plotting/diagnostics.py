"""Figures for the diagnostics that methods declare."""

import math
from functools import singledispatch
from typing import Any

import numpy as np

from coterie.diagnostics import Curves, Dendrogram, Diagnostic, Histogram, Images, Patterns
from coterie.messages import format_count
from coterie.plotting.figures import (
    Figure,
    build_axis,
    build_figure,
    build_named_ticks,
    build_reference_line,
    escape_plotly,
)
from coterie.plotting.palette import ACCENT, DIVERGING, build_colour_scale, get_colour
from coterie.plotting.raster import to_data_url

MAX_MARKED_POINTS = 60
MAX_PATTERNS, MAX_FEATURES = 32, 24
PICTURE_PIXELS = 112


@singledispatch
def plot_diagnostic(diagnostic: Diagnostic) -> Figure:
    """Return the figure for a diagnostic."""
    raise TypeError(f"no figure for {type(diagnostic).__name__}")


@plot_diagnostic.register
def _plot_curves(curves: Curves) -> Figure:
    traces = [
        {
            "x": curves.x,
            "y": values,
            "name": escape_plotly(name),
            "mode": "lines+markers" if len(values) <= MAX_MARKED_POINTS else "lines",
            "line": {"color": get_colour(palette_index)},
            "yaxis": "y2" if name == curves.right_axis else "y",
        }
        for palette_index, (name, values) in enumerate(curves.series.items())
    ]
    layout: dict[str, Any] = {"xaxis": {"type": "log" if curves.log_x else "linear"}}
    if curves.right_axis:
        layout["yaxis2"] = build_axis(
            curves.right_axis, overlaying="y", side="right", showgrid=False, tickmode="auto"
        )
    shapes = _build_reference_lines("x", curves.x_marks) + _build_reference_lines("y", curves.y_marks)
    return build_figure(traces, curves.x_title, curves.y_title, shapes=shapes, hovermode="x", **layout)


@plot_diagnostic.register
def _plot_histogram(histogram: Histogram) -> Figure:
    edges = histogram.edges
    bars = {"type": "bar", "x": (edges[1:] + edges[:-1]) / 2, "y": histogram.counts, "width": np.diff(edges)}
    shapes = _build_reference_lines("x", histogram.x_marks)
    return build_figure(
        [bars | {"marker": {"color": ACCENT}}], histogram.x_title, histogram.y_title, shapes=shapes
    )


@plot_diagnostic.register
def _plot_dendrogram(tree: Dendrogram) -> Figure:
    def join_segments(corners: np.ndarray) -> np.ndarray:
        return np.pad(corners, ((0, 0), (0, 1)), constant_values=np.nan).ravel()

    branches = [
        {
            "x": join_segments(tree.xs[tree.colours == palette_index]),
            "y": join_segments(tree.ys[tree.colours == palette_index]),
            "mode": "lines",
            "line": {"color": get_colour(palette_index), "width": 1.5},
            "hoverinfo": "skip",
        }
        for palette_index in np.unique(tree.colours)
    ]
    leaves = {
        "y": np.zeros(len(tree.leaf_rows)),
        "mode": "markers",
        "marker": {"color": [get_colour(palette_index) for palette_index in tree.leaf_colours], "size": 6},
        "text": [format_count(rows, "row") for rows in tree.leaf_rows],
        "hoverinfo": "text",
    }
    unlabelled_axis = {"showticklabels": False, "showgrid": False}
    cut = [build_reference_line("y", tree.cut_height, "cut")]
    return build_figure(
        [*branches, leaves], tree.x_title, tree.y_title, xaxis=unlabelled_axis, shapes=cut, showlegend=False
    )


@plot_diagnostic.register
def _plot_patterns(patterns: Patterns) -> Figure:
    weights, x_title = patterns.weights[:MAX_PATTERNS], patterns.x_title
    feature_indices = np.sort(np.argsort(-np.square(weights).sum(axis=0), kind="stable")[:MAX_FEATURES])
    if len(feature_indices) < weights.shape[1]:
        x_title += f" (the {len(feature_indices)} strongest of {weights.shape[1]:,})"
    names = [patterns.features[index] for index in feature_indices]
    cells = {
        "type": "heatmap",
        "z": weights[:, feature_indices].round(4),
        "y0": 1,
        "text": [[escape_plotly(name) for name in names]] * len(weights),
        "hovertemplate": "%{text}: %{z:.3g}<extra></extra>",
        "colorscale": build_colour_scale(DIVERGING),
        "zmid": 0,
        "colorbar": {"thickness": 12, "outlinewidth": 0},
    }
    y_axis = {"autorange": "reversed", "dtick": 1 + len(weights) // 12, "tick0": 1, "showgrid": False}
    return build_figure([cells], x_title, patterns.y_title, xaxis=build_named_ticks(names), yaxis=y_axis)


@plot_diagnostic.register
def _plot_images(pictures: Images) -> Figure:
    """Draw a grid of images. A signed one has its own scale around zero; others share one, dark for high."""
    from PIL import ImageColor

    pixels, side = pictures.pixels, math.isqrt(pictures.pixels.shape[1])
    if pictures.signed:
        levels = 0.5 + pixels / np.maximum(2 * np.abs(pixels).max(axis=1, keepdims=True), 1e-300)
    else:
        levels = (pixels - pixels[0].min()) / (np.ptp(pixels[0]) or 1)
    colours = np.array(
        [ImageColor.getrgb(hex_colour) for hex_colour in (DIVERGING if pictures.signed else ("#fff", "#000"))]
    )
    stops, zoom = np.linspace(0, 1, len(colours)), max(1, PICTURE_PIXELS // side)
    rgb_pixels = np.stack([np.interp(levels, stops, channel) for channel in colours.T], axis=-1).astype(
        np.uint8
    )
    column_count = min(len(pixels), math.ceil((2.5 * len(pixels)) ** 0.5))
    images, labels = [], []
    for index, (picture, label) in enumerate(zip(rgb_pixels, pictures.labels, strict=True)):
        x, y = index % column_count, -1.25 * (index // column_count)
        source = to_data_url(picture.reshape(side, side, 3).repeat(zoom, 0).repeat(zoom, 1))
        images.append(
            {"source": source, "xref": "x", "yref": "y", "x": x, "y": y, "sizex": 0.92, "sizey": 0.92}
        )
        caption = {
            "text": escape_plotly(label, 16),
            "showarrow": False,
            "yanchor": "top",
            "font": {"size": 11},
        }
        labels.append(caption | {"x": x + 0.46, "y": y - 0.92})
    unlabelled_axis = {"visible": False, "fixedrange": True}
    axes = {
        "xaxis": unlabelled_axis | {"range": [0, column_count]},
        "yaxis": unlabelled_axis | {"range": [y - 1.25, 0], "scaleanchor": "x"},
    }
    return build_figure(
        [], "", "", images=images, annotations=labels, margin=dict.fromkeys("lrtb", 4), **axes
    )


def _build_reference_lines(axis_name: str, marks: Any) -> list[dict[str, Any]]:
    """Return a line for each mark. Labels alternate ends, so that two at one value stay readable."""
    styles = [("dot", "end"), ("dash", "start")]
    return [
        build_reference_line(axis_name, value, label, *styles[index % 2])
        for index, (label, value) in enumerate(marks.items())
    ]
