"""The Rules page's controls: what to search, and the thresholds."""

from functools import partial

import streamlit as st

from coterie.api.parameters import SEED
from coterie.api.rules.builder import (
    ALL_ROWS,
    IN_CLUSTER,
    THRESHOLD_NAMES,
    TO_CLUSTER,
    get_thresholds,
    reset_thresholds,
)
from coterie.api.rules.result import Rules
from coterie.api.workspace import Workspace
from coterie.messages import format_percent
from coterie.methods.association.options import RULE_PARAMS, THRESHOLDS
from ui.context import Page
from ui.widgets.baskets import show_item_picker
from ui.widgets.bound import Binding
from ui.widgets.controls import show_control, show_slider

FOCUS_TITLES = {ALL_ROWS: "All the data", TO_CLUSTER: "What leads to a cluster", IN_CLUSTER: "One cluster"}
PARAMS = {param.name: param for param in RULE_PARAMS}


def show_focus_menus(page: Page, workspace: Workspace) -> None:
    """Draw which baskets to search. Thresholds suit one search, so any change of it resets them."""
    stored, on_change = page.get_settings("rules").input, partial(reset_thresholds, workspace)
    focus = Binding(stored, "focus", on_change=on_change).show_menu(
        "Rules for", FOCUS_TITLES, FOCUS_TITLES.__getitem__
    )
    if focus == IN_CLUSTER and (names := workspace.get_result("clusters").names):
        Binding(stored, "cluster", on_change=on_change).show_menu("Cluster", names)


def show_search_options(page: Page, search: Rules) -> None:
    settings, on_change = page.get_settings("rules").shared, partial(reset_thresholds, page.workspace)
    expander = st.expander("More options", key="rules more", on_change="rerun")
    if expander.open:
        with expander:
            binding = Binding(settings, "consequent", on_change=on_change)
            show_item_picker(PARAMS["consequent"].label, search.baskets.names, binding)
            show_control(PARAMS["max_length"], settings, on_change=on_change)
            show_control(PARAMS["prune"], settings)
            show_control(SEED, settings)


def show_threshold_sliders(page: Page, search: Rules) -> None:
    settings, ranges, values = (
        page.get_settings("rules").shared,
        search.ranges,
        get_thresholds(page.workspace, search),
    )
    support, confidence, lift = THRESHOLDS
    show_slider(
        support,
        ranges[support.name],
        values[support.name],
        settings,
        format_stop=lambda stop: f"{100 * stop:.3g}%",
    )
    stops = sorted({*(percent / 100 for percent in range(101)), values[confidence.name]})
    Binding(settings, confidence.name).show_slider(
        confidence.label, stops, values[confidence.name], format_percent, help=confidence.help
    )
    show_slider(lift, ranges[lift.name], values[lift.name], settings)
    if settings.keys() & THRESHOLD_NAMES:
        st.button(
            "Back to the suggested thresholds",
            type="tertiary",
            on_click=reset_thresholds,
            args=(page.workspace,),
        )
