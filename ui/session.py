"""One tab's copy of its project. Pages edit that copy, and each run first saves what has changed."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from coterie.api.execution import Executor
from coterie.api.workspace import TablePolicy, Workspace, has_row_dependent_edits
from coterie.messages import InputError
from coterie.project import Project
from coterie.storage.database import History
from ui.accounts import Account, OpenProject, get_account, resolve_owner_key
from ui.view_state import ApplyState, ViewState

MAX_COPIES = 3
MEMORY_ONLY_MESSAGE = (
    "This project could not be written to disk, and is in memory only. On Home, export it, or duplicate it "
    "once there is space."
)


@dataclass
class _Copy:
    project: Project
    saved_text: str
    """Its JSON when it was last loaded or saved."""


class Session:
    def __init__(self, owner_key: str) -> None:
        self.project_id: str | None = None
        self.table_policy: TablePolicy = "suggested"
        """That of the page on the screen, where the next edit is made."""
        self.downloads: dict[str, Any] = {}
        """What each download button stands for now, by file name."""
        self.storage_error: str | None = None
        """Why the project on the screen is not the one on disk."""
        self.pin_message: str | None = None
        self._owner_key = owner_key
        self._copies: list[_Copy] = []
        """The current one last.

        After an undo, a widget that is not yet redrawn still edits an earlier one.
        """
        self._blank_view = ViewState()
        self._lock = threading.RLock()

    @property
    def owner_key(self) -> str:
        return resolve_owner_key(self._owner_key)

    @property
    def project(self) -> Project | None:
        return copies[-1].project if (copies := self._copies) else None

    @property
    def account(self) -> Account:
        return get_account(self.owner_key)

    @property
    def executor(self) -> Executor:
        return self._opened.executor if self.project_id else self.account.executor

    @property
    def view(self) -> ViewState:
        return self._opened.view if self.project_id else self._blank_view

    @property
    def apply(self) -> ApplyState:
        return self.account.apply

    def start_project(
        self,
        project: Project,
        name: str | None = None,
        configure: Callable[[Workspace], object] | None = None,
    ) -> None:
        """Store `project` as a new one and switch to it. If its table cannot be analysed, raise instead."""
        executor, store, name = Executor(), self.account.store, name or project.source.name
        try:
            executor.load_table(project)
            if configure:
                configure(executor.open_workspace(project, "suggested"))
        except BaseException:
            executor.close()
            raise
        try:
            stored = store.create_project(project, name)
        except InputError:
            stored = store.create_project(project, name, in_memory=True)
        self.account.register_project(OpenProject(stored, executor))
        self.open_project(stored.id)

    def open_project(self, project_id: str) -> None:
        """Switch to a stored project. If it cannot be loaded, raise and change nothing."""
        with self._lock:
            if project_id != self.project_id:
                self._preserve_changes()
            project = self.account.store.load_project(self.account.open_project(project_id).stored)
            if project_id != self.project_id:
                self.downloads, self._copies = {}, []
            self.project_id = project_id
            self._copies = [*self._copies[1 - MAX_COPIES :], _Copy(project, project.to_json())]

    def close_project(self) -> None:
        with self._lock:
            self.project_id, self._copies, self.downloads = None, [], {}

    def save_changes(self) -> None:
        """Save this tab's edits, and take in those of other tabs. After a failure the edits stay pending."""
        with self._lock:
            self.storage_error = None
            self.drop_missing_project()
            if self.project_id is None:
                return
            stored = self._opened.stored
            if self.account.store.directory and not stored.directory:
                self.storage_error = MEMORY_ONLY_MESSAGE
            try:
                for copy in self._copies:
                    self._commit_copy(copy)
                if stored.read_text() != self._copies[-1].saved_text:
                    self.open_project(self.project_id)
                self.account.store.record_use(stored)
            except InputError as error:
                self.storage_error = (
                    f"{error} Your latest changes are not saved: export the project from Home."
                )

    def drop_missing_project(self) -> None:
        """Leave the project if it was deleted, in another tab or for its age."""
        try:
            if self.project_id:
                self.account.store.get_project(self.project_id)
        except InputError:
            self.close_project()

    def read_name(self) -> str:
        return self._opened.stored.read_name()

    def read_history(self) -> History:
        return self._opened.stored.read_history()

    def restore_version(self, position: int) -> None:
        """Undo or redo, to the version at `position` of the history."""
        with self._lock:
            self.save_changes()
            if self.project_id:
                self._opened.stored.restore_version(position)
                self.open_project(self.project_id)

    def _commit_copy(self, copy: _Copy) -> None:
        project = copy.project
        if project.to_json() == copy.saved_text:
            return
        if not project.is_table_pinned and has_row_dependent_edits(project):
            self._pin_table(project)
        self._opened.stored.commit_changes(copy.saved_text, project, text := project.to_json())
        copy.saved_text = text

    def _pin_table(self, project: Project) -> None:
        """Give every page the rows that the first edit was made on, and say so if that changes any."""
        # A table that cannot be read gives its error on the page.
        with suppress(InputError):
            drawn, usual = (
                self.executor.open_workspace(project, policy) for policy in (self.table_policy, "suggested")
            )
            drawn.pin_table()
            if usual.taken_suggestion and not drawn.taken_suggestion:
                self.pin_message = (
                    "Every page now works on the file's own rows, as you did here. To change that, switch on "
                    f"“{usual.taken_suggestion.title}” on Home."
                )

    def _preserve_changes(self) -> None:
        """Before leaving a project, save it or, failing that, keep its edits in a copy in memory."""
        self.save_changes()
        if (project := self.project) and project.to_json() != self._copies[-1].saved_text:
            self.account.store.create_project(project, f"{project.source.name}, unsaved", in_memory=True)

    @property
    def _opened(self) -> OpenProject:
        assert self.project_id
        return self.account.open_project(self.project_id)
