"""Appending the cells of several files or sheets, which are then typed as one table."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from coterie.engine.declarations import Settings
from coterie.io.cells import extract_columns, get_column_names, is_text, make_unique_names, to_text
from coterie.io.formats.raw_table import RawTable
from coterie.io.limits import check_shape
from coterie.messages import InputError, Notice, format_count, format_list
from coterie.tables.columns import parse_columns

SOURCE_FILE = "source_file"
CONVENTIONS = ("decimal", "date_order")
MAX_NOTICES = 6
PROBED_VALUES = 2000
"""How many distinct cells of a column are read for a file's decimal mark and date order."""

type Part = tuple[str, RawTable]
"""The name of a file or sheet, and its cells."""
type Columns = dict[str, pa.ChunkedArray]


def has_like_columns(names: Sequence[str], other_names: Sequence[str]) -> bool:
    """Return whether two tables share most of the narrower one's columns. Tables to join share few."""
    keys, other_keys = ({_fold_name(name) for name in group} for group in (names, other_names))
    return 2 * len(keys & other_keys) > min(len(keys), len(other_keys))


def append_parts(name: str, parts: Sequence[Part], options: Settings) -> RawTable:
    """Return the rows of all `parts` in order, with a column that names each row's part."""
    titles, grids = make_unique_names(title for title, _ in parts), [grid for _, grid in parts]
    part_names = _match_names(titles, grids)
    names = list(dict.fromkeys(name for own_names in part_names for name in own_names))
    row_counts = [len(grid.cells) for grid in grids]
    check_shape(name, sum(row_counts), len(names) + 1)

    def extract_parts(select: Callable[[RawTable], Any]) -> list[Columns]:
        return [
            dict(zip(own_names, extract_columns(select(grid)), strict=True))
            for grid, own_names in zip(grids, part_names, strict=True)
        ]

    cells = extract_parts(lambda grid: grid.cells)
    parsed = [
        dict(columns) if grid.parsed is None else dict(zip(columns, grid.parsed.columns, strict=True))
        for grid, columns in zip(grids, cells, strict=True)
    ]
    reading = _merge_readings(grids) | _parse_by_convention(titles, grids, parsed, options)
    [source_name] = make_unique_names([SOURCE_FILE], names)
    origins = pa.array(titles).take(np.repeat(np.arange(len(titles)), row_counts))
    original, typed = (
        pa.table(
            {name: _concatenate([part.get(name) for part in group], row_counts) for name in names}
            | {source_name: origins}
        )
        for group in (cells, parsed)
    )
    frames = [grid.cells for grid in grids if isinstance(grid.cells, pd.DataFrame)]
    if len(frames) == len(grids) and all(frame.dtypes.equals(frames[0].dtypes) for frame in frames):
        original = pd.concat(frames, ignore_index=True).assign(**{source_name: origins.to_pandas()})
    summary = Notice(
        f"Appended {format_count(len(parts), 'table')} with {format_count(sum(row_counts), 'row')} in all. "
        f"{source_name} says where each row came from.",
        "appended",
    )
    notices = (
        summary,
        *_describe_absent_columns(titles, part_names, names),
        *_collect_notices(titles, grids),
    )
    reading |= {"source_column": source_name, "parts": dict(zip(titles, row_counts, strict=True))}
    return replace(grids[0], cells=original, reading=reading, notices=notices, parsed=typed)


def _fold_name(name: str) -> str:
    return re.sub(r"[\s_]+", "", name).casefold()


def _match_names(titles: Sequence[str], grids: Sequence[RawTable]) -> list[list[str]]:
    """Return each part's column names as the first part that has them spells them."""
    spellings: dict[str, str] = {}
    part_names: list[list[str]] = []
    for title, grid in zip(titles, grids, strict=True):
        own_names = get_column_names(grid.cells)
        if part_names and not has_like_columns(part_names[0], own_names):
            raise InputError(
                f"{title} cannot be appended to {titles[0]}: it has {format_list(own_names)}, where that has "
                f"{format_list(part_names[0])}. To add its columns by a key, join it instead.",
                "different-columns",
            )
        keys = [_fold_name(name) for name in own_names]
        # A table with both "a" and "A" tells its columns apart by case.
        is_distinct = len(set(keys)) == len(keys)
        part_names.append(
            list(map(spellings.setdefault, keys, own_names, strict=True)) if is_distinct else own_names
        )
    return part_names


def _merge_readings(grids: Sequence[RawTable]) -> dict[str, Any]:
    reading = dict(grids[0].reading)
    reading.pop("scanned_decimal", None)
    # Cells from a text file are cast in an export, whichever part they are in.
    return reading | ({"format": "text"} if any(g.reading.get("format") == "text" for g in grids) else {})


