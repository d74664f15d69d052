"""The frame around every page: the session, the sidebar, the empty state and the error handler."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import streamlit as st

from coterie.api.execution import preload_workers
from coterie.api.workspace import TablePolicy, create_builder
from coterie.messages import InputError
from ui.compat import apply_patches
from ui.context import Page
from ui.identity import ERROR_KEY, exchange_identity, get_session, is_paused, resume_session
from ui.navigation import show_sidebar_links
from ui.server import freeze_imports
from ui.session import Session
from ui.views.projects import show_projects
from ui.widgets.bound import register_page
from ui.widgets.chart import preload_plotly
from ui.widgets.history import show_project_controls
from ui.widgets.text import escape_markdown
from ui.widgets.upload import open_startup_file, show_upload

STYLE = f"<style>{Path(__file__).with_name('page.css').read_text('utf-8')}</style>"


@contextmanager
def open_page(
    title: str,
    purpose: str | None = None,
    sample: str | None = None,
    *,
    analysis: str | None = None,
    table_policy: TablePolicy = "suggested",
) -> Iterator[Page]:
    """Draw the frame, and yield the page's context.

    With a `purpose`, the page needs a table: until there is one, it shows the purpose, an upload and the
    samples, `sample` first. The page of an `analysis` takes that analysis' table policy.
    """
    st.set_page_config(
        title if title == "Coterie" else f"{title} · Coterie", layout="wide", initial_sidebar_state=230
    )
    st.html(STYLE)
    apply_patches()
    freeze_imports(len(sys.modules))
    register_page(title)
    with st.sidebar:
        show_sidebar_links()
        project_slot = st.container()
    st.title(title, anchor=False)
    session = _require_session()
    if session.project is None:
        preload_workers()
    page = Page(session, create_builder(analysis).table_policy if analysis else table_policy)
    open_startup_file(session)
    session.save_changes()
    session.table_policy = page.table_policy
    exchange_identity(session)
    if session.project is not None:
        with project_slot:
            show_project_controls(session)
    with st.container():
        for message in filter(None, [st.session_state.pop(ERROR_KEY, None), session.storage_error]):
            st.error(escape_markdown(message))
    if session.pin_message:
        st.toast(escape_markdown(session.pin_message), duration="infinite")
        session.pin_message = None
    # The slot always exists, so that the empty state goes at once, and not when the first analysis ends.
    empty_state = st.empty()
    if session.project is None and purpose:
        with empty_state.container(), page.catch_errors("upload"):
            st.markdown(purpose)
            show_upload(session, sample)
            show_projects(session)
            preload_plotly()
        st.stop()
    with page.catch_errors():
        yield page


def _require_session() -> Session:  # noqa: RET503 (st.stop raises)
    """Return the tab's session. Without one yet, ask the browser for it and end this run."""
    try:
        if session := get_session():
            return session
    except InputError as error:
        st.error(escape_markdown(error))
    exchange_identity(None)
    if is_paused():
        st.info("This tab was idle, so it has let go of its project.")
        st.button("Resume", type="primary", on_click=resume_session)
    st.stop()
