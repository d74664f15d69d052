"""Drawing each type of trace."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from coterie.plotting.palette import ACCENT, NOISE
from coterie.reporting.figures.axes import POINTS_PER_PIXEL, Panel
from coterie.reporting.figures.decoding import Options, read_colour, read_text

MAX_VECTOR_ELEMENTS = 3000
"""Above this, markers and cells are rasterised, so that an SVG stays small at any number of rows."""
MAX_LABELLED_CELLS = 600
BAR_WIDTH = 0.8
DASHES: dict[Any, Any] = {"solid": "-", "dot": ":", "dash": "--"}
SYMBOLS = {"diamond": "D", "x-thin": "X", "triangle-right": ">", "triangle-left": "<", "square": "s"}


@dataclass
class TracePainter:
    """Draws a figure's traces. Each `draw_*` method returns the trace's key for the legend."""

    layout: Options
    traces: Sequence[Options]
    colour_bar: tuple[ScalarMappable, Options] | None = None
    _stack_ends: dict[float, float] = field(default_factory=dict)

    def draw_trace(self, panel: Panel, trace: Options) -> Any:
        draw = {
            "bar": self._draw_bars,
            "box": self._draw_box,
            "contour": self._draw_contour,
            "heatmap": self._draw_heatmap,
        }.get(trace.get("type", ""), self._draw_scatter)
        return draw(panel, trace)

    def _draw_scatter(self, panel: Panel, trace: Options) -> Any:
        axes, mode, line = panel.axes, trace.get("mode", "lines+markers"), trace.get("line", {})
        points = [panel.convert_values(letter, trace[letter]) for letter in "xy"]
        points += [np.asarray(trace["z"], float)] if "z" in trace else []
        is_large = sum(len(other.get("x", ())) for other in self.traces) > MAX_VECTOR_ELEMENTS
        style = {"alpha": trace.get("opacity"), "rasterized": is_large}
        colour, key = read_colour(line.get("color", ACCENT)), None
        if trace.get("fill") == "toself":
            [key] = axes.fill(*points, color=read_colour(trace["fillcolor"]), linewidth=0, **style)
        if "lines" in mode:
            width, dash = POINTS_PER_PIXEL * line.get("width", 2), DASHES.get(line.get("dash"), "-")
            [key] = axes.plot(*points, color=colour, linewidth=width, linestyle=dash, zorder=1, **style)
        for letter in "xy":
            if errors := trace.get(f"error_{letter}"):
                lengths = np.array([errors.get("arrayminus", errors["array"]), errors["array"]], float)
                bars = {f"{letter}err": lengths.clip(0), "ecolor": read_colour(errors.get("color", NOISE))}
                axes.errorbar(*points, fmt="none", elinewidth=1, capsize=2, zorder=1, **bars)
        if "markers" in mode:
            marker = {"color": line.get("color", ACCENT), "opacity": trace.get("opacity", 1)}
            marker_key = self._draw_markers(axes, points, marker | trace.get("marker", {}), is_large)
            key = key or marker_key
        for *position, text in zip(*points, trace["text"], strict=False) if "text" in mode else ():
            axes.text(*position, f"{read_text(text)}\n", ha="center", va="bottom", size=6, linespacing=0.9)
        return key

    def _draw_markers(self, axes: Any, points: list[Any], marker: Options, is_large: bool) -> Any:
        count = len(points[0])
        colours = np.broadcast_to(self._read_colours(marker), (count, 4))
        areas = np.broadcast_to(np.square(POINTS_PER_PIXEL * np.asarray(marker.get("size", 6), float)), count)
        symbols, key = np.broadcast_to(marker.get("symbol", "circle"), count), None
        for symbol in map(str, np.unique(symbols)):
            chosen, shape = symbols == symbol, SYMBOLS.get(symbol.removesuffix("-open"), "o")
            style: Options = {"facecolors": colours[chosen], "linewidths": 0}
            if symbol.endswith("-open"):
                style = {"facecolors": "none", "edgecolors": colours[chosen], "linewidths": 0.8}
            style |= {"s": areas[chosen], "marker": shape, "alpha": marker["opacity"], "zorder": 2}
            axes.scatter(*(values[chosen] for values in points), rasterized=is_large, **style)
            fill = "none" if symbol.endswith("-open") else "full"
            # A trace without a point is only a key, whose size is what it explains.
            size = areas[0] ** 0.5 if np.isnan(points[0]).all() else 5
            key = Line2D([], [], color=colours[0], marker=shape, fillstyle=fill, linestyle="", ms=size)  # type: ignore[arg-type]
        return key

    def _read_colours(self, marker: Options) -> np.ndarray:
        """Return one RGBA row for all points, or one for each."""
        colours = marker.get("color", ACCENT)
        if isinstance(colours, str):
            return np.array([read_colour(colours)])
        if "colorscale" not in marker and "coloraxis" not in marker:
            return np.array(list(map(read_colour, colours))).reshape(-1, 4)
        options, values = self.layout.get("coloraxis", marker), np.asarray(colours, float)
        if "coloraxis" in marker:
            shared = [other["marker"]["color"] for other in self.traces if "coloraxis" in other["marker"]]
            return self._create_scale(options, "c", np.concatenate(shared), True).to_rgba(values)
        return self._create_scale(options, "c", values, marker.get("showscale", False)).to_rgba(values)

    def _create_scale(self, options: Options, prefix: str, values: np.ndarray, has_bar: bool) -> Any:
        """Return the colour scale in `options`, whose limits are named with `prefix`: "c" or "z"."""
        known = values[np.isfinite(values)]
        low, high = (known.min(), known.max()) if len(known) else (0, 1)
        if (middle := options.get(f"{prefix}mid")) is not None:
            low, high = middle + np.array([-1, 1]) * max(high - middle, middle - low)
        stops = [(stop, read_colour(colour)) for stop, colour in options["colorscale"]]
        scale = ScalarMappable(
            Normalize(options.get(f"{prefix}min", low), options.get(f"{prefix}max", high)),
            LinearSegmentedColormap.from_list("scale", stops, 16_384),
        )
        if has_bar:
            self.colour_bar = scale, options.get("colorbar", {})
        return scale

    def _draw_bars(self, panel: Panel, trace: Options) -> Any:
        across, along = "yx" if trace.get("orientation") == "h" else "xy"
        positions, lengths = panel.convert_values(across, trace[across]), np.nan_to_num(trace[along])
        spacing = np.diff(np.unique(positions)).min() if len(np.unique(positions)) > 1 else 1
        widths = panel.convert_values(across, trace["width"]) if "width" in trace else BAR_WIDTH * spacing
        starts, mode = (
            np.full(len(positions), float(trace.get("base", 0))),
            self.layout.get("barmode", "group"),
        )
        if mode == "group":
            bars = [id(other) for other in self.traces if other.get("type") == "bar"]
            widths = widths / len(bars)
            positions = positions + widths * (bars.index(id(trace)) - (len(bars) - 1) / 2)
        elif mode == "stack":
            starts = np.array([self._stack_ends.get(position, 0) for position in positions])
            self._stack_ends.update(zip(positions, starts + lengths, strict=True))
        marker = trace.get("marker", {})
        style = {"color": self._read_colours(marker), "alpha": marker.get("opacity")}
        (panel.axes.barh if along == "x" else panel.axes.bar)(positions, lengths, widths, starts, **style)
        return Patch(facecolor=style["color"][0], alpha=style["alpha"]) if len(positions) else None

    def _draw_box(self, panel: Panel, trace: Options) -> None:
        names = {"whislo": "lowerfence", "q1": "q1", "med": "median", "q3": "q3", "whishi": "upperfence"}
        statistics = {name: panel.convert_values("x", trace[source])[0] for name, source in names.items()}
        line = {"color": (colour := read_colour(trace["marker"]["color"]))}
        panel.axes.bxp(
            [statistics],
            trace["y"],
            widths=0.6,
            orientation="horizontal",
            patch_artist=True,
            showfliers=False,
            manage_ticks=False,
            boxprops={"facecolor": (*colour[:3], 0.4), "edgecolor": colour},
            **dict.fromkeys(("whiskerprops", "capprops", "medianprops"), line),
        )

    def _draw_contour(self, panel: Panel, trace: Options) -> Any:
        colour, dash = read_colour(trace["line"]["color"]), DASHES.get(trace["line"].get("dash"), "-")
        grid, levels = (trace["x"], trace["y"], np.array(trace["z"], float)), [trace["contours"]["value"]]
        panel.axes.contour(*grid, levels, colors=[colour], linestyles=dash, linewidths=1.2, zorder=3)
        return Line2D([], [], color=colour, linestyle=dash)

    def _draw_heatmap(self, panel: Panel, trace: Options) -> None:
        values = np.array(trace["z"], float)
        x, y = (
            trace.get(letter, trace.get(f"{letter}0", 0) + np.arange(count))
            for letter, count in zip("xy", values.shape[::-1], strict=True)
        )
        scale = self._create_scale(trace, "z", values, trace.get("showscale", True))
        half_step = np.ptp(x) / (len(x) - 1) / 2 if len(x) > 1 else 0.5
        extent = (x[0] - half_step, x[-1] + half_step, y[0] - 0.5, y[-1] + 0.5)
        pixels = scale.to_rgba(values)
        panel.axes.imshow(pixels, extent=extent, origin="lower", aspect="auto", interpolation="nearest")
        if not (template := trace.get("texttemplate")) or values.size > MAX_LABELLED_CELLS:
            return
        for (row, column), value in np.ndenumerate(values):
            if template == "%{text}":
                text = read_text(trace["text"][row][column])
            else:
                text = "" if np.isnan(value) else f"{value:z.2f}" if ".2f" in template else f"{value:,.0f}"
            is_dark = pixels[row, column, 3] and pixels[row, column, :3] @ [0.3, 0.59, 0.11] < 0.45
            colour, size = "white" if is_dark else "black", 7 if len(x) < 10 else 5
            panel.axes.text(x[column], y[row], text, ha="center", va="center", size=size, color=colour)
