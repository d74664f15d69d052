"""Detection of the title rows, the header and the first data row among a file's first rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from coterie.io.formats.headers import extend_header_upwards, find_header_end, join_header_rows
from coterie.io.formats.sample import MAX_TITLE_ROWS, HeadSample, Row, compute_modal_width, is_value
from coterie.io.values.months import MONTH_PATTERN
from coterie.io.values.words import quote_cell
from coterie.messages import Notice, format_count

_YEAR = re.compile(r"(19|20)\d\d")
_PERIOD = re.compile(rf"^\d+[-/]\d|(?<![a-z]){MONTH_PATTERN}(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    start: int
    """The index of the table's first row: its header, if it has one."""
    data_start: int
    """The index of the first data row."""
    names: Row | None = None
    """The column names, or None without a header."""
    notices: tuple[Notice, ...] = ()
    is_baskets: bool = False


def detect_table_layout(rows: Sequence[Row], skip_rows: int | None, header: bool | None) -> Layout:
    """Return the layout of `rows`. `skip_rows` and `header` override the detection unless they are None."""
    head = HeadSample(rows, skip_rows or 0)
    if not head.filled_rows:
        return Layout(len(rows), len(rows))
    start = head.filled_rows[0] if skip_rows is not None else _find_table_start(head)
    if header is None:
        header = _is_header(head, start)
    if skip_rows is None:
        if header:
            start = extend_header_upwards(head, start)
        else:
            start = next((index for index in head.filled_rows if not head.is_title(index)), start)
    notices = []
    if titles := [index for index in head.filled_rows if index < start]:
        notices.append(_describe_skipped_rows(head, titles, "above the table", "title-rows"))
    if not header:
        notices.append(Notice("The first row is read as data, so the columns are numbered.", "no-header"))
        return Layout(start, start, None, tuple(notices))

    data_start = find_header_end(head, start)
    lower = [index for index in range(start + 1, data_start) if "".join(head.rows[index]).strip("-:=")]
    candidates = [
        join_header_rows([rows[index] for index in (start, *lower[:count])])
        for count in range(len(lower) + 1)
    ]
    # Lower rows are part of the names only down to the last one that adds a distinct name.
    depth = max(range(len(candidates)), key=lambda count: len(set(candidates[count]) - {""}))
    names = candidates[depth] if depth else rows[start]
    annotations = [
        index for index in head.filled_rows if start < index < data_start and index not in lower[:depth]
    ]
    if depth:
        notices.append(Notice(f"The column names are joined from {depth + 1} rows.", "header-rows"))
    if annotations:
        location = "of units or notes under the column names"
        notices.append(_describe_skipped_rows(head, annotations, location, "units-row"))
    return Layout(start, data_start, names, tuple(notices))


def _describe_skipped_rows(head: HeadSample, indices: list[int], location: str, code: str) -> Notice:
    first = quote_cell(" ".join(filter(None, head.rows[indices[0]])))
    return Notice(
        f"Passed over {format_count(len(indices), 'line')} {location}, starting with {first}.", code
    )


def _find_table_start(head: HeadSample) -> int:
    if (start := _find_header_under_prose(head)) is not None:
        return start
    counts = head.filled_counts
    early = head.filled_rows[:MAX_TITLE_ROWS]
    wide = [index for index in early if 2 * counts[index] > head.width] or early
    # Only the last of several comments can be the header.
    wide = [
        index
        for index, following in pairwise([*wide, wide[-1]])
        if not (head.is_title(index) and (head.is_title(following) or head.has_only_words(following)))
    ] or wide
    start = wide[0]
    for index in wide[1:12]:
        if head.rows[index] == head.rows[start]:
            break
        if _is_better_header(head, index, start):
            start = index
    sparse = [index for index in early if index < start and head.count_words(index) and counts[index] > 1]
    return sparse[-1] if sparse and not _is_header(head, start) else start


def _find_header_under_prose(head: HeadSample) -> int | None:
    """Return the row of names directly above the data, if lines of text of unequal lengths precede it."""
    early = head.filled_rows[:MAX_TITLE_ROWS]
    width = compute_modal_width(head.rows)
    fits = [len(head.rows[index]) == width == head.filled_counts[index] for index in early]
    for position in range(3, len(early) - 1):
        index, following = early[position : position + 2]
        if fits[position] and head.get_value_cells(following) and not head.count_words(following):
            lengths = {len(head.rows[above]) for above in early[:position]}
            follows_names = fits[position - 1] and all(
                cell[0].isalpha() for cell in head.rows[early[position - 1]]
            )
            is_header = head.has_only_words(index) and not head.is_units_row(index) and not follows_names
            return index if is_header and len(lengths - {width}) > 1 else None
    return None


