"""The sidebar's part for the open project: its name, undo and redo, and its history."""

from datetime import UTC, datetime, timedelta

import streamlit as st

from coterie.messages import InputError
from coterie.storage.database import History
from ui.session import Session
from ui.widgets.text import escape_markdown

MAX_LISTED_VERSIONS = 50


def format_time(timestamp: float) -> str:
    """Format a time on the browser's clock."""
    local_time = datetime.fromtimestamp(timestamp, UTC) - timedelta(minutes=st.context.timezone_offset or 0)
    return f"{local_time:%Y-%m-%d %H:%M}"


def show_project_controls(session: Session) -> None:
    try:
        name, history = session.read_name(), session.read_history()
    except InputError:
        return
    st.caption(f":material/description: {escape_markdown(name)}")
    undone, redone = history.get_version(), history.get_version(1)
    with st.container(horizontal=True, gap="xsmall"):
        for label, offset, version in (("Undo", -1, history.get_version(-1) and undone), ("Redo", 1, redone)):
            st.button(
                label,
                key=f"history {label}",
                icon=f":material/{label.lower()}:",
                type="tertiary",
                help=escape_markdown(version.description) if version else "Nothing to " + label.lower(),
                disabled=version is None,
                on_click=_restore_version,
                args=(session, offset, True),
            )
    popover = st.popover(
        "History", icon=":material/history:", type="tertiary", key="history", on_change="rerun"
    )
    if popover.open:
        with popover:
            _show_versions(session, history)


def _restore_version(session: Session, position: int, is_relative: bool = False) -> None:
    # The same run may carry an edit, such as a typed name, which is then the one to undo.
    session.save_changes()
    try:
        if session.project_id:
            session.restore_version(position + (session.read_history().position if is_relative else 0))
    except InputError as error:
        st.toast(escape_markdown(error))


def _show_versions(session: Session, history: History) -> None:
    st.caption("Click a change to return to the project as it was just after it.")
    for version in history.versions[::-1][:MAX_LISTED_VERSIONS]:
        text = escape_markdown(version.description)
        if version.position >= history.position:
            text = f"**{text}**" if version.position == history.position else f"~~{text}~~"
        st.button(
            f":gray[{escape_markdown(format_time(version.time))}] {text}",
            key=f"version {version.position}",
            type="tertiary",
            on_click=_restore_version,
            args=(session, version.position),
        )
