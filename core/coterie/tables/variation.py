"""Checking that a table holds anything to analyse, whatever the settings."""

from coterie.messages import InputError, format_count
from coterie.tables.table import Table


def require_variation(table: Table) -> None:
    frame = table.frame
    if len(frame) < 2:
        raise InputError(
            f"{table.name} has {format_count(len(frame), 'row')}. It takes at least two to compare.",
            "too-few-rows",
        )
    if not table.baskets and not any(frame[name].nunique() > 1 for name in frame.columns):
        raise InputError(f"Nothing varies in {table.name}: every row is the same.", "nothing-varies")