def _parse_by_convention(
    titles: Sequence[str], grids: Sequence[RawTable], parts: Sequence[Columns], options: Settings
) -> dict[str, str]:
    """Return the decimal mark and date order that the parts prove, so that one file may settle another's.

    Where they prove different ones, each part's numbers and dates are parsed in place, by its own.
    """
    chosen = {name: options[name] for name in CONVENTIONS if options.get(name)}
    readings = [
        _probe_conventions({**grid.reading, **chosen}, part) for grid, part in zip(grids, parts, strict=True)
    ]
    proven = {name: {reading[name] for reading in readings if reading.get(name)} for name in CONVENTIONS}
    agreed = {name: next(iter(values)) for name, values in proven.items() if len(values) == 1}
    if all(len(values) < 2 for values in proven.values()):
        return agreed
    for title, reading, part in zip(titles, readings, parts, strict=True):
        try:
            columns = parse_columns(list(part), list(part.values()), reading | agreed)
        except InputError as error:
            raise InputError(f"{title}: {error}", error.code) from None
        for column in columns:
            if column.kind in ("numbers", "dates"):
                part[column.name] = pa.chunked_array([pa.array(column.values, from_pandas=True)])
    return agreed | ({"decimal": "comma"} if "comma" in proven["decimal"] else {})


def _probe_conventions(reading: dict[str, Any], part: Columns) -> dict[str, Any]:
    """Return `reading` with the conventions that the text cells of `part` prove."""
    texts = {
        name: pa.chunked_array(
            [distinct.take(np.arange(0, len(distinct), len(distinct) // PROBED_VALUES + 1))]
        )
        for name, cells in part.items()
        if is_text(cells) and len(distinct := cells.unique())
    }
    with suppress(InputError):
        parse_columns(list(texts), list(texts.values()), reading, unparsed=texts)
    return reading


def _concatenate(pieces: Sequence[pa.ChunkedArray | None], row_counts: Sequence[int]) -> pa.ChunkedArray:
    """Return one column from its pieces, as text unless they have a common type. None is empty cells."""
    filled = [None if piece is None or piece.null_count == len(piece) else piece for piece in pieces]
    tables = [pa.table({"": piece}) for piece in filled if piece is not None]
    try:
        value_type = (
            pa.concat_tables(tables, promote_options="permissive")[""].type if tables else pa.string()
        )
        filled = [piece and piece.cast(value_type) for piece in filled]
    except pa.ArrowException:
        value_type, filled = pa.string(), [piece and _format_cells(piece) for piece in filled]
    chunks: list[pa.Array] = []
    for piece, row_count in zip(filled, row_counts, strict=True):
        chunks += [pa.nulls(row_count, value_type)] if piece is None else piece.chunks
    return pa.chunked_array(chunks, value_type)


def _format_cells(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return cells as text in which a number cannot be taken for one with a thousands mark."""
    text = to_text(cells).cast(pa.string())
    is_fractional = pa.types.is_floating(cells.type) or pa.types.is_decimal(cells.type)
    return pc.replace_substring_regex(text, r"(\.\d{3})$", r"\10") if is_fractional else text


def _describe_absent_columns(
    titles: Sequence[str], part_names: Sequence[Sequence[str]], names: Sequence[str]
) -> list[Notice]:
    titles_by_absence: dict[tuple[str, ...], list[str]] = {}
    for title, own_names in zip(titles, map(set, part_names), strict=True):
        if absent := tuple(name for name in names if name not in own_names):
            titles_by_absence.setdefault(absent, []).append(title)
    return [
        Notice(
            f"{format_list(group)} {'lacks' if len(group) == 1 else 'lack'} {format_list(absent, 12)}, so "
            "those rows have gaps there.",
            "columns-absent",
        )
        for absent, group in titles_by_absence.items()
    ]


def _collect_notices(titles: Sequence[str], grids: Sequence[RawTable]) -> list[Notice]:
    """Return the parts' own notices, each once, with the names of the parts that gave it."""
    titles_by_notice: Mapping[Notice, list[str]] = {notice: [] for grid in grids for notice in grid.notices}
    for title, grid in zip(titles, grids, strict=True):
        for notice in grid.notices:
            titles_by_notice[notice].append(title)
    notices = [
        Notice(f"{format_list(group, 3)}: {text}", text.code) for text, group in titles_by_notice.items()
    ]
    if (hidden_count := len(notices) - MAX_NOTICES) > 1:
        more = Notice(f"Reading the other parts took {hidden_count:,} more such decisions.", "appended")
        return [*notices[:MAX_NOTICES], more]
    return notices
