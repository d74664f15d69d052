"""One stored project: an SQLite database of its name, its sources and every version in its history.

Each change is one transaction, so a killed process or a full disk leaves the previous version whole.
"""

import json
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from coterie.messages import InputError
from coterie.project import Project, load_sources
from coterie.storage.changes import describe_change, merge_versions
from coterie.storage.locations import PRIVATE_FILE_MODE
from coterie.tables.source import Source

FORMAT = 1
FILE_NAME = "project.sqlite"
MAX_VERSIONS, MAX_HISTORY_BYTES = 500, 2**26
# SQLite refuses a value of a gigabyte.
CHUNK_BYTES = 2**26
SCHEMA = (
    "CREATE TABLE project (name TEXT NOT NULL, position INTEGER NOT NULL)",
    "CREATE TABLE versions (position INTEGER PRIMARY KEY, time REAL, description TEXT, content BLOB)",
    "CREATE TABLE chunks (digest TEXT, start INTEGER, content BLOB, PRIMARY KEY (digest, start))",
    f"PRAGMA user_version = {FORMAT}",
)
_DAMAGE_ERRORS = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")


@dataclass(frozen=True)
class Version:
    position: int
    time: float
    description: str


@dataclass(frozen=True)
class History:
    versions: list[Version]
    """The oldest first."""
    position: int
    """That of the current version. Later ones were undone, and can be redone."""

    def get_version(self, offset: int = 0) -> Version | None:
        """Return the version `offset` changes after the current one, if there is one."""
        return next((entry for entry in self.versions if entry.position == self.position + offset), None)


