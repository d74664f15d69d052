"""Work down the most anomalous rows, each with its reason."""

import streamlit as st

from coterie.api.report.builder import outline_project
from coterie.methods.anomaly.base import get_detectors
from coterie.plotting.anomalies import plot_score_histogram
from ui.page import open_page
from ui.views.anomalies import checks, controls, events, payments, queue
from ui.views.anomalies.overview import show_overview_tabs
from ui.widgets.chart import show_chart
from ui.widgets.controls import show_method_menu, show_more_options
from ui.widgets.progress import ProgressBar
from ui.widgets.reshaping import show_reshape_switch
from ui.widgets.saving import show_save_expander
from ui.widgets.text import escape_markdown, show_notices

PURPOSE = "Find the rows that are worth a look, and see why."

with open_page("Anomalies", PURPOSE, "Payments (synthetic)", analysis="anomalies") as page:
    show_reshape_switch(page)
    checks_slot, headline = st.container(), st.container()
    progress = ProgressBar(page)
    side, main = st.columns([1, 3], gap="medium")

    with side:
        cut_slot, stored = st.container(), page.get_settings("anomalies")
        events.show_time_menu(page)
        controls.show_within_menu(page)
        if not outline_project(page.workspace).time_axis:
            payments.show_payment_settings(page)
        method = show_method_menu(get_detectors(), stored.shared, "auto")
        show_more_options(method.params, stored.by_method[method.id])

    result = progress.workspace.get_result("anomalies")
    summary, checked = result.summary, result._checked
    progress.clear()

    with checks_slot:
        checks.show_checks(page, checked)
    headline.markdown(f"**{escape_markdown(summary)}** {escape_markdown(result.advice)}")
    with side:
        show_save_expander(page, "anomalies")
        controls.show_exclusion_buttons(page, result)
    if result.time_axis:
        with cut_slot:
            events.show_event_controls(page, result)
        with main:
            events.show_events(page, result)
    else:
        with cut_slot:
            histogram = plot_score_histogram(result.sorted_scores, result.cut, result.suggested_cut)
            show_chart(histogram, "scores", "Higher is odder. Rows right of the cut are flagged.", height=190)
            controls.show_cut_controls(page, result)
            controls.show_downloads(page, result)
        with main:
            row = queue.show_queue(page, result)
            queue.show_mark_buttons(page, result, row)
            similar_rows = result.similar(row).tolist()
            queue.show_row_details(page, result, row, similar_rows)
        show_overview_tabs(page, result, [row, *similar_rows])
    show_notices(result.notices)
