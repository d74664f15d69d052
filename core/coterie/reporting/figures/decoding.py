"""Reading a Plotly dictionary: its arrays, text, colours and embedded images."""

import base64
import html
import io
import re
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageColor

from coterie.arrays import Floats
from coterie.plotting.figures import Figure, encode_figure
from coterie.reporting.text import replace_control_characters

type Options = dict[str, Any]
"""A trace, an axis, or any other object in a figure."""
type Rgba = tuple[float, float, float, float]

PNG_PREFIX = "data:image/png;base64,"
MAX_IMAGE_PIXELS = 4_000_000
MILLISECONDS_PER_DAY = 86_400_000


def decode_figure(figure: Figure) -> Figure:
    """Return a copy in which each trace has float arrays "x" and "y", and each axis in use has options.

    A date becomes milliseconds, and a category its index, with the ticks to match.
    """
    figure = _decode_arrays(encode_figure(figure))
    for trace in figure["data"]:
        for letter in "xy":
            axis = figure["layout"].setdefault(get_axis_key(trace, letter), {})
            if letter in trace:
                trace[letter] = _read_positions(trace[letter], axis)
        if trace.get("type") not in ("heatmap", "box") and ("x" in trace) != ("y" in trace):
            given, absent = "xy" if "x" in trace else "yx"
            trace[absent] = np.arange(len(trace[given]), dtype=float)
    if (axis := figure["layout"].get("xaxis", {})).get("type") == "date":
        if "range" in axis:
            axis["range"] = _read_positions(axis["range"], axis).tolist()
        for shape in figure["layout"].get("shapes", ()):
            shape["x0"], shape["x1"] = _read_positions([shape["x0"], shape["x1"]], axis)
    return figure


def get_axis_key(trace: Options, letter: str) -> str:
    """Return the layout's key for the "x" or "y" axis of `trace`: "xaxis", "yaxis2", ..."""
    return f"{letter}axis{trace.get(f'{letter}axis', letter)[1:]}"


def read_text(text: object) -> str:
    """Return the plain text that Plotly shows for the output of `escape_plotly`."""
    untagged = re.sub("</?[bi]>", "", str(text).replace("<br>", "\n"))
    return replace_control_characters(html.unescape(untagged)).replace("\t", " ")


def read_title(options: Options) -> str:
    return read_text(options.get("title", {}).get("text", ""))


def read_name(trace: Options) -> str:
    """Return the name of a trace on one line."""
    return " ".join(read_text(trace.get("name", "")).split())


def read_colour(colour: str) -> Rgba:
    if colour.startswith("rgb"):
        red, green, blue, alpha, *_ = *map(float, colour.partition("(")[2].rstrip(")").split(",")), 1.0
        return red / 255, green / 255, blue / 255, alpha
    red, green, blue, *_ = ImageColor.getrgb(colour)
    return red / 255, green / 255, blue / 255, 1.0


def read_image(source: str) -> np.ndarray | None:
    """Return the pixels of an embedded PNG. Any other `source`, such as a URL, gives None."""
    if not source.startswith(PNG_PREFIX):
        return None
    with Image.open(io.BytesIO(base64.b64decode(source.removeprefix(PNG_PREFIX))), formats=["PNG"]) as image:
        if image.width * image.height > MAX_IMAGE_PIXELS:
            raise ValueError(f"An embedded image has more than {MAX_IMAGE_PIXELS:,} pixels.")
        return np.asarray(image.convert("RGBA"))


def format_tick(value: float, axis: Options) -> str:
    if axis.get("tickformat", "").endswith(("%", "p")):
        return f"{100 * value:.6g}%"
    text = f"{round(value, 12) + 0:,.10g}"
    return text.replace(",", "") if 1900 < value < 2100 and value % 500 else text


def _decode_arrays(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_decode_arrays, value))
    if not isinstance(value, dict):
        return value
    if "bdata" in value:
        return np.frombuffer(base64.b64decode(value["bdata"]), f"<{value['dtype']}").astype(float)
    return {name: _decode_arrays(item) for name, item in value.items()}


def _read_positions(values: Any, axis: Options) -> Floats:
    if isinstance(values, np.ndarray) or not any(isinstance(value, str) for value in values):
        return np.asarray(values, float)
    if axis.get("type") == "date":
        return np.asarray((pd.to_datetime(values) - pd.Timestamp(0)) / pd.Timedelta(milliseconds=1))
    levels = axis["ticktext"] = list(dict.fromkeys([*axis.get("ticktext", ()), *values]))
    axis["tickvals"] = list(range(len(levels)))
    return pd.Index(levels).get_indexer(values).astype(float)
