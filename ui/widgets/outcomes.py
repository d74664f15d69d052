"""The offer to set likely outcomes aside, and the warning of columns that restate others."""

import streamlit as st

from coterie.api.table_edits import change_roles
from coterie.evaluation.restatement import Restatement, find_restatements, suggest_outcomes
from coterie.messages import format_count, format_list
from coterie.tables.roles import suggest_label
from ui.context import Page
from ui.widgets.text import escape_markdown

MAX_OFFERED = 3


def show_outcome_offers(page: Page, lists_all: bool = False) -> None:
    """Draw the offers. Without `lists_all`, a restatement is shown only if it leaks an outcome."""
    restatements = page.workspace.compute_on_table(find_restatements)
    # The Data page offers such a column as the known label.
    label = suggest_label(page.table) if lists_all and not page.table.label else None
    outcomes = [name for name in page.workspace.compute_on_table(suggest_outcomes) if name != label][
        :MAX_OFFERED
    ]
    if outcomes:
        copies = [name for found in restatements if found.column in outcomes for name in found.copies]
        subject = "looks like an outcome" if len(outcomes) == 1 else "look like outcomes"
        text = f"{format_list(outcomes)} {subject}, which can describe the results in place of shaping them."
        text += f" {format_count(len(copies), 'column')} with the same information would be left out." * bool(
            copies
        )
        roles = dict.fromkeys(copies, "ignored") | dict.fromkeys(outcomes, "supplementary")
        _show_offer(page, "lightbulb", text, "Make supplementary", roles)
    others = [
        found for found in restatements if found.column not in outcomes and (found.is_leak or lists_all)
    ]
    if shown := others[:MAX_OFFERED]:
        _show_restatements(page, shown)


def _show_restatements(page: Page, restatements: list[Restatement]) -> None:
    roles = {name: "ignored" for found in restatements for name in found.copies}
    label = "Leave it out" if len(roles) == 1 else f"Leave these {len(roles)} out"
    _show_offer(page, "warning", " ".join(found.notice for found in restatements), label, roles)


def _show_offer(page: Page, icon: str, text: str, label: str, roles: dict[str, str]) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(f":material/{icon}: {escape_markdown(text)}", width="stretch")
        st.button(
            label, f"offer {icon}", on_click=change_roles, args=(page.workspace, roles, page.table.label)
        )
