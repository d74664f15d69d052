"""Offers to join the project's other files and sheets, or to append like sheets."""

import streamlit as st

from coterie.api.assembly import append_sheets, discard_file, list_offers, list_other_tables
from ui.context import Page
from ui.navigation import DATA_PAGE
from ui.widgets.reshaping import apply_reshape, open_reshape_form
from ui.widgets.text import escape_markdown

DATA_TAB_KEY, RESHAPING_TAB = "data tab", "Combine and compute"
REQUESTED_TAB_KEY = "requested data tab"


def show_offers(page: Page) -> None:
    offers = list_offers(page.workspace)
    # A used offer would stay on screen until the run ends, unless an element takes its position.
    slots = [st.empty() for _ in range(len(list_other_tables(page.workspace)) + 1)]
    for slot, offer in zip(slots, offers, strict=False):
        table = offer.table
        key = table and (table.source.content_key, table.title)
        label = "Append the sheets" if table is None else f"Join {table.title}{'' if offer.is_ready else '…'}"
        with slot.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f":material/join_left: {escape_markdown(offer.account)}", width="stretch")
            is_accepted = st.button(escape_markdown(label), f"offer {key}")
            if table and not table.sheet and st.button("Discard", f"discard {key}", type="tertiary"):
                with page.catch_errors("offer"):
                    discard_file(page.project, table.source)
                    st.rerun()
        if not is_accepted:
            continue
        if table is None:
            with page.catch_errors("offer"), st.spinner("Appending…"):
                append_sheets(page.workspace)
                st.rerun()
        elif offer.is_ready:
            apply_reshape(page, table.request)
        else:
            open_reshape_form(page, {"how": "join", "other": table})
            st.session_state[REQUESTED_TAB_KEY] = RESHAPING_TAB
            st.switch_page(DATA_PAGE.script)
