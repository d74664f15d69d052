"""Running a reader in a child process, which is killed at a limit of time or memory.

Database views are programs by the file's author, and the C parsers of ReadStat and HDF5 crash on some damaged
files. Neither may take the dashboard down. The processes exchange JSON, Arrow and NumPy files, never pickles.
"""

import json
import os
import pkgutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from coterie.io.formats.arrow import read_arrow
from coterie.io.formats.raw_table import RawTable
from coterie.io.limits import MAX_BYTES
from coterie.io.sparse import SparseMatrix
from coterie.messages import InputError, Notice

TIMEOUT_SECONDS = 120
MAX_MEMORY_BYTES = 4 * MAX_BYTES
_POLL_SECONDS = 0.02


def read_isolated(
    reader: Callable[..., RawTable], name: str, contents: Sequence[bytes], **options: Any
) -> RawTable:
    """Return `reader(name, *paths, **options)`, where each path is a temporary copy of one of `contents`."""
    with TemporaryDirectory(prefix="coterie-") as directory_name:
        directory = Path(directory_name)
        paths = [str(directory / f"input{index}") for index in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            Path(path).write_bytes(content)
        request = [f"{reader.__module__}:{reader.__name__}", name, paths, options]
        (directory / "request.json").write_text(json.dumps(request))
        _run_child(name, directory)
        return _load_response(name, directory)


def handle_request(directory: Path) -> None:
    """Call the requested reader, and write its table or its InputError to `directory`."""
    reference, name, paths, options = json.loads((directory / "request.json").read_bytes())
    response: dict[str, Any]
    try:
        response = _store_table(
            pkgutil.resolve_name(reference)(name, *map(Path, paths), **options), directory
        )
    except InputError as error:
        response = {"error": str(error), "code": error.code}
    (directory / "response.json").write_text(json.dumps(response))


def _store_table(grid: RawTable, directory: Path) -> dict[str, Any]:
    assert isinstance(grid.cells, pa.Table)
    with (
        pa.OSFile(str(directory / "cells"), "wb") as file,
        pa.ipc.new_stream(file, grid.cells.schema) as writer,
    ):
        writer.write_table(grid.cells)
    if grid.matrix:
        from scipy.sparse import save_npz

        save_npz(directory / "matrix.npz", grid.matrix.values, compressed=False)
    return {
        "reading": grid.reading,
        "notices": [(notice, notice.code) for notice in grid.notices],
        "column_labels": grid.column_labels,
        "value_labels": {column: list(labels.items()) for column, labels in grid.value_labels.items()},
        "matrix": grid.matrix and {"column_names": grid.matrix.list_column_names()},
    }


def _load_response(name: str, directory: Path) -> RawTable:
    response, matrix = json.loads((directory / "response.json").read_bytes()), None
    if "error" in response:
        raise InputError(response["error"], response["code"])
    if response["matrix"]:
        from scipy.sparse import load_npz

        matrix = SparseMatrix(load_npz(directory / "matrix.npz"), tuple(response["matrix"]["column_names"]))
    return RawTable(
        read_arrow(name, (directory / "cells").read_bytes()).cells,
        response["reading"],
        tuple(Notice(text, code) for text, code in response["notices"]),
        column_labels=response["column_labels"],
        value_labels={column: dict(pairs) for column, pairs in response["value_labels"].items()},
        matrix=matrix,
    )


def _run_child(name: str, directory: Path) -> None:
    import psutil

    command = [sys.executable, "-P", "-m", __name__, str(directory)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    deadline = time.monotonic() + TIMEOUT_SECONDS
    streams: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(command, env=environment, **streams) as child:
        # On Windows, a virtual environment's python.exe starts the interpreter as its own child.
        process = psutil.Process(child.pid)
        try:
            while child.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    memory = sum(member.memory_info().rss for member in (process, *process.children()))
                    if memory > MAX_MEMORY_BYTES or time.monotonic() > deadline:
                        raise InputError(
                            f"Reading {name} was stopped at the limit of {TIMEOUT_SECONDS:g} seconds or "
                            f"{MAX_MEMORY_BYTES / 2**30:g} GB of memory. Save a smaller table.",
                            "too-large",
                        )
                time.sleep(_POLL_SECONDS)
        finally:
            child.kill()
    if child.returncode:
        raise InputError(f"{name} seems damaged: its reader crashed. Save it again.", "damaged-file")


if __name__ == "__main__":
    handle_request(Path(sys.argv[1]))
