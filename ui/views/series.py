"""The parts of the Series page: how the table is laid out, the shapes, and the series that fit worst."""

from typing import Any

import streamlit as st

from coterie.api.series.builder import are_steps_assumed, guess_panel_columns, has_panel_layout
from coterie.api.series.result import SeriesClustering
from coterie.api.workspace import Workspace
from coterie.messages import format_percent
from coterie.methods.series.base import get_series_methods
from coterie.methods.series.layout import find_numbered_columns, list_numeric_columns
from coterie.methods.series.prepare import SERIES_PARAMS
from coterie.methods.series.shapes import Band
from coterie.plotting.figures import Figure
from coterie.plotting.series import plot_series_band
from coterie.tables.reshaping.panel import Panel
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.chart import mount_figure, show_chart
from ui.widgets.chart_menu import show_chart_footer
from ui.widgets.cluster_edits import show_edit_controls, show_name_input
from ui.widgets.controls import show_control, show_table_control
from ui.widgets.rows import format_row_name, show_rows
from ui.widgets.text import escape_markdown

LAYOUT_TITLES = {False: "One row a series", True: "One line a reading"}
SCALE_TITLES = {"auto": "Automatic (standard)", "minmax": "Min-max", "centre": "Subtract its mean"}
MAX_SHAPES, WORST_COUNT, NAMES_PER_ROW = 24, 10, 4


def show_layout_controls(page: Page) -> None:
    table, stored, is_panel = page.table, page.get_settings("series").input, has_panel_layout(page.workspace)
    scale, align, *end_params, _ = SERIES_PARAMS
    show_control(scale, stored, SCALE_TITLES)
    with st.expander("Where the series are"):
        Binding(stored, "panel", is_panel).show_menu("Layout", LAYOUT_TITLES, LAYOUT_TITLES.__getitem__)
        if is_panel:
            resolved = guess_panel_columns(page.workspace)
            for param in Panel.params:
                show_table_control(param, table, stored, resolved)
        elif names := list_numeric_columns(table):
            steps = find_numbered_columns(table) or names
            for param, default in zip(end_params, (steps[0], steps[-1]), strict=True):
                Binding(stored, param.name, default).show_menu(param.label, names)
        show_control(align, stored)


def confirm_steps(page: Page, workspace: Workspace) -> None:
    """Stop the page to ask before it takes unrelated number columns, which any table has, for time steps."""
    view = page.view.series
    if not view.get("steps_confirmed") and are_steps_assumed(workspace):
        st.info(
            "This table does not look like time series: no columns are named like times, such as W1, W2 and "
            "W3. Say where the series are, or find the table's groups on the Cluster page."
        )
        st.button("Take its number columns as steps", on_click=view.update, args=({"steps_confirmed": True},))
        st.stop()


def show_shapes(page: Page, result: SeriesClustering) -> None:
    alignment, shapes = get_series_methods()[result.method].alignment, result.shapes[:MAX_SHAPES]
    column_count, series_count = 2 if len(shapes) in (1, 2, 4) else 3, int(result.sizes.sum())
    shows_centres = not alignment or page.view.series.get("aligned", False)
    for cluster, (shape, size) in enumerate(zip(shapes, result.sizes, strict=False)):
        if cluster % column_count == 0:
            columns = st.columns(column_count)
        with columns[cluster % column_count].container(gap=None):
            st.markdown(
                f"**{escape_markdown(shape.name)}** · {size:,} series, "
                f"{escape_markdown(format_percent(size / series_count))}"
            )
            figure = _plot_band(result, cluster, shape.aligned if shows_centres else shape.recorded)
            mount_figure(figure, f"shape {cluster}", f"Shape: {shape.name}", 215)
            show_chart_footer(figure, f"shape {cluster}", f"Shape: {shape.name}", "", 215)
    line = "centre" if shows_centres else "median"
    truncation = f" Only the {MAX_SHAPES} largest are drawn." if result.k > MAX_SHAPES else ""
    st.caption(
        f"The line is a cluster's {line}; at each time, the band holds 8 in 10 of its series.{truncation}"
    )
    if alignment:
        Binding(page.view.series, "aligned").show_toggle(f"Show each series {alignment} to fit its centre")


def show_worst_series(result: SeriesClustering) -> None:
    table, rows, names = result.table, result.worst(WORST_COUNT), result.names
    left, right = st.columns(2, gap="medium")
    with left:
        show_rows(
            table,
            rows,
            {
                "Cluster": [names[label] for label in result.labels[rows]],
                "Misfit": result.misfit[rows].round(3),
            },
        )
    with right:
        titles = {row: format_row_name(table, row) for row in rows.tolist()}
        row = st.selectbox("Series to draw", titles, format_func=titles.__getitem__)
        shape = result.shapes[cluster := result.labels[row]]
        figure = _plot_band(result, cluster, shape.recorded, (titles[row], result.get_series(row)))
        show_chart(
            figure, "worst", f"The red line is this series, over the band of its cluster: {shape.name}."
        )


def show_series_edits(page: Page, result: SeriesClustering) -> None:
    for cluster in range(min(result.k, MAX_SHAPES)):
        if cluster % NAMES_PER_ROW == 0:
            columns = st.columns(NAMES_PER_ROW)
        with columns[cluster % NAMES_PER_ROW]:
            show_name_input(page, result, cluster)
    show_edit_controls(page, result)


def _plot_band(result: SeriesClustering, cluster: int, band: Band, series: Any = None) -> Figure:
    return plot_series_band(band, int(result.colours[cluster]), result.steps, result.unit, series)
