"""Reading a new file the way that an earlier one was read.

Roles, sentinels, units and spellings are the fitted ones, so a row means the same whichever rows come
with it. The file's own layout, and a decimal mark or date order that its cells prove, are still its own.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from coterie.arrays import State
from coterie.engine.declarations import Settings
from coterie.io.cells import extract_columns, get_column_names, select_columns, to_text
from coterie.io.formats.raw_table import RawTable
from coterie.io.value_labels import convert_to_codes, convert_to_labels
from coterie.io.values.notation import Notation
from coterie.io.values.vectors import is_vector_dtype
from coterie.io.values.words import encode_words, get_level_key, normalize_cells, quote_cell
from coterie.messages import InputError, format_list
from coterie.tables.build import build_table, check_cells, format_unambiguously, to_frame_values
from coterie.tables.columns import Column, force_vectors, parse_columns
from coterie.tables.projection import Projection, expand_columns, project_matrix
from coterie.tables.rating_scales import keeps_every_number, mask_outside_scales
from coterie.tables.reader import read_raw_table, to_raw_table
from coterie.tables.sentinels import mask_sentinels
from coterie.tables.source import Source
from coterie.tables.table import Table

VALUE_OPTIONS = ("decimal", "date_order")
LAYOUT_OPTIONS = ("separator", "encoding", "skip_rows", "header", "totals", "sheet")
MAX_NOTICES = 8


def record_reading(
    table: Table, chosen: Settings, typed: Sequence[str], required: Sequence[str], known: Collection[str]
) -> State:
    """Record how to read the `typed` columns again. A category keeps only its levels in `known`."""
    columns: dict[str, State] = {}
    dtypes = table.frame.dtypes.to_dict()
    for name in typed:
        levels = getattr(dtypes[name], "categories", None)
        stored = (dtypes[name] if levels is None else levels.dtype).kind
        kind = "numbers" if stored in "iuf" else "dates" if stored == "M" else "words"
        kind = "vectors" if is_vector_dtype(dtypes[name]) else kind
        # An ignored column that a map or a filter reads keeps its levels only as a category.
        takes_kind = table.roles[name] == "supplementary" or levels is not None
        role = table.get_kind(name) if takes_kind else table.roles[name]
        columns[name] = {"role": role, "kind": kind, "gaps": list(table.sentinels.get(name, ()))}
        columns[name]["notation"] = table.notations[name].to_dict() if name in table.notations else {}
        if role == "number" and name in table.rating_items:
            columns[name]["span"] = list(table.rating_items[name])
        if kind == "words" and levels is not None:
            columns[name]["levels"] = [level for level in levels.tolist() if level in known]
    return {
        "columns": columns,
        "required": list(required),
        "needs_source_column": table.reading.get("source_column") in required,
        "projection": table.projection and table.projection.to_state(),
        "chosen": {
            name: chosen[name] for name in (*LAYOUT_OPTIONS, *VALUE_OPTIONS, "sentinels") if name in chosen
        },
        "found": {
            name: table.reading.get(name) for name in (*LAYOUT_OPTIONS, *VALUE_OPTIONS, "sentinels", "layout")
        },
    }


def read_as_fitted(source: Source, fitted: State, read_options: Settings) -> Table:
    """Read `source` as `fitted` was. `read_options` holds None or an override for each option."""
    grid = _read_fitted_grid(source, fitted, read_options)
    options = fitted["chosen"] | {name: value for name, value in read_options.items() if value is not None}
    reading = {**grid.reading, **{name: options[name] for name in VALUE_OPTIONS if name in options}}
    names, entries = get_column_names(grid.cells), fitted["columns"]
    fitted_names = [name for name in names if name in entries]
    cells = extract_columns(
        select_columns(grid.cells if grid.parsed is None else grid.parsed, fitted_names), format_unambiguously
    )
    for index, name in enumerate(fitted_names):
        # Whether a file's column holds labels or codes depends on which codes occur in it.
        if labels := grid.value_labels.get(name):
            convert = convert_to_labels if entries[name]["kind"] == "words" else convert_to_codes
            cells[index] = convert(cells[index], labels)
    columns = _parse_fitted_columns(source.name, fitted_names, cells, entries, reading, fitted["found"])
    notices = check_cells(columns, cells)
    if "sentinels" in options:
        mask_sentinels(columns, options["sentinels"])
    values = {}
    for column in columns:
        entry = entries[column.name]
        if column.kind == "numbers" and entry["gaps"] and read_options["sentinels"] is None:
            column.set_missing(np.isin(column.values, entry["gaps"]))
        column_values = to_frame_values(column, entry["role"], [])
        values[column.name] = _match_fitted_levels(
            column_values, entry.get("levels"), column.notation.case_sensitive
        )
    frame = pd.DataFrame(values, pd.RangeIndex(len(grid.cells)), copy=False)
    roles, reasons = (
        {name: entries[name]["role"] for name in fitted_names},
        dict.fromkeys(fitted_names, "As it was fitted."),
    )
    if others := [name for name in names if name not in entries]:
        rest = _read_other_columns(source.name, grid, others, fitted["found"], reading)
        frame = pd.concat([frame, rest.frame], axis=1)[names]
        roles, reasons = roles | dict(rest.roles), reasons | dict(rest.reasons)
    origin = source.content if isinstance(source.content, Table) else None
    table = Table(
        source.name,
        frame,
        {name: roles[name] for name in names},
        reasons,
        (*grid.notices, *notices[:MAX_NOTICES]),
        original=grid.cells,
        reading=reading,
        path=source.path,
        row_ids=origin.row_ids if origin else None,
        index=origin.index if origin else None,
        notations={column.name: column.notation for column in columns},
        column_labels=grid.column_labels,
        value_labels=grid.value_labels,
        matrix=grid.matrix,
    )
    spans = {name: entries[name]["span"] for name in fitted_names if "span" in entries[name]}
    return table if keeps_every_number(options.get("sentinels")) else mask_outside_scales(table, spans)


def _read_fitted_grid(source: Source, fitted: State, read_options: Settings) -> RawTable:
    """Read the cells with the user's earlier options; failing that, with the fitted layout, or with none."""
    if isinstance(table := source.content, Table):
        return _require_columns(source.name, to_raw_table(table), fitted)
    if fitted.get("needs_source_column"):
        source = Source.from_parts([source])
    overrides = {name: value for name, value in read_options.items() if value is not None}
    start = {**read_options, "layout": fitted["found"]["layout"] or "table"}
    # A detected code page holds for any new file that is not Unicode.
    start["usual_encoding"] = fitted["found"].get("encoding")
    # That the last row is a total is never carried over: if wrong, it would drop a real row.
    layouts = [
        {n: fitted[kind].get(n) for n in LAYOUT_OPTIONS if n != "totals"} for kind in ("chosen", "found")
    ]
    del layouts[1]["encoding"]
    if fitted["chosen"].get("totals") is False:
        start["totals"] = False
    tried: list[Settings] = []
    errors = []
    for options in (start | layout | overrides for layout in (*layouts, {"header": True}, {})):
        if options not in tried:
            tried.append(options)
            try:
                return _require_columns(source.name, read_raw_table(source, options), fitted)
            except InputError as error:
                errors.append(error)
                if error.code == "too-large":
                    break
    raise next((error for error in errors if error.code == "missing-column"), errors[0])


