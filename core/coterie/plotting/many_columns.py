"""Several columns at once: a scatter matrix and parallel coordinates, on a sample that keeps outliers."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from coterie.arrays import Bools, Floats, Ints
from coterie.plotting import palette
from coterie.plotting.colour_encoding import LEGEND_WIDTH, Colouring, encode_colouring
from coterie.plotting.figures import Figure, build_axis, build_figure, build_named_ticks, escape_plotly
from coterie.plotting.map_data import Map
from coterie.plotting.raster import compute_bin_indices
from coterie.plotting.scales import build_tick_options, compute_ticks

MATRIX_ROWS, PARALLEL_ROWS = 4000, 1200
PANEL_GAP = 0.03


def sample_entries(map_: Map, size: int) -> Ints:
    """Return about `size` entries: each axis' extremes, and a uniform sample.

    Up to half come from the occupied cells of a grid on each pair of axes, which keeps outliers.
    """
    if len(map_.rows) <= size:
        return np.arange(len(map_.rows))
    order = np.random.default_rng(0).permutation(len(map_.rows))
    pairs = list(combinations(range(len(map_.axes)), 2))
    side = int((size / 2 / len(pairs)) ** 0.5)
    bins = [
        compute_bin_indices(values, low, high, side)
        for values, (low, high) in zip(map_.coordinates, map_.extent, strict=True)
    ]
    kept = [map_.coordinates.argmin(axis=1), map_.coordinates.argmax(axis=1)]
    for first, second in pairs:
        cell_entries = np.full(side**2, -1)
        cell_entries[bins[first] * side + bins[second]] = np.arange(len(order))
        kept.append(cell_entries[cell_entries >= 0])
    representatives = np.unique(np.concatenate(kept))
    return np.union1d(representatives, order[: size - len(representatives)])


def add_selected_entries(entries: Ints, members: Bools | None) -> Ints:
    """Return `entries` with up to a quarter as many of `members`, so that a small selection shows whole."""
    if members is None:
        return entries
    selected = np.flatnonzero(members)
    return np.union1d(entries, selected[:: -(-4 * len(selected) // len(entries))])


def plot_scatter_matrix(map_: Map, entries: Ints, colouring: Colouring, members: Bools | None) -> Figure:
    """Plot each pair of axes. Plotly's x axis i shows the map's axis i, and its y axis i the axis i + 1."""
    codes, colours, legend_entries = encode_colouring(colouring, map_.rows[entries])
    size, layout = len(map_.axes) - 1, dict[str, Any]()
    marker = {"colorscale": palette.build_colour_scale(tuple(colours)), "cmin": 0, "cmax": len(colours) - 1}
    traces = [
        {"type": "scattergl", "mode": "markers", "hoverinfo": "skip", "showlegend": False}
        | {"x": map_.coordinates[first, entries[layer]], "xaxis": _name_axis("x", first)}
        | {"y": map_.coordinates[second, entries[layer]], "yaxis": _name_axis("y", second - 1)}
        | {"marker": marker | {"color": codes[layer].astype(np.int32), "size": 3.5, "opacity": opacity}}
        for first, second in combinations(range(size + 1), 2)
        for layer, opacity in _split_layers(map_.rows[entries], members, 0.7)
    ]
    for index in range(size):
        start, end = index / size + PANEL_GAP / 2, (index + 1) / size - PANEL_GAP / 2
        layout[_name_axis("xaxis", index)] = _build_panel_axis(
            map_, index, [start, end], _name_axis("y", size - 1)
        )
        layout[_name_axis("yaxis", index)] = _build_panel_axis(map_, index + 1, [1 - end, 1 - start], "x")
    figure = _assemble_figure(traces, legend_entries, dragmode="lasso")
    figure["layout"] |= layout
    return figure


def plot_parallel_coordinates(
    map_: Map, entries: Ints, colouring: Colouring, members: Bools | None
) -> Figure:
    """Plot each row as a line. The map's axis i stands at x = i, and runs from y = 0 to 1."""
    codes, colours, legend_entries = encode_colouring(colouring, map_.rows[entries])
    axis_count = len(map_.axes)
    # A NaN after each row ends its line.
    heights = np.full((len(entries), axis_count + 1), np.nan, np.float32)
    for axis in range(axis_count):
        heights[:, axis] = _to_heights(map_, axis, map_.coordinates[axis, entries])
    traces = []
    for layer, opacity in _split_layers(map_.rows[entries], members, 0.3):
        for code in np.unique(codes[layer])[::-1]:
            lines = heights[layer & (codes == code)]
            traces.append(
                {"type": "scattergl", "mode": "lines+markers", "hoverinfo": "skip", "showlegend": False}
                | {"x": np.tile(np.arange(axis_count + 1, dtype=np.float32), len(lines)), "y": lines.ravel()}
                | {"line": {"color": colours[code], "width": 1}, "marker": {"size": 1}, "opacity": opacity}
            )
    tick_style = {
        "showarrow": False,
        "font": {"size": 10, "color": "#1d232a"},
        "bgcolor": "rgba(255,255,255,0.8)",
    }
    ticks = [
        {"x": axis, "y": _to_heights(map_, axis, np.array(position)), "text": escape_plotly(text, 14)}
        | tick_style
        for axis, scale in enumerate(map_.scales)
        for position, text in compute_ticks(scale, *map_.extent[axis]).items()
    ]
    line_style = {"type": "line", "y0": 0, "y1": 1, "line": {"color": palette.NOISE, "width": 1.5}}
    return _assemble_figure(
        traces,
        legend_entries,
        xaxis=build_named_ticks(map_.axes, 20) | {"range": [-0.35, axis_count - 0.65]},
        yaxis={"visible": False, "range": [-0.04, 1.04]},
        annotations=ticks,
        shapes=[line_style | {"x0": axis, "x1": axis} for axis in range(axis_count)],
        dragmode="select",
    )


