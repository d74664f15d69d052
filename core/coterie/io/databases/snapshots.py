"""A query's result as an Arrow file that records the query, and never the URL."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass

import pyarrow as pa

from coterie.io.formats.arrow import FILE_SIGNATURE

_METADATA_KEY = b"coterie query"


@dataclass(frozen=True)
class Query:
    sql: str
    connection: str = ""
    """The name under which the dashboard offers the database."""


def write_snapshot(cells: pa.Table, query: Query) -> bytes:
    cells = cells.replace_schema_metadata({_METADATA_KEY: json.dumps(asdict(query))})
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, cells.schema) as writer:
        writer.write_table(cells)
    return sink.getvalue().to_pybytes()


def find_query(content: object) -> Query | None:
    """Return the query of which `content` is a snapshot. It is untrusted text: run it only on request."""
    if isinstance(content, bytes) and content.startswith(FILE_SIGNATURE):
        with suppress(pa.ArrowException, OSError, KeyError, TypeError, ValueError, RecursionError):
            stored = json.loads(pa.ipc.open_file(content).schema.metadata[_METADATA_KEY])
            return Query(str(stored["sql"]), str(stored["connection"]))
    return None
