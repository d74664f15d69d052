"""Building a Table from raw cells, and converting its columns to other roles."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from coterie.engine.declarations import Settings
from coterie.io.cells import extract_columns, get_column_names, select_columns, to_text
from coterie.io.formats.raw_table import RawTable
from coterie.io.value_labels import convert_to_codes, convert_to_labels
from coterie.io.values.notation import ANY_UNIT, DEFAULT_NOTATION, Notation
from coterie.io.values.vectors import VectorArray, is_vector_dtype
from coterie.io.values.words import encode_words, is_case_significant, quote_cell, to_categorical
from coterie.messages import InputError, Notice, format_count, format_list
from coterie.tables.columns import Column, force_vectors, parse_columns
from coterie.tables.frames import copy_as_frame
from coterie.tables.projection import reduce_matrix
from coterie.tables.roles import RoleDecision, infer_roles
from coterie.tables.sentinels import mask_sentinels
from coterie.tables.table import ROLES, Role, Table

# Joining columns into one block costs a copy, and pays only where pandas would otherwise visit each.
_MIN_CONSOLIDATED_COLUMNS = 100
_MAX_NOTICES_PER_CODE = 5


def build_table_from_frame(name: str, frame: pd.DataFrame) -> Table:
    """Build a table of computed values, inferring each column's role."""
    return build_table(name, RawTable(copy_as_frame(frame)[0]), {"sentinels": "none"})


def build_table(name: str, grid: RawTable, options: Settings, unparsed: Collection[str] = ()) -> Table:
    describing_count = len(get_column_names(grid.cells)) if grid.matrix else 0
    grid, projection = reduce_matrix(name, grid)
    names, cells = (
        get_column_names(grid.cells),
        extract_columns(grid.cells if grid.parsed is None else grid.parsed, format_unambiguously),
    )
    overrides = {option: options[option] for option in ("decimal", "date_order") if options.get(option)}
    reading = {**grid.reading, **overrides}
    baskets = reading.get("layout") == "baskets"
    notices: list[Notice] = []
    if baskets:
        columns = [
            Column(column_name, "levels", encode_words(to_text(column_cells)))
            for column_name, column_cells in zip(names, cells, strict=True)
        ]
        decisions: list[RoleDecision] = [("category", "The items of baskets.")] * len(names)
    else:
        columns = parse_columns(names, cells, reading, unparsed=unparsed)
        notices += check_cells(columns, cells)
        mask_sentinels(columns, options.get("sentinels"))
        decisions = infer_roles(columns, reading.get("header", bool(reading)))
        notices += _build_sentinel_notices(columns)
        if projection:
            columns[-1] = force_vectors(names[-1], cells[-1])
            decisions[-1] = "vector", "The components of the sparse matrix."
        if (source_column := reading.get("source_column")) in names:
            decisions[names.index(source_column)] = "ignored", "The file or sheet that each row came from."
        for column, (role, reason) in zip(columns, decisions, strict=True):
            if role == "category":
                _infer_case_sensitivity(column)
            elif column.mixed_units and role == "ignored":
                notices.append(_build_exclusion_notice(column.name, reason))
    roles = {column.name: role for column, (role, _) in zip(columns, decisions, strict=True)}
    values = {column.name: to_frame_values(column, roles[column.name], notices) for column in columns}
    frame = _build_frame(values, pd.RangeIndex(len(grid.cells)))
    roles |= {
        name: "supplementary" for name in names[:describing_count] if roles[name] not in ("id", "ignored")
    }
    sentinels = {column.name: column.sentinels for column in columns if column.sentinels}
    if codes := sorted({code for column in columns for code in column.sentinels}):
        reading["sentinels"] = " ".join(f"{code:.10g}" for code in codes)
    if reading.get("decimal") == "comma" and "decimal" not in overrides:
        notices.append(
            Notice("Numbers are read with a decimal comma: 2,5 is two and a half.", "decimal-comma")
        )
    return Table(
        name,
        frame,
        roles,
        {column.name: reason for column, (_, reason) in zip(columns, decisions, strict=True)},
        (*grid.notices, *_limit_notices(notices)),
        original=grid.cells,
        reading=reading,
        sentinels=sentinels,
        baskets=baskets,
        notations={column.name: column.notation for column in columns if column.notation != DEFAULT_NOTATION},
        column_labels=grid.column_labels,
        value_labels=grid.value_labels,
        matrix=grid.matrix,
        projection=projection,
    )


def get_unparsed_columns(roles: Mapping[str, Any]) -> list[str]:
    """Return the columns whose role makes their decimal mark and date order irrelevant."""
    return sorted(name for name, role in roles.items() if role not in ("number", "date"))