def _require_columns(name: str, grid: RawTable, fitted: State) -> RawTable:
    """Return `grid` with the fitted columns, of which a matrix supplies some, or raise InputError."""
    required = fitted["required"]
    if projection := fitted.get("projection"):
        if grid.matrix:
            grid = project_matrix(name, grid, Projection.from_state(projection))
        elif projection["column"] in required:
            raise InputError(f"The analysis was fitted on a sparse matrix, and {name} is none.", "wrong-kind")
    elif grid.matrix:
        grid = expand_columns(name, grid, list(fitted["columns"]))
    names = get_column_names(grid.cells)
    present = set(names)
    if missing_names := [column for column in required if column not in present]:
        raise InputError(
            f"{name} lacks {format_list(missing_names)}, which the analysis was fitted on. "
            f"It has {format_list(names, 12)}.",
            "missing-column",
        )
    return grid


def _parse_fitted_columns(
    file_name: str,
    names: list[str],
    cells: list[pa.ChunkedArray],
    entries: State,
    reading: State,
    detected: State,
) -> list[Column]:
    by_name = dict(zip(names, cells, strict=True))
    reading_with_defaults = reading | {f"usual_{name}": detected[name] for name in VALUE_OPTIONS}
    parsed_names = [name for name in names if entries[name]["kind"] in ("numbers", "dates")]
    notations = {name: Notation(**entries[name].get("notation", {"basic": True})) for name in names}
    parsed = parse_columns(
        parsed_names, [by_name[name] for name in parsed_names], reading_with_defaults, notations=notations
    )
    typed = dict(zip(parsed_names, parsed, strict=True))
    reading |= {name: reading_with_defaults[name] for name in VALUE_OPTIONS if name in reading_with_defaults}
    columns = []
    for name, column_cells in by_name.items():
        kind, role = entries[name]["kind"], entries[name]["role"]
        if name in typed and typed[name].kind == kind:
            columns.append(typed[name])
        elif kind == "vectors":
            columns.append(force_vectors(name, column_cells))
        elif kind == "words" or role in ("category", "id"):
            missing_word = "?" if pa.types.is_dictionary(column_cells.type) else ""
            columns.append(
                Column(
                    name, "words", encode_words(to_text(column_cells), missing_word), notation=notations[name]
                )
            )
        else:
            columns.append(
                _force_kind(file_name, name, column_cells, kind, reading_with_defaults, notations[name])
            )
    return columns


