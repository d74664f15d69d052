"""The data of a figure in the terms of PowerPoint's charts, where it has one that shows the same."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from coterie.arrays import Floats
from coterie.messages import format_number
from coterie.plotting.figures import Figure
from coterie.plotting.palette import ACCENT, NOISE
from coterie.reporting.figures.decoding import Options, read_name, read_text, read_title

MAX_POINTS = 3000
MAX_STEP_RATIO = 1.2
"""Categories are evenly spaced, so positions must nearly be. Months differ by less than this."""


@dataclass(frozen=True)
class Series:
    name: str
    positions: Floats
    values: Floats
    colours: list[str]
    """One for each value."""
    mode: str
    errors: Floats | None = None
    """The lengths of the error bars: a row for below, and one for above."""


@dataclass(frozen=True)
class NativeChart:
    kind: str
    """ "bar", "column", either after "stacked ", "line" or "scatter"."""
    categories: list[str]
    """Empty for a scatter chart. Otherwise each series has one value for each."""
    series: list[Series]
    category_axis: Options
    value_axis: Options
    has_legend: bool


def extract_native_chart(figure: Figure) -> NativeChart | None:
    """Return the decoded `figure` as a native chart, or None if that would lose any of it."""
    traces, layout = figure["data"], figure["layout"]
    if (
        not traces
        or not all(map(_is_plain, traces))
        or any(map(layout.get, ("images", "annotations", "scene")))
    ):
        return None
    is_bars = {trace.get("type") == "bar" for trace in traces}
    is_dot_plot = len(traces) == 1 and bool(traces[0].get("error_x")) and "ticktext" in layout["yaxis"]
    across, along = "yx" if is_dot_plot or traces[0].get("orientation") == "h" else "xy"
    category_axis, value_axis = layout[f"{across}axis"], layout[f"{along}axis"]
    series = [_read_series(trace, across, along, read_title(value_axis) or "Value") for trace in traces]
    if (
        len(is_bars) > 1
        or not all(len(one.values) for one in series)
        or sum(len(one.values) for one in series) > MAX_POINTS
        or (not is_dot_plot and (layout.get("shapes") or any(one.errors is not None for one in series)))
        or category_axis.get("type") == "log"
        or value_axis.get("type") == "date"
        or (value_axis.get("type") == "log" and is_bars != {True})
        or {"ticktext", "scaleanchor"} & value_axis.keys()
        or layout.get("barmode") == "overlay"
    ):
        return None
    kind = "stacked " * (layout.get("barmode") == "stack") + ("bar" if across == "y" else "column")
    if is_bars == {False} and not is_dot_plot:
        kind = "line" if "ticktext" in category_axis or category_axis.get("type") == "date" else "scatter"
        is_complete = all(np.isfinite([one.positions, one.values]).all() for one in series)
        if any(len(set(one.colours)) > 1 for one in series) or not (
            is_complete if kind == "scatter" else all("lines" in one.mode for one in series)
        ):
            return None
    has_legend = bool(layout.get("showlegend", len(series) > 1))
    chart = NativeChart(kind, [], series, category_axis, value_axis, has_legend)
    if kind == "scatter":
        return chart
    aligned = _align_on_categories(chart)
    return _append_references(aligned, layout.get("shapes", [])) if aligned and is_dot_plot else aligned


def _is_plain(trace: Options) -> bool:
    marker = trace.get("marker", {})
    return (
        trace.get("type", "scatter") in ("bar", "scatter", "scattergl")
        and (trace.get("xaxis", "x"), trace.get("yaxis", "y")) == ("x", "y")
        and "fill" not in trace
        and "text" not in trace.get("mode", "")
        and not {"colorscale", "coloraxis", "symbol"} & marker.keys()
        and np.ndim(marker.get("size", 0)) == 0
        # A native chart cannot fade a selection, or tell periods apart by opacity.
        and marker.get("opacity", 1) > 0.39
    )


def _read_series(trace: Options, across: str, along: str, default_name: str) -> Series:
    colour = trace.get("marker", {}).get("color", trace.get("line", {}).get("color", ACCENT))
    colours, errors = np.broadcast_to(colour, len(trace[along])).tolist(), None
    if bars := trace.get(f"error_{along}"):
        errors = np.array([bars.get("arrayminus", bars["array"]), bars["array"]], float)
    name, mode = read_name(trace) or default_name, trace.get("mode", "lines+markers")
    return Series(name, trace[across], trace[along], colours, mode, errors)


def _align_on_categories(chart: NativeChart) -> NativeChart | None:
    """Give each series a value at every position. Return None if categories cannot stand for them."""
    axis, positions = chart.category_axis, np.unique(np.concatenate([one.positions for one in chart.series]))
    if np.isnan(positions).any() or not all(pd.Index(one.positions).is_unique for one in chart.series):
        return None
    if "ticktext" in axis:
        names = dict(zip(axis["tickvals"], map(read_text, axis["ticktext"]), strict=True))
        if not names.keys() >= set(positions):
            return None
        categories = [names[position].replace("\n", " ") for position in positions]
    elif len(steps := np.diff(positions)) and steps.max() > MAX_STEP_RATIO * steps.min():
        return None
    elif axis.get("type") == "date":
        categories = pd.to_datetime(positions, unit="ms").round("s").astype("str").tolist()
    else:
        categories = list(map(format_number, positions))
        if len(set(categories)) < len(categories):
            return None
    series = []
    for one in chart.series:
        indices = pd.Index(one.positions).get_indexer(positions)
        values, colours = np.append(one.values, np.nan)[indices], [one.colours[index] for index in indices]
        errors = None if one.errors is None else one.errors[:, indices]
        series.append(replace(one, positions=positions, values=values, colours=colours, errors=errors))
    return replace(chart, categories=categories, series=series)


def _append_references(chart: NativeChart, lines: list[Options]) -> NativeChart:
    """Show each labelled reference line of a dot plot as one more bar."""
    [series], lines = chart.series, [line for line in lines if line.get("label", {}).get("text")]
    assert series.errors is not None
    extended = replace(
        series,
        values=np.append(series.values, [line["x0"] for line in lines]),
        colours=series.colours + [NOISE] * len(lines),
        errors=np.pad(series.errors, ((0, 0), (0, len(lines)))),
    )
    categories = [*chart.categories, *(read_text(line["label"]["text"]) for line in lines)]
    return replace(chart, categories=categories, series=[extended])
