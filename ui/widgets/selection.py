"""The selected rows: what sets them apart, and what can be done with them."""

import numpy as np
import streamlit as st

from coterie.api.row_selection import RowSelection, get_members, select_rows
from coterie.api.table_edits import list_applied_reshapes, remove_reshape
from coterie.api.workspace import Workspace
from coterie.arrays import Bools
from coterie.evaluation.cards import Card
from coterie.evaluation.selection import format_label_shares, join_group_names
from coterie.messages import format_count, format_percent
from coterie.plotting.column_maps import list_leading_axes
from coterie.tables.export import append_columns
from coterie.tables.row_sets import merge_row_sets
from ui.context import Page
from ui.view_state import GROUPS_COLOUR
from ui.widgets.differences import show_differences
from ui.widgets.download import show_table_download
from ui.widgets.histograms import show_histograms
from ui.widgets.progress import poll_result
from ui.widgets.rows import show_card, show_rows
from ui.widgets.text import escape_markdown

MAX_LISTED_ROWS = 200
MAX_INLINE_CELLS = 1_000_000
"""The card of a larger table is built in the background, so that the charts answer first."""
HISTOGRAM_COUNT = 3
NAME_KEY = "group name"


def build_group_masks(workspace: Workspace) -> dict[str, Bools]:
    return {name: workspace.row_ids.build_mask(ids) for name, ids in workspace.row_annotations.groups.items()}


def show_selection(page: Page, has_histograms: bool = True) -> None:
    """Draw the selection if there is one, the step that an earlier one became, and the named groups."""
    with st.container(), page.catch_errors("selection"):
        if (members := get_members(page.workspace)) is not None:
            with st.container(border=True):
                selection = RowSelection(page.workspace, members)
                _show_actions(page, selection)
                _show_description(page, selection, has_histograms)
        _show_restriction(page)
        if page.workspace.row_annotations.groups:
            _show_groups(page)


def _show_actions(page: Page, selection: RowSelection) -> None:
    row_count, annotations = len(selection.members), page.workspace.row_annotations
    count = int(np.count_nonzero(selection.members))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"**{format_count(count, 'row')} selected** ({format_percent(count / row_count)})",
            width="stretch",
        )
        is_all = count == row_count
        is_kept = st.button(
            "Analyse alone", disabled=is_all, help="Every page then works on these rows only."
        )
        is_excluded = st.button("Exclude", disabled=is_all, help="Every page then works on the other rows.")
        st.button("Clear selection", on_click=setattr, args=(annotations, "selection", ""))
    if is_kept or is_excluded:
        with page.catch_errors("restriction"):
            selection.restrict_table(is_excluded)
            st.rerun()


def _show_description(page: Page, selection: RowSelection, has_histograms: bool) -> None:
    table, members = page.table, selection.members
    rows_tab, differences_tab = st.tabs(
        ["What they are", "Against the rest"], key="selection tab", on_change="rerun"
    )
    if differences_tab.open:
        with differences_tab:
            if members.all():
                st.caption("Every row is selected, so there is no rest.")
            else:
                show_differences(
                    page, members, ~members, ("The selection", "the rest"), "selection-differences"
                )
        return
    with rows_tab:
        rows = np.flatnonzero(members)
        left, right = st.columns(2, gap="medium")
        with right:
            show_rows(table, rows[:MAX_LISTED_ROWS], height=250)
            if len(rows) > MAX_LISTED_ROWS:
                st.caption(f"The first {MAX_LISTED_ROWS}; the download has them all.")
        with left:
            card = _show_card(page, selection)
        if has_histograms and card:
            show_histograms(
                page,
                list_leading_axes(table, HISTOGRAM_COUNT, [fact.column for fact in card.facts]),
                HISTOGRAM_COUNT,
            )
        groups = page.workspace.row_annotations.groups
        with st.container(horizontal=True, vertical_alignment="bottom"):
            show_table_download(
                page,
                "Download selection",
                "selection",
                lambda: append_columns(table, {}, rows),
                is_primary=False,
            )
            candidates = (f"Group {number}" for number in range(1, len(groups) + 2))
            default_name = next(name for name in candidates if name not in groups)
            st.text_input(
                "Group name",
                key=NAME_KEY,
                placeholder=default_name,
                width=180,
                max_chars=80,
                label_visibility="collapsed",
            )
            st.button("Keep as a group", on_click=_store_group, args=(page, default_name))


def _show_card(page: Page, selection: RowSelection) -> Card | None:
    table = page.table
    if table.frame.size <= MAX_INLINE_CELLS:
        card: Card | None = selection.card
    else:
        card = poll_result(
            page, "selection", selection, lambda subject: subject.card, "Describing the selection"
        )
    if card:
        show_card(card)
        if table.label:
            st.caption(escape_markdown(format_label_shares(table, table.label, selection.members)))
    return card


def _show_restriction(page: Page) -> None:
    applied = list_applied_reshapes(page.workspace)
    if applied and applied[-1].method.id == "select":
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(escape_markdown(applied[-1].account), width="content")
            if st.button(
                "Bring the other rows back" if not applied[-1].settings.get("exclude") else "Bring them back",
                key="unrestrict",
                type="tertiary",
            ):
                remove_reshape(page.workspace)
                st.rerun()


def _store_group(page: Page, default_name: str) -> None:
    """Keep the selection under the typed name. A name that is taken gains the rows."""
    workspace, name = page.workspace, st.session_state[NAME_KEY].strip() or default_name
    annotations = workspace.row_annotations
    annotations.groups[name] = merge_row_sets(annotations.groups.get(name, ""), annotations.selection)
    annotations.selection, st.session_state[NAME_KEY] = "", ""
    page.view.reduce["colour"] = page.view.explore["colour"] = GROUPS_COLOUR


def _remove_group(page: Page, name: str) -> None:
    page.workspace.row_annotations.groups.pop(name, None)


def _show_groups(page: Page) -> None:
    table, masks = page.table, build_group_masks(page.workspace)
    with st.container(border=True):
        st.markdown("**My groups**")
        for index, (name, members) in enumerate(masks.items()):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(
                    escape_markdown(f"{name}: {format_count(int(members.sum()), 'row')}"), width="content"
                )
                if st.button("Select", f"select group {index}", type="tertiary"):
                    select_rows(page.workspace, members)
                    st.rerun()
                st.button(
                    "Remove",
                    f"remove group {index}",
                    type="tertiary",
                    on_click=_remove_group,
                    args=(page, name),
                )
        show_table_download(
            page,
            "Download groups",
            "groups",
            lambda: append_columns(table, {"group": join_group_names(masks, len(table.frame))}),
            is_primary=False,
        )
