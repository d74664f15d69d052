"""Read-only connections to SQLite files."""

import sqlite3
from pathlib import Path

_READ_ACTIONS = (
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
)


def connect_read_only(path: Path, is_private_copy: bool = False) -> sqlite3.Connection:
    """Open `path` in read-only mode. Extensions cannot be loaded, which is the driver's default."""
    parameters = "mode=ro&immutable=1" if is_private_copy else "mode=ro"
    connection = sqlite3.connect(f"{path.resolve().as_uri()}?{parameters}", uri=True)
    connection.setconfig(sqlite3.SQLITE_DBCONFIG_DEFENSIVE, True)
    connection.setconfig(sqlite3.SQLITE_DBCONFIG_TRUSTED_SCHEMA, False)
    return connection


def allow_only_queries(connection: sqlite3.Connection) -> None:
    """Deny every other statement: in read-only mode, ATTACH and VACUUM INTO still create files."""

    def authorize(action: int, table: str | None, *_: str | None) -> int:
        # The first use of a table-valued function, such as json_each, declares it in the schema.
        is_declaration = action == sqlite3.SQLITE_UPDATE and table == "sqlite_master"
        return sqlite3.SQLITE_OK if action in _READ_ACTIONS or is_declaration else sqlite3.SQLITE_DENY

    connection.set_authorizer(authorize)
