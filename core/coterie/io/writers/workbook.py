"""The xlsx writer. Text is always written as a string, so no cell can become a formula or a link."""

import datetime as dt
import math
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from itertools import chain, islice
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.utility import xl_rowcol_to_cell

from coterie.io.files import unwind_on_termination
from coterie.io.writers.export_table import ExportTable
from coterie.messages import InputError

MAX_ROWS, MAX_COLUMNS, _MAX_UTF16_UNITS = 1_048_575, 16_384, 32_767
# Excel keeps 15 digits, and has no reliable dates before March 1900.
_EXACT_INTEGER_LIMIT = 10**15
_MIN_YEAR_MONTH = (1900, 3)
_BATCH_ROWS = 10_000
# A column is as wide as its first cells, within these numbers of characters.
_WIDTH_SAMPLE_ROWS, _MIN_WIDTH, _MAX_WIDTH = 50, 12, 70
_TIME_FORMATS = {dt.datetime: "yyyy-mm-dd hh:mm:ss", dt.date: "yyyy-mm-dd", dt.time: "hh:mm:ss"}


class _ExactFloat(float):
    """A float that is formatted in full: XlsxWriter prints 16 digits, and a double needs up to 17."""

    def __format__(self, spec: str) -> str:
        return float.__repr__(self)


class _DetachableFile:
    """A file proxy that discards all output once `file` is None.

    After an error XlsxWriter leaves its `ZipFile` open, and that object's finaliser would write to a closed
    or full file and print a traceback.
    """

    def __init__(self, file: BinaryIO) -> None:
        self.file: BinaryIO | None = file
        self.position = file.tell()

    def write(self, content: bytes) -> int:
        if self.file:
            self.file.write(content)
        self.position += len(content)
        return len(content)

    def seek(self, position: int) -> None:
        if self.file:
            self.file.seek(position)
        self.position = position

    def tell(self) -> int:
        return self.position

    def flush(self) -> None:
        if self.file:
            self.file.flush()


def write_workbook(
    sheets: Mapping[str, ExportTable], file: BinaryIO, add_sheets: Callable[[Any], None] | None = None
) -> None:
    """Write one worksheet for each export table, under its title.

    `add_sheets` is then called with XlsxWriter's workbook. It must write text through `write_text`.
    """
    for table in sheets.values():
        if table.row_count > MAX_ROWS or len(table.names) > MAX_COLUMNS:
            raise InputError(
                f"An xlsx sheet holds {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns, and this table is "
                f"{table.row_count:,} by {len(table.names):,}. Export it as CSV or Parquet.",
                "too-large-for-xlsx",
            )
    try:
        # XlsxWriter buffers the cells in temporary files, and removes them only if it succeeds.
        with unwind_on_termination(), tempfile.TemporaryDirectory(prefix="coterie-") as directory:
            _write_worksheets(sheets, file, directory, add_sheets)
    except (OSError, FileCreateError) as error:
        cause = error.args[0] if isinstance(error, FileCreateError) else error
        raise InputError(
            f"The xlsx file cannot be written: {cause.strerror or cause}. It needs free space at its "
            "destination and in the temporary directory (TMPDIR).",
            "unwritable",
        ) from None


def _write_worksheets(
    tables: Mapping[str, ExportTable],
    file: BinaryIO,
    temporary_directory: str,
    add_sheets: Callable[[Any], None] | None,
) -> None:
    output = _DetachableFile(file)
    workbook = xlsxwriter.Workbook(
        output, {"constant_memory": True, "use_zip64": True, "tmpdir": temporary_directory}
    )
    try:
        bold = workbook.add_format({"bold": True})
        formats = {kind: workbook.add_format({"num_format": code}) for kind, code in _TIME_FORMATS.items()}
        for title, table in tables.items():
            _write_worksheet(workbook.add_worksheet(title), table, bold, formats)
        if add_sheets:
            add_sheets(workbook)
        workbook.close()
    finally:
        output.file = None
        for worksheet in workbook.worksheets():
            for handle in (worksheet.row_data_fh, worksheet.fh):
                with suppress(OSError):
                    handle.close()


