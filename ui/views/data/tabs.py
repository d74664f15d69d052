"""The tabs of the Data page."""

import streamlit as st

from coterie.api.table_edits import get_file_table, get_read_settings, list_applied_reshapes
from coterie.plotting.columns import plot_correlations, plot_distribution, plot_missing_values
from coterie.tables import overview
from ui.context import Page
from ui.views.data.roles import (
    MAX_VISIBLE_ROWS,
    show_bulk_role_form,
    show_column_list,
    show_label_menu,
    show_role_menu,
)
from ui.views.reshaping.form import show_applied_reshapes, show_reshape_form
from ui.widgets.bound import Binding
from ui.widgets.chart import show_chart
from ui.widgets.reading import show_reading_controls


def show_columns(page: Page) -> None:
    table, view, workspace = page.table, page.view.data, page.workspace
    main, side = st.columns([2, 1], gap="medium")
    with main:
        query = view.get("find", "")
        if len(table.roles) > MAX_VISIBLE_ROWS or query:
            Binding(view, "find").show_text_input(
                "Find", placeholder="Find by name or role", label_visibility="collapsed"
            )
        listing, match_count = workspace.compute_on_table(overview.list_columns, query)
        show_column_list(page, listing)
        truncation = (
            f"The first {len(listing)} of {match_count:,} columns. " if match_count > len(listing) else ""
        )
        st.caption(f"{truncation}Double-click a role to change it.")
        show_bulk_role_form(page)
    if names := list(listing.index):
        with side:
            left, right = st.columns([3, 2])
            with left:
                name = Binding(view, "column", overview.get_first_used_column(table, names)).show_menu(
                    "Column", names
                )
            with right:
                # The default is the first column in use, which a change of role would move.
                view["column"] = name
                show_role_menu(page, name)
            figure = plot_distribution(workspace.compute_on_table(overview.compute_distribution, name), name)
            show_chart(figure, "distribution", f"Each bar counts rows. {table.reasons[name]}", height=280)
            show_label_menu(page, names)


def show_cells(page: Page) -> None:
    is_typed = Binding(page.view.data, "typed").show_toggle("As Coterie reads them")
    preview, extent = overview.build_preview(page.table, is_typed)
    st.dataframe(preview, placeholder="", height=420)
    st.caption(extent)


def show_steps(page: Page) -> None:
    with st.container():
        show_applied_reshapes(page)
    show_reshape_form(page)


def show_correlations(page: Page) -> None:
    if correlations := page.workspace.compute_on_table(overview.compute_correlations):
        caption = "Red: the two rise together. Blue: one falls as the other rises. By rank, from -1 to 1."
        show_chart(plot_correlations(correlations), "correlations", caption, correlations.sentence, 480)
    else:
        st.info("Correlations need at least two number columns.")


def show_missing_values(page: Page) -> None:
    if pattern := page.workspace.compute_on_table(overview.compute_missing_pattern):
        caption = "Orange marks gaps, from the first row to the last. Look for stripes that line up."
        show_chart(plot_missing_values(pattern), "gaps", caption, pattern.sentence, 460)
    else:
        st.success("No cell is missing.")


def show_reading(page: Page) -> None:
    workspace = page.workspace
    effect = ", and drops the steps that no longer apply." if list_applied_reshapes(workspace) else "."
    st.caption(f"Grey values were worked out from the file. Changing one reads the file again{effect}")
    show_reading_controls(
        page.session, page.project.source, get_read_settings(workspace), get_file_table(workspace).reading
    )
