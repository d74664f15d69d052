"""Data sources: a file, an upload or an in-memory frame, each with a key that covers all of its content."""

import hashlib
import io
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakValueDictionary

from coterie.io.databases.urls import is_database_url
from coterie.io.limits import MAX_BYTES, check_bytes
from coterie.messages import InputError, format_list
from coterie.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd

    from coterie.io.databases.snapshots import Query
    from coterie.io.sparse import SparseMatrix

CHECKED_ITEMS = 100
"""How many items of a list are checked for being tables or paths."""

_last_shared_frame: WeakValueDictionary[str, pd.DataFrame] = WeakValueDictionary()
"""At most one private copy, by its `content_key`, while a cached table holds it. Comparing every cell with it
is faster than copying and hashing them."""


@dataclass(frozen=True, eq=False)
class Source:
    """Two sources are equal if their keys are."""

    name: str
    path: Path | None = None
    content: bytes | pd.DataFrame | SparseMatrix | Table | None = field(default=None, repr=False)
    """None for a file on disk, which is read when it is needed."""
    index: pd.Index | None = field(default=None, repr=False, kw_only=True)
    """The index of the caller's DataFrame, unless that is the default one."""
    parts: tuple[Source, ...] = field(default=(), repr=False, kw_only=True)
    """The files or frames that are appended to give this source, which then has no content of its own."""

    @classmethod
    def from_bytes(cls, name: str, content: bytes) -> Self:
        check_bytes(name, len(content))
        return cls(name, content=content)

    @classmethod
    def from_parts(cls, sources: Sequence[Source]) -> Self:
        parts = tuple(part for source in sources for part in source.files)
        name = format_list([part.name for part in parts], 1 if len(parts) > 2 else 2)
        check_bytes(name, sum(part.path.stat().st_size if part.path else part.nbytes for part in parts))
        return cls(name, parts=parts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Source) and (self is other or self.key == other.key)

    def __hash__(self) -> int:
        return hash(self.key)

    @cached_property
    def key(self) -> str:
        """A digest of the name, the index and all of the content, never of a sample."""
        parts: list[object] = [self.name, self.path, self.content_key, *(part.key for part in self.parts)]
        if not isinstance(self.content, bytes | None):
            from coterie.tables.frames import hash_row_labels

            parts.append(hash_row_labels(self.content if isinstance(self.content, Table) else self.index))
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    @cached_property
    def content_key(self) -> str:
        """A digest that is the same for a file under any name, on disk or uploaded."""
        return hashlib.sha256(repr(self._hash_content()).encode()).hexdigest()

    @property
    def stem(self) -> str:
        """The prefix for the name of a file that is derived from this one."""
        return Path(self.files[0].name).name.split(".")[0]

    @property
    def files(self) -> tuple[Source, ...]:
        """Its parts, or itself if it has none."""
        return self.parts or (self,)

    @property
    def is_file(self) -> bool:
        """Whether all of it comes from files or uploads, and none from a caller's object."""
        return all(isinstance(file.content, bytes | None) for file in self.files)

    @property
    def paths(self) -> tuple[Path, ...]:
        """The files on disk that it comes from, which no output may overwrite."""
        tables = [file.content for file in self.files if isinstance(file.content, Table)]
        own_paths = (file.path for file in self.files if file.path)
        return (*own_paths, *(path for table in tables for path in table.reading.get("paths", ())))

    @cached_property
    def query(self) -> Query | None:
        """The query of which it is a snapshot."""
        from coterie.io.databases.snapshots import find_query

        return find_query(self.content)

    @property
    def nbytes(self) -> int:
        return sum(len(file.content) for file in self.files if isinstance(file.content, bytes))

    def read_bytes(self) -> bytes:
        if isinstance(self.content, bytes):
            return self.content
        with _open_file(self.path) as file:
            size = file.seek(0, os.SEEK_END)
        # Page faults in fresh memory are a fifth of the work on a large file, so two threads share them.
        buffer = io.BytesIO(bytes(size))

        def read_range(start: int, stop: int) -> None:
            with _open_file(self.path) as file, buffer.getbuffer() as view:
                file.seek(start)
                if file.readinto(view[start:stop]) < stop - start:
                    raise InputError(f"{self.name} changed while it was being read.", "unreadable-file")

        with ThreadPoolExecutor(2) as pool:
            list(pool.map(read_range, (0, size // 2), (size // 2, size)))
        return buffer.getvalue()

    def _hash_content(self) -> Any:
        content = self.content
        if self.parts:
            return [part.content_key for part in self.parts]
        if content is None:
            with _open_file(self.path) as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        if isinstance(content, bytes):
            return hashlib.sha256(content).hexdigest()
        from coterie.tables.frames import hash_cells

        if not isinstance(content, Table):
            return hash_cells(content)
        cells = None if content.original is None else hash_cells(content.original)
        return hash_cells(content.frame), cells, list(content.roles.items()), content.label, content.baskets


def open_source(data: Any, share_copy: bool = False) -> Source:
    """Return the source for a path, a DataFrame, a 2-D array or matrix, a Table, or a list of those.

    With `share_copy`, a frame that equals the last one so opened reuses its private copy and its digest.
    """
    if isinstance(data, Source):
        return data
    if isinstance(data, str) and is_database_url(data) and not os.path.isfile(data):
        # Any error about it as a path would quote its password.
        raise InputError("This is a database URL. Pass coterie.query(url, sql) in its place.", "bad-url")
    if isinstance(data, str | os.PathLike):
        return _open_path(Path(data).expanduser())
    from coterie.tables.edits import apply_edits
    from coterie.tables.frames import is_same_frame, view_as_frame

    if is_table_list(data):
        return Source.from_parts([_open_part(item, number) for number, item in enumerate(data, 1)])
    if isinstance(data, Table):
        return Source(data.name, data.path, apply_edits(data))
    if hasattr(type(data), "tocsr"):
        from coterie.io.sparse import build_sparse_matrix

        return Source("The matrix", content=build_sparse_matrix("The matrix", data, copy=True))
    frame, index = view_as_frame(data)
    for content_key, content in list(_last_shared_frame.items()) if share_copy else ():
        if is_same_frame(frame, content):
            source = Source("The table", content=content, index=index)
            vars(source)["content_key"] = content_key
            return source
    source = Source("The table", content=(content := frame.copy()), index=index)
    if share_copy:
        _last_shared_frame.clear()
        _last_shared_frame[source.content_key] = content
    return source


def is_table_list(data: Any) -> bool:
    """Return whether `data` lists files or tables to append, and not rows or baskets."""

    def is_table(item: Any) -> bool:
        is_file_name = isinstance(item, str) and os.path.isfile(os.path.expanduser(item))
        return (
            is_file_name
            or isinstance(item, os.PathLike | Table | Source)
            or hasattr(item, "columns")
            or hasattr(item, "tocsr")
        )

    return isinstance(data, list | tuple) and any(map(is_table, data[:CHECKED_ITEMS]))


def _open_part(data: Any, number: int) -> Source:
    source = open_source(data)
    return source if source.is_file or isinstance(data, Table) else replace(source, name=f"table {number}")


def _open_path(path: Path) -> Source:
    with _open_file(path) as file:
        if not path.is_file():
            # A pipe can be read only once.
            return Source.from_bytes(path.name, file.read(MAX_BYTES + 1))
        check_bytes(path.name, path.stat().st_size)
    return Source(path.name, path.resolve())


@contextmanager
def _open_file(path: Any) -> Iterator[io.BufferedReader]:
    try:
        with open(path, "rb") as file:
            yield file
    except FileNotFoundError:
        raise InputError(f"There is no file {path}.", "no-file") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.", "unreadable-file") from None
