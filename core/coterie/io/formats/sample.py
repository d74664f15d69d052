"""Statistics of a file's first rows, on which the layout decisions are based."""

import re
from collections import Counter
from collections.abc import Sequence

from coterie.io.values.months import MONTH_PATTERN
from coterie.io.values.words import is_missing_word

Row = Sequence[str]

HEAD_ROWS = 200
"""The number of rows in the sample."""
MAX_TITLE_ROWS = 50
_MAX_COLUMNS = 200
_VALUE = re.compile(
    rf"[-+−($€£¥\s]*[.,]?\d[\d.,:/'\s+-]*(e[-+]?\d+|t\d[\d:.+-]*z?|[ap]m)?[-%)$€£¥\s]*"
    rf"|(\d\d?(\.? (de )?|-))?{MONTH_PATTERN}(\.? (de )?|-)\d[\d,:\s]*|[-+]?inf(inity)?",
    re.IGNORECASE,
)
_UNIT = re.compile(r"[(\[].*[)\]]|[%$€£°].{0,2}|\w{1,4}/\w{1,4}|[kmcµ]?[gmls]|eur|usd|years?|units?", re.I)


def is_value(cell: str) -> bool:
    """Return whether `cell` is a number, an amount, a date or a time, in any format."""
    return len(cell) < 40 and _VALUE.fullmatch(cell) is not None


def is_comment(row: Row) -> bool:
    """Return whether `row` is a comment, a code fence, or Excel's separator directive."""
    return bool(row) and row[0].startswith(("# ", "##", "```", "//", "sep="))


def get_cell(row: Row, column: int) -> str:
    return row[column] if column < len(row) else ""


def find_value_columns(rows: Sequence[Row]) -> list[int]:
    """Return the indices of the columns whose cells are mostly values, as opposed to words."""
    columns = []
    for column in range(min(max(map(len, rows), default=0), _MAX_COLUMNS)):
        cells = [get_cell(row, column).strip() for row in rows[:60]]
        flags = [is_value(cell) for cell in cells if not is_missing_word(cell)]
        if flags and sum(flags) >= 0.7 * len(flags):
            columns.append(column)
    return columns


def compute_modal_width(rows: Sequence[Row]) -> int:
    """Return the most frequent length of the non-empty rows; the larger one in a tie."""
    counts = Counter(len(row) for row in rows if row)
    return max(counts, key=lambda width: (counts[width], width), default=0)


class HeadSample:
    """The first rows of a file. Methods take the index of a row."""

    def __init__(self, rows: Sequence[Row], skip_rows: int) -> None:
        self.rows = [[cell.strip() for cell in row[:_MAX_COLUMNS]] for row in rows]
        self.filled_counts = [sum(map(bool, row)) for row in self.rows]
        self.filled_rows = [index for index in range(skip_rows, len(rows)) if self.filled_counts[index]]
        # The lower rows are data, whatever precedes the table.
        lower = self.filled_rows[min(len(self.filled_rows) // 2, MAX_TITLE_ROWS) :]
        self.width = max((self.filled_counts[index] for index in lower), default=0)
        self.value_columns = find_value_columns([self.rows[index] for index in lower])

    def get_rows_below(self, index: int) -> list[list[str]]:
        return [self.rows[later] for later in self.filled_rows if later > index]

    def get_value_cells(self, index: int) -> list[str]:
        """Return the row's non-missing cells in the value columns."""
        cells = (get_cell(self.rows[index], column) for column in self.value_columns)
        return [cell for cell in cells if not is_missing_word(cell)]

    def count_words(self, index: int) -> int:
        """Count the row's words in the value columns."""
        return sum(not is_value(cell) for cell in self.get_value_cells(index))

    def count_distinct_cells(self, index: int) -> int:
        return len(set(self.rows[index]) - {""})

    def has_only_words(self, index: int) -> bool:
        return 0 < self.count_words(index) == len(self.get_value_cells(index))

    def has_new_labels(self, index: int) -> bool:
        """Return whether the row is full, and has an unseen label in each of several categorical columns."""
        columns = list(
            zip(*(row for row in self.get_rows_below(index) if len(row) >= self.width), strict=False)
        )
        flags = [
            cell not in cells
            for cell, cells in zip(self.rows[index], columns, strict=False)
            if len(set(cells)) <= len(cells) / 3
        ]
        return self.count_distinct_cells(index) >= self.width and len(flags) >= 2 and all(flags)

    def is_units_row(self, index: int) -> bool:
        cells = self.get_value_cells(index)
        unit_count = sum(bool(_UNIT.fullmatch(cell)) for cell in cells)
        return self.has_only_words(index) and 2 * unit_count > len(cells)

    def is_title(self, index: int) -> bool:
        cells = self.rows[index]
        return is_comment(cells) or (
            self.filled_counts[index] == 1 < self.width
            and not is_value(next(filter(None, cells)))
            and (len(cells) == 1 or self.count_words(index) == 1)
        )
