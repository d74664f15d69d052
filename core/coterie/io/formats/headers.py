"""Headers of several rows: group labels, survey questions, units and export metadata."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile
from operator import not_

from coterie.io.formats.sample import HeadSample, Row, get_cell, is_comment, is_value
from coterie.io.values.words import is_missing_word

MAX_HEADER_ROWS = 4
# With fewer data rows, a level that occurs once is no evidence of a header.
_MIN_DATA_ROWS = 8
_PERIOD = re.compile(r"(19|20)\d\d([-/]\d\d?|[-/](19|20)\d\d)?")


def extend_header_upwards(head: HeadSample, start: int) -> int:
    """Return the header's first row: above `start` if the rows there disambiguate its names."""
    bottom = start
    table_rows = [head.rows[bottom], *head.get_rows_below(bottom)[:10]]
    width = max((column + 1 for row in table_rows for column, cell in enumerate(row) if cell), default=0)
    while start > 0 and bottom - start < MAX_HEADER_ROWS - 1:
        above = head.rows[start - 1]
        # A single cell in the first column is a title.
        if is_comment(above) or not any(above[1:]) or any(above[width + 1 :]):
            break
        before, after = (join_header_rows(head.rows[top : bottom + 1])[:width] for top in (start, start - 1))
        if len(set(after) - {""}) <= len(set(before) - {""}) or find_header_end(head, start - 1) <= bottom:
            break
        start -= 1
    return start


def find_header_end(head: HeadSample, start: int) -> int:
    """Return the index of the first row after the header that begins at `start`."""
    end = start + 1
    while end < len(head.rows) - 1:
        if _is_annotation_row(head, end) or _is_subheader(head, start, end):
            end += 1
        elif _is_metadata_row(head, end + 1):
            # Qualtrics writes the questions between the names and a row of JSON.
            end += 2
        else:
            break
    return end


def join_header_rows(rows: Sequence[Row]) -> list[str]:
    """Return one name per column. A lower row contributes only where a name is still blank or repeated."""
    width = max(map(len, rows))
    levels = [[get_cell(row, column).strip() for column in range(width)] for row in rows]
    names = [""] * width
    for depth, labels in enumerate(levels):
        for column in range(1, width):
            # A merged cell is saved as its label followed by blanks.
            has_child = any(lower[column] for lower in levels[depth + 1 :])
            if not labels[column] and has_child and names[column] == names[column - 1]:
                labels[column] = labels[column - 1]
        counts = Counter(names)
        names = [
            name if (name and counts[name] == 1) or name == label else f"{name} {label}".strip()
            for name, label in zip(names, labels, strict=True)
        ]
    return names


def _is_annotation_row(head: HeadSample, index: int) -> bool:
    """Return whether the row holds units, types, questions or a rule. One stray word is not enough."""
    is_rule = len(text := "".join(head.rows[index])) > 1 and not text.strip("-:=")
    return (
        is_rule
        or head.is_units_row(index)
        or (head.has_only_words(index) and head.count_words(index) >= 2)
        or _is_metadata_row(head, index)
    )


def _is_metadata_row(head: HeadSample, index: int) -> bool:
    """Return whether every cell of the row is a JSON object, unlike those of the next row."""
    flags = [
        len(row) > 1 and all(cell.startswith("{") and cell.endswith("}") for cell in row if cell) and any(row)
        for row in head.rows[index : index + 2]
    ]
    return flags == [True, False] and index < len(head.rows) - 1 and head.filled_counts[index] > 1


def _is_subheader(head: HeadSample, start: int, index: int) -> bool:
    """Return whether the row's cells label their columns and do not occur in them as data."""
    row, below = head.rows[index], head.get_rows_below(index)
    if index - start >= MAX_HEADER_ROWS or not any(row) or len(below) < 2:
        return False
    columns = [[get_cell(other, column) for other in below] for column in range(len(row))]
    label_count = 0
    for column, (cell, cells) in enumerate(zip(row, columns, strict=True)):
        if is_missing_word(cell):
            continue
        if column in head.value_columns:
            is_period = _PERIOD.fullmatch(cell) and 2 * sum(map(bool, map(_PERIOD.match, cells))) < len(cells)
            if is_value(cell) and not is_period:
                return False
            label_count += 1
        elif set(cells) == {cell, ""}:
            # The column of a checkbox holds its own label or nothing.
            label_count += not get_cell(head.rows[start], column) and not row[0]
        elif cell in cells:
            return False
        else:
            label_count += len(below) >= _MIN_DATA_ROWS and len(set(cells)) <= len(cells) / 3
    # The key column is named once, in either row, and every data row fills it.
    keys = list(dropwhile(not_, columns[0][:MAX_HEADER_ROWS])) + columns[0][MAX_HEADER_ROWS:]
    names = join_header_rows(head.rows[start:index])
    lacks_key = not row[0] and all(keys)
    supplies_key = bool(row[0]) and not names[0]
    joined = join_header_rows(head.rows[start : index + 1])
    added_name_count = len(set(joined) - {""}) - len(set(names) - {""})
    if supplies_key and head.filled_counts[index] == 1:
        # pandas writes the name of the index on a row of its own, under a header of several rows.
        return index - start > 1
    if added_name_count > supplies_key and label_count >= 2:
        return True
    if any(map(is_value, head.get_value_cells(index))):
        return False
    has_unique_keys = len(below) >= _MIN_DATA_ROWS and len(set(keys)) > 0.9 * len(keys)
    return label_count >= 3 or (lacks_key and has_unique_keys and label_count >= 1)
