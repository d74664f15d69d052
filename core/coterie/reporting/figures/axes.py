"""The panels of a figure: their arrangement, ranges, ticks and titles."""

import textwrap
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from coterie.arrays import Floats
from coterie.plotting.figures import Figure
from coterie.reporting.figures.decoding import (
    MILLISECONDS_PER_DAY,
    Options,
    format_tick,
    get_axis_key,
    read_text,
    read_title,
)

FONT_SIZE, MIN_FONT_SIZE = 8, 5
CHARACTER_WIDTH = 0.55
"""As a fraction of the font size."""
POINTS_PER_PIXEL = 0.6
PLOT_SHARE = 0.75
"""About how much of a figure's width or height its panels take."""
GRID_COLOUR = "#e6e9ec"

type PanelKey = tuple[str, str]


@dataclass(frozen=True)
class Panel:
    """Matplotlib's axes for one pair of Plotly's."""

    axes: Any
    x_axis: Options
    y_axis: Options

    def convert_values(self, letter: str, values: Any) -> Floats:
        """Return positions or lengths along the "x" or "y" axis, in Matplotlib's units."""
        is_date = getattr(self, f"{letter}_axis").get("type") == "date"
        return np.asarray(values, float) / (MILLISECONDS_PER_DAY if is_date else 1)


def get_panel_key(trace: Options) -> PanelKey:
    return get_axis_key(trace, "x"), get_axis_key(trace, "y")


def create_panels(canvas: Canvas, figure: Figure) -> dict[PanelKey, Panel]:
    """Create a panel for each pair of axes in use, on a grid whose lines are the ends of their domains."""
    layout = figure["layout"]
    keys = sorted({("xaxis", "yaxis"), *map(get_panel_key, figure["data"])})
    domains = {name: layout[name].get("domain", (0, 1)) for key in keys for name in key}
    x_edges, y_edges = (sorted({end for key in keys for end in domains[key[side]]}) for side in (0, 1))
    grid = canvas.add_gridspec(
        len(y_edges) - 1,
        len(x_edges) - 1,
        width_ratios=np.diff(x_edges),
        height_ratios=np.diff(y_edges)[::-1],
    )
    panels: dict[PanelKey, Panel] = {}
    for x_name, y_name in keys:
        if layout[y_name].get("overlaying"):
            axes = panels[x_name, "yaxis"].axes.twinx()
        else:
            left, right = map(x_edges.index, domains[x_name])
            bottom, top = map(y_edges[::-1].index, domains[y_name])
            axes = canvas.add_subplot(
                grid[top:bottom, left:right],
                sharex=next((panel.axes for key, panel in panels.items() if key[0] == x_name), None),
                sharey=next((panel.axes for key, panel in panels.items() if key[1] == y_name), None),
            )
        for letter, name in (("x", x_name), ("y", y_name)):
            if layout[name].get("type") == "log":
                axes.set(**{f"{letter}scale": "log"})
        panels[x_name, y_name] = Panel(axes, layout[x_name], layout[y_name])
    return panels


def style_panels(canvas: Canvas, panels: dict[PanelKey, Panel]) -> None:
    """Set the ranges, ticks and titles. Of the panels that share an axis, its anchor shows the labels."""
    for key, panel in panels.items():
        axes = panel.axes
        axes.set_axisbelow(True)
        axes.spines[:].set_visible(False)
        for side, (letter, options) in enumerate((("x", panel.x_axis), ("y", panel.y_axis))):
            anchor = options.get("anchor", "yx"[side])
            is_anchor = key[1 - side] == f"{anchor[0]}axis{anchor[1:]}"
            _set_range(panel, letter, options)
            if not options.get("visible", True):
                getattr(axes, f"{letter}axis").set_visible(False)
            elif is_anchor:
                low, high = options.get("domain", (0, 1))
                _style_axis(panel, letter, options, 72 * canvas.get_size_inches()[side] * (high - low))
            else:
                axes.tick_params(letter, which="both", length=0, labelbottom=False, labelleft=False)
        if panel.y_axis.get("scaleanchor"):
            axes.set_aspect("equal")


def _set_range(panel: Panel, letter: str, options: Options) -> None:
    get_limits, set_limits = (getattr(panel.axes, f"{verb}_{letter}lim") for verb in ("get", "set"))
    low, high = sorted(get_limits())
    if "range" in options:
        ends = panel.convert_values(letter, options["range"])
        set_limits(10**ends if options.get("type") == "log" else ends)
        return
    if options.get("rangemode") == "tozero":
        low, high = min(low, 0), max(high, 0)
    if "ticktext" in options and len(ticks := options["tickvals"]) and options.get("showgrid") is False:
        low, high = min(low, min(ticks) - 0.5), max(high, max(ticks) + 0.5)
    set_limits((high, low) if options.get("autorange") == "reversed" else (low, high))


def _style_axis(panel: Panel, letter: str, options: Options, length: float) -> None:
    """Style one axis of a panel whose `length` in points includes its margins."""
    axis, side = (
        getattr(panel.axes, f"{letter}axis"),
        options.get("side", "bottom" if letter == "x" else "left"),
    )
    line_length = max(12, int(0.9 * length / (CHARACTER_WIDTH * FONT_SIZE)))
    axis.set_label_text(textwrap.fill(read_title(options), line_length, max_lines=3, placeholder="…"))
    axis.set_label_position(side)
    axis.set_ticks_position(side)
    panel.axes.spines[side].set_visible(True)
    if options.get("showgrid", True) and not panel.axes.images:
        axis.grid(color=GRID_COLOUR, linewidth=0.5)
    if not options.get("showticklabels", True):
        axis.set_ticks([])
    elif "ticktext" in options:
        _set_named_ticks(axis, letter, options, PLOT_SHARE * length)
    elif options.get("type") == "date":
        axis.set_major_locator(locator := AutoDateLocator(maxticks=8))
        axis.set_major_formatter(ConciseDateFormatter(locator))
    else:
        axis.set_major_formatter(FuncFormatter(lambda value, _: format_tick(value, options)))
        axis.set_minor_formatter(NullFormatter())
        low, high = sorted(axis.get_view_interval())
        if options.get("type") != "log":
            axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer="dtick" in options))
        elif high < 30 * low:
            axis.get_major_locator().set_params(subs=(1, 2, 5))


def _set_named_ticks(axis: Any, letter: str, options: Options, length: float) -> None:
    """Label the ticks in range, rotated or smaller where they would overlap."""
    low, high = sorted(axis.get_view_interval())
    ticks = {
        position: read_text(text)
        for position, text in zip(options["tickvals"], options["ticktext"], strict=True)
        if low <= position <= high
    }
    spacing = length * min((end - start for start, end in pairwise(sorted(ticks))), default=high - low)
    spacing /= high - low
    style: Options = {"fontsize": np.clip(0.9 * spacing, MIN_FONT_SIZE, FONT_SIZE)}
    if letter == "x" and CHARACTER_WIDTH * FONT_SIZE * max(map(len, ticks.values()), default=0) > spacing:
        is_upright = spacing < 2 * FONT_SIZE or options.get("tickangle") == -90
        style |= (
            {"rotation": 90} if is_upright else {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
        )
    axis.set_ticks(list(ticks), list(ticks.values()), **style)
