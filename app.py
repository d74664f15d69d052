"""The home page."""

import streamlit as st

from coterie.api.table_edits import get_file_table, list_added_columns
from coterie.messages import format_count, format_list
from ui.context import Page
from ui.navigation import DATA_PAGE, show_report_link
from ui.page import open_page
from ui.views.findings import show_findings, show_table_kind
from ui.views.projects import show_projects
from ui.widgets.offers import show_offers
from ui.widgets.text import escape_markdown
from ui.widgets.upload import show_upload

PURPOSE = "Find the groups, the odd rows and the rules in a table. Your data stays on this machine."

with open_page("Coterie", PURPOSE) as page:
    main, side = st.columns([2, 1], gap="large")
    with side:
        show_upload(page.session)
    with main:
        table = get_file_table(page.workspace)
        size = f"{format_count(len(table.frame), 'row')} and {format_count(len(table.roles), 'column')}"
        text = f"{table.name} is loaded: {size}."
        if added := list_added_columns(page.workspace):
            text += f" Added to them: {format_list(added)}."
        st.markdown(f":green[:material/check_circle:] {escape_markdown(text)}")
        kind_slot = st.container(gap="xsmall")
        with st.container(horizontal=True):
            st.page_link(DATA_PAGE.script, label="Check its columns", icon=":material/table:")
            show_report_link()
        with st.container():
            show_offers(Page(page.session, "file"))
        findings_slot = st.container()
        show_projects(page.session)
        with kind_slot:
            show_table_kind(page)
        with findings_slot:
            show_findings(page, is_home=True)
