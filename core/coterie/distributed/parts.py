"""The files that make up one table, and the directory that their results are written to."""

import glob
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from coterie.distributed.delta import LOG_DIRECTORY, read_snapshot
from coterie.io.files import make_temporary_path
from coterie.messages import InputError

type PartitionValues = dict[str, str | None]

HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_WILDCARDS = set("*?[")
# What table writers and operating systems put beside data. Any other file is read, or fails with its name.
_SIDE_FILE = re.compile(
    r"\..*|~\$.*|.*\.crc|.*_\$folder\$|Thumbs\.db|desktop\.ini|__MACOSX"
    r"|_(SUCCESS|metadata|common_metadata|temporary|delta_log|spark_metadata|(started|committed)_[^.]*)"
)


def is_multipart_input(data: object) -> bool:
    """Return whether `data` is a directory, or a glob pattern that is not itself a file's name."""
    if not isinstance(data, str | os.PathLike):
        return False
    path = Path(data).expanduser()
    return path.is_dir() or (not path.exists() and not _WILDCARDS.isdisjoint(str(path)))


def find_parts(data: str | os.PathLike[str]) -> dict[Path, PartitionValues]:
    """Return the data files under a directory or glob, each with the values of its partition columns.

    The order is natural: part-2 before part-10. A file's suffix plays no part, as in reading one file.
    """
    pattern = Path(os.path.abspath(Path(data).expanduser()))
    if pattern.exists():
        root, matches = pattern, [pattern]
    else:
        root = Path(*takewhile(_WILDCARDS.isdisjoint, pattern.parts))
        matches = [Path(match) for match in glob.glob(str(pattern), recursive=True)]
    get_snapshot, parts = cache(_find_snapshot), {}
    for match in matches:
        if any(map(_SIDE_FILE.fullmatch, match.relative_to(root).parts)):
            continue
        for file in _walk_files(match):
            snapshots = (get_snapshot(directory) for directory in file.parents)
            snapshot = next((snapshot for snapshot in snapshots if snapshot is not None), None)
            if snapshot is None:
                parts[file] = _parse_partition_values(file.relative_to(root).parent)
            elif file in snapshot:
                parts[file] = snapshot[file]
    if not parts:
        raise InputError(f"There is no data file in {data}.", "no-file")
    order = sorted(parts, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file)))
    return {file: parts[file] for file in order}


def _walk_files(path: Path) -> Iterator[Path]:
    """Yield the files at or under `path`. Unlike `rglob`, it follows links and reports unreadable entries."""
    try:
        children = list(path.iterdir()) if path.is_dir() else None
    except OSError as error:
        raise InputError(f"{path} cannot be listed: {error.strerror}.", "unreadable-file") from None
    if children is None and not path.is_file():
        raise InputError(f"{path} is a broken link, or is not a regular file.", "unreadable-file")
    if children is None:
        yield path
    for child in children or ():
        if not _SIDE_FILE.fullmatch(child.name):
            yield from _walk_files(child)


def _find_snapshot(directory: Path) -> dict[Path, PartitionValues] | None:
    """Return the current files if `directory` is the root of a versioned table, else None."""
    if (directory / LOG_DIRECTORY).is_dir():
        return read_snapshot(directory)
    for table_format, marker in (("Hudi", ".hoodie"), ("Iceberg", "metadata/*.metadata.json")):
        if any(directory.glob(marker)):
            raise InputError(
                f"{directory} is an Apache {table_format} table, which keeps the files of older versions. "
                "Export its current rows as plain Parquet files.",
                "unsupported-table",
            )
    return None


def _parse_partition_values(directory: Path) -> PartitionValues:
    """Parse Hive partitioning, which moves a column out of the files and into directory names: year=2024."""
    pairs = (name.split("=", 1) for name in directory.parts if "=" in name)
    return {unquote(name): None if value == HIVE_NULL else unquote(value) for name, value in pairs}


def check_output_directory(path: str | os.PathLike[str], data: str | os.PathLike[str]) -> Path:
    """Return the resolved output directory, which must be new or empty, and outside the input.

    Old parts beside new ones would repeat rows, and so would output that the next run reads as input.
    """
    target, source = Path(path).expanduser().resolve(), Path(data).expanduser().resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{path} already exists. Name a new or empty directory for the parts.", "unwritable")
    if source.is_dir() and target.is_relative_to(source):
        raise InputError(
            f"{path} is inside the input directory. Choose a directory beside it.", "overwrites-input"
        )
    if not target.parent.is_dir():
        raise InputError(f"There is no directory {Path(path).parent} to make {target.name} in.", "unwritable")
    return target


@contextmanager
def create_directory_atomic(target: Path) -> Iterator[Path]:
    """Create a temporary directory that becomes `target` only if the block raises no exception."""
    directory = make_temporary_path(target)
    try:
        directory.mkdir()
        yield directory
        # A killed worker leaves the temporary file that it was writing.
        for unfinished in directory.glob(".*"):
            unfinished.unlink()
        if target.exists():
            target.rmdir()
        directory.rename(target)
    except OSError as error:
        raise InputError(f"{target} cannot be written: {error.strerror or error}.", "unwritable") from None
    finally:
        # Renaming it first keeps tasks that are still running from adding files during the removal.
        with suppress(OSError):
            directory = directory.rename(make_temporary_path(target))
        shutil.rmtree(directory, ignore_errors=True)
