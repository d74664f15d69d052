"""Removing rows that repeat another."""

from coterie.engine.declarations import Param, Settings
from coterie.messages import Notice, format_count, format_list
from coterie.tables.reshaping.base import (
    Reshape,
    ReshapeResult,
    declare_column_param,
    keep_rows,
)
from coterie.tables.table import Table


class Deduplicate(Reshape):
    id = "deduplicate"
    title = "Remove duplicate rows"
    summary = "Keeps one of each set of rows that have the same values."
    position = 8
    keeps_ids = keeps_columns = True
    params = (
        declare_column_param(
            "columns",
            "Compare only",
            "Default: every column, but the one that names a row's file.",
            multiple=True,
        ),
        Param("keep", "Keep", str, "first", "Which of the same rows stays.", choices=("first", "last")),
    )

    def apply(self, table: Table, settings: Settings) -> ReshapeResult:
        names = settings["columns"] or [
            name for name in table.roles if name != table.reading.get("source_column")
        ]
        is_duplicate = table.frame.duplicated(names, keep=settings["keep"]).to_numpy()
        other = "an earlier" if settings["keep"] == "first" else "a later"
        reason = f"the same {format_list(names) + ' ' if settings['columns'] else ''}as {other} row"
        text = f"Removed {int(is_duplicate.sum()):,} of {format_count(len(is_duplicate), 'row')}: {reason}."
        return keep_rows(table, ~is_duplicate, Notice(text, "reshaped"), f"a duplicate: {reason}")
