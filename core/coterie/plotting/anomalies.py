"""Figures of anomalies: scores and their threshold, scores over time, one row's profile, and contours."""

from typing import Any

import numpy as np
import pandas as pd

from coterie.arrays import Floats, Ints
from coterie.features.numbers import DAY, read_numbers
from coterie.methods.anomaly.contours import Contours
from coterie.methods.anomaly.reasons import QUANTILE_Z_SCORE, format_rounded
from coterie.plotting.diagnostics import plot_diagnostic
from coterie.plotting.figures import Figure, build_figure, build_reference_line, escape_plotly
from coterie.plotting.palette import ACCENT, CLUSTERS, NOISE

FLAGGED_PALETTE_INDEX = 5
FLAGGED = CLUSTERS[FLAGGED_PALETTE_INDEX]
BINS = 60
PROFILE_COLUMNS = 10
MAX_DEVIATIONS = 8.0
"""The range of a profile. A value beyond it is drawn at the edge, as an arrowhead."""


def plot_score_histogram(sorted_scores: Floats, cut: float, suggested: float) -> Figure:
    """Plot score counts on a log scale, so that single rows show. The last bin takes extreme scores."""
    low, high = float(sorted_scores[0]), float(sorted_scores[-1])
    end = min(high, low + 6 * (max(suggested, cut) - low) or high)
    edges = np.linspace(low, end if end > low else low + 1, BINS + 1)
    cumulative_counts = np.searchsorted(sorted_scores, edges)
    cumulative_counts[-1] = len(sorted_scores)
    split = np.searchsorted(sorted_scores, cut, "right")
    bars = [
        {"type": "bar", "x": (edges[1:] + edges[:-1]) / 2, "y": np.diff(counts), "width": edges[1] - edges[0]}
        | {"name": name, "marker": {"color": colour}}
        for name, colour, counts in (
            ("Not flagged", NOISE, np.minimum(cumulative_counts, split)),
            ("Flagged", FLAGGED, np.maximum(cumulative_counts, split)),
        )
    ]
    lines = [build_reference_line("x", max(cut, low), "cut", "dash")]
    if cut != suggested:
        lines.append(build_reference_line("x", suggested, "suggested", "dot", "middle"))
    title = "Anomaly score" + (" (capped)" if end < high else "")
    y_axis = {
        "type": "log",
        "dtick": 1,
        "range": [-0.3, float(np.log10(np.diff(cumulative_counts).max())) + 0.4],
    }
    return build_figure(
        bars, title, "Rows (log scale)", yaxis=y_axis, barmode="stack", shapes=lines, showlegend=False
    )


def plot_scores_over_time(frame: pd.DataFrame, column: str, rows: Ints, scores: Floats, cut: float) -> Figure:
    """Plot the scores of `rows` against a date column. `scores` has one entry for each table row."""
    days = read_numbers(frame[[column]].take(rows), [], [column])[0][0]
    milliseconds, heights = days * (DAY / np.timedelta64(1, "ms")), scores[rows]
    traces = _build_marker_traces(milliseconds, heights, heights > cut)
    for trace, mask in zip(traces, (heights <= cut, heights > cut), strict=True):
        trace |= {"customdata": rows[mask] + 1, "hovertemplate": "Row %{customdata}<br>%{x}<extra></extra>"}
    return build_figure(
        traces,
        column,
        "Anomaly score",
        xaxis={"type": "date"},
        shapes=[build_reference_line("y", cut, "cut", "dash")],
    )


def plot_row_profile(profile: pd.DataFrame) -> Figure:
    """Plot how far each of a row's values lies from its column's median."""
    shown = profile.dropna().head(PROFILE_COLUMNS)
    names, steps, positions = [], shown["high"] - shown["low"], np.arange(len(shown))
    for (name, cell), step in zip(shown.iterrows(), steps, strict=True):
        usual_range = " to ".join(format_rounded(cell[end], step) for end in ("low", "high"))
        names.append(f"<b>{escape_plotly(name, 24)}</b> ({usual_range})")
    deviations = shown["deviations"].to_numpy()
    markers = {
        "x": np.clip(deviations, -MAX_DEVIATIONS, MAX_DEVIATIONS),
        "y": positions,
        "mode": "markers+text",
        "text": [
            format_rounded(value, min(abs(value), step or np.inf))
            for value, step in zip(shown["value"], steps, strict=True)
        ],
        "textposition": np.where(deviations > MAX_DEVIATIONS / 2, "middle left", "middle right").tolist(),
        "hoverinfo": "text",
        "marker": {
            "size": 11,
            "color": np.where(np.abs(deviations) > QUANTILE_Z_SCORE + 1e-6, FLAGGED, ACCENT).tolist(),
            "symbol": np.select(
                [deviations > MAX_DEVIATIONS, deviations < -MAX_DEVIATIONS],
                ["triangle-right", "triangle-left"],
                "circle",
            ).tolist(),
        },
    }
    band = {
        "type": "rect",
        "x0": -QUANTILE_Z_SCORE,
        "x1": QUANTILE_Z_SCORE,
        "yref": "paper",
        "y0": 0,
        "y1": 1,
    }
    band |= {"fillcolor": "rgba(128,128,128,0.2)", "line": {"width": 0}, "layer": "below"}
    x_axis = {"range": [-MAX_DEVIATIONS - 0.6, MAX_DEVIATIONS + 0.6], "showgrid": False}
    x_axis |= {"tickvals": [-6, 0, 6], "ticktext": ["far below", "usual", "far above"]}
    y_axis = {"tickvals": positions, "ticktext": names, "range": [len(shown) - 0.5, -0.5]}
    margin = {"l": 56, "r": 16, "t": 4, "b": 44}
    return build_figure(
        [markers], "Distance from the median", "", xaxis=x_axis, yaxis=y_axis, shapes=[band], margin=margin
    )


@plot_diagnostic.register
def _plot_contours(contours: Contours) -> Figure:
    lines = [
        {"type": "contour", "x": contours.x, "y": contours.y, "z": contours.log_density.round(3)}
        | {"contours": {"type": "constraint", "operation": "=", "value": level}, "hoverinfo": "skip"}
        | {
            "zorder": 1,
            "name": f"{enclosed:.0%}",
            "line": {"color": ACCENT, "width": 2, "dash": dash},
            "showlegend": True,
        }
        for (enclosed, level), dash in zip(contours.levels.items(), ("solid", "dash", "dot"), strict=True)
    ]
    x, y = (
        np.clip(values, grid[0], grid[-1])
        for values, grid in zip(contours.coordinates.T, (contours.x, contours.y), strict=True)
    )
    markers = _build_marker_traces(x, y, contours.flagged)
    return build_figure([*lines, *markers], contours.x_title, contours.y_title)


def _build_marker_traces(x: Floats, y: Floats, flagged: np.ndarray) -> list[dict[str, Any]]:
    return [
        {"x": x[mask], "y": y[mask], "mode": "markers", "name": name, "marker": marker}
        for name, mask, marker in (
            ("Not flagged", ~flagged, {"color": NOISE, "size": 4, "opacity": 0.45}),
            ("Flagged", flagged, {"color": FLAGGED, "size": 8}),
        )
    ]
