"""Whether a table is mainly text, and which column holds it."""

from coterie.messages import InputError
from coterie.tables.table import Table

MAX_OTHER_COLUMNS = 3
SAMPLE_ROWS = 2000


def is_mainly_text(table: Table) -> bool:
    """Return whether the table has free text and, besides dates, only a few columns such as a rating."""
    others = table.get_columns("number", "category", "vector")
    return (
        bool(table.get_columns("text"))
        and len(others) <= MAX_OTHER_COLUMNS
        and not table.get_columns("vector")
    )


def find_text_column(table: Table) -> str:
    """Return the column of free text with the most in it or, if there is none, any column of words."""
    names = table.get_columns("text") or [
        name
        for name in table.get_columns("id", "category")
        if getattr(table.frame[name].dtype, "categories", table.frame[name]).dtype == "str"
        and table.frame[name].dropna().head(SAMPLE_ROWS).astype("str").map(_has_letter).any()
    ]
    if not names:
        raise InputError(f"{table.name} has no column of text.", "no-text")
    sample = table.frame[names].iloc[:: len(table.frame) // SAMPLE_ROWS + 1]
    return max(names, key=lambda name: sample[name].drop_duplicates().astype("str").str.len().sum())


def _has_letter(text: str) -> bool:
    return any(map(str.isalpha, text))
