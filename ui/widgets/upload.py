"""Loading a table: an upload, pasted text, a sample, or the file that the server was started with."""

import os
from collections.abc import Mapping
from typing import Any

import streamlit as st

from coterie.io.options import FORMAT_NAMES
from coterie.messages import InputError
from coterie.tables.source import Source, open_source
from ui.identity import NEW_TAB_KEY
from ui.samples import SAMPLES
from ui.session import Session
from ui.widgets.database import show_query_form
from ui.widgets.reading import show_failed_read, try_reading
from ui.widgets.text import escape_markdown

UPLOAD_COUNT_KEY = "upload count"


def show_upload(session: Session, first_sample: str | None = None) -> None:
    error_slot = st.container()
    _show_pickers(session, first_sample)
    with error_slot:
        show_failed_read(session)


def show_upload_popover(session: Session) -> None:
    """Draw the upload behind a button, which closes after each try. The page shows a failure itself."""
    key = f"load {st.session_state.get(UPLOAD_COUNT_KEY, 0)}"
    with st.popover("Load another table", icon=":material/upload:", key=key):
        _show_pickers(session)


def take_uploads(label: str, tooltip: str | None = None) -> list[Source]:
    """Draw an uploader for several files, and return them in the one run that receives them."""
    # A new key empties the uploader, which lets Streamlit release its own copy of the files.
    count_key = f"{UPLOAD_COUNT_KEY} of {label}"
    key = f"{label} {st.session_state.setdefault(count_key, 0)}"
    if uploads := st.file_uploader(label, accept_multiple_files=True, key=key, help=tooltip):
        st.session_state[count_key] += 1
    return [Source.from_bytes(upload.name, upload.getvalue()) for upload in uploads]


def open_startup_file(session: Session) -> None:
    """In a new tab, open the file that the server was started with: its latest project, or a new one."""
    if (path := os.environ.get("COTERIE_FILE")) and st.session_state.pop(NEW_TAB_KEY, False):
        try:
            file = open_source(path)
            source = Source.from_bytes(file.name, file.read_bytes())
            if project_id := session.account.store.find_project(source):
                session.open_project(project_id)
            else:
                session.close_project()
                try_reading(session, source)
        except InputError as error:
            st.error(escape_markdown(error))


def _show_pickers(session: Session, first_sample: str | None = None) -> None:
    # New keys empty the text boxes.
    upload_count = st.session_state.setdefault(UPLOAD_COUNT_KEY, 0)
    formats = f"{FORMAT_NAMES}, packed or not. Several files are appended or joined. Or an exported project."
    if sources := take_uploads("Upload a table", formats):
        _load_source(session, Source.from_parts(sources) if len(sources) > 1 else sources[0])
    with st.expander("Or paste cells"), st.form(f"paste {upload_count}", border=False):
        text = st.text_area("Cells copied from a spreadsheet, or any table as text")
        if st.form_submit_button("Read these cells"):
            _load_source(session, Source.from_bytes("Pasted text", text.encode(errors="replace")))
    if snapshot := show_query_form(f"query {upload_count}", session.project):
        _load_source(session, snapshot)
    st.caption("Or try a sample")
    names = sorted(SAMPLES, key=lambda name: name != first_sample)
    with st.container(horizontal=True):
        pressed = [SAMPLES[name] for name in names if st.button(name, help=SAMPLES[name].description)]
    if pressed:
        _load_source(session, pressed[0].source, pressed[0].read_settings)


def _load_source(session: Session, source: Source, settings: Mapping[str, Any] | None = None) -> None:
    # Loading the project's own file again must not undo its reading options and reshapes.
    if session.project is None or session.project.source != source:
        with st.spinner("Reading…"):
            try_reading(session, source, settings)
    st.session_state[UPLOAD_COUNT_KEY] += 1
    st.rerun()
