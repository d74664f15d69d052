"""Running one read-only query against a database URL."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from coterie.io.databases.rows import collect_batches, fetch_batches
from coterie.io.databases.sqlite import allow_only_queries, connect_read_only
from coterie.io.databases.urls import redact_secrets
from coterie.io.extras import require_extra
from coterie.messages import InputError

if TYPE_CHECKING:
    from sqlalchemy import URL, Connection

TIMEOUT_SECONDS = 600
CONNECT_TIMEOUT_SECONDS = 10
_PROGRESS_INSTRUCTIONS = 100_000


def run_query(url: str, sql: str) -> pa.Table:
    """Return the result of `sql`. No error holds a password of `url`, in its message or its context."""
    require_extra("sql", "Querying a database", "sqlalchemy", "psycopg")
    if not sql.strip():
        raise InputError("The query is empty. Give one SELECT statement.", "bad-query")
    try:
        return _fetch_result(_parse_url(url), sql)
    except InputError as error:
        message, code = str(error), error.code
    except Exception as error:  # noqa: BLE001
        # A driver raises many types, and any of them may quote its arguments.
        lines = redact_secrets(str(getattr(error, "orig", None) or error), url).splitlines()
        cause = next(iter(lines), type(error).__name__).rstrip(".")
        message, code = f"The query failed: {cause}. Coterie runs one read-only SELECT.", "query-failed"
    raise InputError(message, code)


def _parse_url(text: str) -> URL:
    from sqlalchemy import make_url
    from sqlalchemy.exc import ArgumentError

    try:
        url = make_url(text.strip())
    except ArgumentError, ValueError:
        url = None
    # After a second @, a part of the password would be taken for the host, and be sent to a name server.
    if url is None or (url.get_backend_name() != "sqlite" and text.count("@") > 1):
        raise InputError(
            "The database URL is not like postgresql://user:password@host/database or sqlite:///path. "
            "Write an @ in a user name or password as %40.",
            "bad-url",
        )
    if url.get_backend_name() not in ("postgresql", "postgres", "sqlite"):
        raise InputError(
            f"Coterie cannot guarantee that a query to {url.get_backend_name()} is read-only. It queries "
            "PostgreSQL and SQLite. Export the rows to a file, or pass them as a DataFrame.",
            "unsupported-database",
        )
    return url


def _fetch_result(url: URL, sql: str) -> pa.Table:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    connect = _connect_sqlite if url.get_backend_name() == "sqlite" else _connect_postgresql
    # Closing the connection rolls its transaction back.
    with connect(url, deadline) as connection:
        options = {"stream_results": True, "no_parameters": True}
        with connection.exec_driver_sql(sql, execution_options=options) as result:
            batches = fetch_batches(result, list(result.keys()))
            return collect_batches("The query's result", _enforce_deadline(batches, deadline))


def _enforce_deadline(batches: Iterator[pa.Table], deadline: float) -> Iterator[pa.Table]:
    for batch in batches:
        if time.monotonic() > deadline:
            raise InputError(f"The query exceeded the timeout of {TIMEOUT_SECONDS} seconds.", "query-failed")
        yield batch


@contextmanager
def _connect_sqlite(url: URL, deadline: float) -> Iterator[Connection]:
    """The driver refuses a second statement."""
    from sqlalchemy import NullPool, create_engine

    path = Path(url.database or "").expanduser()
    if not path.is_file():
        raise InputError("The URL names no SQLite file. Write sqlite:///path/to/file.", "no-file")
    with closing(connect_read_only(path)) as driver_connection:
        engine = create_engine("sqlite://", creator=lambda: driver_connection, poolclass=NullPool)
        with engine.connect() as connection:
            allow_only_queries(driver_connection)
            driver_connection.set_progress_handler(
                lambda: time.monotonic() > deadline, _PROGRESS_INSTRUCTIONS
            )
            yield connection


@contextmanager
def _connect_postgresql(url: URL, deadline: float) -> Iterator[Connection]:
    """psycopg declares a server-side cursor in the extended protocol, which takes exactly one query."""
    from sqlalchemy import NullPool, create_engine

    arguments: dict[str, Any] = {"autocommit": False}
    if "connect_timeout" not in url.query:
        arguments["connect_timeout"] = CONNECT_TIMEOUT_SECONDS
    engine = create_engine(
        url.set(drivername="postgresql+psycopg"), connect_args=arguments, poolclass=NullPool
    )
    with engine.connect() as connection:
        milliseconds = max(1, round(1000 * (deadline - time.monotonic())))
        connection.exec_driver_sql("SET TRANSACTION READ ONLY")
        connection.exec_driver_sql(f"SET LOCAL statement_timeout = {milliseconds}")
        yield connection
