"""The current files of a Delta Lake table, whose directory also holds the files of older versions."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from coterie.messages import InputError

LOG_DIRECTORY = "_delta_log"
_LOG_FILE = re.compile(r"(\d{20})\.(json|checkpoint(?:\.\d{10}\.(\d{10}))?\.parquet)")
# Reader features under which a current file, read as plain Parquet, has exactly the table's rows. Deletion
# vectors and column mapping are refused only where they are in use.
_SUPPORTED_FEATURES = {
    "columnMapping",
    "deletionVectors",
    "timestampNtz",
    "typeWidening",
    "vacuumProtocolCheck",
}


def read_snapshot(root: Path) -> dict[Path, dict[str, str | None]]:
    """Replay the transaction log of the table at `root`. Return each current file's partition values."""
    files: dict[str, Any] = {}
    features, column_mapping = set[str](), "none"
    try:
        for actions in _read_versions(root):
            # One commit may remove a file and add it again, in either order.
            for action in actions:
                if action.get("remove"):
                    files.pop(action["remove"]["path"], None)
            for action in actions:
                if action.get("add"):
                    files[action["add"]["path"]] = action["add"]
                if action.get("protocol"):
                    features = set(action["protocol"].get("readerFeatures") or ())
                if action.get("metaData"):
                    configuration = dict(action["metaData"].get("configuration") or {})
                    column_mapping = configuration.get("delta.columnMapping.mode", "none")
    except InputError:
        raise
    except (OSError, ValueError, KeyError, AttributeError) as error:
        raise _make_error(root, "its transaction log is damaged") from error
    if unsupported := features - _SUPPORTED_FEATURES:
        raise _make_error(root, f"it uses the feature {min(unsupported)}")
    if column_mapping != "none":
        raise _make_error(root, "it uses column mapping")
    if any(file.get("deletionVector") for file in files.values()):
        raise _make_error(root, "it uses deletion vectors")
    snapshot = {}
    for uri, file in files.items():
        path = root / unquote(uri)
        if urlsplit(uri).scheme or not path.is_relative_to(root) or not path.is_file():
            raise _make_error(root, f"its current file {uri} is not in that directory")
        snapshot[path] = {
            name: value or None for name, value in dict(file.get("partitionValues") or {}).items()
        }
    return snapshot


def _read_versions(root: Path) -> Iterator[list[dict[str, Any]]]:
    """Yield the actions of the newest complete checkpoint, if any, and then those of each later commit."""
    from pyarrow import parquet

    commits: dict[int, Path] = {}
    checkpoints: dict[tuple[int, int], list[Path]] = {}
    for path in (root / LOG_DIRECTORY).iterdir():
        if match := _LOG_FILE.fullmatch(path.name):
            if match[2] == "json":
                commits[int(match[1])] = path
            else:
                checkpoints.setdefault((int(match[1]), int(match[3] or 1)), []).append(path)
    complete = {version: paths for (version, count), paths in checkpoints.items() if len(paths) == count}
    start = max(complete, default=-1)
    for path in complete.get(start, []):
        # A checkpoint's removals are tombstones of files that it does not list as current.
        yield [action | {"remove": None} for action in parquet.ParquetFile(path).read().to_pylist()]
    for version in range(start + 1, max(commits, default=0) + 1):
        if version not in commits:
            raise _make_error(root, f"version {version} is missing from its transaction log")
        yield [json.loads(line) for line in commits[version].read_bytes().splitlines() if line.strip()]


def _make_error(root: Path, cause: str) -> InputError:
    return InputError(
        f"The current rows of the Delta table {root} cannot be determined: {cause}. Export the table as "
        "plain Parquet files.",
        "unsupported-table",
    )
