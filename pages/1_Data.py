"""See the rows and columns, change their roles and how the file was read, and combine or compute them."""

import streamlit as st

from coterie.api.table_edits import get_file_table, list_applied_reshapes
from coterie.tables import overview
from ui.page import open_page
from ui.views.data import roles, tabs
from ui.widgets.database import show_snapshot_query
from ui.widgets.offers import DATA_TAB_KEY, REQUESTED_TAB_KEY, RESHAPING_TAB, show_offers
from ui.widgets.picks import show_selection_inputs
from ui.widgets.reading import show_failed_read
from ui.widgets.reshaping import show_suggestions
from ui.widgets.selection import show_selection
from ui.widgets.text import escape_markdown
from ui.widgets.upload import show_upload_popover

PURPOSE = "Load a table to see its rows, and what Coterie makes of each column."
TABS = {
    "Columns": tabs.show_columns,
    "Rows": tabs.show_cells,
    RESHAPING_TAB: tabs.show_steps,
    "Correlations": tabs.show_correlations,
    "Gaps": tabs.show_missing_values,
    "How it was read": tabs.show_reading,
}

with open_page("Data", PURPOSE, table_policy="file") as page:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{escape_markdown(overview.format_headline(page.table))}**", width="stretch")
        show_selection_inputs(page)
        show_upload_popover(page.session)
    with st.container():
        show_failed_read(page.session)
        roles.show_role_error()
        accounts = [reshape.account for reshape in list_applied_reshapes(page.workspace)]
        if notices := [*get_file_table(page.workspace).notices, *accounts[-1:]]:
            st.info("\n".join(f"- {escape_markdown(notice)}" for notice in notices))
        show_snapshot_query(page.session)
        show_offers(page)
        roles.show_label_offer(page)
        show_suggestions(page)
    show_selection(page)

    if requested_tab := st.session_state.pop(REQUESTED_TAB_KEY, None):
        st.session_state[DATA_TAB_KEY] = requested_tab
    for tab, show_tab in zip(
        st.tabs(list(TABS), key=DATA_TAB_KEY, on_change="rerun"), TABS.values(), strict=True
    ):
        if tab.open:
            with tab:
                show_tab(page)
