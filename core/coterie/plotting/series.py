"""Figures of series: a cluster's centre over a band of its members."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from coterie.arrays import Floats
from coterie.methods.series.shapes import Band
from coterie.plotting.figures import Figure, build_figure, escape_plotly
from coterie.plotting.maps import HIGHLIGHT_COLOUR
from coterie.plotting.palette import get_colour

TICKS = 5


def plot_series_band(
    band: Band, palette_index: int, steps: Sequence[str], unit: str, series: tuple[str, Floats] | None = None
) -> Figure:
    """Plot a cluster's centre and band in the colour at `palette_index`, with a named `series` on top."""
    is_known, line_colour = ~np.isnan(band.low), get_colour(palette_index)
    outline = {
        "x": np.concatenate([band.positions[is_known], band.positions[is_known][::-1]]),
        "y": np.concatenate([band.high[is_known], band.low[is_known][::-1]]),
    }
    traces = [
        outline
        | {"fill": "toself", "fillcolor": line_colour, "opacity": 0.28, "mode": "none", "hoverinfo": "skip"},
        _build_line_trace(band.positions, band.centre, "Centre", line_colour, 2.5, steps),
    ]
    if series:
        traces.append(
            _build_line_trace(np.arange(len(steps)), series[1], series[0], HIGHLIGHT_COLOUR, 1.5, steps)
        )
    ticks = np.unique(np.linspace(0, len(steps) - 1, TICKS).round().astype(int))
    x_axis = {"tickvals": ticks, "ticktext": [escape_plotly(steps[tick], 16) for tick in ticks]}
    margin = {"l": 48, "r": 24, "t": 8, "b": 40}
    return build_figure(traces, "Time", unit, xaxis=x_axis, showlegend=False, margin=margin, hovermode="x")


def _build_line_trace(
    x: Any, y: Floats, name: str, line_colour: str, width: float, steps: Sequence[str]
) -> dict[str, Any]:
    return {
        "x": x,
        "y": y,
        "name": escape_plotly(name),
        "mode": "lines",
        "line": {"color": line_colour, "width": width},
        "text": [escape_plotly(steps[round(position)]) for position in x],
        "hovertemplate": "%{text}: %{y:.3g}",
    }