def _build_frame(values: dict[str, Any], rows: pd.RangeIndex) -> pd.DataFrame:
    if len(values) < _MIN_CONSOLIDATED_COLUMNS:
        return pd.DataFrame(values, rows, copy=False)
    by_dtype: dict[Any, dict[str, Any]] = defaultdict(dict)
    for name, column in values.items():
        by_dtype[column.dtype if isinstance(column, np.ndarray) else None][name] = column
    blocks = [
        pd.DataFrame(group, rows)
        if dtype is None
        else pd.DataFrame(np.array(list(group.values())).T, rows, list(group), copy=False)
        for dtype, group in by_dtype.items()
    ]
    return pd.concat(blocks, axis=1)[list(values)]


def apply_roles(table: Table, roles: Mapping[str, Role], label: str | None) -> Table:
    """Return the table with these roles, converting each column from its original cells."""
    table.require_columns([*roles, *([] if label is None else [label])])
    frame, notices = table.frame.copy(deep=False), list(table.notices)
    notations = dict(table.notations)
    for name, role in roles.items():
        if role not in ROLES:
            raise InputError(
                f"The role of {name!r} cannot be {role!r}. Choose from {', '.join(ROLES)}.", "bad-setting"
            )
        # Words that describe clusters are levels, however many there are, unless they are free text.
        is_word = role == "supplementary" and frame[name].dtype == "str" and table.roles[name] != "text"
        if not is_valid_dtype(frame[name].dtype, kind := "category" if is_word else role):
            column = _convert_column(table, name, kind, notices)
            frame[name], notations[name] = to_frame_values(column, kind, notices), column.notation
    # A constant column is ignored unasked, yet is an item of every basket until the user ignores it too.
    new_reasons = {
        name: Notice("You chose this.", "assigned")
        for name, role in roles.items()
        if role != table.roles[name] or role == "ignored"
    }
    obsolete = [_build_exclusion_notice(name, table.reasons.get(name, "")) for name in new_reasons]
    return replace(
        table,
        frame=frame,
        roles={**table.roles, **roles},
        reasons={**table.reasons, **new_reasons},
        notices=tuple(notice for notice in notices if notice not in obsolete),
        label=table.label if label is None else label,
        notations=notations,
    )


def parse_with_notation(table: Table, notations: Mapping[str, Notation]) -> Table:
    """Return `table` with these columns parsed again from their original cells, each by its notation."""
    if not (names := list(notations)):
        return table
    cells = extract_columns(select_columns(table.frame if table.original is None else table.original, names))
    frame = table.frame.copy(deep=False)
    columns = parse_columns(names, cells, {}, notations=notations)
    notices = (*table.notices, *_limit_notices(check_cells(columns, cells)))
    for column in columns:
        frame[column.name] = column.values
    return replace(table, frame=frame, notices=notices, notations={**table.notations, **notations})


def is_valid_dtype(dtype: Any, role: Role) -> bool:
    """Return whether a frame may hold a column of this role in this type."""
    text, is_numpy = isinstance(dtype, pd.StringDtype), isinstance(dtype, np.dtype)
    return {
        "number": is_numpy and dtype.kind in "iuf",
        "category": isinstance(dtype, pd.CategoricalDtype),
        "date": is_numpy and dtype.kind == "M",
        "text": text,
        "vector": is_vector_dtype(dtype),
        "id": text or dtype.kind in "iu",
        "supplementary": True,
        "ignored": True,
    }[role]


def _convert_column(table: Table, name: str, role: Role, notices: list[Notice]) -> Column:
    source = table.frame if table.original is None else table.original
    [cells] = extract_columns(select_columns(source, [name]), format_unambiguously)
    if role == "vector":
        column = force_vectors(name, cells)
        notices += check_cells([column], [cells])
        return column
    if labels := table.value_labels.get(name):
        if role == "category":
            return parse_columns([name], [convert_to_labels(cells, labels)], {})[0]
        cells = convert_to_codes(cells, labels) if role == "number" else cells
    if role not in ("number", "date"):
        values = table.frame[name]
        is_lossless = values.dtype.kind in "iuf" and values.isna().sum() == cells.null_count
        is_lossless &= not table.notations.get(name, DEFAULT_NOTATION).answers
        if is_lossless and role != "text" and (role == "category" or not (values % 1 > 0).any()):
            numbers = values.to_numpy(na_value=np.nan) if values.hasnans else values.to_numpy()
            return Column(name, "numbers", numbers, notation=table.notations.get(name, DEFAULT_NOTATION))
        column = Column(name, "words", encode_words(to_text(cells)))
        if role == "category":
            _infer_case_sensitivity(column)
        return column
    reading = table.column_readings.get(name, table.reading)
    [column] = parse_columns([name], [cells], dict(reading), force=role)
    if column.kind != f"{role}s":
        example = next(filter(None, to_text(cells.drop_null().slice(0, 100)).to_pylist()), "")
        raise InputError(
            f"The column {name!r} holds no {role}s: its cells are like {quote_cell(example)}.",
            "role-mismatch",
        )
    if column.mixed_units:
        notations = {name: Notation(unit=ANY_UNIT, currency=ANY_UNIT)}
        [column] = parse_columns([name], [cells], dict(reading), role, notations=notations)
    notices += check_cells([column], [cells])
    return column


