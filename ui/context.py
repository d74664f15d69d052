"""What every view is given: the session, the workspace of its page, and a way to show errors."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import streamlit as st

from coterie.api.workspace import TablePolicy, Workspace
from coterie.messages import Cancelled, InputError
from coterie.project import AnalysisSettings, Project
from coterie.tables.table import Table
from ui.navigation import show_recovery_links
from ui.session import Session
from ui.view_state import RowFocus, ViewState
from ui.widgets.text import escape_markdown


@dataclass(frozen=True)
class Page:
    session: Session
    table_policy: TablePolicy

    @property
    def project(self) -> Project:
        assert self.session.project is not None
        return self.session.project

    @property
    def view(self) -> ViewState:
        return self.session.view

    @cached_property
    def workspace(self) -> Workspace:
        """The project as this page sees it."""
        return self.session.executor.open_workspace(self.project, self.table_policy)

    @property
    def table(self) -> Table:
        return self.workspace.table

    @property
    def focus(self) -> RowFocus:
        return self.view.get_focus(self.workspace.rows_key)

    def get_settings(self, analysis: str) -> AnalysisSettings:
        return self.project.analyses[analysis]

    @contextmanager
    def catch_errors(self, scope: str = "page") -> Iterator[None]:
        """Show an error from the block in place, and continue below it. No traceback reaches the screen."""
        try:
            yield
        except Cancelled:
            st.info("Cancelled. Change a setting, or start again.")
            st.button("Start again", key=f"restart {scope}", on_click=self.session.executor.worker.cancel_job)
        except InputError as error:
            st.error(escape_markdown(error))
            if error.code == "worker-crashed":
                st.button("Try again", key=f"retry {scope}")
            elif scope == "page":
                show_recovery_links()
        except Exception:
            logging.getLogger("coterie").exception("A page failed")
            st.error(
                "Coterie hit a fault of its own. Your data and settings are safe; the server's log has "
                "details."
            )
