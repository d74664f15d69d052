"""A column's histogram with the selected rows highlighted. Once binned, a selection costs one count."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from coterie.arrays import Bools, Floats, Ints
from coterie.plotting import palette
from coterie.plotting.column_maps import fit_scale, place_missing, read_positions
from coterie.plotting.figures import Figure, build_axis, build_figure, escape_plotly
from coterie.plotting.scales import Scale, build_tick_options, compute_ticks
from coterie.tables.table import Table

BIN_COUNT = 30
MAX_NAMED_LEVELS = 8
MIN_VISIBLE_SHARE = 0.04
"""Selected bars that are all lower than this share of the highest bar get an axis of their own."""


@dataclass(frozen=True)
class BinnedColumn:
    name: str
    scale: Scale
    codes: Ints
    """Each row's bin. Missing values have the last."""
    centres: Floats
    width: float
    counts: Ints

    def select_range(self, low: float, high: float) -> Bools:
        """Return the rows in the bins whose bars reach into the range from `low` to `high`."""
        return np.asarray(
            ((self.centres + self.width / 2 > low) & (self.centres - self.width / 2 < high))[self.codes]
        )


def bin_column(table: Table, name: str) -> BinnedColumn:
    """Bin a column. Integers get bins of a whole width, so that each bin has as many possible values."""
    scale = fit_scale(table, name)
    positions = read_positions(table, name, scale)
    is_missing = np.isnan(positions)
    values = positions[~is_missing]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    width, bin_count = (high - low) / BIN_COUNT or abs(low) or 1.0, BIN_COUNT if high > low else 1
    if high - low < 2**31 and (values == np.floor(values)).all():
        width = 1.0 if scale.kind == "category" else float(np.ceil((high - low + 1) / BIN_COUNT))
        low, bin_count = low - 0.5, int((high - low) // width) + 1
    codes = np.full(len(positions), bin_count, np.int8)
    codes[~is_missing] = np.minimum((values - low) / width, bin_count - 1)
    centres: Floats = low + width * (np.arange(bin_count) + 0.5)
    if is_missing.any():
        centres, scale = place_missing(np.append(centres, np.nan), scale)
    return BinnedColumn(name, scale, codes, centres, width, np.bincount(codes, minlength=len(centres)))


def plot_histogram(column: BinnedColumn, members: Bools | None) -> Figure:
    """Plot the counts of all rows, and in front of them those of `members`."""
    bars = {"type": "bar", "x": column.centres, "width": 0.9 * column.width}
    prefix = ""
    if column.scale.levels:
        names = compute_ticks(column.scale, -np.inf, np.inf)
        bars["hovertext"], prefix = (
            [escape_plotly(names[centre]) for centre in column.centres],
            "%{hovertext}: ",
        )
    colour = {"color": palette.ACCENT} if members is None else {"color": palette.NOISE, "opacity": 0.45}
    traces = [
        bars | {"y": column.counts, "marker": colour, "hovertemplate": prefix + "%{y:,} rows<extra></extra>"}
    ]
    layout = {}
    if members is not None:
        counts = np.bincount(np.compress(members, column.codes), minlength=len(column.centres))
        selected = {
            "y": counts,
            "marker": {"color": palette.ACCENT},
            "hovertemplate": prefix + "%{y:,} selected<extra></extra>",
        }
        if counts.max() < MIN_VISIBLE_SHARE * column.counts.max():
            # Narrower bars leave those of all rows visible, and show that the scale differs.
            selected |= {"yaxis": "y2", "width": 0.4 * column.width}
            layout["yaxis2"] = build_axis(
                "Selected", overlaying="y", side="right", showgrid=False, tickmode="auto", fixedrange=True
            )
        traces.append(bars | selected)
    low, high = float(column.centres.min()) - column.width, float(column.centres.max()) + column.width
    xaxis = _build_ticks(column, low, high) | {"range": [low, high], "tickfont": {"size": 11}}
    style = {"barmode": "overlay", "showlegend": False, "dragmode": "select", "selectdirection": "h"}
    margin = {"l": 48, "r": 8, "t": 24, "b": 40}
    return build_figure(
        traces, column.name, "Rows", xaxis=xaxis, yaxis={"fixedrange": True}, margin=margin, **style, **layout
    )


def _build_ticks(column: BinnedColumn, low: float, high: float) -> dict[str, Any]:
    """Return the ticks. Of many levels, only frequent ones that lie apart are named."""
    scale = column.scale
    if len(scale.levels) <= MAX_NAMED_LEVELS:
        return build_tick_options(scale, low, high, 3 if scale.kind == "date" else 5)
    ticks, named = compute_ticks(scale, low, high), list[float]()
    for centre in column.centres[np.argsort(-column.counts, kind="stable")].tolist():
        if all(abs(centre - other) >= (high - low) / MAX_NAMED_LEVELS for other in named):
            named.append(centre)
    return {
        "tickvals": named,
        "ticktext": [escape_plotly(ticks[centre], 12) for centre in named],
        "tickangle": 45,
    }
