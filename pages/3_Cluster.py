"""Pick a method, move its slider, and watch the map recolour."""

from functools import partial

import streamlit as st

from coterie.api.reduction.builder import build_shared_map
from coterie.evaluation.model_selection.auto import ALL_LEVELS, LEVEL, get_cluster_methods
from ui.navigation import show_report_link
from ui.page import open_page
from ui.views.cluster import checks, descriptions, markers, outcomes
from ui.views.cluster.comparison import show_comparison
from ui.views.cluster.map import show_cluster_download, show_cluster_map, show_cluster_sliders
from ui.views.cluster.preview import wait_for_clusters
from ui.widgets.cluster_edits import show_verdict
from ui.widgets.controls import show_main_controls, show_method_menu, show_more_options, show_text_switch
from ui.widgets.location import show_location_switch
from ui.widgets.map import HEIGHT
from ui.widgets.map_controls import show_map_controls
from ui.widgets.map_jobs import get_drawable_map
from ui.widgets.outcomes import show_outcome_offers
from ui.widgets.progress import ProgressBar
from ui.widgets.repaint import show_repaintable
from ui.widgets.reshaping import show_reshape_switch
from ui.widgets.saving import show_save_expander
from ui.widgets.text import escape_markdown, show_notices

PURPOSE = "Find the groups in a table, and take their labels with you."
TABS = [
    "What is in each",
    "Outcomes",
    "Compare columns",
    "Compare two",
    "Heatmap",
    "Are they real?",
    "Choosing the setting",
    "Runners-up",
    "Keep and compare",
]

with open_page("Cluster", PURPOSE, analysis="clusters") as page:
    show_reshape_switch(page)
    show_location_switch(page)
    with st.container():
        show_outcome_offers(page)
    headline, verdict = st.container(), st.container(key="verdict")
    progress = ProgressBar(page)
    side, main = st.columns([1, 3], gap="medium")

    with side:
        stored = page.get_settings("clusters")
        method = show_method_menu(get_cluster_methods(), stored.shared, "auto")
        controls = st.container()
        show_text_switch(page)
        show_map_controls(page)
        show_more_options(method.params, stored.by_method[method.id])
    with controls, st.container():
        main_params = [param for param in method.params if param not in (LEVEL, ALL_LEVELS)]
        show_main_controls(main_params, stored.by_method[method.id])

    with main:
        result = wait_for_clusters(progress, HEIGHT)
    summary = result.summary
    map_ = get_drawable_map(page, build_shared_map(progress.workspace), "map").map
    progress.clear()

    with main:
        show_repaintable(page, partial(show_cluster_map, page))
    headline.markdown(f"**{escape_markdown(summary)}** {escape_markdown(result.why)}")
    with controls:
        show_cluster_sliders(page, result)
    with side:
        show_cluster_download(page, result)
        show_save_expander(page, "clusters")
        show_report_link()

    with st.container():
        outcomes.show_outcome_finding(page, result)
        markers.show_gene_findings(page, result)
    default_tab = "Heatmap" if result.table.is_wide else None
    cards, *marker_tabs, rates, columns, contrast, heatmap, evidence, diagnostics, runners_up, kept = st.tabs(
        [TABS[0], *markers.list_tabs(result), *TABS[1:]],
        default=default_tab,
        key="cluster tab",
        on_change="rerun",
    )
    for tab, show_tab in (
        (cards, descriptions.show_cards),
        *((tab, markers.show_markers) for tab in marker_tabs),
        (rates, outcomes.show_outcomes),
        (columns, descriptions.show_columns),
        (contrast, outcomes.show_contrast),
        (heatmap, descriptions.show_heatmap),
        (diagnostics, checks.show_diagnostics),
        (kept, show_comparison),
    ):
        if tab.open:
            with tab:
                show_tab(page, result)
    if runners_up.open:
        with runners_up:
            checks.show_runners_up(page, result, map_)
    with verdict:
        assessment = show_verdict(page, result)
    if evidence.open:
        with evidence:
            checks.show_evidence(page, result, assessment)
    show_notices(result.notices)
