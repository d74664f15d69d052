"""The map of rows, in 2D or 3D: markers while they stay responsive, and beyond that a raster image."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from coterie.arrays import Bools, Floats
from coterie.plotting import palette
from coterie.plotting.colour_encoding import LEGEND_WIDTH, Colouring, Gradient, encode_colouring
from coterie.plotting.figures import Figure, build_axis, build_figure, escape_plotly
from coterie.plotting.geography import build_scale_bar
from coterie.plotting.map_data import Map
from coterie.plotting.raster import FADED_OPACITY, VisibleRows, Window, compute_full_window, render_image
from coterie.plotting.scales import build_tick_options

HIGHLIGHT_COLOUR = "#E8384F"
"""For arrows and rings: it shows on both themes, and on the first dozen clusters."""


@dataclass(frozen=True)
class Outline:
    x: Floats
    y: Floats
    palette_index: int


@dataclass(frozen=True)
class Arrow:
    """The direction from the origin in which a column increases."""

    name: str
    tip: tuple[float, ...]


@dataclass(frozen=True)
class Highlight:
    members: Bools | None = None
    """By table row. All other rows fade."""
    ringed: Sequence[int] = ()
    """Table rows to circle, the first more boldly."""


# WebGL draws a translucent line white on a white page.
SCENE_GRID_COLOUR = "#999999"


def plot_map(
    map_: Map,
    view: VisibleRows,
    window: Window,
    colouring: Colouring,
    outlines: Sequence[Outline] = (),
    arrows: Sequence[Arrow] = (),
    picked: Highlight = Highlight(),
    sizes: Floats | None = None,
) -> Figure:
    """Plot the rows of `view`. Each marker's `customdata` is its table row, which indexes `sizes`."""
    dims, rows = len(map_.axes), map_.rows[view.entries]
    codes, colours, legend_entries = encode_colouring(colouring, rows)
    base_trace = {"type": "scatter3d" if dims == 3 else "scattergl", "mode": "markers", "hoverinfo": "none"}
    size = float(np.clip(13 - 2.4 * np.log10(max(1, len(rows))), 2.5, 9)) * (0.6 if dims == 3 else 1)
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {}
    faded = None if picked.members is None else ~picked.members[rows]
    if view.cells is None:
        layers = [(0.85, codes)]
        if faded is not None:
            layers = [(FADED_OPACITY, np.where(faded, codes, -1)), (0.95, np.where(faded, -1, codes))]
        for (opacity, layer), code in product(layers, np.roll(np.arange(len(colours)), 1)):
            if len(chosen := np.flatnonzero(layer == code)):
                position = dict(zip("xyz", map_.coordinates[:, view.entries[chosen]], strict=False))
                marker = {"color": colours[code], "size": size, "opacity": opacity}
                if sizes is not None:
                    marker |= {"size": np.float32(size) * sizes[rows[chosen]], "line": {"width": 0}}
                identity = {"customdata": rows[chosen].astype(np.int32), "legendgroup": str(code)}
                traces.append(base_trace | position | identity | {"marker": marker, "showlegend": False})
    else:
        left, right, bottom, top = window
        placement = {
            "xref": "x",
            "yref": "y",
            "x": left,
            "y": top,
            "sizex": right - left,
            "sizey": top - bottom,
        }
        layout["images"] = [
            placement
            | {"source": render_image(view, codes, colours, faded), "sizing": "stretch", "layer": "below"}
        ]
        layout["legend"] = {"itemclick": False, "itemdoubleclick": False}
    overlay_trace = base_trace | {"showlegend": False} | ({} if view.cells is None else {"type": "scatter"})
    traces += _build_ring_traces(map_, picked.ringed, overlay_trace)
    if dims == 3:
        traces += [_build_arrow_trace(arrow, overlay_trace) for arrow in arrows]
    elif arrows:
        layout["annotations"] = [part for arrow in arrows for part in _build_arrow_annotations(arrow)]
    # Each trace costs Plotly time, so a legend entry gets an empty one only where it has no markers.
    empty = {name: [None] for name in "xyz"[:dims]} | {"type": "scatter3d" if dims == 3 else "scatter"}
    traces_by_group = {trace["legendgroup"]: trace for trace in traces if "legendgroup" in trace}
    for rank, legend_entry in enumerate(legend_entries):
        if trace := traces_by_group.get(legend_entry.get("legendgroup")):
            trace |= {"name": legend_entry["name"], "showlegend": True, "legendrank": rank}
        else:
            traces.append(base_trace | empty | legend_entry | {"legendrank": rank})
    layout["legend"] = layout.get("legend", {}) | {
        "traceorder": "normal",
        "itemsizing": "constant",
        "font": {"size": 12},
    }
    if dims == 3:
        scene = {
            f"{name}axis": build_axis("", showbackground=False, showspikes=False, gridcolor=SCENE_GRID_COLOUR)
            for name in "xyz"
        }
        for name, title in zip("xyz", map_.axes, strict=True):
            scene[f"{name}axis"]["title"] = {"text": _escape_scene_text(title, 40), "font": {"size": 11}}
        for name, scale, (low, high) in zip("xyz", map_.scales, map_.extent, strict=False):
            ticks = build_tick_options(scale, low, high, 5) | {"tickfont": {"size": 10}}
            scene[f"{name}axis"] |= ticks | {
                "ticktext": [_unescape_for_scene(text) for text in ticks["ticktext"]]
            }
        hidden_axes = {
            "xaxis": {"visible": False},
            "yaxis": {"visible": False},
            "margin": dict.fromkeys("lrtb", 0),
        }
        return build_figure(
            traces, "", "", scene=scene | {"aspectmode": "cube"}, showlegend=True, **hidden_axes, **layout
        )
    traces += [
        {
            "x": ring.x,
            "y": ring.y,
            "mode": "lines",
            "line": {"color": palette.get_colour(ring.palette_index), "width": 2},
        }
        | {"hoverinfo": "skip", "showlegend": False, "type": "scattergl" if view.cells is None else "scatter"}
        for ring in outlines
    ]
    if map_.projection:
        layout["shapes"] = [build_scale_bar(map_, window)]
    # With fixed margins a new legend neither moves the rows nor makes Plotly draw them twice.
    right_margin = 100 if isinstance(colouring, Gradient) else LEGEND_WIDTH
    layout["margin"] = {"l": 56, "r": right_margin, "t": 28, "b": 48, "autoexpand": False}
    if map_.scales:
        layout["margin"] |= {
            "l": 130 if map_.scales[1].levels else 84,
            "b": 100 if map_.scales[0].levels else 48,
        }
    ranges = _build_2d_axes(map_, window)
    return build_figure(
        traces, map_.axes[0], map_.axes[1], hovermode="closest", showlegend=True, **ranges, **layout
    )


