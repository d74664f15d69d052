"""The table's steps so far, the choice of the next, and the plain form of a reshape."""

from typing import Any

import streamlit as st

from coterie.api.assembly import OtherTable
from coterie.api.table_edits import list_applied_reshapes, remove_reshape
from coterie.messages import InputError
from coterie.tables.export import append_columns
from coterie.tables.reshaping import get_reshape, get_reshapes
from coterie.tables.reshaping.base import NamesParam, Reshape
from coterie.tables.table import Table
from ui.context import Page
from ui.views.reshaping.append import show_append_form
from ui.views.reshaping.formula import show_formula_form
from ui.views.reshaping.join import show_join_form
from ui.widgets.bound import Binding
from ui.widgets.controls import show_table_control
from ui.widgets.download import show_table_download
from ui.widgets.reshaping import apply_reshape, open_reshape_form
from ui.widgets.rows import show_rows
from ui.widgets.text import escape_markdown

PREVIEW_ROWS = 50
APPEND = "append"
OWN_FORMS = {APPEND: show_append_form, "join": show_join_form, "formula": show_formula_form}


def show_applied_reshapes(page: Page) -> None:
    """Show what each reshape did. Removing one also opens it for editing."""
    workspace = page.workspace
    for index, reshape in enumerate(list_applied_reshapes(workspace)):
        # The encoding of item lists is implicit, and the analyses would only apply it again.
        is_implicit = reshape.method.keeps_rows and workspace.table_step != page.project.table
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{reshape.method.title}.** {escape_markdown(reshape.account)}", width="stretch")
            is_removed = not is_implicit and st.button("Remove", f"remove {index}", icon=":material/close:")
        if is_removed:
            try:
                request = dict(remove_reshape(workspace, index))
            except InputError as error:
                st.error(escape_markdown(error))
                continue
            if reshape.method.id == "join":
                request["other"] = OtherTable(
                    request.pop("table", page.project.source), request.pop("sheet", None)
                )
            open_reshape_form(page, {name: value for name, value in request.items() if name != "levels"})
            st.rerun()


def show_reshape_form(page: Page) -> None:
    table = page.table
    titles = {APPEND: "Append rows"} | {name: method.title for name, method in get_reshapes().items()}
    # Rows are selected on a chart, not in a form.
    del titles["select"]
    how = Binding(page.view.reshape_form, "method").show_pills("Next step", titles, titles.__getitem__)
    if how:
        with st.container(border=True), page.catch_errors("reshape"):
            draft = page.view.reshape_drafts.setdefault(how, {})
            if how != APPEND:
                st.caption(escape_markdown(get_reshape(how).summary))
                _drop_absent_columns(get_reshape(how), draft, table)
            if how in OWN_FORMS:
                OWN_FORMS[how](page, draft)
            else:
                _show_plain_form(page, get_reshape(how), draft)
    st.caption("The table now")
    show_rows(table, range(min(PREVIEW_ROWS, len(table.frame))), height=220)
    show_table_download(
        page, "Download this table", "table", lambda: append_columns(page.table, {}), is_primary=False
    )


def _show_plain_form(page: Page, method: Reshape, draft: dict[str, Any]) -> None:
    resolved = method.infer_settings(page.table, draft) | draft
    columns = st.columns(4)
    for index, param in enumerate(method.params):
        with columns[index % 4]:
            show_table_control(param, page.table, draft, resolved)
    if st.button("Apply", type="primary"):
        apply_reshape(page, {"how": method.id, **resolved})


def _drop_absent_columns(method: Reshape, draft: dict[str, Any], table: Table) -> None:
    """Remove the settings of a half-filled form that name columns which have gone since."""
    for param in method.params:
        if isinstance(param, NamesParam) and param.roles and (value := draft.get(param.name)):
            names = value if param.multiple else [value]
            if any(name not in table.roles for name in names):
                del draft[param.name]
