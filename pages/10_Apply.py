"""Apply a saved analysis to new rows, and see whether it still fits."""

import streamlit as st

from coterie.api.saved.applied import Applied
from ui.page import open_page
from ui.views import apply
from ui.views.anomalies.checks import show_checks
from ui.views.anomalies.events import show_applied_events
from ui.widgets.text import escape_markdown, show_notices

with open_page("Apply") as page:
    st.markdown("Give next month's rows the clusters that you saved, and see whether they still fit.")
    analysis = source = has_tables = None
    left, right = st.columns(2, gap="medium")
    with left, page.catch_errors("analysis"):
        analysis = apply.show_analysis_picker(page)
    with right, page.catch_errors("rows"):
        source = apply.show_source_picker(page)
        has_tables = analysis is not None and apply.show_table_pickers(page, analysis)
    if analysis and analysis.columns and not source:
        st.caption(escape_markdown(f"The new rows need these columns: {', '.join(analysis.columns[:50])}."))

    if analysis and source and has_tables:
        side, main = st.columns([1, 3], gap="medium")
        with side:
            download_slot = st.container()
            apply.show_reopen_button(page, analysis, source)
        with download_slot:
            result = apply.compute_applied(page, analysis, source)
            apply.show_downloads(page, result, source.stem)
        if isinstance(result, Applied):
            with main:
                apply.show_drift_verdict(result)
            show_applied_events(page, result, source.stem)
            show_checks(page, result._checked, source.stem)
            apply.show_drift_charts(result)
            apply.show_new_topics(result)
            apply.show_misfits(result)
        else:
            with main:
                apply.show_applied_baskets(result)
        show_notices((*result.notices, *analysis.notices))
