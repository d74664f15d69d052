"""Reshape the table, choose how columns become features, and see before and after."""

import streamlit as st

from coterie.plotting.preparation import plot_column_influence
from ui.page import open_page
from ui.views import prepare
from ui.views.reshaping.form import show_applied_reshapes, show_reshape_form
from ui.widgets.chart import show_chart
from ui.widgets.progress import ProgressBar
from ui.widgets.reshaping import show_suggestions
from ui.widgets.text import escape_markdown, show_notices

PURPOSE = "See how your columns become numbers that can be compared, and change it."

with open_page("Prepare", PURPOSE) as page:
    with st.container():
        show_applied_reshapes(page)
        show_suggestions(page)
    form = st.expander(
        "Filter or reshape the rows", icon=":material/pivot_table_chart:", key="reshaping", on_change="rerun"
    )
    if form.open:
        with form:
            show_reshape_form(page)

    headline = st.container()
    progress = ProgressBar(page)
    side, main = st.columns([1, 3], gap="medium")
    with side:
        prepare.show_preparation_controls(page)

    with main, page.catch_errors("features"):
        features, summary = progress.workspace.prepared_features, progress.workspace.preparation_summary
        progress.clear()
        headline.markdown(f"**{escape_markdown(summary.sentence)}**")
        caption = "The most influential columns. The taller a bar, the more it decides which rows are alike."
        show_chart(plot_column_influence(summary), "influence", caption)
        prepare.show_column_treatment(page, features, summary)
        prepare.show_treatments(summary)
        show_notices(features.notices)