def _infer_case_sensitivity(column: Column) -> None:
    if column.kind in ("words", "levels") and is_case_significant(column.values):
        column.notation = Notation(case_sensitive=True)


def _build_exclusion_notice(name: str, reason: str) -> Notice:
    text = f"{name!r} is left out. {reason} To use its amounts as they are, give it the role number."
    return Notice(text, "mixed-units")


def format_unambiguously(value: Any) -> str:
    """Format a value as text, so that a stored 1.234 among text cells cannot be parsed as 1,234."""
    text = str(value)
    return text + "0" if isinstance(value, float) and text[-4:-3] == "." else text


def to_frame_values(column: Column, role: Role, notices: list[Notice]) -> Any:
    """Return the column's values in the dtype that the frame has for this role."""
    values = column.values
    if column.kind == "vectors":
        return VectorArray(values)
    if column.kind == "dates" or (column.kind == "numbers" and role not in ("category", "id")):
        return values
    if column.kind == "numbers":
        if values.dtype.kind == "f" and not (values % 1 > 0).any():
            values = pd.array(values, dtype="Int64")
        if role == "id":
            return values
        codes, levels = pd.factorize(values, sort=True)
        return pd.Categorical.from_codes(codes, np.asarray(levels), validate=False)
    if role != "category":
        return pd.array(values.dictionary_decode(), dtype="str")
    category, merged = to_categorical(values, column.notation.case_sensitive)
    if merged:
        variant, level = map(quote_cell, merged[0])
        more = f", and likewise {format_count(len(merged) - 1, 'other spelling')}" if len(merged) > 1 else ""
        notices.append(Notice(f"In {column.name!r}, {variant} counts as {level}{more}.", "spellings-joined"))
    if column.level_order:
        present = set(category.categories)
        order = [level for level in dict.fromkeys(column.level_order) if level in present]
        return category.set_categories([*order, *sorted(present - set(order))], ordered=True)
    return category


def check_cells(columns: Sequence[Column], cells: Sequence[pa.ChunkedArray]) -> list[Notice]:
    """Report invalid cells, and replace infinities with missing values."""
    notices = []
    for column, column_cells in zip(columns, cells, strict=True):
        if column.invalid_rows is not None:
            row, count = int(column.invalid_rows[0]), format_count(len(column.invalid_rows), "other cell")
            size = f" of {column.values.type.list_size:,} finite numbers" if column.kind == "vectors" else ""
            notices.append(
                Notice(
                    f"{column.name!r} holds {column.kind}{size}, so {count} "
                    f"became a gap: row {row + 1:,} has {quote_cell(str(column_cells[row].as_py()))}.",
                    "stray-cells",
                )
            )
        if column.kind == "numbers" and (math.isinf(column.low) or math.isinf(column.high)):
            column.set_missing(is_infinite := np.isinf(column.values))
            count = format_count(int(is_infinite.sum()), "infinite value")
            notices.append(Notice(f"In {column.name!r}, {count} became a gap.", "infinite-values"))
    return notices


def _build_sentinel_notices(columns: Sequence[Column]) -> list[Notice]:
    names_by_code = defaultdict(list)
    for column in columns:
        for code in column.sentinels:
            names_by_code[code].append(column.name)
    return [
        Notice(
            f"{code:.10g} is taken to mean missing in {format_list(names, 3)}. To keep it as a number, set "
            "the "
            'numbers that mean missing (sentinels) to "none".',
            "sentinels",
        )
        for code, names in names_by_code.items()
    ]


def _limit_notices(notices: list[Notice]) -> list[Notice]:
    by_code = defaultdict(list)
    for notice in notices:
        by_code[notice.code].append(notice)
    limited = []
    for code, group in by_code.items():
        limited += group[:_MAX_NOTICES_PER_CODE]
        if len(group) > _MAX_NOTICES_PER_CODE:
            limited.append(
                Notice(
                    f"The same goes for {format_count(len(group) - _MAX_NOTICES_PER_CODE, 'more column')}.",
                    code,
                )
            )
    return limited
