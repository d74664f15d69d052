"""A pinned chart as a JSON value.

A pin may come from someone else's project. Its figure never reaches a browser: only the static renderers read
it, and they run no script and fetch nothing.
"""

import base64
import json
import re
import zlib
from collections.abc import Mapping
from typing import Any

from coterie.messages import InputError
from coterie.plotting.figures import encode_figure
from coterie.reporting.chart import Chart

MAX_FIGURE_BYTES = 8_000_000
MAX_ELEMENTS, MAX_AXES = 2000, 30
"""The elements are traces, shapes, annotations and images. More would take minutes to draw."""
HOVER_KEYS = ("customdata", "hovertext", "hovertemplate", "hoverinfo")


def pack_chart(chart: Chart) -> dict[str, Any]:
    """Return `chart` as a pin, without what shows only on hover."""
    traces = [_strip_hover(trace) for trace in chart.figure["data"]]
    content = json.dumps(encode_figure({"data": traces, "layout": chart.figure["layout"]})).encode()
    if len(content) > MAX_FIGURE_BYTES:
        raise InputError(f"This chart takes over {MAX_FIGURE_BYTES:,} bytes, too many to pin.", "too-large")
    figure = base64.b64encode(zlib.compress(content)).decode()
    return {"title": chart.title, "caption": chart.caption, "height": chart.height, "figure": figure}


def unpack_chart(pin: Mapping[str, Any]) -> Chart:
    """Return the chart in `pin`, which may be damaged in ways that only drawing it reveals."""
    content = zlib.decompressobj().decompress(base64.b64decode(pin["figure"]), MAX_FIGURE_BYTES)
    figure = json.loads(content)
    layout = figure["layout"]
    element_count = len(figure["data"]) + sum(
        len(layout.get(key, ())) for key in ("shapes", "annotations", "images")
    )
    axis_names = {str(trace.get(key)) for trace in figure["data"] for key in ("xaxis", "yaxis")}
    if element_count > MAX_ELEMENTS or len(axis_names) > MAX_AXES:
        raise ValueError(f"A pin has {element_count:,} elements on {len(axis_names):,} axes.")
    return Chart(figure, str(pin["title"]), str(pin["caption"]), int(pin["height"]))


def make_pin_anchor(title: str) -> str:
    return "-".join(["pin", *re.findall(r"\w+", title.lower())])


def _strip_hover(trace: Mapping[str, Any]) -> dict[str, Any]:
    shows_text = "text" in trace.get("mode", "") or "texttemplate" in trace
    return {
        key: value for key, value in trace.items() if key not in HOVER_KEYS and (key != "text" or shows_text)
    }