def _build_2d_axes(map_: Map, window: Window) -> dict[str, dict[str, Any]]:
    full_window = compute_full_window(map_)
    axes: dict[str, dict[str, Any]] = {
        "xaxis": {"range": full_window[:2]},
        "yaxis": {"range": full_window[2:]},
    }
    for axis, scale, (low, high) in zip(axes.values(), map_.scales, (window[:2], window[2:]), strict=False):
        axis |= build_tick_options(scale, low, high)
    if map_.projection:
        # The plot's area gives way to keep the shape, so the ranges stay those that the ticks were made for.
        axes["xaxis"]["constrain"] = "domain"
        axes["yaxis"] |= {"constrain": "domain", "scaleanchor": "x"}
    return axes


def _escape_scene_text(text: str, max_length: int) -> str:
    """Escape text for a 3D scene, which has no templates or formulas and would print their entities."""
    return _unescape_for_scene(escape_plotly(text, max_length))


def _unescape_for_scene(escaped_text: str) -> str:
    return escaped_text.replace("&#37;", "%").replace("&#36;", "$")


def _build_ring_traces(map_: Map, ringed: Sequence[int], base_trace: dict[str, Any]) -> list[dict[str, Any]]:
    entries = np.minimum(np.searchsorted(map_.rows, ringed), len(map_.rows) - 1)
    entries = entries[map_.rows[entries] == ringed]
    scale = 0.6 if len(map_.axes) == 3 else 1
    return [
        base_trace
        | dict(zip("xyz", map_.coordinates[:, part], strict=False))
        | {"customdata": map_.rows[part]}
        | {
            "marker": {
                "symbol": "circle-open",
                "size": size * scale,
                "color": HIGHLIGHT_COLOUR,
                "line": {"width": width},
            }
        }
        for part, size, width in ((entries[1:], 11, 1.5), (entries[:1], 20, 3))
        if len(part)
    ]


def _build_arrow_annotations(arrow: Arrow) -> list[dict[str, Any]]:
    x, y = arrow.tip
    shaft = {
        "ax": 0,
        "ay": 0,
        "axref": "x",
        "ayref": "y",
        "arrowhead": 2,
        "arrowwidth": 1.5,
        "arrowcolor": HIGHLIGHT_COLOUR,
    }
    anchors = {"xanchor": "left" if x > 0 else "right", "yanchor": "bottom" if y > 0 else "top"}
    label = {"text": escape_plotly(arrow.name, 24), "showarrow": False, "font": {"size": 12}}
    return [{"x": x, "y": y, "text": ""} | shaft, {"x": x, "y": y} | label | anchors]


def _build_arrow_trace(arrow: Arrow, base_trace: dict[str, Any]) -> dict[str, Any]:
    ends = {name: [0, end] for name, end in zip("xyz", arrow.tip, strict=True)}
    style = {
        "mode": "lines+text",
        "text": ["", _escape_scene_text(arrow.name, 24)],
        "line": {"color": HIGHLIGHT_COLOUR, "width": 4},
    }
    return base_trace | ends | style | {"hoverinfo": "skip"}