def _force_kind(
    file_name: str, name: str, cells: pa.ChunkedArray, kind: Any, reading: State, notation: Notation
) -> Column:
    """Parse the cells as the fitted `kind`, or raise InputError."""
    text = to_text(cells)
    words = normalize_cells(text.unique()).drop_null()
    if not len(words):
        return Column(
            name, kind, np.full(len(cells), np.nan if kind == "numbers" else np.datetime64("NaT", "us"))
        )
    source = text if pa.types.is_dictionary(cells.type) else cells
    [column] = parse_columns(
        [name], [source], dict(reading), kind.removesuffix("s"), notations={name: notation}
    )
    if column.mixed_units:
        raise InputError(
            f"{name} had one unit when the analysis was fitted, and {file_name} makes it a mix of "
            f"{format_list(column.mixed_units)}, which cannot be converted to each other.",
            "mixed-units",
        )
    if column.kind != kind:
        raise InputError(
            f"{name} held {kind} when the analysis was fitted, but in {file_name} its cells are like "
            f"{quote_cell(words[0].as_py())}.",
            "wrong-kind",
        )
    return column


def _match_fitted_levels(values: Any, levels: list[str] | None, case_sensitive: bool) -> Any:
    """Rename levels to their fitted spellings: "PARIS" is "Paris", however frequent it is in the new file."""
    if not levels:
        return values
    fitted = {get_level_key(level, case_sensitive): level for level in levels}
    return values.rename_categories(
        [fitted.get(get_level_key(level, case_sensitive), level) for level in values.categories]
    )


def _read_other_columns(
    file_name: str, grid: RawTable, names: list[str], detected: State, reading: State
) -> Table:
    """Read the columns that the analysis does not use. No ambiguity in them may raise an error."""
    usual = {
        "usual_decimal": reading.get("decimal") or detected["decimal"] or "point",
        "usual_date_order": reading.get("date_order") or detected["date_order"] or "day-first",
    }
    part = replace(
        grid,
        cells=select_columns(grid.cells, names),
        parsed=None if grid.parsed is None else grid.parsed.select(names),
        reading={**grid.reading, **usual},
        matrix=None,
    )
    # A small code is missing on its own scale only: elsewhere 9 or -1 is an ordinary number.
    codes = [code for code in (detected["sentinels"] or "").split() if not -9 < float(code) < 99]
    return build_table(file_name, part, {"sentinels": " ".join(codes)})
