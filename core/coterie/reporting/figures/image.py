"""A figure as SVG or PNG of an exact size."""

import io
import threading
import warnings
from functools import cache
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure as Canvas
from matplotlib.font_manager import get_font_names
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import FuncFormatter

from coterie.plotting.figures import Figure
from coterie.reporting.figures.axes import (
    CHARACTER_WIDTH,
    FONT_SIZE,
    Panel,
    create_panels,
    get_panel_key,
    style_panels,
)
from coterie.reporting.figures.decoding import (
    Options,
    decode_figure,
    format_tick,
    read_name,
    read_text,
    read_title,
)
from coterie.reporting.figures.overlays import draw_overlays
from coterie.reporting.figures.traces import TracePainter

PRINT_DPI = 300
MAX_LEGEND_LINES = 3
MILLIMETRES_PER_INCH = 25.4
FONT_FAMILIES = (
    *("Arial", "Liberation Sans", "DejaVu Sans"),
    *("Noto Sans CJK JP", "Microsoft YaHei", "Arial Unicode MS", "Droid Sans Fallback"),
)
"""A character that one lacks is taken from the next."""
STYLE = {
    "font.size": FONT_SIZE,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "coterie",
    "axes.linewidth": 0.6,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "legend.frameon": False,
}
SVG_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))

# Matplotlib's style is global to the process.
_style_lock = threading.Lock()


def render_image(figure: Figure, format: str, width: float, height: float, dpi: int = PRINT_DPI) -> bytes:
    """Return `figure` as "svg" or "png". `width` and `height` are in millimetres."""
    with (
        _style_lock,
        matplotlib.style.context(["default", STYLE, {"font.family": _list_fonts()}]),
        # Matplotlib warns of each missing glyph, and of labels that leave no room for a panel.
        warnings.catch_warnings(action="ignore", category=UserWarning),
    ):
        engine = ConstrainedLayoutEngine(h_pad=0.03, w_pad=0.03, hspace=0, wspace=0)
        canvas = Canvas((width / MILLIMETRES_PER_INCH, height / MILLIMETRES_PER_INCH), layout=engine)
        _draw_figure(canvas, decode_figure(figure))
        metadata = SVG_METADATA if format == "svg" else None
        canvas.savefig(file := io.BytesIO(), format=format, dpi=dpi, metadata=metadata)
    return file.getvalue()


@cache
def _list_fonts() -> list[str]:
    installed = set(get_font_names())
    return [*(family for family in FONT_FAMILIES if family in installed), "sans-serif"]


def _draw_figure(canvas: Canvas, figure: Figure) -> None:
    traces, layout = figure["data"], figure["layout"]
    painter = TracePainter(layout, traces)
    if scene := layout.get("scene"):
        panel = Panel(canvas.add_subplot(projection="3d", computed_zorder=False), {}, {})
        keys = [painter.draw_trace(panel, trace) for trace in traces]
        _style_scene(panel.axes, scene)
    else:
        panels = create_panels(canvas, figure)
        keys = [painter.draw_trace(panels[get_panel_key(trace)], trace) for trace in traces]
        draw_overlays(panels["xaxis", "yaxis"], layout)
        style_panels(canvas, panels)
    if painter.colour_bar:
        _draw_colour_bar(canvas, *painter.colour_bar)
    entries = [
        (trace.get("legendrank", 0), read_name(trace), key)
        for trace, key in zip(traces, keys, strict=True)
        if key and trace.get("name") and trace.get("showlegend", True)
    ]
    if entries and layout.get("showlegend", len(traces) > 1):
        _, names, keys = map(list, zip(*sorted(entries, key=lambda entry: entry[0]), strict=True))
        _draw_legend(canvas, keys, names)


def _draw_legend(canvas: Canvas, keys: list[Any], names: list[str]) -> None:
    """Draw the legend above the panels or, where it would take many lines there, beside them."""
    width, height = 72 * canvas.get_size_inches()
    entry_width = FONT_SIZE * (CHARACTER_WIDTH * max(map(len, names)) + 3)
    options: Options = {"loc": "outside upper left", "ncols": max(1, int(width / entry_width))}
    fits_beside = entry_width < 0.4 * width and 1.4 * FONT_SIZE * len(names) < height
    if len(names) > MAX_LEGEND_LINES * options["ncols"] and fits_beside:
        options = {"loc": "outside right upper", "labelspacing": 0.3}
    spacing: Options = {"handlelength": 1.4, "handletextpad": 0.4, "columnspacing": 1.2, "borderaxespad": 0.1}
    canvas.legend(keys, names, **options, **spacing)


def _style_scene(axes: Any, scene: Options) -> None:
    axes.set_box_aspect(None, zoom=0.85)
    for letter in "xyz":
        axis, options = getattr(axes, f"{letter}axis"), scene[f"{letter}axis"]
        axis.set_label_text(read_title(options))
        if "ticktext" in options:
            axis.set_ticks(options["tickvals"], list(map(read_text, options["ticktext"])))


def _draw_colour_bar(canvas: Canvas, scale: Any, options: Options) -> None:
    formatter = FuncFormatter(lambda value, _: format_tick(value, options))
    bar = canvas.colorbar(
        scale,
        ax=canvas.axes,
        label=read_title(options),
        format=formatter,
        shrink=0.7,
        aspect=25,
        pad=0.1 if canvas.axes[0].name == "3d" else 0.02,
    )
    bar.outline.set_linewidth(0.4)
    if "ticktext" in options:
        bar.set_ticks(options["tickvals"], labels=list(map(read_text, options["ticktext"])))
