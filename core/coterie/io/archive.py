"""The saved file: a zip of one JSON document and the plain arrays that it refers to. Nothing is pickled."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from coterie.arrays import State
from coterie.messages import InputError

FORMAT = 1
SUFFIX = ".coterie"
DOCUMENT = "analysis.json"
MAX_BYTES = 2**30
MAX_DOCUMENT_BYTES = 2**26
"""Parsed JSON takes many times its size in memory."""
# A larger array is mostly high-entropy digits, which are slow to compress and barely shrink.
_MAX_COMPRESSED_BYTES = 2**22
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, MemoryError, OSError)
_MALFORMED_CONTENT_ERRORS = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    ArithmeticError,
    RuntimeError,
    StopIteration,
)


def pack_state(state: State) -> bytes:
    """Serialise `state`. The same state always gives the same bytes."""
    member_names: dict[bytes, str] = {}
    array_paths: list[tuple[str, list[str | int]]] = []

    def extract_arrays(value: Any, path: list[str | int]) -> Any:
        if isinstance(value, np.ndarray):
            content = io.BytesIO()
            np.save(content, value, allow_pickle=False)
            array_paths.append(
                (member_names.setdefault(content.getvalue(), f"arrays/{len(member_names)}.npy"), path)
            )
            return None
        if isinstance(value, Mapping):
            return {key: extract_arrays(item, [*path, key]) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [extract_arrays(item, [*path, index]) for index, item in enumerate(value)]
        return value.item() if isinstance(value, np.generic) else value

    document = json.dumps(
        {"format": FORMAT, "analysis": extract_arrays(state, []), "arrays": array_paths}
    ).encode()
    members = {DOCUMENT: document} | {name: content for content, name in member_names.items()}
    if len(document) > MAX_DOCUMENT_BYTES or sum(map(len, members.values())) > MAX_BYTES:
        raise InputError(
            "This analysis is too large to save, because its method keeps the rows. Save one that keeps "
            "none, such as k-means, or fit on fewer rows.",
            "too-large",
        )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            compression = zipfile.ZIP_DEFLATED if len(content) < _MAX_COMPRESSED_BYTES else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(name), content, compression)
        archive.comment = _compute_checksum(members)
    return file.getvalue()


def unpack_state(name: str, content: bytes) -> State:
    """Deserialise and verify the archive `content`. `name` is the file name for error messages."""
    if not content.startswith(b"PK\x03\x04"):
        raise _make_wrong_type_error(name)
    try:
        with guard_untrusted_content(name), zipfile.ZipFile(io.BytesIO(content)) as archive:
            return _read_archive(name, archive)
    except _ZIP_ERRORS as error:
        raise make_damaged_error(name) from error


def make_damaged_error(name: str) -> InputError:
    """Return the error for a corrupt archive."""
    return InputError(f"{name} is damaged, cut short or edited. Save the analysis again.", "damaged-analysis")


@contextmanager
def guard_untrusted_content(name: str | None) -> Iterator[None]:
    """Turn errors that an archive's content causes in the block into `InputError`.

    The content is untrusted, because whoever edits it can recompute the checksum. If `name` is None, this
    process made the content, so an error is a bug and propagates.
    """
    try:
        yield
    except InputError:
        raise
    except _MALFORMED_CONTENT_ERRORS as error:
        if name is None:
            raise
        raise make_damaged_error(name) from error


def read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Return the member `name` of an untrusted archive, and never more than the size that it declares."""
    entry = archive.getinfo(name)
    # Only deflate is decompressed incrementally, and so stops at that size.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile(name)
    return archive.open(entry).read(entry.file_size)


def _read_archive(name: str, archive: zipfile.ZipFile) -> State:
    entries = {entry.filename: entry for entry in archive.infolist()}
    if DOCUMENT not in entries:
        raise _make_wrong_type_error(name)
    total_size = sum(entry.file_size for entry in entries.values())
    if total_size > MAX_BYTES or entries[DOCUMENT].file_size > MAX_DOCUMENT_BYTES:
        raise InputError(f"{name} unpacks to more than a saved analysis may hold.", "too-large")
    members = {member: read_member(archive, member) for member in entries}
    document = json.loads(members[DOCUMENT])
    if document["format"] > FORMAT:
        raise InputError(
            f"{name} has format {document['format']}, and this Coterie reads up to format {FORMAT}. "
            "Upgrade Coterie.",
            "newer-format",
        )
    if archive.comment != _compute_checksum(members):
        raise make_damaged_error(name)
    arrays = {
        member: np.lib.format.read_array(io.BytesIO(members.pop(member)), allow_pickle=False)
        for member in set(members) - {DOCUMENT}
    }
    if any(array.dtype.kind not in "biuf" or not array.dtype.isnative for array in arrays.values()):
        raise make_damaged_error(name)
    for member, path in document["arrays"]:
        container = document["analysis"]
        for key in path[:-1]:
            container = container[key]
        container[path[-1]] = arrays[member]
    return document["analysis"]


def _compute_checksum(members: Mapping[str, bytes]) -> bytes:
    """Hash all members together, so that a swapped or edited one is detected. It is no signature."""
    digest = hashlib.sha256()
    for name in sorted(members):
        digest.update(name.encode() + hashlib.sha256(members[name]).digest())
    return digest.hexdigest().encode()


def _make_wrong_type_error(name: str) -> InputError:
    return InputError(f"{name} is not a saved Coterie analysis. Those end in {SUFFIX}.", "not-an-analysis")
