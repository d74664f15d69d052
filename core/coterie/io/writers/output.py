"""Export of a table as CSV, TSV, xlsx or Parquet."""

import gzip
import io
import os
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO, cast

from coterie.io.files import open_atomic
from coterie.io.writers.delimited import write_delimited
from coterie.io.writers.export_table import ExportTable
from coterie.messages import InputError, Notice

FORMATS = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
}
"""The formats to offer for download, with their media types."""
_SUFFIXES = (*FORMATS, "tsv", "csv.gz", "tsv.gz")


def infer_format(path: str | os.PathLike[str]) -> str:
    """Return the output format that the suffix of `path` names."""
    name = Path(path).name
    for suffix in _SUFFIXES:
        if name.lower().endswith(f".{suffix}"):
            return suffix
    raise InputError(
        f"{name} does not say which format to write. End it in one of .{', .'.join(_SUFFIXES)}.",
        "unknown-format",
    )


def to_bytes(table: ExportTable, format: str) -> tuple[bytes, tuple[Notice, ...]]:
    """Return the content of an export in `format`, and its notices."""
    file = io.BytesIO()
    notices = _write_format(table, file, infer_format(f".{format}"))
    return file.getvalue(), notices


def write_table(
    table: ExportTable, path: str | os.PathLike[str], input_paths: Iterable[Path] = ()
) -> tuple[Notice, ...]:
    """Write `table` atomically in the format that the suffix of `path` names, never over an input."""
    format = infer_format(path)
    with open_atomic(path, input_paths) as file:
        return _write_format(table, file, format)


def _write_format(table: ExportTable, file: BinaryIO, format: str) -> tuple[Notice, ...]:
    if format.endswith(".gz"):
        with gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0) as compressed_file:
            return _write_format(table, cast(BinaryIO, compressed_file), format.removesuffix(".gz"))
    if format == "xlsx":
        from coterie.io.writers.workbook import write_workbook

        write_workbook({"Coterie": table}, file)
        return ()
    if format == "parquet":
        from pyarrow import parquet

        parquet.write_table(table.to_arrow(), file)
        return ()
    return write_delimited(table, file, "\t" if format == "tsv" else ",")
