"""A project as one file to send or keep: a zip of its name, its JSON and its sources. Nothing is pickled."""

import io
import zipfile
import zlib
from functools import cache

from coterie.io.archive import read_member
from coterie.io.limits import MAX_BYTES
from coterie.messages import InputError
from coterie.project import Project, load_sources
from coterie.tables.source import Source

SUFFIX = ".coterie-project"
NAME_MEMBER, DOCUMENT_MEMBER = "name.txt", "project.json"
MAX_DOCUMENT_BYTES = 2**27
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, ValueError, OSError)


def pack_project(name: str, project: Project) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(NAME_MEMBER, name)
        archive.writestr(DOCUMENT_MEMBER, project.to_json())
        for digest, source in {source.content_key: source for source in project.files}.items():
            archive.writestr(f"sources/{digest}", source.read_bytes())
    return file.getvalue()


def is_bundle(file_name: str) -> bool:
    return file_name.lower().endswith(SUFFIX)


def unpack_project(bundle: Source) -> tuple[str, Project]:
    """Return the name and the project in `bundle`."""
    try:
        with zipfile.ZipFile(io.BytesIO(bundle.read_bytes())) as archive:
            entries = archive.infolist()
            if (
                sum(entry.file_size for entry in entries) > MAX_BYTES + MAX_DOCUMENT_BYTES
                or archive.getinfo(DOCUMENT_MEMBER).file_size > MAX_DOCUMENT_BYTES
            ):
                raise InputError(f"{bundle.name} unpacks to more than a project may hold.", "too-large")
            text = read_member(archive, DOCUMENT_MEMBER)
            read_content = cache(lambda digest: read_member(archive, f"sources/{digest}"))
            sources = load_sources(text, lambda name, digest: Source.from_bytes(name, read_content(digest)))
            return read_member(archive, NAME_MEMBER).decode(), Project.from_json(text, sources)
    except InputError:
        raise
    except _ZIP_ERRORS as error:
        raise InputError(
            f"{bundle.name} is not a Coterie project, or it is damaged.", "damaged-project"
        ) from error
