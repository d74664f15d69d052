"""The Explore page's charts of several columns: a scatter matrix and parallel coordinates."""

import streamlit as st

from coterie.api.row_selection import get_members, sample_rows
from coterie.evaluation.selection import is_inside_polygon
from coterie.messages import format_count
from coterie.plotting import many_columns
from coterie.plotting.colour_encoding import Colouring
from coterie.plotting.column_maps import list_axis_columns, list_leading_axes, map_columns
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.chart import mount_figure
from ui.widgets.chart_menu import show_chart_footer
from ui.widgets.picks import apply_pick, show_selection_inputs, take_pick

MAP, MATRIX, PARALLEL = CHARTS = ("Map", "Scatter matrix", "Parallel coordinates")
DEFAULT_COLUMNS, MAX_COLUMNS = 4, 8
KEY, HEIGHT = "columns chart", 520


def show_column_menu(page: Page) -> list[str]:
    columns, view = list_axis_columns(page.table), page.view.explore
    if view.get("columns") and not set(view["columns"]) & set(columns):
        del view["columns"]
    binding = Binding(view, "columns", list_leading_axes(page.table, DEFAULT_COLUMNS))
    return binding.show_multiselect("Columns", columns, max_selections=MAX_COLUMNS)


def format_headline(page: Page, names: list[str]) -> str:
    return (
        f"{format_count(len(page.table.frame), 'row')} by {format_count(len(names), 'column')}, in their "
        "own units."
    )


def show_column_chart(page: Page, chart: str, names: list[str], colouring: Colouring) -> None:
    if len(names) < 2:
        st.info("Choose two columns or more.")
        return
    with st.container(gap=None):
        _show_figure(page, chart, names, colouring)
    with st.container(horizontal=True, vertical_alignment="center"):
        show_selection_inputs(page, colouring)


@st.fragment
def _show_figure(page: Page, chart: str, names: list[str], colouring: Colouring) -> None:
    workspace, is_matrix = page.workspace, chart == MATRIX
    map_, revision = workspace.compute_on_table(map_columns, names), f"{workspace.rows_key} {chart} {names}"
    if (pick := take_pick(KEY, revision)) and "loop" in pick:
        if is_matrix:
            x_index, y_index = pick["axes"]
            apply_pick(page, is_inside_polygon(map_.coordinates[[x_index, y_index + 1]], pick["loop"]), pick)
        else:
            apply_pick(page, many_columns.find_brushed_entries(map_, pick["loop"]), pick)
    members, size = (
        get_members(workspace),
        many_columns.MATRIX_ROWS if is_matrix else many_columns.PARALLEL_ROWS,
    )
    entries = many_columns.add_selected_entries(sample_rows(workspace, names, size), members)
    plot = many_columns.plot_scatter_matrix if is_matrix else many_columns.plot_parallel_coordinates
    figure = plot(map_, entries, colouring, members)
    figure["layout"]["uirevision"] = revision
    mount_figure(figure, KEY, chart, HEIGHT, ["pick"], picks=True)
    caption = (
        "Each dot is a row. Drag a loop in any panel to select; Shift adds."
        if is_matrix
        else (
            "Each line is a row. Drag a box across an axis to select the rows that pass through it; Shift "
            "adds."
        )
    )
    if len(entries) < len(map_.rows):
        caption += (
            f" Drawn: {len(entries):,} of {len(map_.rows):,} rows, with the outlying ones over-represented. "
            "A selection takes all rows, drawn or not."
        )
    show_chart_footer(figure, KEY, chart, "", HEIGHT, caption)
