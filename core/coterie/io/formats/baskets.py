"""Detection of files in which each line lists the items of one basket."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from coterie.io.formats.layout import Layout
from coterie.io.formats.sample import Row, is_comment, is_value
from coterie.messages import Notice, format_count

_NUMBERED_NAME = re.compile(r"(item|product|article|column|col|v)?[\s_]*\d+|items?(\(s\))?", re.IGNORECASE)
# Titles and an occasional short line make a table slightly ragged; baskets differ in length throughout.
_MIN_RAGGED_FRACTION = 0.2
_MIN_MOVING_ITEM_FRACTION = 0.3
_MAX_ITEMS = 500
_MAX_PREAMBLE_LINES = 5
"""Titles and a header are searched for in this many lines."""


def detect_basket_layout(rows: Sequence[Row], skip_rows: int | None, header: bool | None) -> Layout:
    """Return the layout of `rows`. `skip_rows` and `header` override the detection unless they are None."""
    start = skip_rows or 0
    if skip_rows is None:
        # An item can be any text, so a title is recognised only by the header or blank line under it.
        start = _find_header_row(rows) or next(
            (index for index, row in enumerate(rows[:_MAX_PREAMBLE_LINES]) if index and not any(row)), 0
        )
        later_items = {item for row in rows[start:] for item in _get_items(row)}
        start *= all(later_items.isdisjoint(_get_items(row)) for row in rows[:start])
    while start < len(rows) and (not any(rows[start]) or is_comment(rows[start])):
        start += 1
    if header is None:
        header = start < len(rows) and (_has_numbered_names(rows[start]) or _is_count_header(rows[start:]))
    notices = [Notice("Each line is read as a basket: a list of items in no fixed columns.", "baskets")]
    if title_count := sum(map(any, rows[:start])):
        notices.append(
            Notice(f"Passed over {format_count(title_count, 'line')} above the baskets.", "title-rows")
        )
    names = rows[start] if header and start < len(rows) else None
    return Layout(start, start + header, names, tuple(notices), is_baskets=True)


def is_basket_file(rows: Sequence[Row], is_space_separated: bool) -> bool:
    """Return whether lines differ in length, and an item occurs at any position but once per line."""
    lines = [line for row in rows if (line := _get_items(row[:_MAX_ITEMS])) and not is_comment(line)]
    header_index = _find_header_row(lines)
    if header_index is None and _is_count_header(lines):
        header_index = 0
    has_header = header_index is not None
    lines = lines if header_index is None else lines[header_index + 1 :]
    if _has_item_counts(lines):
        lines = [line[1:] for line in lines if line[1:]]
    if len(lines) < 3 or sum("" in line or len(set(line)) < len(line) for line in lines) > len(lines) / 4:
        return False
    items = [item for line in lines for item in line]
    lengths = Counter(map(len, lines))
    is_ragged = 1 - max(lengths.values()) / len(lines) >= _MIN_RAGGED_FRACTION
    if all(map(str.isdecimal, items)) and not has_header:
        # Mining benchmarks list item numbers in ascending order, and some have baskets of one size.
        is_sorted = all(int(left) < int(right) for line in lines for left, right in pairwise(line))
        has_repeats = len(set(items)) < len(items) / 4
        return is_ragged or (is_space_separated and is_sorted and min(lengths) >= 5 and has_repeats)
    if all(line == lines[0] for line in lines) and len(lines[0]) > 1 and not any(map(is_value, lines[0])):
        # No table repeats its header in every row.
        return True
    if not is_ragged or sum(map(is_value, items)) > len(items) / 3:
        return False
    positions = defaultdict(set)
    for line in lines:
        for position, item in enumerate(line):
            positions[item].add(position)
    later_items = {item for line in lines[1:] for item in line}
    has_table_header = not has_header and len(lines[0]) == max(lengths) and later_items.isdisjoint(lines[0])
    moving_count = sum(len(positions[item]) > 1 for item in items)
    return not has_table_header and moving_count >= _MIN_MOVING_ITEM_FRACTION * len(items)


def _get_items(row: Row) -> list[str]:
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _has_item_counts(rows: Sequence[Row]) -> bool:
    """Return whether every line starts with the number of its items, and that number varies."""
    lines = list(filter(None, map(_get_items, rows)))
    return len(set(map(len, lines))) > 1 and all(line[0] == str(len(line) - 1) for line in lines)


def _is_count_header(rows: Sequence[Row]) -> bool:
    return len(rows) > 3 and _has_item_counts(rows[1:]) and not _has_item_counts(rows)


def _find_header_row(rows: Sequence[Row]) -> int | None:
    """Return the header's index. Baskets of items such as "item 7" match too, but on several lines."""
    matches = [index for index, row in enumerate(rows[:_MAX_PREAMBLE_LINES]) if _has_numbered_names(row)]
    return matches[0] if matches[:1] == [0] or len(matches) == 1 else None


def _has_numbered_names(row: Row) -> bool:
    """Return whether `row` is like "Item 1, Item 2". Bare numbers may be item numbers, and do not count."""
    cells = _get_items(row)
    return len(cells) > 1 and all(_NUMBERED_NAME.fullmatch(cell) and not cell.isdecimal() for cell in cells)
