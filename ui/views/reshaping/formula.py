"""The form of a formula column, with a preview that follows the typing."""

from typing import Any

import streamlit as st

from coterie.api.table_edits import preview_reshape
from coterie.messages import InputError, format_list
from coterie.tables.formulas.functions import FUNCTIONS
from coterie.tables.formulas.syntax import quote_name
from coterie.tables.reshaping.formula import FormulaColumn
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.reshaping import apply_reshape
from ui.widgets.text import escape_markdown

PREVIEW_ROWS = 5
MAX_LISTED_COLUMNS = 40
EXAMPLES = """```text
quantity * `Unit Price`
if(age < 18 or student = 'yes', 'reduced', 'full')
bin(age, 18, 35, 65)
days_between(ordered, shipped)
upper(left(postcode, 2))
```"""


def show_formula_form(page: Page, draft: dict[str, Any]) -> None:
    left, middle, right = st.columns([2, 6, 1.3], vertical_alignment="bottom")
    with left:
        Binding(draft, "name").show_text_input("Name of the new column", live=True)
    with middle:
        expression = Binding(draft, "expression").show_text_input(
            "Formula", placeholder="spend / visits", live=True
        )
    with right, st.popover("Help", width="stretch"):
        st.markdown(EXAMPLES)
        st.caption(escape_markdown(f"Functions: {', '.join(FUNCTIONS)}. Division by zero gives a gap."))
    names = format_list(map(quote_name, page.table.roles), MAX_LISTED_COLUMNS)
    st.caption(escape_markdown(f"Columns: {names}"))
    request = {"how": FormulaColumn.id, **draft}
    # The button stays enabled, since a click may come before the run that shows the last letter typed.
    is_submitted = st.button("Add the column", type="primary")
    if is_submitted:
        apply_reshape(page, request)
    elif expression:
        try:
            table, account = preview_reshape(page.workspace, request)
        except InputError as error:
            st.warning(escape_markdown(error))
            return
        shown = dict.fromkeys([*FormulaColumn().list_input_columns(draft), list(table.roles)[-1]])
        st.dataframe(
            table.get_cells(range(min(PREVIEW_ROWS, len(table.frame))), list(shown)), hide_index=True
        )
        st.caption(escape_markdown(f"Preview. {account}"))
