"""The home page's list of the owner's projects."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from coterie.messages import InputError
from coterie.project import Project
from coterie.storage.bundle import SUFFIX, pack_project
from coterie.storage.locations import get_retention_days
from coterie.storage.store import MAX_NAME_LENGTH, ProjectEntry, ProjectStore
from ui.session import Session
from ui.widgets.bound import Binding
from ui.widgets.history import format_time
from ui.widgets.text import escape_markdown

INITIAL_PROJECTS = 5
ERROR_KEY = "project error"


def show_projects(session: Session) -> None:
    entries = session.account.store.list_projects()
    if message := st.session_state.pop(ERROR_KEY, None):
        st.error(escape_markdown(message))
    if not entries:
        return
    st.subheader("Your projects", anchor=False)
    st.caption(f"{_describe_retention()} To import one, upload its {SUFFIX} file as you would a table.")
    for entry in entries[: None if st.session_state.get("all projects") else INITIAL_PROJECTS]:
        with st.container(
            border=True, horizontal=True, vertical_alignment="center", key=f"project-{entry.id}"
        ):
            is_open = entry.id == session.project_id
            detail = entry.error or ("Open in this tab" if is_open else format_time(entry.last_used))
            st.markdown(
                f"**{escape_markdown(entry.name)}** :gray[{escape_markdown(detail)}]", width="stretch"
            )
            _show_action("Open", entry, session.open_project, is_open or bool(entry.error))
            _show_menu(session, entry)
    if len(entries) > INITIAL_PROJECTS:
        st.toggle(f"Show all {len(entries):,}", key="all projects")


def _describe_retention() -> str:
    if (days := get_retention_days()) == 0:
        return "This server keeps them in memory only, until it restarts or you are away for long."
    return "Each is saved after every change" + (
        f", and deleted after {days:g} days unused." if days else "."
    )


def _show_menu(session: Session, entry: ProjectEntry) -> None:
    store = session.account.store
    popover = st.popover("Manage", key=f"manage {entry.id}", on_change="rerun")
    if not popover.open:
        return
    with popover:
        if not entry.error:
            typed: dict[str, str] = {}
            rename = partial(
                _run_action, lambda project_id: store.rename_project(project_id, typed["name"]), entry.id
            )
            Binding(typed, "name", entry.name, rename, entry.id).show_text_input(
                "Name", max_chars=MAX_NAME_LENGTH
            )
            with st.container(horizontal=True):
                _show_action("Duplicate", entry, store.duplicate_project)
                export = partial(
                    _export_project, store, entry, session.project if entry.id == session.project_id else None
                )
                st.download_button(
                    "Export", export, entry.name + SUFFIX, "application/zip", on_click="ignore"
                )
            st.caption("The exported file holds the whole table.")
        is_confirmed = st.checkbox("Delete its table and all my work on it", key=f"confirm {entry.id}")
        _show_action("Delete for good", entry, partial(_delete_project, session), not is_confirmed)


def _show_action(
    label: str, entry: ProjectEntry, action: Callable[[str], object], disabled: bool = False
) -> None:
    st.button(
        label, key=f"{label} {entry.id}", disabled=disabled, on_click=_run_action, args=(action, entry.id)
    )


def _run_action(action: Callable[[str], object], project_id: str) -> None:
    try:
        action(project_id)
    except InputError as error:
        st.session_state[ERROR_KEY] = str(error)


def _export_project(store: ProjectStore, entry: ProjectEntry, open_project: Project | None) -> bytes:
    """Pack the project. The open one may have edits that a full disk kept out of the store."""
    return pack_project(entry.name, open_project or store.get_project(entry.id).load_project())


def _delete_project(session: Session, project_id: str) -> None:
    session.account.close_project(project_id)
    session.account.store.delete_project(project_id)
    session.drop_missing_project()
