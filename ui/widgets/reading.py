"""How a file is read: the question when it cannot be read, and a control for each reading option."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import streamlit as st

from coterie.api.assembly import create_project
from coterie.api.parameters import Param
from coterie.api.table_edits import reread_file
from coterie.io.options import OPTIONS_BY_FORMAT, READ_PARAMS, SEPARATORS
from coterie.messages import InputError
from coterie.project import Project
from coterie.storage.bundle import is_bundle, unpack_project
from coterie.tables.overview import format_option_value
from coterie.tables.source import Source
from ui.session import Session
from ui.widgets.bound import Binding
from ui.widgets.text import escape_markdown

PARAMS = {param.name: param for param in READ_PARAMS}
ANSWERS = {
    "decimal": {"point": "Decimal point: 1,234.5", "comma": "Decimal comma: 1.234,5"},
    "date_order": {"day-first": "Day first: 31/12", "month-first": "Month first: 12/31"},
    "layout": {"baskets": "Read as baskets"},
}
FATAL_CODES = (
    "empty-file",
    "not-a-table",
    "too-large",
    "missing-extra",
    "damaged-file",
    "locked-file",
    "unreadable-file",
    "damaged-project",
    "missing-source",
    "newer-format",
)
"""The errors that no reading option can resolve."""
FAILURE_KEY = "failed read"


@dataclass(frozen=True)
class FailedRead:
    """A file that could not be read as requested. The loaded table stays until a read succeeds."""

    source: Source
    settings: Mapping[str, Any]
    error: InputError


def try_reading(session: Session, source: Source, settings: Mapping[str, Any] | None = None) -> None:
    """Start or import a project, or read the project's own file again. A failure is kept for display."""
    settings = settings or {}
    try:
        if is_bundle(source.name) and not source.parts:
            name, project = unpack_project(source)
            session.start_project(project, name)
        elif session.project is not None and session.project.source == source:
            reread_file(session.executor.open_workspace(session.project, "file"), settings)
        elif source.parts:
            session.start_project(create_project(source.parts, settings))
        else:
            session.start_project(Project.from_source(source, settings))
    except InputError as error:
        st.session_state[FAILURE_KEY] = FailedRead(source, settings, error)
    else:
        st.session_state.pop(FAILURE_KEY, None)


def show_failed_read(session: Session) -> None:
    """Show why the last file could not be read, with the controls that may resolve it."""
    failure: FailedRead | None = st.session_state.get(FAILURE_KEY)
    if failure is None:
        return
    code = failure.error.code
    (st.warning if code in ("decimal", "date_order") else st.error)(escape_markdown(failure.error))
    with st.container(horizontal=True):
        for value, title in ANSWERS.get(code, {}).items():
            arguments = (session, failure.source, {**failure.settings, code: value})
            st.button(title, type="primary", on_click=try_reading, args=arguments)
        label = "Dismiss" if session.project is None else "Keep the loaded table"
        st.button(label, on_click=st.session_state.pop, args=(FAILURE_KEY, None))
    if code not in FATAL_CODES:
        with st.expander("Read it another way", expanded=code in PARAMS and code not in ANSWERS):
            show_reading_controls(session, failure.source, failure.settings, None)


def show_reading_controls(
    session: Session, source: Source, settings: Mapping[str, Any], inferred: Mapping[str, Any] | None
) -> None:
    """Draw the options for the format in `inferred`, which is how the file was read, or all without it."""
    options = {name: value for name, value in settings.items() if name in PARAMS}

    def read_again() -> None:
        try_reading(session, source, {name: value for name, value in options.items() if value != ""})

    names = PARAMS if inferred is None else OPTIONS_BY_FORMAT[inferred.get("format", "frame")]
    columns, scope = st.columns(3), "failed read" if inferred is None else "reading"
    for index, name in enumerate(names):
        with columns[index % 3]:
            show_read_option(
                PARAMS[name], inferred or {}, Binding(options, name, on_change=read_again, scope=scope)
            )


def show_read_option(param: Param, inferred: Mapping[str, Any], binding: Binding) -> None:
    placeholder = format_option_value(inferred[param.name]) if param.name in inferred else "automatic"
    menus = {"separator": list(SEPARATORS), "sheet": inferred.get("sheets")}
    if choices := param.choices or menus.get(param.name) or (param.kind is bool and [True, False]):
        is_set = binding.value is not None
        options = dict.fromkeys([*choices, *[binding.value] * is_set])
        binding.show_menu(
            param.label,
            options,
            format_option_value,
            "automatic" if is_set else placeholder,
            accept_new_options=param.name in menus,
            help=param.help,
        )
    elif param.kind is int:
        binding.show_number_input(param.label, 0, placeholder=placeholder, help=param.help)
    else:
        binding.show_text_input(param.label, placeholder=placeholder, help=param.help)
