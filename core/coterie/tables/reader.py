"""Reading a source into a Table. The content determines the format; the file name is ignored."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import pyarrow as pa

from coterie.engine.declarations import Settings
from coterie.io.cells import extract_columns, get_column_names, select_columns
from coterie.io.formats.arff import is_arff, read_arff
from coterie.io.formats.arrow import is_arrow, read_arrow
from coterie.io.formats.compression import decompress_content, extract_file_set
from coterie.io.formats.database import detect_database_engine, read_database
from coterie.io.formats.decoding import convert_to_utf8, describe_encoding, reject_non_table
from coterie.io.formats.delimited import check_delimited_size, read_delimited
from coterie.io.formats.feather import FEATHER_1_SIGNATURE, read_feather_1
from coterie.io.formats.h5ad import HDF5_SIGNATURE, read_h5ad
from coterie.io.formats.matrix_market import (
    TENX_FILE_SET,
    is_matrix_market,
    read_matrix_market,
    read_tenx_files,
)
from coterie.io.formats.parquet import read_parquet
from coterie.io.formats.raw_table import RawTable
from coterie.io.formats.records import is_json, read_records
from coterie.io.formats.statistical import SAS_FILE_SET, detect_statistical_format, read_statistical
from coterie.io.formats.workbook import read_workbook
from coterie.io.sparse import SparseMatrix
from coterie.messages import InputError, format_list
from coterie.tables.build import build_table
from coterie.tables.parts import names_several_sheets, read_parts
from coterie.tables.rating_scales import keeps_every_number
from coterie.tables.source import Source
from coterie.tables.surveys import apply_survey_roles
from coterie.tables.table import Table

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET_SIGNATURE = b"PAR1\x15"


def read_table(source: Source, unparsed_columns: Collection[str] = (), **options: Any) -> Table:
    """Read and type a source. `options` holds a value or None for each of READ_PARAMS.

    For `unparsed_columns`, see `build_table`.
    """
    content = source.content
    if isinstance(content, Table):
        if names := [name for name, value in options.items() if value is not None]:
            raise InputError(
                f"{source.name} is already read. Pass {format_list(names)} to read().", "bad-setting"
            )
        return content
    table = build_table(source.name, read_raw_table(source, options), options, unparsed_columns)
    allows_strays = not keeps_every_number(options.get("sentinels"))
    return replace(apply_survey_roles(table, options.get("survey"), allows_strays), path=source.path)


def read_raw_table(source: Source, options: Settings) -> RawTable:
    """Return the untyped cells of a file or frame.

    Besides READ_PARAMS, `options` may hold "usual_encoding": that of the file an analysis was fitted on.
    """
    if source.parts or names_several_sheets(options["sheet"]):
        return read_parts(source, options, _read_part)
    return _read_part(source, options)


def to_raw_table(table: Table) -> RawTable:
    """Return the cells that `table` was typed from."""
    cells = table.frame if table.original is None else table.original
    grid = RawTable(cells, table.reading, table.notices, None, table.column_labels, table.value_labels)
    if not table.projection:
        return grid
    # Its components are not comparable with those of another reduction, so the matrix replaces them.
    names = [name for name in get_column_names(cells) if name != table.projection.column]
    return replace(
        grid,
        cells=pa.table(extract_columns(select_columns(cells, names)), names=names),
        notices=tuple(notice for notice in table.notices if notice.code != "matrix-reduced"),
        matrix=table.select_matrix_rows(),
    )


def _read_part(source: Source, options: Settings) -> RawTable:
    content = source.content
    if isinstance(content, Table):
        return to_raw_table(content)
    if isinstance(content, SparseMatrix):
        return RawTable(pa.table({}), matrix=content)
    grid = _read_file(source, options) if content is None or isinstance(content, bytes) else RawTable(content)
    if grid.matrix:
        return grid
    if not get_column_names(grid.cells):
        raise InputError(f"{source.name} is empty.", "empty-file")
    if not len(grid.cells):
        raise InputError(f"{source.name} has column names but no rows.", "no-rows")
    return grid


def _read_file(source: Source, options: Settings) -> RawTable:
    name = source.name

    def check_line_count(head: bytes, line_count: int) -> None:
        # Binary formats and UTF-16 contain null bytes, and their line count says nothing.
        if b"\0" not in head and not is_json(head) and not is_arff(head) and not is_matrix_market(head):
            check_delimited_size(name, head.decode(errors="replace").encode(), line_count, options)

    content = source.read_bytes()
    if members := extract_file_set(name, content, TENX_FILE_SET):
        return read_tenx_files(name, *members)
    if members := extract_file_set(name, content, SAS_FILE_SET):
        return read_statistical(name, members[0], "sas7bdat", options["encoding"], catalog=members[1])
    content = decompress_content(name, content, check_line_count)
    if engine := detect_database_engine(content):
        return read_database(name, content, engine, options["sheet"], source.path)
    if content.startswith(_WORKBOOK_SIGNATURES):
        return read_workbook(name, content, options)
    if options["sheet"] is not None:
        raise InputError(f"{name} is not a workbook, so it has no sheet {options['sheet']!r}.", "sheet")
    if content.startswith(_PARQUET_SIGNATURE):
        return read_parquet(name, content)
    if is_arrow(content):
        return read_arrow(name, content)
    if content.startswith(FEATHER_1_SIGNATURE):
        return read_feather_1(name, content)
    if kind := detect_statistical_format(content):
        return read_statistical(name, content, kind, options["encoding"])
    if content.startswith(HDF5_SIGNATURE):
        return read_h5ad(name, content)
    if is_matrix_market(content):
        return read_matrix_market(name, content)
    return _read_text(name, content, options)


def _read_text(name: str, content: bytes, options: Settings) -> RawTable:
    reject_non_table(name, content)
    content, encoding = convert_to_utf8(name, content, options["encoding"], options.get("usual_encoding"))
    if not re.search(rb"\S", content):
        raise InputError(f"{name} is empty.", "empty-file")
    if is_arff(content):
        grid = read_arff(name, content)
    elif is_json(content) and options["separator"] is None:
        grid = read_records(name, content, options)
    else:
        grid = read_delimited(name, content, options)
    if options["encoding"] is None and not encoding.startswith("utf"):
        grid = replace(grid, notices=(*grid.notices, describe_encoding(name, content, encoding)))
    return replace(grid, reading={**grid.reading, "encoding": encoding})
