"""Figures of a table's columns as they were read."""

from collections.abc import Sequence
from typing import Any

from coterie.diagnostics import Histogram
from coterie.plotting import palette
from coterie.plotting.diagnostics import plot_diagnostic
from coterie.plotting.figures import Figure, build_figure, build_named_ticks, escape_plotly
from coterie.tables.overview import Distribution, Matrix

_MAX_LABELLED_COLUMNS = 15


def plot_distribution(distribution: Distribution, name: str) -> Figure:
    """Plot a column's histogram, or its counts by level."""
    if distribution.edges is None:
        bars = {
            "type": "bar",
            "x": distribution.counts,
            "orientation": "h",
            "marker": {"color": palette.ACCENT},
        }
        return build_figure(
            [bars | {"hovertemplate": "%{x:,} rows<extra></extra>"}],
            "Rows",
            name,
            yaxis=_build_name_axis(distribution.names, True),
        )
    chart = plot_diagnostic(
        Histogram(
            title=name,
            caption="",
            x_title=distribution.title_prefix + name,
            y_title="Rows",
            edges=distribution.edges,
            counts=distribution.counts,
        )
    )
    if distribution.dated:
        chart["layout"]["xaxis"]["type"] = "date"
    return chart


def plot_correlations(matrix: Matrix) -> Figure:
    """Plot a correlation matrix as a heatmap."""
    names = [escape_plotly(name, 40) for name in matrix.columns]
    cells = {
        "type": "heatmap",
        "z": matrix.values.round(2),
        "zmin": -1,
        "zmax": 1,
        "colorscale": palette.build_colour_scale(palette.DIVERGING),
        "colorbar": {"thickness": 12, "outlinewidth": 0},
        "hovertext": [[f"{x_name} and {y_name}" for x_name in names] for y_name in names],
        "hovertemplate": "%{hovertext}: %{z:.2f}<extra></extra>",
        "texttemplate": "%{z:.2f}" if len(names) <= _MAX_LABELLED_COLUMNS else "",
        "xgap": 1,
        "ygap": 1,
    }
    return build_figure(
        [cells],
        "Column",
        "Column",
        xaxis=_build_name_axis(matrix.columns),
        yaxis=_build_name_axis(matrix.columns, True),
    )


def plot_missing_values(matrix: Matrix) -> Figure:
    """Plot each column's share of missing values along the rows."""
    assert matrix.positions is not None
    cells = {
        "type": "heatmap",
        "x": matrix.positions + 1,
        "z": matrix.values.round(4),
        "zmin": 0,
        "zmax": 1,
        # The jump at zero keeps one missing value among thousands of rows visible.
        "colorscale": [(0, "rgba(128,128,128,0.12)"), (1e-4, "rgba(213,94,0,0.25)"), (1, "rgba(213,94,0,1)")],
        "colorbar": {"thickness": 12, "outlinewidth": 0, "tickformat": ".0%"},
        "hovertemplate": "From row %{x:,}: %{z:.1%} gaps<extra></extra>",
        "ygap": 2,
    }
    return build_figure(
        [cells], "Row", "Column", xaxis={"showgrid": False}, yaxis=_build_name_axis(matrix.columns, True)
    )


def _build_name_axis(names: Sequence[str], reverse: bool = False) -> dict[str, Any]:
    return build_named_ticks(names, 24) | ({"autorange": "reversed"} if reverse else {})
