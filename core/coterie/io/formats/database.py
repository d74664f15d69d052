"""The reader for SQLite and DuckDB files, whose views and generated columns are untrusted programs."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import pyarrow as pa

from coterie.io.databases.rows import collect_batches, fetch_batches
from coterie.io.databases.sqlite import connect_read_only
from coterie.io.extras import require_extra
from coterie.io.formats.isolation import read_isolated
from coterie.io.formats.raw_table import RawTable
from coterie.io.formats.sheets import resolve_sheet
from coterie.io.limits import check_shape
from coterie.messages import InputError, Notice, format_list

_LOG_SUFFIXES = {"sqlite": "-wal", "duckdb": ".wal"}
_DUCKDB_CONFIG: dict[str, Any] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",
    "lock_configuration": True,
}
# Each lists the schema, the name and whether it is a view.
_CATALOG_QUERIES = {
    "sqlite": "SELECT 'main', name, type = 'view' FROM sqlite_master WHERE type IN ('table', 'view') "
    "AND name NOT GLOB 'sqlite_*' AND sql NOT LIKE 'CREATE VIRTUAL%' ORDER BY type, rowid",
    "duckdb": "SELECT table_schema, table_name, table_type = 'VIEW' FROM information_schema.tables "
    "ORDER BY 3, 1, 2",
}
_BATCH_ROWS = 2048


def detect_database_engine(content: bytes) -> str | None:
    if content.startswith(b"SQLite format 3\0"):
        return "sqlite"
    return "duckdb" if content[8:12] == b"DUCK" and content[15:20] == bytes(5) else None


def read_database(name: str, content: bytes, engine: str, sheet: str | None, path: Path | None) -> RawTable:
    """Return the table `sheet`. `path` is where `content` came from, if it is a file on disk."""
    if engine == "duckdb":
        require_extra("duckdb", f"Reading the DuckDB file {name}", "duckdb")
    if path and (log := Path(f"{path}{_LOG_SUFFIXES[engine]}")).exists() and log.stat().st_size:
        raise InputError(
            f"{name} may lack recent changes, which are in its write-ahead log {log.name}. Close the "
            "program that has it open, or run a checkpoint.",
            "unreadable-file",
        )
    return read_isolated(_read_copy, name, [content], engine=engine, sheet=sheet)


def _read_copy(name: str, path: Path, engine: str, sheet: str | None) -> RawTable:
    try:
        with closing(_connect(path, engine)) as connection:
            cells, title, titles = _extract_table(connection, name, engine, sheet)
    except InputError:
        raise
    except Exception as error:
        cause = str(error).replace(str(path), name).partition("\n")[0]
        raise InputError(f"{name} cannot be read: {cause}", "sheet" if sheet else "damaged-file") from error
    others = [repr(other) for other in titles if other != title]
    text = f"Read the table {title!r}. The database also has {format_list(others)}."
    notices = (Notice(text, "sheet"),) if others and sheet is None else ()
    return RawTable(cells, {"format": engine, "sheet": title, "sheets": titles}, notices)


def _extract_table(
    connection: Any, name: str, engine: str, sheet: str | None
) -> tuple[pa.Table, str, list[str]]:
    """Return the cells and the title of `sheet`, by default the longest table, and every title."""
    identifiers, row_counts = {}, {}
    for schema, table, is_view in connection.execute(_CATALOG_QUERIES[engine]).fetchall():
        title = table if schema == "main" else f"{schema}.{table}"
        identifiers[title] = ".".join('"' + part.replace('"', '""') + '"' for part in (schema, table))
        if not is_view:
            row_counts[title] = connection.execute(f"SELECT count(*) FROM {identifiers[title]}").fetchone()[0]
    if not (titles := list(identifiers)):
        raise InputError(f"{name} is a database without tables.", "empty-file")
    if sheet is None:
        title = max(titles, key=lambda title: row_counts.get(title, 0))
    else:
        title = resolve_sheet(name, titles, sheet, "table")
    description = connection.execute(f"SELECT * FROM {identifiers[title]} LIMIT 0").description
    subject = f"The table {title!r} of {name}"
    check_shape(subject, row_counts.get(title, 0), len(description))
    cursor = connection.execute(f"SELECT * FROM {identifiers[title]}")
    column_names = [column[0] for column in description]
    batches = fetch_batches(cursor, column_names) if engine == "sqlite" else _fetch_arrow_batches(cursor)
    return collect_batches(subject, batches), title, titles


def _connect(path: Path, engine: str) -> Any:
    if engine == "duckdb":
        import duckdb

        return duckdb.connect(path, read_only=True, config=_DUCKDB_CONFIG)
    connection: sqlite3.Connection = connect_read_only(path, is_private_copy=True)
    # The parent limits memory, and not the disk.
    connection.execute("PRAGMA temp_store = MEMORY")
    return connection


def _fetch_arrow_batches(cursor: Any) -> Iterator[pa.Table]:
    reader = cursor.to_arrow_reader(_BATCH_ROWS)
    yield reader.schema.empty_table()
    for batch in reader:
        yield pa.Table.from_batches([batch])
