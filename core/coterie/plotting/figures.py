"""Building blocks of all figures.

A figure is a Plotly dictionary, because constructing Plotly's objects would cost a slider more than drawing
does.
"""

import base64
import html
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

Figure = dict[str, Any]

GRID_COLOUR = "rgba(128,128,128,0.18)"
TRANSPARENT = "rgba(0,0,0,0)"
CONFIG = {"displaylogo": False, "responsive": True, "showSendToCloud": False}


def escape_plotly(text: object, max_length: int = 80) -> str:
    """Truncate `text`, and escape whatever Plotly would interpret as a tag, a template or a formula."""
    truncated = str(text)
    truncated = truncated if len(truncated) <= max_length else truncated[: max_length - 1] + "…"
    return html.escape(truncated, quote=False).replace("%", "&#37;").replace("$", "&#36;")


def build_axis(title: str, /, **options: Any) -> dict[str, Any]:
    """Return a titled axis in the default style, updated with `options`."""
    heading = {"text": escape_plotly(title), "standoff": 10}
    return {"title": heading, "gridcolor": GRID_COLOUR, "zeroline": False, "automargin": True} | options


def build_figure(traces: list[dict[str, Any]], x_title: str, y_title: str, **layout: Any) -> Figure:
    """Assemble a figure. `xaxis` and `yaxis` extend the titled axes; other entries replace the default."""
    base = {
        "xaxis": build_axis(x_title, **layout.pop("xaxis", {})),
        "yaxis": build_axis(y_title, **layout.pop("yaxis", {})),
        "paper_bgcolor": TRANSPARENT,
        "plot_bgcolor": TRANSPARENT,
        "margin": {"l": 56, "r": 16, "t": 28, "b": 44},
        "legend": {"orientation": "h", "y": 1, "yanchor": "bottom"},
        "hoverlabel": {"namelength": -1},
    }
    return {"data": traces, "layout": base | layout}


def build_reference_line(
    axis_name: str, position: float, label: str = "", dash: str = "dot", end: str = "end"
) -> dict[str, Any]:
    """Return a line across the whole plot, at `position` on the "x" or "y" axis."""
    other_axis = "y" if axis_name == "x" else "x"
    anchors = {"xanchor": "left", "yanchor": "bottom"}
    if axis_name == "y" and end == "end":
        anchors["xanchor"] = "right"
    elif end == "end":
        anchors["yanchor"] = "top"
    return {
        "type": "line",
        f"{axis_name}0": position,
        f"{axis_name}1": position,
        f"{other_axis}ref": "paper",
        f"{other_axis}0": 0,
        f"{other_axis}1": 1,
        "line": {"color": "#8a8f98", "width": 2, "dash": dash},
        "label": {"text": escape_plotly(label), "textposition": end, "textangle": 0, "padding": 4} | anchors,
    }


def encode_figure(value: Any) -> Any:
    """Convert a figure to JSON values. Long numeric arrays become Plotly's base64 typed arrays."""
    if isinstance(value, dict):
        return {name: encode_figure(item) for name, item in value.items()}
    if isinstance(value, np.ndarray) and value.ndim == 1 and len(value) > 64 and value.dtype.kind in "fiu":
        dtype = "f4" if value.dtype == np.float32 else "i4" if value.dtype == np.int32 else "f8"
        return {"dtype": dtype, "bdata": base64.b64encode(value.astype(f"<{dtype}").tobytes()).decode()}
    if isinstance(value, np.ndarray | np.generic):
        return encode_figure(value.tolist())
    if isinstance(value, list | tuple):
        return [encode_figure(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value


def build_named_ticks(names: Sequence[object], max_length: int = 18) -> dict[str, Any]:
    """Return an axis with ticks at 0, 1, 2, ..., so that names that truncate alike stay separate."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [escape_plotly(name, max_length) for name in names],
        "ticklabelstandoff": 4,
        "showgrid": False,
    }


def wrap_ticks(names: Sequence[str], line_length: int = 34) -> list[str]:
    """Return tick labels of up to two lines, for a figure on which nobody can hover."""
    return [
        "<br>".join(map(escape_plotly, textwrap.wrap(name, line_length, max_lines=2, placeholder="…")))
        for name in names
    ]
