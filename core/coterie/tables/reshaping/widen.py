"""Long to wide: pivoting (entity, variable, value) lines to a row per entity and a column per variable."""

import re
from itertools import permutations
from typing import TYPE_CHECKING, Any

import numpy as np

from coterie.engine.declarations import Param, Settings
from coterie.io.limits import check_shape
from coterie.messages import InputError, Notice, format_count
from coterie.tables.reshaping.base import (
    NamesParam,
    Reshape,
    ReshapeResult,
    Suggestion,
    build_keyed_table,
    declare_column_param,
    format_level,
    group_rows,
    read_float_columns,
)
from coterie.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd

MIN_ROWS = 10
MIN_DENSITY = 0.5
"""A long table fills at least this fraction of the matrix that its two keys span."""
MAX_KEY_CANDIDATES = 6
YEAR_PATTERN = re.compile(r"(19|20)\d\d\b")


class Widen(Reshape):
    id = "widen"
    title = "Long to wide"
    summary = "Gives each value of one column a row, and each value of another a column."
    position = 20
    params = (
        declare_column_param(
            "rows", "One row for each", "The column that says who or what a line is about.", required=True
        ),
        declare_column_param(
            "columns", "One column for each", "The column that says what a line measures.", required=True
        ),
        declare_column_param(
            "values",
            "Values",
            "Of several, such as years, each line gives its last known. With none, lines are counted.",
            "number",
            multiple=True,
        ),
        Param(
            "combine",
            "Repeated lines",
            str,
            "mean",
            "How lines for the same cell combine. Under sum, a cell with no line is 0; else it is a gap.",
            choices=("mean", "sum", "max", "last"),
        ),
        NamesParam(
            "levels",
            "Columns to make",
            str,
            None,
            "All that occur, unless given.",
            source_param="columns",
            multiple=True,
        ),
    )

    def infer_settings(self, table: Table, explicit: Settings) -> dict[str, Any]:
        inferred: dict[str, Any] = (
            {} if "rows" in explicit and "columns" in explicit else _infer_key_columns(table)
        )
        inferred |= explicit
        numbers = [
            name
            for name in table.get_columns("number")
            if name not in (inferred.get("rows"), inferred.get("columns"))
        ]
        inferred.setdefault("values", [name for name in numbers if YEAR_PATTERN.match(name)] or numbers[-1:])
        if inferred.get("columns"):
            # Storing the levels gives a new file the same columns, whichever occur in it.
            inferred.setdefault("levels", _factorize_levels(table.frame[inferred["columns"]])[1])
        return inferred

    def suggest_settings(self, table: Table) -> Suggestion | None:
        measures = [name for name in table.get_columns("number") if not YEAR_PATTERN.match(name)]
        if len(measures) > 2 or not table.get_columns("number") or not (keys := _infer_key_columns(table)):
            return None
        reason = f"This looks like a long table: one line for each {keys['rows']} and {keys['columns']}."
        return self.build_suggestion(reason, self.infer_settings(table, keys))

    def apply(self, table: Table, settings: Settings) -> ReshapeResult:
        import pandas as pd

        key, column_key, measures = settings["rows"], settings["columns"], settings["values"]
        if key == column_key:
            raise InputError(
                f"rows and columns must name different columns, but both are {key}.", "bad-setting"
            )
        codes, present = _factorize_levels(table.frame[column_key])
        levels = list(dict.fromkeys(settings["levels"] or present))
        column_indices = np.append(pd.Index(levels).get_indexer(present), -1)[codes]
        has_no_key = table.frame[key].isna().to_numpy()
        rows = np.flatnonzero(~has_no_key & (column_indices >= 0))
        if not len(rows):
            raise InputError(f"No line has both a {key} and a {column_key} that is in levels.", "no-rows")
        link, first_rows = group_rows(table, key, rows)
        check_shape("The wide table", len(first_rows), len(levels) + 1)

        combine = settings["combine"] if measures else "sum"
        line_values = (
            read_float_columns(table, measures).ffill(axis=1).to_numpy()[rows, -1]
            if measures
            else np.ones(len(rows))
        )
        cells = pd.Series(line_values).groupby(link[rows] * len(levels) + column_indices[rows]).agg(combine)
        matrix = np.full((len(first_rows), len(levels)), 0.0 if combine == "sum" else np.nan)
        matrix.flat[cells.index.to_numpy()] = cells.to_numpy()

        text = (
            f"Spread {format_count(len(rows), 'line')} over a table of {len(first_rows):,} by "
            f"{len(levels):,}."
        )
        if measures and len(cells) < len(rows):
            text += f" Lines for the same cell were combined by their {combine}."
        if len(measures) > 1:
            text += f" Each line gave its last known value from {measures[0]} to {measures[-1]}."
        left_out = {
            f"no {key}": np.flatnonzero(has_no_key),
            f"its {column_key} has no column": np.flatnonzero(~has_no_key & (column_indices < 0)),
        }
        notices = [Notice(text, "reshaped")]
        notices += [
            Notice(f"Left out {format_count(len(dropped_rows), 'line')}: {reason}.", "lines-left-out")
            for reason, dropped_rows in left_out.items()
            if len(dropped_rows)
        ]
        reasons = [f"A value of {column_key}."] * len(levels)
        return ReshapeResult(
            build_keyed_table(
                table, [key], first_rows, pd.DataFrame(matrix, columns=levels), reasons, notices
            ),
            link,
            left_out,
        )


def _factorize_levels(cells: pd.Series) -> tuple[Any, list[str]]:
    """Return each line's level index, or -1, and the levels in order."""
    import pandas as pd

    codes, values = pd.factorize(cells, sort=cells.dtype != object)
    return codes, [format_level(value) for value in values.tolist()]


def _infer_key_columns(table: Table) -> dict[str, str]:
    """Return two columns that together are a unique key, and whose combinations mostly occur."""
    import pandas as pd

    line_count, names = len(table.frame), table.get_columns("id", "category", "text")
    if len(names) > MAX_KEY_CANDIDATES:
        return {}
    factorized = {name: pd.factorize(table.frame[name], use_na_sentinel=False) for name in names}
    for rows, columns in permutations(names, 2):
        (row_codes, height), (column_codes, width) = (
            (factorized[name][0], len(factorized[name][1])) for name in (rows, columns)
        )
        is_dense = (
            height >= max(MIN_ROWS, width)
            and width > 2
            and line_count <= height * width <= line_count / MIN_DENSITY
        )
        if is_dense and np.bincount(row_codes * width + column_codes).max() == 1:
            return {"rows": rows, "columns": columns}
    return {}
