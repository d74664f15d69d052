"""Label a few rows, spread the labels to the rest, and repeat until they are right often enough."""

import streamlit as st

from coterie.api.labels.builder import get_result_with_draft
from coterie.api.reduction.builder import build_shared_map
from coterie.messages import format_percent
from coterie.methods.labelling.base import ASK, DEFAULT_METHOD, get_spreaders
from coterie.plotting.colour_encoding import Groups
from ui.page import open_page
from ui.views import label
from ui.widgets.controls import show_control, show_method_menu, show_more_options, show_text_switch
from ui.widgets.download import show_row_download
from ui.widgets.map import show_map
from ui.widgets.map_controls import show_map_controls
from ui.widgets.map_jobs import get_drawable_map
from ui.widgets.progress import ProgressBar
from ui.widgets.reshaping import show_reshape_switch
from ui.widgets.saving import show_save_expander
from ui.widgets.text import escape_markdown, show_notices

PURPOSE = "Label a few well-chosen rows, and let those labels spread to all the others."
TABS = ["Label rows", "Map", "Your labels", "Learned features"]

with open_page("Label", PURPOSE, "Machines (synthetic)", analysis="labels") as page:
    show_reshape_switch(page)
    headline = st.container()
    progress = ProgressBar(page)
    side, main = st.columns([1, 3], gap="medium")

    with side:
        stored = page.get_settings("labels")
        label.show_column_menu(page)
        show_control(ASK, page.view.label)
        show_text_switch(page)
        outcome_slot = st.container()
        method = show_method_menu(get_spreaders(), stored.shared, DEFAULT_METHOD)
        show_more_options(method.params, stored.by_method[method.id])

    result = progress.workspace.get_result("labels")
    questions, estimate = result.ask(page.view.label.get("ask", ASK.default)), result.estimate
    progress.clear()
    headline.markdown(f"**{escape_markdown(result.summary)}** {escape_markdown(estimate or '')}")

    with outcome_slot:
        if result.given.any() or page.workspace.row_annotations.draft_labels:
            show_row_download(
                page, result, "Download labels", "labels", lambda: get_result_with_draft(page.workspace)
            )
        if result.given.any():
            show_save_expander(page, "labels")
        label.show_estimates(result)
        if (agreement := result.agreement) is not None:
            st.caption(
                escape_markdown(
                    f"{format_percent(agreement)} of the inferred labels match {result.table.label}."
                )
            )

    round_tab, map_tab, given_tab, features_tab = main.tabs(TABS, key="label tab", on_change="rerun")
    if round_tab.open:
        with round_tab, st.container(key="label-round"):
            label.show_round(page, result, questions)
    if map_tab.open:
        with map_tab:
            colouring = Groups(result.codes, result.classes, range(len(result.classes)), "No label")
            requested = build_shared_map(page.workspace)
            show_map(page, get_drawable_map(page, requested, "map"), colouring, requested=(requested, "map"))
            show_map_controls(page)
    if given_tab.open:
        with given_tab:
            label.show_given_labels(page, result)
    if features_tab.open:
        with features_tab, page.catch_errors("learned"):
            label.show_learned_features(page, result)
    show_notices(result.notices)
