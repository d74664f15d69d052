"""Decompression of gzip, bzip2, xz and single-file zip input, within the size limits."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

from coterie.io.limits import MAX_BYTES, check_bytes
from coterie.messages import InputError, format_list

type LineCountCheck = Callable[[bytes, int], None]
"""Receives the first bytes of a large file and its line count, and raises if the table is too large."""

_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_CHUNK_BYTES = 2**24
_MAX_BUFFERED_BYTES = MAX_BYTES // 4


def decompress_content(name: str, content: bytes, check_line_count: LineCountCheck) -> bytes:
    """Return the decompressed content. Workbooks and uncompressed files pass through."""
    with _report_damage(name):
        for signature, opener in _OPENERS.items():
            if re.match(signature, content):
                return _read_stream(name, lambda: opener(io.BytesIO(content)), check_line_count)  # noqa: B023
        if content.startswith(b"PK\x03\x04"):
            archive = zipfile.ZipFile(io.BytesIO(content))
            if member := _find_table_member(name, archive):
                return _read_stream(name, lambda: archive.open(member), check_line_count)
    return content


def extract_file_set(name: str, content: bytes, patterns: Sequence[str]) -> list[bytes] | None:
    """Return the decompressed members of a zip archive that has one file for each of `patterns`."""
    if not content.startswith(b"PK\x03\x04"):
        return None
    with _report_damage(name):
        archive = zipfile.ZipFile(io.BytesIO(content))
        paths = _list_files(archive)
        matches = [[path for path in paths if re.search(pattern, path.lower())] for pattern in patterns]
        if any(len(matched) != 1 for matched in matches):
            return None
        check_bytes(name, sum(member.file_size for member in archive.infolist()))
        members = [_read_stream(name, partial(archive.open, path), _accept_lines) for [path] in matches]
    return [decompress_content(name, member, _accept_lines) for member in members]


def _accept_lines(head: bytes, line_count: int) -> None:
    """The LineCountCheck for files whose lines are not rows."""


@contextmanager
def _report_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{name} cannot be decompressed: it is damaged, truncated or encrypted. Save it again.",
            "damaged-file",
        ) from error


def _list_files(archive: zipfile.ZipFile) -> list[str]:
    return [path for path in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", path)]


def _find_table_member(name: str, archive: zipfile.ZipFile) -> str | None:
    """Return the path of the archive's only file, or None if the archive is a workbook."""
    check_bytes(name, sum(member.file_size for member in archive.infolist()))
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        return None
    paths = _list_files(archive)
    if len(paths) != 1:
        raise InputError(
            f"{name} contains {format_list(paths) or 'no file'}. Extract it and open one table.",
            "not-a-table",
        )
    return paths[0]


def _read_stream(name: str, open_stream: Callable[[], IO[bytes]], check_line_count: LineCountCheck) -> bytes:
    """Read a small stream in one pass. A large one is measured first, and allocated only if it passes."""
    buffer, size, line_count = io.BytesIO(), 0, 0
    with open_stream() as stream:
        while size <= _MAX_BUFFERED_BYTES and (chunk := stream.read(_CHUNK_BYTES)):
            size += buffer.write(chunk)
            check_bytes(name, size)
        content = buffer.getvalue()
        buffer.close()
        if size <= _MAX_BUFFERED_BYTES:
            return content
        head, line_count = content[:_CHUNK_BYTES], content.count(b"\n")
        del content
        while chunk := stream.read(_CHUNK_BYTES):
            size += len(chunk)
            line_count += chunk.count(b"\n")
            check_bytes(name, size)
    check_line_count(head, line_count)
    with open_stream() as stream:
        return stream.read(size)
