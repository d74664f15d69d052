"""`coterie.query`, and the database connections that the dashboard's operator offers."""

import json
import os
from dataclasses import replace

from coterie.io.databases.query import run_query
from coterie.io.databases.snapshots import Query, write_snapshot
from coterie.messages import InputError
from coterie.project import Annotations, Project
from coterie.tables.source import Source

CONNECTIONS_VARIABLE = "COTERIE_DATABASES"


def query(url: str, sql: str) -> Source:
    """Run one read-only query, and return a snapshot of its result.

    Parameters
    ----------
    url : str
        A SQLAlchemy URL of PostgreSQL or SQLite. It is not stored.
    sql : str
        One SELECT statement.

    Returns
    -------
    Source
        Data for any analysis, for `read`, and for a saved analysis' ``apply``.
    """
    # str() of a SQLAlchemy URL masks its password.
    text = url.render_as_string(hide_password=False) if hasattr(url, "render_as_string") else str(url)
    return Source.from_bytes("query", write_snapshot(run_query(text, sql), Query(sql)))


def list_connections() -> list[str]:
    """Return the names of the databases that the dashboard may query."""
    return list(_load_connections())


def query_connection(request: Query) -> Source:
    """Return a snapshot of `request`, which must name one of `list_connections`."""
    if (url := _load_connections().get(request.connection)) is None:
        raise InputError(f"This server offers no connection {request.connection!r}.", "unknown-connection")
    return Source.from_bytes(
        f"{request.connection} query", write_snapshot(run_query(url, request.sql), request)
    )


def replace_snapshot(project: Project, snapshot: Source) -> Project:
    """Return a project with the same steps and settings on `snapshot`, and no annotation of the old rows."""
    copy = Project.from_json(project.to_json(), project.sources)
    copy.replace_source(snapshot)
    return replace(copy, annotations=Annotations(rule_tags=copy.annotations.rule_tags), kept_clusterings={})


def _load_connections() -> dict[str, str]:
    try:
        urls = json.loads(os.environ.get(CONNECTIONS_VARIABLE) or "{}")
    except ValueError:
        # Raised below, so that the decoding error, which holds the text, is not its context.
        urls = None
    if not isinstance(urls, dict) or not all(isinstance(url, str) for url in urls.values()):
        raise InputError(f"{CONNECTIONS_VARIABLE} must be a JSON object of names and URLs.", "bad-setting")
    return urls
