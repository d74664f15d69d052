"""The reader for Excel and OpenDocument workbooks."""

import io
import zipfile
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from coterie.engine.declarations import Settings
from coterie.io.formats.baskets import detect_basket_layout, is_basket_file
from coterie.io.formats.layout import detect_table_layout
from coterie.io.formats.margins import find_data_region
from coterie.io.formats.raw_table import RawTable
from coterie.io.formats.sample import HEAD_ROWS
from coterie.io.formats.sheets import resolve_sheet
from coterie.io.formats.stray_cells import remove_stray_cells
from coterie.io.limits import check_shape
from coterie.messages import InputError, Notice, format_count, format_list

type MergedRange = tuple[int, int, int]
"""The first row, the last row and the first column of merged cells."""


def read_workbook(name: str, content: bytes, options: Settings) -> RawTable:
    try:
        content, stray_cells = remove_stray_cells(name, content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        titles = [sheet.name for sheet in worksheets]
        if options["sheet"] is None:
            visible = [sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible]
            sheet, merged_ranges = _load_main_sheet(book, visible or titles)
        else:
            sheet, merged_ranges = _load_sheet(book, resolve_sheet(name, titles, options["sheet"]))
        check_shape(name, sheet.height, sheet.width)
        rows = sheet.to_python(preserve_errors=True, empty_as_none=True)
    except PasswordError:
        raise InputError(f"{name} is locked with a password. Save it without one.", "locked-file") from None
    except (CalamineError, zipfile.BadZipFile, StopIteration) as error:
        raise InputError(
            f"{name} is damaged, or is not a workbook. Save it again.", "damaged-file"
        ) from error

    notices = []
    if len(titles) > 1 and options["sheet"] is None:
        others = format_list(repr(title) for title in titles if title != sheet.name)
        notices.append(Notice(f"Read the sheet {sheet.name!r}. The workbook also has {others}.", "sheet"))
    if stray_cells:
        text = (
            f"Passed over {format_count(len(stray_cells), 'cell')} far outside any table: "
            f"{format_list(stray_cells)}."
        )
        notices.append(Notice(text, "outlying-cells"))
    top_margin = sheet.start[0] if sheet.start else 0
    skip_rows = None if options["skip_rows"] is None else max(options["skip_rows"] - top_margin, 0)
    grid = build_raw_table(rows, {**options, "skip_rows": skip_rows}, merged_ranges)
    reading = {**grid.reading, "format": "workbook", "sheet": sheet.name, "sheets": titles}
    reading["skip_rows"] += top_margin
    return RawTable(grid.cells, reading, (*notices, *grid.notices))


def build_raw_table(rows: list[list[Any]], options: Settings, merged_ranges: list[MergedRange]) -> RawTable:
    """Return the table among `rows`, which hold typed values and have one length."""
    values = np.empty((len(rows), len(rows[0]) if rows else 0), object)
    for index, row in enumerate(rows):
        values[index] = [_normalise_value(value) for value in row]
    skip_rows = options["skip_rows"]
    head = [
        ["" if cell is None else str(cell) for cell in row] for row in values[: (skip_rows or 0) + HEAD_ROWS]
    ]
    is_baskets = options["layout"] == "baskets" or (
        options["layout"] is None and is_basket_file(head[skip_rows:], is_space_separated=False)
    )
    layout = (detect_basket_layout if is_baskets else detect_table_layout)(head, skip_rows, options["header"])
    body = values[layout.data_start :]
    texts = {
        str(index): pa.array([None if cell is None else str(cell) for cell in column], pa.string())
        for index, column in enumerate(body.T)
    }
    region = find_data_region(
        pa.table(texts), layout, head[layout.start : layout.data_start], options["totals"]
    )
    # A merged cell stores its value in its first row only. Filling it last keeps totals and notes sparse.
    for first_row, last_row, column in merged_ranges:
        if layout.data_start <= first_row < len(values) and 0 <= column < values.shape[1]:
            values[first_row : last_row + 1, column] = values[first_row, column]
    data = body[np.ix_(region.rows, np.array(region.columns, int))]
    return RawTable(
        pd.DataFrame(data, columns=region.names, dtype=object),
        {"skip_rows": layout.start, **region.reading},
        (*layout.notices, *region.notices),
    )


def _normalise_value(value: Any) -> Any:
    """Return 12.0, as a workbook stores it, as 12, and an error object as its text."""
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 2**53 else value
    return getattr(value, "value", value)


def _load_sheet(book: CalamineWorkbook, title: str) -> tuple[CalamineSheet, list[MergedRange]]:
    """Return the sheet, and its merged ranges relative to its first value."""
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(title, load_merged_cells=False), []
    top, left = sheet.start or (0, 0)
    return sheet, [
        (first[0] - top, last[0] - top, first[1] - left) for first, last in sheet.merged_cell_ranges
    ]


def _load_main_sheet(book: CalamineWorkbook, titles: list[str]) -> tuple[CalamineSheet, list[MergedRange]]:
    """Load the first sheet with at least half the cells of the largest, which skips covers and notes."""
    loaded = [_load_sheet(book, title) for title in titles]
    max_size = max((sheet.height * sheet.width for sheet, _ in loaded), default=0)
    return next((sheet, ranges) for sheet, ranges in loaded if 2 * sheet.height * sheet.width >= max_size)
