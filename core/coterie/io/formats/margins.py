"""Selection of a table's data rows and columns. Every row that is left out is reported in a notice."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coterie.arrays import Bools, Ints
from coterie.io.cells import is_text, make_unique_names, take_rows
from coterie.io.formats.footers import count_footer_rows, read_row_texts
from coterie.io.formats.layout import Layout
from coterie.io.formats.sample import Row, get_cell
from coterie.io.formats.totals import find_total_rows
from coterie.io.values.words import quote_cell
from coterie.messages import Notice, format_count, format_list


@dataclass(frozen=True)
class DataRegion:
    rows: Ints
    columns: list[int]
    names: list[str]
    """A unique name for each of `columns`."""
    reading: dict[str, Any]
    """The read options that select the same region again."""
    notices: tuple[Notice, ...]

    def select_cells(self, cells: pa.Table) -> pa.Table:
        return take_rows(cells.select(self.columns), self.rows).rename_columns(self.names)


def find_data_region(
    cells: pa.Table, layout: Layout, header_rows: Sequence[Row], totals: bool | None, detached_count: int = 0
) -> DataRegion:
    """Return the data among `cells`, which holds text or plain numbers.

    With `totals=False`, totals and footers are kept; with True, the last row is a total whatever its values.
    The last `detached_count` rows follow a blank line that has no row in `cells`.
    """
    names = [get_cell(layout.names or [], column).strip() for column in range(cells.num_columns)]
    columns = [index for index, name in enumerate(names) if name or not _match_cells(cells[index], "").all()]
    cells = cells.select(columns)
    is_empty = _match_rows(cells, [""] * len(columns))
    is_repeat = np.zeros(len(cells), bool)
    for row in header_rows:
        is_repeat |= _match_rows(cells, [get_cell(row, column).strip() for column in columns]) & ~is_empty
    rows: Ints = np.flatnonzero(~(is_empty | is_repeat))
    notices = []
    if is_empty.any():
        notices.append(Notice(f"Passed over {format_count(int(is_empty.sum()), 'empty row')}.", "empty-rows"))
    if is_repeat.any():
        repeats = format_count(int(is_repeat.sum()), "repeat")
        notices.append(
            Notice(f"Passed over {repeats} of the column names among the rows.", "repeated-header")
        )

    row_count = len(rows)
    if totals is not False and row_count:
        if len(empty_rows := np.flatnonzero(is_empty[: rows[-1]])) and len(empty_rows) < row_count / 4:
            detached_count = max(detached_count, int(np.count_nonzero(rows > empty_rows[-1])))
        rows = _drop_footer(cells, rows, layout.is_baskets, detached_count, notices)
    reading: dict[str, Any] = {
        "header": layout.names is not None,
        "layout": "baskets" if layout.is_baskets else "table",
    }
    if layout.is_baskets:
        if _has_count_column(cells, rows):
            columns = columns[1:]
            notices.append(
                Notice("The first column counts each basket's items, so it is left out.", "item-counts")
            )
    elif totals is not False and row_count:
        rows = _drop_comments(cells, rows, notices)
        total_rows = np.union1d(find_total_rows(cells, rows), rows[-1:] if totals else rows[:0])
        if len(total_rows):
            notices.append(_describe_totals(cells, total_rows, rows))
            if total_rows[-1] == rows[-1]:
                reading["totals"] = True
            rows = np.setdiff1d(rows, total_rows, assume_unique=True)
    if len(rows) == row_count:
        reading["totals"] = False
    names = make_unique_names(
        [names[index] for index in columns], stem="item" if layout.is_baskets else "column"
    )
    return DataRegion(rows, columns, names, reading, tuple(notices))


def _drop_footer(
    cells: pa.Table, rows: Ints, is_baskets: bool, detached_count: int, notices: list[Notice]
) -> Ints:
    if is_baskets:
        # A basket of one item is as sparse as a note, and an item can be any text.
        count = int(read_row_texts(cells, rows[-1:])[0][0] == "```")
    else:
        count = count_footer_rows(cells, rows, detached_count)
    if not count:
        return rows
    first = quote_cell(" ".join(filter(None, read_row_texts(cells, rows[-count:][:1])[0])))
    if count == 1:
        notices.append(Notice(f"Passed over the note under the table, {first}.", "footer"))
    else:
        notices.append(Notice(f"Passed over {count} lines of notes under the table, from {first}.", "footer"))
    return rows[:-count]


def _drop_comments(cells: pa.Table, rows: Ints, notices: list[Notice]) -> Ints:
    """Remove the rows that hold only a "# " comment, unless data rows start that way too."""
    if cells.num_columns < 2 or not is_text(cells[0]):
        return rows
    has_marker = pc.starts_with(cells[0], "# ").fill_null(False).to_numpy()[rows]
    if not has_marker.any() or has_marker.all():
        return rows
    texts = read_row_texts(cells, rows[has_marker])
    if any(any(row[1:]) for row in texts):
        return rows
    text = (
        f"Passed over {format_count(len(texts), 'comment')} among the rows, starting with "
        f"{quote_cell(texts[0][0])}."
    )
    notices.append(Notice(text, "comment-rows"))
    return rows[~has_marker]


def _describe_totals(cells: pa.Table, total_rows: Ints, rows: Ints) -> Notice:
    if total_rows.tolist() == [rows[-1]]:
        return Notice("The last row is a total of the others, so it is left out.", "totals-row")
    labels = [quote_cell(next(filter(None, row), "")) for row in read_row_texts(cells, total_rows)]
    verb = "sums up other rows, so it is" if len(labels) == 1 else "sum up other rows, so they are"
    return Notice(
        f"{format_count(len(labels), 'row')} {verb} left out: {format_list(labels, 4)}.", "totals-row"
    )


def _has_count_column(cells: pa.Table, rows: Ints) -> bool:
    """Return whether the first column holds the number of filled cells in the rest of each row."""
    if cells.num_columns < 2 or len(rows) < 3 or not read_row_texts(cells, rows[:1])[0][0].isdecimal():
        return False
    counts = np.zeros(len(cells), int)
    for column in cells.columns[1:]:
        counts += ~_match_cells(column, "")
    is_count = pc.equal(pc.utf8_trim_whitespace(cells[0]), pa.array(counts).cast(pa.string())).fill_null(
        False
    )
    return bool(is_count.to_numpy()[rows].mean() >= 0.98 and np.ptp(counts[rows]) > 0)


def _match_cells(column: pa.ChunkedArray, text: str) -> Bools:
    if not is_text(column):
        return np.isnan(column.to_numpy()) & (text == "")
    return pc.equal(pc.utf8_trim(column, " \t\xa0\ufeff\x1a\0").fill_null(""), text).to_numpy()


def _match_rows(cells: pa.Table, expected: Row) -> Bools:
    is_match = np.ones(len(cells), bool)
    for index, text in enumerate(expected):
        is_match &= _match_cells(cells.column(index), text)
        if not is_match.any():
            break
    return is_match
