"""Changing roles: in the list of columns, for one column, and for the known label."""

from collections.abc import Mapping

import pandas as pd
import streamlit as st

from coterie.api.table_edits import change_roles
from coterie.messages import InputError, format_count, format_list
from coterie.tables.column_patterns import match_pattern_list
from coterie.tables.roles import suggest_label
from coterie.tables.table import ROLES
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.outcomes import show_outcome_offers
from ui.widgets.text import escape_markdown

ROW_HEIGHT, MAX_VISIBLE_ROWS = 35, 11
ERROR_KEY, EDIT_COUNT_KEY = "role error", "role edit count"


def _try_roles(page: Page, roles: Mapping[str, str], label: str | None) -> None:
    """Change the roles. One that its column cannot take changes nothing, and leaves an error to show."""
    try:
        change_roles(page.workspace, roles, label)
    except InputError as error:
        st.session_state[ERROR_KEY] = error


def show_role_error() -> None:
    if error := st.session_state.pop(ERROR_KEY, None):
        st.error(escape_markdown(error))


def show_column_list(page: Page, listing: pd.DataFrame) -> None:
    # A new key after each edit discards the editor's own copy of it, so that it only ever shows the table.
    key = f"roles {st.session_state.setdefault(EDIT_COUNT_KEY, 0)}"

    def store_roles() -> None:
        edits = st.session_state[key]["edited_rows"]
        st.session_state[EDIT_COUNT_KEY] += 1
        roles = {listing.index[row]: edit["role"] for row, edit in edits.items() if edit.get("role")}
        _try_roles(page, roles, page.table.label)

    column_config = {
        "_index": st.column_config.TextColumn("Column", width=170),
        "label": st.column_config.TextColumn("Label"),
        "role": st.column_config.SelectboxColumn("Role", options=ROLES, required=True, width=110),
        "gaps": st.column_config.NumberColumn("Gaps", format="percent", width=70),
        "shape": st.column_config.BarChartColumn("Distribution", y_min=0, width=120),
        "reason": st.column_config.TextColumn("Why"),
    }
    st.data_editor(
        listing,
        column_config=column_config,
        disabled=["_index", "label", "gaps", "shape", "reason"],
        height=ROW_HEIGHT * (min(len(listing), MAX_VISIBLE_ROWS) + 1) + 3,
        placeholder="",
        key=key,
        on_change=store_roles,
    )


def show_bulk_role_form(page: Page) -> None:
    expander = st.expander("Give many columns a role", key="bulk roles", on_change="rerun")
    if not expander.open:
        return
    draft, names = page.view.bulk_roles, list(page.table.roles)
    with expander:
        left, right = st.columns(2)
        with left:
            picked = Binding(draft, "picked").show_multiselect("Pick columns", names)
        with right:
            patterns = Binding(draft, "patterns").show_text_input(
                "Or type a pattern or range", placeholder="q*, *_id, age:income", live=True
            )
        chosen = list(dict.fromkeys([*picked, *match_pattern_list(patterns, names)]))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            role = Binding(draft, "role", "ignored").show_menu("New role", ROLES, width=160)

            def assign_role() -> None:
                typed = match_pattern_list(draft.pop("patterns", ""), names)
                _try_roles(
                    page,
                    dict.fromkeys([*draft.pop("picked", ()), *typed], draft.get("role", role)),
                    page.table.label,
                )

            st.button("Set the role", type="primary", on_click=assign_role)
        listing = f": {format_list(chosen, 12)}" if chosen else ""
        st.caption(escape_markdown(f"{format_count(len(chosen), 'column')} selected{listing}."))


def show_role_menu(page: Page, name: str) -> None:
    roles: dict[str, str] = {}
    binding = Binding(roles, name, page.table.roles[name], lambda: _try_roles(page, roles, page.table.label))
    binding.show_menu(
        "Role",
        ROLES,
        help=(
            "Supplementary columns describe results. Like ids and ignored columns, they are exported but "
            "never fitted on."
        ),
    )


def show_label_menu(page: Page, names: list[str]) -> None:
    chosen, label = dict[str, str](), page.table.label
    Binding(chosen, "label", label, lambda: _try_roles(page, {}, chosen.get("label"))).show_menu(
        "Known label",
        dict.fromkeys([*names, *filter(None, [label])]),
        placeholder="None",
        help="Classes that you already know. Results are compared with them, and never fitted on them.",
    )


def show_label_offer(page: Page) -> None:
    show_outcome_offers(page, lists_all=True)
    if page.table.label is None and (name := suggest_label(page.table)):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            offer = f"{name} looks like known classes. It counts as a feature until you set it aside."
            st.markdown(f":material/lightbulb: {escape_markdown(offer)}", width="stretch")
            st.button("Use as the known label", on_click=_try_roles, args=(page, {}, name))
