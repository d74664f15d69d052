"""The figure of one column of readings, with its expected band and its events."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.methods.events.listing import convert_times
from coterie.methods.events.model import Event, Readings
from coterie.methods.events.robust import CLIP_DEVIATIONS
from coterie.plotting.anomalies import FLAGGED
from coterie.plotting.figures import Figure, build_figure, escape_plotly
from coterie.plotting.palette import ACCENT

type Window = tuple[float, float]
"""A range of times, in seconds or in the time column's own numbers."""

BUCKET_COUNT = 1500
"""More readings than twice this are drawn as the lowest and highest of each of this many runs."""
MAX_DRAWN_EVENTS, MAX_NUMBERED_EVENTS = 200, 20
MIN_CONTEXT_STEPS = 40
BAND_COLOUR, EVENT_COLOUR, FOCUS_COLOUR = (
    "rgba(128,128,128,0.3)",
    "rgba(213,94,0,0.18)",
    "rgba(213,94,0,0.34)",
)
CAPTION = "The grey band is what is usual for the time. Events are shaded, and numbered by rank."


def compute_event_window(readings: Readings, event: Event) -> Window:
    """Return the times of `event` with enough on either side to show what is usual."""
    series, (start, end) = readings.series[event.series_index], event.episode.span
    margin = max(1.5 * (end - start), MIN_CONTEXT_STEPS * series.model["step"])
    first, last = series.scores.times[[0, -1]]
    return max(start - margin, min(first, start)), min(end + margin, max(last, end))


def format_times(times: Floats, is_calendar: bool) -> list[Any]:
    """Return `times` for a range or a shape, where Plotly would read a number on the browser's clock."""
    return convert_times(times, True).astype(str).tolist() if is_calendar else times.tolist()


def plot_readings(
    readings: Readings,
    series_index: int,
    column: int,
    events: Sequence[Event],
    window: Window | None = None,
    focus: Event | None = None,
    names: tuple[str, str] | None = None,
) -> Figure:
    """Plot the readings in `window`, every extreme included. `events` are in order of rank, of any series.

    `names` are the titles of the time and the column.
    """
    series, is_calendar = readings.series[series_index], readings.axis.is_calendar
    scores, unit = series.scores, 1000 if is_calendar else 1
    start, end = window or scores.times[[0, -1]]
    first, stop = np.searchsorted(scores.times, [start, np.nextafter(end, np.inf)]) + np.array([-1, 1])
    visible = slice(max(first, 0), stop)
    times, values = scores.times[visible], scores.values[column, visible]
    expected, margins = scores.expected[column, visible], CLIP_DEVIATIONS * scores.spreads[column, visible]
    floor = -np.inf if (scores.values[column] < 0).any() else 0
    max_gap = series.model.get("step", np.inf) * series.model.get(f"column {column}", {}).get(
        "gap_limit", np.inf
    )
    shown = _select_extremes(values)
    # A line is broken where readings are missing, and not where they were only thinned out.
    gap_counts = np.cumsum(np.diff(times, prepend=times[0]) > max_gap)
    breaks = np.flatnonzero(np.diff(gap_counts[shown])) + 1
    line = {
        "x": np.insert(times[shown], breaks, times[shown][breaks]) * unit,
        "y": np.insert(values[shown], breaks, np.nan),
    }
    x, y = _outline_band(times, np.maximum(expected - margins, floor), expected + margins, gap_counts)
    band = {"x": x * unit, "y": y, "fill": "toself", "fillcolor": BAND_COLOUR, "hoverinfo": "skip"}
    ranked = [
        (rank, event)
        for rank, event in enumerate(events, 1)
        if event.series_index == series_index
        and event.episode.span[0] <= end
        and event.episode.span[1] >= start
    ][:MAX_DRAWN_EVENTS]
    traces: list[dict[str, Any]] = [
        band | {"mode": "lines", "name": "Expected", "line": {"width": 0.5, "color": BAND_COLOUR}},
        line | {"mode": "lines", "name": "Reading", "line": {"width": 1.2, "color": ACCENT}},
        _build_peak_markers(readings, column, ranked, unit),
    ]

    padding = max(series.model.get("step", 0) / 2, (end - start) / 1000)
    shapes = [
        {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "line": {"width": 0}, "layer": "below"}
        | dict(
            zip(
                ("x0", "x1"),
                format_times(np.add(event.episode.span, [-padding, padding]), is_calendar),
                strict=True,
            )
        )
        | {"fillcolor": FOCUS_COLOUR if event is focus else EVENT_COLOUR}
        for _, event in ranked
    ]
    x_axis = {
        "type": "date" if is_calendar else "linear",
        "range": format_times(np.array([start, end]), is_calendar),
    }
    time_title, column_title = names or (readings.axis.time, readings.axis.columns[column])
    return build_figure(traces, time_title, column_title, xaxis=x_axis, shapes=shapes, showlegend=True)


def _select_extremes(values: Floats) -> Ints:
    """Return the indices of the lowest and the highest of each bucket of `values`, in order."""
    if len(values) <= 2 * BUCKET_COUNT:
        return np.arange(len(values))
    size = -(-len(values) // BUCKET_COUNT)
    buckets = np.pad(values, (0, -len(values) % size), "edge").reshape(-1, size)
    offsets = [np.where(np.isnan(buckets), np.inf, sign * buckets).argmin(axis=1) for sign in (1, -1)]
    return np.unique(np.r_[0, (offsets + size * np.arange(len(buckets))).ravel(), len(values) - 1])


def _outline_band(times: Floats, lows: Floats, highs: Floats, gap_counts: Ints) -> tuple[Floats, Floats]:
    """Return one polygon about the band for each stretch without a gap, with NaN between polygons."""
    size = -(-len(times) // BUCKET_COUNT)
    starts = np.union1d(np.arange(0, len(times), size), np.flatnonzero(np.diff(gap_counts)) + 1)
    lows, highs = np.fmin.reduceat(lows, starts), np.fmax.reduceat(highs, starts)
    known = np.flatnonzero(~np.isnan(lows))
    stretches = np.split(known, np.flatnonzero(np.diff(gap_counts[starts[known]])) + 1)
    x = [np.r_[times[starts[part]], times[starts[part[::-1]]], np.nan] for part in stretches]
    y = [np.r_[highs[part], lows[part[::-1]], np.nan] for part in stretches]
    return np.concatenate(x), np.concatenate(y)


def _build_peak_markers(
    readings: Readings, column: int, ranked: list[tuple[int, Event]], unit: int
) -> dict[str, Any]:
    """Return a marker at each event's highest-scoring reading."""
    cells = [
        (readings.series[event.series_index].scores, readings.locations[event.position, 1])
        for _, event in ranked
    ]
    return {
        "x": np.array([scores.times[index] * unit for scores, index in cells]),
        "y": np.array([scores.values[column, index] for scores, index in cells]),
        "mode": "markers+text",
        "name": "Event",
        "text": [str(rank) * (order < MAX_NUMBERED_EVENTS) for order, (rank, _) in enumerate(ranked)],
        "textposition": "top right",
        "cliponaxis": False,
        "hovertext": [escape_plotly(readings.describe_event(event), 160) for _, event in ranked],
        "hoverinfo": "text",
        "marker": {"color": FLAGGED, "size": 8},
    }
