"""The form that adds the rows of more files."""

from typing import Any

import streamlit as st

from coterie.api.assembly import append_files
from coterie.messages import format_list
from ui.context import Page
from ui.widgets.text import escape_markdown
from ui.widgets.upload import take_uploads


def show_append_form(page: Page, draft: dict[str, Any]) -> None:
    names = format_list([file.name for file in page.project.source.files], 12)
    st.caption(
        escape_markdown(f"Adds files with like columns below {names}. Every step then applies to all rows.")
    )
    if sources := take_uploads("Files to append"):
        with st.spinner("Appending…"):
            append_files(page.workspace, sources)
        st.rerun()
