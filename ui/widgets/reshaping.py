"""The reshape that a file seems to need, such as one row per customer, as an offer or as a switch."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from coterie.api.table_edits import (
    append_reshape,
    find_reshape_switch,
    list_applied_reshapes,
    list_suggestions,
    toggle_reshape,
)
from coterie.messages import InputError
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.text import escape_markdown

ERROR_KEY = "reshape error"


def show_reshape_switch(page: Page) -> None:
    workspace = page.workspace
    if (applied := list_applied_reshapes(workspace)) and all(
        reshape.method.keeps_rows for reshape in applied
    ):
        st.caption(escape_markdown(applied[-1].account))
    if not (switch := find_reshape_switch(workspace)):
        return

    def toggle_switch() -> None:
        try:
            toggle_reshape(workspace, switch)
        except InputError as error:
            st.session_state[ERROR_KEY] = str(error)

    with st.container(horizontal=True, vertical_alignment="center"):
        Binding({}, "reshaped", switch.is_on, toggle_switch).show_toggle(switch.suggestion.title)
        st.caption(escape_markdown(st.session_state.pop(ERROR_KEY, switch.suggestion.reason)))


def show_suggestions(page: Page) -> None:
    for suggestion in list_suggestions(page.workspace):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f":material/lightbulb: {escape_markdown(suggestion.reason)}", width="stretch")
            is_accepted = st.button(
                suggestion.title, key=f"accept {suggestion.settings['how']}", type="primary"
            )
        if is_accepted:
            apply_reshape(page, suggestion.settings)


def apply_reshape(page: Page, settings: Mapping[str, Any]) -> None:
    """Append a reshape to the project's table and rerun, or show why it failed."""
    try:
        with st.spinner("Reshaping…"):
            append_reshape(page.workspace, settings)
    except InputError as error:
        st.error(escape_markdown(error))
        return
    page.view.reshape_drafts.pop(settings["how"], None)
    page.view.reshape_form.clear()
    st.rerun()


def open_reshape_form(page: Page, request: Mapping[str, Any]) -> None:
    """Fill the form of the reshape that `request` names with its other entries."""
    page.view.reshape_form["method"] = request["how"]
    page.view.reshape_drafts[request["how"]] = {
        name: value for name, value in request.items() if name != "how"
    }
