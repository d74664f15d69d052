"""Detection of the notes under a table. A last row with missing values is data unless its text is a note."""

import re
from collections.abc import Sequence

import pandas as pd
import pyarrow as pa

from coterie.arrays import Ints
from coterie.io.cells import take_rows
from coterie.io.formats.sample import Row, find_value_columns, is_value
from coterie.io.values.words import is_missing_word

MAX_FOOTER_ROWS = 100
_CONTEXT_ROWS = 200
_MAX_COLUMNS = 50
_NUMBER = re.compile(r"\s\d")
# Each marks a note only in a column whose data cells do not match it.
_NOTE_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"```|[#*†‡©]|//|[-=_]{3}",
        r"(\(?\w{1,2}\)|\[\w{1,2}\]|\d{1,2}[./]|[¹²³]) \S",
        r"\(?\d[\d,]* (rows?|records?)\b",
        r"[^\W\d][^:]{1,30}(:( |$)|：)|https?://",
        r"(\S+ ){3,}(?-i:[^\sA-Z])\S*\.$",
        r"(sources?|notes?|generated|exported)\b.* ",
    )
]


def has_note_syntax(cell: str) -> bool:
    return any(pattern.match(cell) for pattern in _NOTE_PATTERNS)


def read_row_texts(cells: pa.Table, rows: Ints) -> list[Row]:
    """Return the first columns of `rows` as trimmed text, with "" for a missing value."""
    columns = take_rows(cells.select(range(min(cells.num_columns, _MAX_COLUMNS))), rows).columns
    texts = [
        ["" if pd.isna(cell) else str(cell).strip() for cell in column.to_pylist()] for column in columns
    ]
    return list(zip(*texts, strict=True))


def count_footer_rows(cells: pa.Table, rows: Ints, detached_count: int) -> int:
    """Count the notes at the end of `rows`, whose last `detached_count` follow a blank line."""
    if len(rows) < 2 or not cells.num_columns:
        return 0
    [last] = read_row_texts(cells, rows[-1:])
    if len(last) == 1:
        return int(last[0] == "```")
    if all(last) and any(map(is_value, last)) and not has_note_syntax(last[0]):
        return 0
    texts = read_row_texts(cells, rows[-(MAX_FOOTER_ROWS + _CONTEXT_ROWS) :])
    value_columns = find_value_columns([row for row in texts if 2 * sum(map(bool, row)) > len(row)])
    start = len(texts)
    while start > max(1, len(texts) - MAX_FOOTER_ROWS) and _is_sparse(texts[start - 1], value_columns):
        start -= 1
    # Everything under the first note is part of the footer.
    for index in range(start, len(texts)):
        is_detached = len(texts) - index <= detached_count
        if _is_note(texts[index], texts[:start], value_columns, is_detached):
            return len(texts) - index
    return 0


def _has_values(row: Row, value_columns: list[int]) -> bool:
    """Return whether the value columns hold values, as opposed to nothing or to words with a stray number."""
    flags = [is_value(row[column]) for column in value_columns if not is_missing_word(row[column])]
    return 3 * sum(flags) > len(flags)


def _is_sparse(row: Row, value_columns: list[int]) -> bool:
    """Return whether `row` holds too little to be certainly data."""
    filled = list(filter(None, row))
    if len(filled) <= 1:
        return True
    has_values = not value_columns or _has_values(row, value_columns)
    return (
        not has_values
        or (len(filled) < len(row) and has_note_syntax(filled[0]))
        or (len(filled) == 2 < len(row) - 1)
    )


def _is_note(row: Row, data_rows: Sequence[Row], value_columns: list[int], is_detached: bool) -> bool:
    """Return whether the first cell of a sparse row is foreign to its column."""
    column, cell = next(((column, cell) for column, cell in enumerate(row) if cell), (0, ""))
    above = [other[column] for other in data_rows if other[column]]
    if not cell or cell in above or is_value(cell):
        return False
    if any(pattern.match(cell) and not any(map(pattern.match, above)) for pattern in _NOTE_PATTERNS):
        return True
    if is_missing_word(cell):
        return False
    has_values = _has_values(row, value_columns)
    filled_count, word_count = sum(map(bool, row)), len(cell.split())
    if column in value_columns:
        return not has_values and (column == 0 or word_count >= 3) and (filled_count != 2 or word_count > 1)
    if has_values:
        return False
    max_word_count = max((len(other.split()) for other in above), default=0)
    is_categorical = len(set(above)) <= len(above) / 3
    has_number = bool(_NUMBER.search(cell)) and not any(map(_NUMBER.search, above))
    is_title_case = 2 * sum(word[0].isupper() for word in cell.split()) >= word_count and word_count <= 8
    # A name may be a few words longer than the others; a level of a category may not.
    return (
        (is_detached and (filled_count == 1 or word_count > max_word_count))
        or (word_count >= max(2 * max_word_count + 1, 5) and not is_title_case)
        or (word_count >= max_word_count + 2 and has_number)
        or (is_categorical and word_count >= 3 and (word_count > max_word_count or len(set(above)) == 1))
        # Chinese, Japanese and Thai are written without spaces.
        or (
            not cell.isascii() and len(cell) > max(3 * max(map(len, above), default=0), 12) and word_count < 3
        )
    )
