"""The form of a join: the other table, the key, and how many rows match before it is applied."""

from typing import Any

import streamlit as st

from coterie.api.assembly import OtherTable, list_other_tables, preview_join, read_lookup
from coterie.io.options import READ_PARAMS
from coterie.messages import InputError
from coterie.tables.reshaping.join import REPEATED_KEY_TREATMENTS, JoinPreview
from coterie.tables.table import Table
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.reading import show_read_option
from ui.widgets.reshaping import apply_reshape
from ui.widgets.text import escape_markdown
from ui.widgets.upload import take_uploads


def show_join_form(page: Page, draft: dict[str, Any]) -> None:
    left, right = st.columns(2, gap="medium")
    with right:
        if sources := take_uploads("Add a file to join"):
            for source in sources:
                page.project.add_source(source)
            page.view.reshape_drafts["join"] = {"other": OtherTable(sources[0])}
            st.rerun()
    with left:
        other = _show_table_menu(page, draft)
    if other is None:
        return

    def build_request() -> dict[str, Any]:
        return other.request | {
            name: value for name, value in draft.items() if name != "other" and value != ""
        }

    try:
        lookup = read_lookup(page.workspace, build_request())
    except InputError as error:
        st.error(escape_markdown(error))
        _show_reading_options(draft, is_expanded=True)
        return
    preview, failure = None, ""
    try:
        preview = preview_join(page.workspace, build_request())
    except InputError as error:
        failure = str(error)
    with left:
        _show_key_menus(page.table, lookup, draft, preview.settings if preview else draft)
    if preview is None:
        st.warning(escape_markdown(failure))
    else:
        _show_preview(preview, draft)
        if st.button(
            "Join", "apply join", type="primary", disabled=bool(preview.conflicts) and "repeated" not in draft
        ):
            apply_reshape(page, build_request() | preview.settings)
    _show_reading_options(draft, is_expanded=False)


def _show_table_menu(page: Page, draft: dict[str, Any]) -> OtherTable | None:
    if not (tables := list_other_tables(page.workspace)):
        st.markdown("Add the file to join, such as a product list or a sample sheet.")
        return None
    chosen = draft.get("other")
    same_file = [index for index, table in enumerate(tables) if chosen and table.source == chosen.source]
    store = {"index": tables.index(chosen) if chosen in tables else next(iter(same_file), 0)}

    def start_draft() -> None:
        page.view.reshape_drafts["join"] = {"other": tables[store["index"]]}

    binding = Binding(store, "index", on_change=start_draft)
    return tables[binding.show_menu("Table to join", range(len(tables)), lambda index: tables[index].title)]


def _show_key_menus(table: Table, lookup: Table, draft: dict[str, Any], resolved: dict[str, Any]) -> None:
    keys = {name: resolved.get(name) or resolved.get("on") or [] for name in ("left_on", "right_on")}

    def store_keys() -> None:
        draft.pop("on", None)
        draft.update(keys)

    for slot, name, label, names in zip(
        st.columns(2),
        keys,
        ("Key in this table", "Key in that one"),
        ([*dict.fromkeys([*table.roles, *keys["left_on"]])], lookup.roles),
        strict=True,
    ):
        with slot:
            Binding(keys, name, on_change=store_keys).show_multiselect(label, names)
    Binding(draft, "columns").show_multiselect("Columns to add", lookup.roles, placeholder="All but the key")


def _show_preview(preview: JoinPreview, draft: dict[str, Any]) -> None:
    is_complete = preview.matched_share == 1
    gaps = "" if is_complete else " Rows without a match stay, with gaps."
    (st.success if is_complete else st.warning)(escape_markdown(preview.matches + gaps))
    if preview.loose_matches:
        is_loose = preview.settings["match"] == "loose"
        binding = Binding({}, "loose", is_loose, lambda: draft.update(match="exact" if is_loose else "loose"))
        binding.show_toggle(f"{preview.loose_matches} Count these as matches.")
    if preview.conflicts:
        st.warning(escape_markdown(f"{preview.conflicts} A join never multiplies rows."))
        Binding(draft, "repeated").show_menu(
            "Where a key repeats", REPEATED_KEY_TREATMENTS, REPEATED_KEY_TREATMENTS.__getitem__, "Choose"
        )


def _show_reading_options(draft: dict[str, Any], is_expanded: bool) -> None:
    with st.expander("Read that table another way", expanded=is_expanded):
        params, slots = [param for param in READ_PARAMS if param.name != "sheet"], st.columns(3)
        for index, param in enumerate(params):
            with slots[index % 3]:
                show_read_option(param, {}, Binding(draft, param.name, scope="join"))