def _is_better_header(head: HeadSample, index: int, current: int) -> bool:
    """Return whether row `index` is the header, and the earlier row `current` is a note above it."""
    counts = head.filled_counts
    # Export details, or a row of group labels, hold fewer distinct names than the header.
    gain = head.count_distinct_cells(index) - head.count_distinct_cells(current)
    follows_blank = not counts[index - 1]
    if not head.value_columns and index <= current + 3 and head.has_new_labels(index):
        return gain > 0 or _is_note_above(head, current, index)
    if not head.has_only_words(index) or head.is_units_row(index):
        return follows_blank and not head.value_columns and counts[current] <= 2 and gain > 0
    if index <= current + 3 and _is_note_above(head, current, index):
        return True
    is_adjacent = all(head.has_only_words(above) or counts[above] <= 2 for above in range(index))
    is_complete = head.has_only_words(current) and counts[current] >= max(head.width - 1, 3)
    has_repeats = head.count_distinct_cells(current) < counts[current]
    return is_adjacent and (not is_complete or has_repeats) and (gain > 0 or (follows_blank and gain == 0))


def _is_note_above(head: HeadSample, upper: int, lower: int) -> bool:
    """Tell a note over the names from names over descriptions, where both rows fill the table's width."""
    note, names = (list(filter(None, head.rows[index])) for index in (upper, lower))
    if head.count_distinct_cells(lower) < head.width or any(name.startswith("{") for name in names):
        return False
    if any(
        not head.has_only_words(index) for index in range(upper + 1, lower) if head.filled_counts[index] > 2
    ):
        return False
    if (
        lower > upper + 1
        and 2 * head.filled_counts[lower - 1] <= head.width
        and head.count_words(lower - 1) < 2
    ):
        # Descriptions would follow their names directly, or after a row of units.
        return True
    if sum(map(len, names)) > 1.5 * sum(map(len, note)):
        return False
    has_label = note[0].endswith(":") or ": " in note[0]
    has_one_value = sum(map(is_value, note)) == 1
    is_sentence = (
        " " in note[0] and note[0][0].isupper() and 2 * sum(cell[0].islower() for cell in note) >= len(note)
    )
    continues_title = (
        upper > 0 and head.filled_counts[upper - 1] > 0 and all(name[0].isupper() for name in names)
    )
    is_shorter = sum(map(len, names)) < sum(map(len, note))
    return has_label or has_one_value or is_sentence or (continues_title and is_shorter)


def _is_header(head: HeadSample, index: int) -> bool:
    cells, below = head.rows[index], head.get_rows_below(index)
    if not below:
        return not all(map(is_value, filter(None, cells)))
    if word_count := head.count_words(index):
        # One stray word among values that no header would hold leaves the row as data.
        values = list(filter(is_value, head.get_value_cells(index)))
        are_integers = len(set(values)) == len(values) and all(map(str.isdecimal, values))
        return word_count > 1 or len(values) < 3 or are_integers or _is_sequence(values, min_length=3)
    if values := head.get_value_cells(index):
        if all(map(_YEAR.fullmatch, values)) and head.has_only_words(index + 1):
            # Years that group the columns which the next row names.
            return True
        has_blank_corner = not cells[0] and all(cells[1:]) and all(other[0] for other in below)
        if has_blank_corner and len(set(values)) == len(values) > 2 and not is_value(below[0][0]):
            return True
        last_rows = [later for later in head.filled_rows[-20:] if later > index]
        sequence_count = sum(_is_sequence(head.get_value_cells(later)) for later in last_rows)
        return _is_sequence(values) and sequence_count <= len(last_rows) / 4
    # In a table of words only, names are the cells that never recur in their own column.
    others = [other for other in below if other != cells]
    recurring_count = sum(
        any(other[column : column + 1] == [cell] for other in others)
        for column, cell in enumerate(cells)
        if cell
    )
    return 2 * recurring_count <= head.filled_counts[index]


def _is_sequence(cells: list[str], min_length: int = 10) -> bool:
    """Return whether the values could name columns: years, 0 1 2 3, wavelengths or consecutive dates."""
    if len(cells) < 2 or len(set(cells)) < len(cells):
        return False
    try:
        numbers = [float(cell) for cell in cells]
    except ValueError:
        return len(cells) > 2 and all(map(_PERIOD.search, cells))
    steps = [after - before for before, after in pairwise(numbers)]
    if not (min(steps) > 0 or max(steps) < 0):
        return False
    are_indices = cells == [str(position) for position in range(len(cells))]
    are_years = all(map(_YEAR.fullmatch, cells))
    return are_indices or are_years or len(cells) >= min_length or (len(cells) >= 5 and len(set(steps)) == 1)
