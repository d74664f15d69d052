"""What the server holds in memory for each owner, until it has been idle for too long."""

import gc
import logging
import os
import threading
import time
from dataclasses import dataclass, field

from coterie.api.execution import Executor, release_memory
from coterie.messages import InputError
from coterie.storage.database import StoredProject
from coterie.storage.store import ProjectStore, delete_expired_projects
from ui.compat import sweep_downloads
from ui.view_state import ApplyState, ViewState

IDLE_SECONDS = 60 * int(os.environ.get("COTERIE_IDLE_MINUTES", 240))
SWEEP_SECONDS = 30
MAX_OPEN_PROJECTS = 4
"""For each owner. Beyond it the least recently used is closed, and opens again when a tab asks for it."""


@dataclass
class OpenProject:
    """A project's running work and view state, which its tabs share, and which survive a refresh."""

    stored: StoredProject
    executor: Executor
    view: ViewState = field(default_factory=ViewState)

    def __post_init__(self) -> None:
        self.executor.keep_fits(self.stored)


class Account:
    def __init__(self, owner_key: str) -> None:
        self.store = ProjectStore(owner_key)
        self.apply = ApplyState()
        self.executor = Executor()
        """For work that belongs to no project."""
        self.last_used = time.monotonic()
        self._open_projects: dict[str, OpenProject] = {}
        """By id, the most recently used last."""
        self._lock = threading.RLock()

    def open_project(self, project_id: str) -> OpenProject:
        with self._lock:
            opened = self._open_projects.pop(project_id, None)
            return self.register_project(
                opened or OpenProject(self.store.get_project(project_id), Executor())
            )

    def register_project(self, opened: OpenProject) -> OpenProject:
        """Make `opened` the most recently used project."""
        with self._lock:
            self._open_projects[opened.stored.id] = opened
            for project_id in list(self._open_projects)[:-MAX_OPEN_PROJECTS]:
                self.close_project(project_id)
            return opened

    def close_project(self, project_id: str) -> None:
        with self._lock:
            if opened := self._open_projects.pop(project_id, None):
                opened.executor.close()

    def close(self) -> None:
        for project_id in list(self._open_projects):
            self.close_project(project_id)
        self.executor.close()
        self.apply = ApplyState()


_accounts: dict[str, Account] = {}
"""By owner key."""
_merged_keys: dict[str, str] = {}
"""The new key of each browser that became another owner's. Its other tabs still hold the old one."""
_lock = threading.Lock()


def resolve_owner_key(owner_key: str) -> str:
    return _merged_keys.get(owner_key, owner_key)


def get_account(owner_key: str) -> Account:
    with _lock:
        account = _accounts[owner_key] = _accounts.get(owner_key) or Account(owner_key)
        account.last_used = time.monotonic()
    return account


def merge_accounts(owner_key: str, other_key: str) -> None:
    """Give the projects of `other_key` to `owner_key`."""
    other = get_account(other_key)
    with _lock:
        _accounts.pop(other_key, None)
        _merged_keys[other_key] = owner_key
    other.close()
    get_account(owner_key).store.adopt_projects(other.store)


def close_idle_accounts(now: float) -> None:
    with _lock:
        idle_keys = [key for key, account in _accounts.items() if now - account.last_used > IDLE_SECONDS]
        idle_accounts = [_accounts.pop(key) for key in idle_keys]
    for account in idle_accounts:
        account.close()


def _run_sweeper() -> None:
    while True:
        time.sleep(SWEEP_SECONDS)
        close_idle_accounts(time.monotonic())
        sweep_downloads(time.monotonic())
        try:
            delete_expired_projects(time.time())
        except InputError as error:
            logging.getLogger("coterie").error("%s", error)
        gc.collect()
        release_memory()


threading.Thread(target=_run_sweeper, name="close idle accounts", daemon=True).start()
