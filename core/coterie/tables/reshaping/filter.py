"""Filtering rows by a predicate on one column."""

import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from coterie.arrays import Bools
from coterie.engine.declarations import Param, Settings
from coterie.messages import InputError, Notice
from coterie.tables.reshaping.base import (
    NamesParam,
    Reshape,
    ReshapeResult,
    declare_column_param,
    keep_rows,
    parse_iso_date,
    read_float_columns,
)
from coterie.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd

COMPARISONS = {
    "is above": operator.gt,
    "is at least": operator.ge,
    "is below": operator.lt,
    "is at most": operator.le,
}
MISSING_TESTS = ("is blank", "is not blank")
TESTS = ("is", "is not", "contains", *COMPARISONS, *MISSING_TESTS)


class Filter(Reshape):
    id = "filter"
    title = "Filter rows"
    summary = "Keeps the rows that pass a test on one column."
    position = 9
    keeps_ids = keeps_columns = True
    params = (
        declare_column_param("column", "Column", "The column to test.", required=True),
        Param("test", "Test", str, "is", "What a row must meet to stay.", choices=TESTS),
        NamesParam(
            "values",
            "Values",
            str,
            None,
            "What to compare with. Write dates as 2024-03-31.",
            source_param="column",
            multiple=True,
        ),
    )

    def apply(self, table: Table, settings: Settings) -> ReshapeResult:
        name, test = settings["column"], settings["test"]
        values = [] if test in MISSING_TESTS else settings["values"] or []
        condition = f"{name} {test} {' or '.join(values)}".strip()
        if test not in MISSING_TESTS and (not values or (test in COMPARISONS and len(values) > 1)):
            raise InputError(f'"{name} {test}" needs one value to compare with.', "reshape-incomplete")
        mask = _evaluate_predicate(table, name, test, values)
        if not mask.any():
            raise InputError(f"There is no row where {condition}.", "no-rows")
        notice = Notice(f"Kept the {int(mask.sum()):,} of {len(mask):,} rows where {condition}.", "reshaped")
        return keep_rows(table, mask, notice, f"filtered out: only rows where {condition} were kept")


def _evaluate_predicate(table: Table, name: str, test: str, values: list[str]) -> Bools:
    cells = table.frame[name]
    if test in MISSING_TESTS:
        return cells.isna().to_numpy() == (test == "is blank")
    if test == "contains":
        texts = cells.astype("str").str.lower()
        return np.any([texts.str.contains(value.lower(), regex=False, na=False) for value in values], axis=0)
    comparable, operands = _coerce_operands(table, name, test, values)
    if test in COMPARISONS:
        return COMPARISONS[test](comparable, operands[0]).to_numpy(dtype=bool)
    return comparable.isin(operands).to_numpy() == (test == "is")


def _coerce_operands(table: Table, name: str, test: str, values: list[str]) -> tuple[pd.Series, list[Any]]:
    """Return the column and `values` converted to one type: dates, numbers or text."""
    import pandas as pd

    cells = table.frame[name]
    if cells.dtype.kind == "M":
        dates, cells = (
            [parse_iso_date(value, f"A value of {name}") for value in values],
            cells.dt.tz_localize(None),
        )
        # A date without a time matches its whole day.
        return (cells if any(":" in value for value in values) else cells.dt.normalize()), dates
    value_dtype = (
        cells.dtype.categories.dtype if isinstance(cells.dtype, pd.CategoricalDtype) else cells.dtype
    )
    if value_dtype.kind == "b" and test not in COMPARISONS:
        return cells.astype("str"), [value.title() for value in values]
    if test in COMPARISONS or value_dtype.kind == "f":
        try:
            numbers = [float(value) for value in values]
        except ValueError:
            raise InputError(f"Compare {name} with a number, not {values[0]!r}.", "bad-setting") from None
        return read_float_columns(table, [name])[name], numbers
    # Integers are compared as text: a 19-digit id loses precision as a float.
    is_integer = value_dtype.kind in "iu"
    return cells.astype("str"), [value.strip().removesuffix(".0" if is_integer else "") for value in values]
