"""Selecting the columns of a wide table that are the time steps of its series."""

import re
from typing import Any

from coterie.io.values.months import MONTH_PATTERN
from coterie.messages import InputError, format_count, format_list
from coterie.tables.table import Table

MIN_STEPS = 3
STEP_PATTERN = re.compile(rf"(?:\b{MONTH_PATTERN}(?![a-z])|[\d\W_])+")


def list_numeric_columns(table: Table) -> list[str]:
    """Return the numeric columns. A constant or 0/1 column has another role, but can be a time step."""
    frame, dtypes = table.frame, table.frame.dtypes.to_dict()
    return [
        name
        for name, role in table.roles.items()
        if name != table.label
        and _get_dtype_kind(dtypes[name]) in "fiu"
        and (role in ("number", "category") or (role == "ignored" and frame[name].nunique() < 2))
    ]


def _get_dtype_kind(dtype: Any) -> str:
    return dtype.categories.dtype.kind if hasattr(dtype, "categories") else dtype.kind


def find_numbered_columns(table: Table) -> list[str]:
    """Return the majority of columns whose names differ only in a number or date, or else []."""
    by_template: dict[str, list[str]] = {}
    for name in list_numeric_columns(table):
        by_template.setdefault(STEP_PATTERN.sub("#", name.lower()), []).append(name)
    largest_group = max(by_template.values(), key=len, default=[])
    ungrouped_count = sum(len(names) for names in by_template.values() if len(names) < MIN_STEPS)
    return largest_group if len(largest_group) >= max(MIN_STEPS, ungrouped_count) else []


def select_step_columns(table: Table, first: str | None, last: str | None) -> list[str]:
    """Return the step columns in time order. `first` and `last` bound a range of the table's columns."""
    names = find_numbered_columns(table) or table.get_columns("number")
    if bounds := [name for name in (first, last) if name]:
        table.require_columns(bounds)
        names = _sort_by_time(names) if set(bounds) <= set(names) else list_numeric_columns(table)
        if non_numeric := [name for name in bounds if name not in names]:
            raise InputError(
                f"first and last must name number columns, not {format_list(non_numeric)}.", "wrong-kind"
            )
        names = names[names.index(first) if first else 0 : names.index(last) + 1 if last else None]
    if len(names) < MIN_STEPS:
        raise InputError(
            f"A series takes at least {MIN_STEPS} steps, and {table.name} gives "
            f"{format_count(len(names), 'number column')}. For a table with one line a reading, "
            "name its id, time and value columns.",
            "no-series",
        )
    return _sort_by_time(names)


def _sort_by_time(names: list[str]) -> list[str]:
    """Return `names` in the table's order, unless a pivot sorted them as text: W1, W10, W2."""
    numbers = [tuple(map(int, re.findall(r"\d{1,9}", name))) for name in names]
    if names == sorted(names) and set(map(len, numbers)) == {1} and len(set(numbers)) == len(names):
        return [name for _, name in sorted(zip(numbers, names, strict=True))]
    return names
