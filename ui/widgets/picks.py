"""Turning what the user draws, clicks or types into the selection that all pages share."""

from typing import Any

import streamlit as st

from coterie.api.row_selection import select_rows
from coterie.arrays import Bools
from coterie.evaluation.selection import search_rows
from coterie.plotting.colour_encoding import Colouring, Groups
from ui.context import Page
from ui.widgets.bound import Binding

MAX_LISTED_GROUPS = 200


def take_pick(key: str, revision: str) -> Any:
    """Return the lasso or click on the chart `key`, once, if it was made on the figure with `revision`."""
    pick, serial_key = (st.session_state.get(key) or {}).get("pick"), f"last pick {key}"
    if not pick or pick["map"] != revision or st.session_state.get(serial_key) == pick["serial"]:
        return None
    st.session_state[serial_key] = pick["serial"]
    return pick


def apply_pick(page: Page, members: Bools, pick: Any) -> None:
    """Select `members`, and rerun the whole page for it."""
    select_rows(page.workspace, members, pick["adds"])
    st.rerun()


def show_selection_inputs(page: Page, colouring: Colouring | None = None) -> None:
    """Draw a search box and, if the rows are coloured by group, a menu of those. Each acts once."""
    entered: dict[str, Any] = {}

    def select_matches() -> None:
        if (text := entered.pop("search", "")).strip():
            members = page.workspace.compute_on_table(search_rows, text)
            st.session_state["has no match"] = not members.any()
            if members.any():
                select_rows(page.workspace, members)

    Binding(entered, "search", on_change=select_matches).show_text_input(
        "Search and select",
        placeholder="Select by id, level or text",
        label_visibility="collapsed",
        icon=":material/search:",
        width=240,
    )
    if isinstance(colouring, Groups) and colouring.names and not colouring.is_uniform:
        _show_group_menu(page, colouring)
    if st.session_state.pop("has no match", False):
        st.caption("No row matches.", width="content")


def _show_group_menu(page: Page, groups: Groups) -> None:
    chosen: dict[str, int] = {}

    def select_group() -> None:
        if chosen:
            select_rows(page.workspace, groups.build_mask(chosen.pop("group")))

    Binding(chosen, "group", on_change=select_group).show_menu(
        "Select by colour",
        [*range(min(len(groups.names), MAX_LISTED_GROUPS)), *[-1] * bool((groups.codes < 0).any())],
        lambda code: groups.rest if code < 0 else groups.names[code],
        "Select by colour",
        label_visibility="collapsed",
        width=240,
    )