def _write_worksheet(
    worksheet: Any, table: ExportTable, header_format: Any, formats: dict[type, Any]
) -> None:
    worksheet.freeze_panes(1, 0)
    rows = _iterate_rows(table)
    first_rows = list(islice(rows, _WIDTH_SAMPLE_ROWS))
    for column, cells in enumerate(zip(table.names, *first_rows, strict=True)):
        max_length = max(len(str(cell)) for cell in cells if not isinstance(cell, float))
        worksheet.set_column(column, column, min(max(max_length + 2, _MIN_WIDTH), _MAX_WIDTH))
        write_text(worksheet, 0, column, cells[0], header_format)
    for row, values in enumerate(chain(first_rows, rows), 1):
        for column, value in enumerate(values):
            _write_cell(worksheet, row, column, value, formats)


def _iterate_rows(table: ExportTable) -> Iterator[tuple[Any, ...]]:
    columns = table.to_columns(typed=True)
    if isinstance(table.cells, pd.DataFrame):
        # A worksheet column may mix numbers and strings, which an Arrow array cannot.
        offset = len(table.index_columns.columns)
        for position, dtype in enumerate(table.cells.dtypes):
            if pd.api.types.is_object_dtype(dtype):
                columns[offset + position] = table.cells.iloc[:, position].to_numpy(na_value=None)
    for start in range(0, table.row_count, _BATCH_ROWS):
        slices = (column[start : start + _BATCH_ROWS] for column in columns)
        yield from zip(
            *(part.to_pylist() if isinstance(part, pa.ChunkedArray) else part for part in slices), strict=True
        )


def _write_cell(worksheet: Any, row: int, column: int, value: Any, formats: dict[type, Any]) -> None:
    if value is None:
        return
    if isinstance(value, float) and not math.isinf(value):
        if not math.isnan(value):
            worksheet.write_number(row, column, _ExactFloat(value))
    elif isinstance(value, bool):
        worksheet.write_boolean(row, column, value)
    elif isinstance(value, int) and abs(value) < _EXACT_INTEGER_LIMIT:
        worksheet.write_number(row, column, value)
    elif (
        isinstance(value, Decimal)
        and Decimal(repr(float(value))) == value
        and abs(value) < _EXACT_INTEGER_LIMIT
    ):
        worksheet.write_number(row, column, _ExactFloat(value))
    elif _is_excel_time(value):
        cell_format = next(cell_format for kind, cell_format in formats.items() if isinstance(value, kind))
        worksheet.write_datetime(row, column, value, cell_format)
    elif text := str(value):
        write_text(worksheet, row, column, text)


def _is_excel_time(value: Any) -> bool:
    if not isinstance(value, dt.date | dt.time) or getattr(value, "tzinfo", None):
        return False
    return isinstance(value, dt.time) or (value.year, value.month) >= _MIN_YEAR_MONTH


def write_text(worksheet: Any, row: int, column: int, text: str, cell_format: Any = None) -> None:
    # A character takes one or two UTF-16 code units, and XlsxWriter truncates a string that has too many.
    if 2 * len(text) > _MAX_UTF16_UNITS and (units := len(text.encode("utf-16-le")) // 2) > _MAX_UTF16_UNITS:
        raise InputError(
            f"Cell {xl_rowcol_to_cell(row, column)} of sheet {worksheet.name} would hold {units:,} UTF-16 "
            f"code units of text, and xlsx allows {_MAX_UTF16_UNITS:,}. Export as CSV or Parquet.",
            "too-large-for-xlsx",
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would treat this as its own rich-text markup and write it unescaped.
        worksheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        worksheet.write_string(row, column, text, cell_format)
