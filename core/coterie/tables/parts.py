"""Reading the parts of a table: several files, or several sheets of one."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from coterie.engine.declarations import Settings
from coterie.engine.tasks import report_progress
from coterie.io.cells import get_column_names
from coterie.io.formats.raw_table import RawTable
from coterie.io.formats.sheets import resolve_sheet
from coterie.io.limits import check_shape
from coterie.messages import InputError, Notice, format_list
from coterie.tables.append import Part, has_like_columns
from coterie.tables.column_patterns import match_names
from coterie.tables.part_metadata import append_with_metadata
from coterie.tables.source import Source

type Reader = Callable[[Source, Settings], RawTable]

SHEET_SEPARATOR = "/"
"""It stands between the names of several sheets. Like the wildcards, Excel allows it in no name."""
_EMPTY_CODES = ("empty-file", "no-rows")


def names_several_sheets(option: str | None) -> bool:
    return option is not None and not {"*", "?", SHEET_SEPARATOR}.isdisjoint(option)


def read_parts(source: Source, options: Settings, read_part: Reader) -> RawTable:
    """Read each file of `source`, and each sheet that `options` name, and append them."""
    parts: list[Part] = []
    skipped: list[str] = []
    row_count = 0
    for index, file in enumerate(source.files):
        report_progress(index / len(source.files))
        for title, grid in _read_file_parts(file, options, read_part):
            if grid is None:
                skipped.append(title)
            else:
                parts.append((title, grid))
                check_shape(source.name, row_count := row_count + len(grid.cells), 1)
    if not parts:
        raise InputError(f"{source.name} has no rows.", "no-rows")
    grid = append_with_metadata(source.name, parts, options)
    reading = {**grid.reading, "paths": source.paths}
    reading |= {"sheet": options["sheet"]} if options["sheet"] else {}
    text = f"Passed over {format_list(skipped, 12)}, with no rows of this table."
    return replace(
        grid, reading=reading, notices=(*grid.notices, *[Notice(text, "parts-skipped")] * bool(skipped))
    )


def _read_file_parts(
    file: Source, options: Settings, read_part: Reader
) -> Iterator[tuple[str, RawTable | None]]:
    """Yield each part's name and cells. They are None if it is empty, or a sheet of another kind."""

    def try_reading(sheet: str | None) -> RawTable | None:
        try:
            return read_part(file, {**options, "sheet": sheet})
        except InputError as error:
            if error.code not in _EMPTY_CODES:
                raise
            return None

    if not names_several_sheets(option := options["sheet"]):
        yield file.name, try_reading(option)
        return
    titles = read_part(file, {**options, "sheet": None}).reading.get("sheets")
    if not titles:
        raise InputError(f"{file.name} is not a workbook, so it has no sheet {option!r}.", "sheet")
    patterns = [option] if option in titles else option.split(SHEET_SEPARATOR)
    chosen = (
        match_names(pattern, titles) or [resolve_sheet(file.name, titles, pattern)] for pattern in patterns
    )
    grids = {title: try_reading(title) for group in chosen for title in group}
    # A wildcard also matches covers and summaries, which the sheet with the most cells tells from the data.
    names = {title: get_column_names(grid.cells) for title, grid in grids.items() if grid}
    largest = max(names, key=lambda title: len(names[title]) * len(grids[title].cells), default="")  # type: ignore[union-attr]
    for title, grid in grids.items():
        is_kept = grid and (title in patterns or has_like_columns(names[largest], names[title]))
        yield f"{file.name}: {title}", grid if is_kept else None