class StoredProject:
    """Without a `directory`, it lives in memory."""

    def __init__(self, project_id: str, directory: Path | None) -> None:
        self.id = project_id
        self.directory = directory
        self._lock = threading.Lock()
        self._memory = (
            None if directory else sqlite3.connect(":memory:", check_same_thread=False, autocommit=True)
        )
        self._sources: dict[tuple[str, str], Source] = {}
        """The files that were loaded or added, by name and digest."""

    def initialise(self, name: str, project: Project) -> None:
        """Create the database, with `project` as its first version."""
        if self.directory:
            (self.directory / FILE_NAME).touch(PRIVATE_FILE_MODE)
        with self._open_transaction(is_new=True) as connection:
            for statement in SCHEMA:
                connection.execute(statement)
            connection.execute("INSERT INTO project VALUES (?, 0)", [_make_storable(name)])
            self._append_version(connection, project, project.to_json(), f"Loaded {project.source.name}")

    def read_name(self) -> str:
        with self._open_transaction(writes=False) as connection:
            return str(connection.execute("SELECT name FROM project").fetchone()[0])

    def write_name(self, name: str) -> None:
        with self._open_transaction() as connection:
            connection.execute("UPDATE project SET name = ?", [_make_storable(name)])

    def read_text(self) -> str:
        """Return the JSON of the current version."""
        with self._open_transaction(writes=False) as connection:
            return _read_current_text(connection)

    def load_project(self) -> Project:
        """Return the current version, on its stored sources."""
        with self._open_transaction(writes=False) as connection:
            text = _read_current_text(connection)
            sources = load_sources(text, partial(self._load_source, connection))
        return Project.from_json(text, sources)

    def commit_changes(self, base_text: str, project: Project, text: str) -> None:
        """Store `project`, whose JSON is `text`, as the version after the current one.

        It was edited from `base_text`. If another tab or process has moved on from that, both changes stay.
        """
        with self._open_transaction() as connection:
            latest_text = _read_current_text(connection)
            if latest_text != base_text:
                self._sources |= {(file.name, file.content_key): file for file in project.files}
                load_file = partial(self._load_source, connection)
                text = merge_versions(base_text, text, latest_text, load_file).to_json()
            if (latest := json.loads(latest_text)) != (edited := json.loads(text)):
                self._append_version(connection, project, text, describe_change(latest, edited))

    def read_history(self) -> History:
        with self._open_transaction(writes=False) as connection:
            rows = connection.execute("SELECT position, time, description FROM versions ORDER BY position")
            versions = [Version(*row) for row in rows]
            return History(versions, connection.execute("SELECT position FROM project").fetchone()[0])

    def restore_version(self, position: int) -> None:
        """Make the version at `position` current, if the history still holds it."""
        with self._open_transaction() as connection:
            connection.execute(
                "UPDATE project SET position = :position WHERE :position IN (SELECT position FROM versions)",
                {"position": position},
            )

    def _append_version(
        self, connection: sqlite3.Connection, project: Project, text: str, description: str
    ) -> None:
        for source in project.files:
            self._store_source(connection, source)
        (position,) = connection.execute(
            "UPDATE project SET position = position + 1 RETURNING position"
        ).fetchone()
        connection.execute("DELETE FROM versions WHERE position >= ?", [position])
        connection.execute(
            "INSERT INTO versions VALUES (?, ?, ?, ?)",
            [position, time.time(), _make_storable(description), zlib.compress(text.encode(), 1)],
        )
        connection.execute(
            """DELETE FROM versions WHERE position < :position - 1 AND position IN (
                SELECT position FROM (
                    SELECT position, sum(length(content)) OVER (ORDER BY position DESC) AS size FROM versions
                ) WHERE size > :max_bytes OR position <= :position - :max_count
            )""",
            {"position": position, "max_bytes": MAX_HISTORY_BYTES, "max_count": MAX_VERSIONS},
        )

    def _store_source(self, connection: sqlite3.Connection, source: Source) -> None:
        digest = source.content_key
        self._sources[source.name, digest] = source
        if (
            self.directory
            and not connection.execute("SELECT 1 FROM chunks WHERE digest = ?", [digest]).fetchone()
        ):
            content = memoryview(source.read_bytes())
            for start in range(0, len(content), CHUNK_BYTES):
                chunk = content[start : start + CHUNK_BYTES]
                connection.execute("INSERT INTO chunks VALUES (?, ?, ?)", [digest, start, chunk])

    def _load_source(self, connection: sqlite3.Connection, file_name: str, digest: str) -> Source:
        if (file_name, digest) not in self._sources:
            rows = connection.execute("SELECT content FROM chunks WHERE digest = ? ORDER BY start", [digest])
            source = Source.from_bytes(file_name, b"".join(chunk for (chunk,) in rows))
            if source.content_key != digest:
                raise _make_damaged_error()
            self._sources[file_name, digest] = source
        return self._sources[file_name, digest]

    @contextmanager
    def _open_connection(self) -> Iterator[sqlite3.Connection]:
        if self._memory:
            yield self._memory
            return
        assert self.directory
        if not self.directory.is_dir():
            raise InputError("This project has been deleted.", "no-project")
        uri = f"{(self.directory / FILE_NAME).absolute().as_uri()}?mode=rw"
        with closing(sqlite3.connect(uri, timeout=30, uri=True, autocommit=True)) as connection:
            yield connection

    @contextmanager
    def _open_transaction(self, writes: bool = True, is_new: bool = False) -> Iterator[sqlite3.Connection]:
        """Yield a connection in a transaction, and turn each failure of storage into an InputError."""
        try:
            with self._lock, self._open_connection() as connection:
                connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                try:
                    if not is_new:
                        _check_format(connection.execute("PRAGMA user_version").fetchone()[0])
                    yield connection
                    connection.execute("COMMIT")
                finally:
                    if connection.in_transaction:
                        connection.execute("ROLLBACK")
        except sqlite3.Error as error:
            if not writes or getattr(error, "sqlite_errorname", "").startswith(_DAMAGE_ERRORS):
                raise _make_damaged_error() from error
            raise InputError(f"The project cannot be saved: {error}.", "unwritable") from error


def _read_current_text(connection: sqlite3.Connection) -> str:
    row = connection.execute("SELECT content FROM versions JOIN project USING (position)").fetchone()
    try:
        return zlib.decompress(row[0]).decode()
    except (zlib.error, TypeError) as error:
        raise _make_damaged_error() from error


def _check_format(version: int) -> None:
    if version > FORMAT:
        raise InputError(
            f"This project has format {version}, and this Coterie reads up to format {FORMAT}. Upgrade "
            "Coterie.",
            "newer-format",
        )


def _make_storable(text: str) -> str:
    """Replace lone surrogates, as in a file name that is not UTF-8, which SQLite refuses."""
    return text.encode(errors="replace").decode()


def _make_damaged_error() -> InputError:
    return InputError(
        "This project is damaged and cannot be opened. No other is affected.", "damaged-project"
    )