def find_brushed_entries(map_: Map, polygon: Sequence[Sequence[float]]) -> Bools:
    """Return the entries that pass through the box around `polygon` on every parallel axis that it covers."""
    xs, ys = polygon
    axes = [axis for axis in range(len(map_.axes)) if min(xs) <= axis <= max(xs)]
    is_inside = np.full(len(map_.rows), bool(axes))
    for axis in axes:
        heights = _to_heights(map_, axis, map_.coordinates[axis])
        is_inside &= (heights >= min(ys)) & (heights <= max(ys))
    return is_inside


def _to_heights(map_: Map, axis: int, positions: Floats) -> Floats:
    low, high = map_.extent[axis]
    return (positions - low) / ((high - low) or 1)


def _split_layers(rows: Ints, members: Bools | None, opacity: float) -> list[tuple[Bools, float]]:
    """Return the mask and the opacity of each layer, from the back to the front."""
    if members is None:
        return [(np.ones(len(rows), bool), opacity)]
    return [(~members[rows], opacity / 8), (members[rows], 1.4 * opacity)]


def _name_axis(prefix: str, index: int) -> str:
    return f"{prefix}{index + 1}" if index else prefix


def _build_panel_axis(map_: Map, axis: int, domain: list[float], anchor: str) -> dict[str, Any]:
    low, high = map_.extent[axis]
    margin = 0.05 * ((high - low) or 1)
    options = build_tick_options(map_.scales[axis], low, high, 4) | {"range": [low - margin, high + margin]}
    title = {
        "text": escape_plotly(map_.axes[axis], 90 // len(map_.axes)),
        "font": {"size": 11},
        "standoff": 6,
    }
    return build_axis("", title=title, domain=domain, anchor=anchor, tickfont={"size": 10}, **options)


def _assemble_figure(
    traces: list[dict[str, Any]], legend_entries: list[dict[str, Any]], **layout: Any
) -> Figure:
    keys = [
        {"type": "scatter", "mode": "markers", "x": [None], "y": [None]} | entry for entry in legend_entries
    ]
    legend = {"itemclick": False, "itemdoubleclick": False, "font": {"size": 12}}
    margin = {"l": 56, "r": LEGEND_WIDTH if len(keys) > 1 else 16, "t": 28, "b": 48}
    return build_figure(
        [*traces, *keys], "", "", legend=legend, margin=margin, showlegend=len(keys) > 1, **layout
    )
