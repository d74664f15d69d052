"""One owner's projects: a directory for each, or memory only."""

import os
import re
import secrets
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from coterie.messages import InputError
from coterie.project import Project, read_main_digest
from coterie.storage.database import FILE_NAME, StoredProject
from coterie.storage.locations import (
    get_owner_directory,
    get_owners_directory,
    get_retention_days,
    make_private_directory,
)
from coterie.tables.source import Source

ID_PATTERN = re.compile(r"[0-9a-f]{12}")
UNFINISHED_SUFFIX = ".unfinished"
FITS_DIRECTORY = "fits"
MAX_NAME_LENGTH = 120
SECONDS_PER_DAY = 86_400


@dataclass(frozen=True)
class ProjectEntry:
    id: str
    name: str
    last_used: float
    error: InputError | None = None
    """Why it cannot be opened."""


class ProjectStore:
    def __init__(self, owner_key: str) -> None:
        self.directory = None if get_retention_days() == 0 else get_owner_directory(owner_key)
        self._in_memory: dict[str, tuple[StoredProject, float]] = {}
        """Each with the time of its last use."""
        self._load_errors: dict[str, InputError] = {}
        """Damage to a table shows only when its project is loaded."""

    def list_projects(self) -> list[ProjectEntry]:
        """Return the projects, the most recently used first."""
        last_used = {project_id: used for project_id, (_, used) in dict(self._in_memory).items()}
        for directory in _list_directories(self.directory):
            if ID_PATTERN.fullmatch(directory.name):
                last_used[directory.name] = _get_last_used(directory)
        entries = []
        for project_id, used in last_used.items():
            try:
                name = self.get_project(project_id).read_name()
                entries.append(ProjectEntry(project_id, name, used, self._load_errors.get(project_id)))
            except InputError as error:
                entries.append(ProjectEntry(project_id, f"Project {project_id}", used, error))
        return sorted(entries, key=lambda entry: -entry.last_used)

    def get_project(self, project_id: str) -> StoredProject:
        if project_id in self._in_memory:
            return self._in_memory[project_id][0]
        if self.directory and ID_PATTERN.fullmatch(project_id) and (self.directory / project_id).is_dir():
            return StoredProject(project_id, self.directory / project_id)
        raise InputError("This project has been deleted.", "no-project")

    def load_project(self, stored: StoredProject) -> Project:
        """Return the current version of `stored`, and record its use or its error for the listing."""
        try:
            project = stored.load_project()
        except InputError as error:
            self._load_errors[stored.id] = InputError(str(error), error.code)
            raise
        self._load_errors.pop(stored.id, None)
        self.record_use(stored)
        return project

    def find_project(self, source: Source) -> str | None:
        """Return the id of the most recently used project whose main source is `source`."""
        for entry in self.list_projects():
            with suppress(InputError):
                if read_main_digest(self.get_project(entry.id).read_text()) == (
                    source.name,
                    source.content_key,
                ):
                    return entry.id
        return None

    def create_project(self, project: Project, name: str, in_memory: bool = False) -> StoredProject:
        """Store `project` under a new id. If that fails, nothing is left behind."""
        project_id, name = secrets.token_hex(6), self._make_unique_name(name)
        if in_memory or not self.directory:
            (stored := StoredProject(project_id, None)).initialise(name, project)
            self._in_memory[project_id] = stored, time.time()
            return stored
        stored = StoredProject(project_id, unfinished := self.directory / (project_id + UNFINISHED_SUFFIX))
        try:
            make_private_directory(unfinished / FITS_DIRECTORY)
            stored.initialise(name, project)
            stored.directory = unfinished.rename(self.directory / project_id)
        except OSError as error:
            raise InputError(f"The project cannot be saved: {error.strerror}.", "unwritable") from error
        finally:
            shutil.rmtree(unfinished, ignore_errors=True)
        return stored

    def rename_project(self, project_id: str, name: str) -> None:
        stored = self.get_project(project_id)
        if name.strip() and name.strip() != stored.read_name():
            stored.write_name(self._make_unique_name(name))

    def duplicate_project(self, project_id: str) -> StoredProject:
        """Store a copy of the current version, with a history of its own."""
        stored = self.get_project(project_id)
        return self.create_project(self.load_project(stored), stored.read_name())

    def delete_project(self, project_id: str) -> None:
        """Remove the project with its table, its history and its fits."""
        directory = self.get_project(project_id).directory
        self._in_memory.pop(project_id, None)
        if directory:
            try:
                shutil.rmtree(directory.rename(directory.with_suffix(UNFINISHED_SUFFIX)))
            except OSError as error:
                raise InputError(f"The project cannot be deleted: {error.strerror}.", "unwritable") from error

    def record_use(self, stored: StoredProject) -> None:
        """Restart the project's retention period, and list it first."""
        if stored.id in self._in_memory:
            self._in_memory[stored.id] = stored, time.time()
        elif stored.directory:
            with suppress(OSError):
                os.utime(stored.directory / FILE_NAME)

    def adopt_projects(self, other: ProjectStore) -> None:
        """Move the projects of `other` into this store."""
        self._in_memory |= other._in_memory
        if self.directory and other.directory != self.directory:
            for directory in _list_directories(other.directory):
                with suppress(OSError):
                    make_private_directory(self.directory)
                    directory.rename(self.directory / directory.name)

    def _make_unique_name(self, name: str) -> str:
        stem, taken = name.strip()[:MAX_NAME_LENGTH], {entry.name for entry in self.list_projects()}
        candidates = (f"{stem} ({number})" if number > 1 else stem for number in range(1, len(taken) + 2))
        return next(candidate for candidate in candidates if candidate not in taken)


def delete_expired_projects(now: float) -> None:
    """Delete every owner's projects that outlived the retention period, and what a killed process left."""
    retention_days = get_retention_days()
    for owner_directory in _list_directories(get_owners_directory()):
        for directory in _list_directories(owner_directory):
            max_days = retention_days if ID_PATTERN.fullmatch(directory.name) else None
            max_days = 1 / 24 if directory.suffix == UNFINISHED_SUFFIX else max_days
            if max_days and now - _get_last_used(directory) > max_days * SECONDS_PER_DAY:
                shutil.rmtree(directory, ignore_errors=True)


def _list_directories(parent: Path | None) -> list[Path]:
    with suppress(OSError):
        return [path for path in parent.iterdir() if path.is_dir()] if parent else []
    return []


def _get_last_used(directory: Path) -> float:
    for path in (directory / FILE_NAME, directory):
        with suppress(OSError):
            return path.stat().st_mtime
    return time.time()
