"""Group time series by their shape, and see which fit worst."""

import streamlit as st

from coterie.api.clusters.figures import build_colouring
from coterie.api.reduction.maps import MapView
from coterie.methods.series.base import DEFAULT_METHOD, get_series_methods
from ui.page import open_page
from ui.views import series
from ui.widgets.chart import show_diagnostic
from ui.widgets.cluster_edits import show_verdict
from ui.widgets.controls import show_method_menu, show_more_options, show_sliders
from ui.widgets.download import show_row_download
from ui.widgets.map import show_map
from ui.widgets.progress import ProgressBar
from ui.widgets.saving import show_save_expander
from ui.widgets.text import escape_markdown, show_notices

PURPOSE = "Group time series by their shape. Bring one series a row, or lines of id, time and value."
TABS = ["Series that fit worst", "Map and choice of k", "Rename and merge", "Are they real?"]

with open_page("Series", PURPOSE, "Store sales (synthetic)", analysis="series") as page:
    headline = st.container()
    progress = ProgressBar(page)
    side, main = st.columns([1, 3], gap="medium")

    with side:
        stored = page.get_settings("series")
        method = show_method_menu(get_series_methods(), stored.shared, DEFAULT_METHOD)
        slider_slot = st.container()
        series.show_layout_controls(page)
        show_more_options(method.params, stored.by_method[method.id])

    with main:
        series.confirm_steps(page, progress.workspace)
    result = progress.workspace.get_result("series")
    colouring = build_colouring(result)
    progress.clear()

    headline.markdown(f"**{escape_markdown(result.summary)}** {escape_markdown(result.why)}")
    if reshape_notices := result.table.notices[len(page.table.notices) :]:
        headline.caption(escape_markdown(" ".join(reshape_notices)))
    with slider_slot:
        show_sliders(method.params, result.ranges, result.settings, stored.by_method[method.id])
    with side:
        show_row_download(
            page, result, "Download labels", "series", lambda: page.workspace.get_result("series")
        )
        show_save_expander(page, "series")
    with main:
        series.show_shapes(page, result)

    worst, overview, edits, evidence = st.tabs(TABS, key="series tab", on_change="rerun")
    if worst.open:
        with worst:
            series.show_worst_series(result)
    if overview.open:
        left, right = overview.columns([2, 1], gap="medium")
        with left:
            show_map(page, MapView.from_features(result), colouring)
        with right:
            for index, diagnostic in enumerate(result.diagnostics):
                show_diagnostic(diagnostic, f"diagnostic {index}")
    if edits.open:
        with edits:
            series.show_series_edits(page, result)
    if evidence.open:
        with evidence:
            if assessment := show_verdict(page, result):
                st.markdown("\n".join(f"- {escape_markdown(line)}" for line in assessment.evidence))
    show_notices(result.notices)
