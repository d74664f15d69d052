"""The reader for text that Arrow rejects or misreads: ragged lines, multi-line cells and stray quotes."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, zip_longest

import pyarrow as pa

from coterie.arrays import Ints
from coterie.io.formats.dialect import Dialect, iterate_lines
from coterie.io.formats.footers import MAX_FOOTER_ROWS, has_note_syntax
from coterie.io.formats.sample import Row, compute_modal_width, find_value_columns, is_value
from coterie.io.limits import check_shape
from coterie.io.values.words import is_missing_word, quote_cell
from coterie.messages import InputError, Notice, format_count, format_list

_BATCH_CELLS = 1_000_000


class RecordParser:
    """A csv reader that takes a quote literally where it would otherwise merge rows or cells."""

    def __init__(self, dialect: Dialect, sample: Sequence[Row], width: int | None) -> None:
        self.dialect, self.width = dialect, width
        regular = [row for row in sample if len(row) == width]
        self.value_characters = {
            column: set("0123456789.-").union(
                *(row[column] for row in regular if is_value(row[column].strip()))
            )
            for column in find_value_columns(regular)
        }
        self.has_padding = 2 * sum(any(cell[:1] == " " for cell in row) for row in sample) > len(sample)
        self.repaired_lines: list[int] = []

    def parse_lines(
        self, lines: Iterable[str], line_number: int = 1, strict: bool = True
    ) -> Iterator[tuple[int, list[str]]]:
        """Yield each record with the number of its first line. Without `strict`, no quote raises an error."""
        source, pending, consumed = iter(lines), deque[str](), list[str]()

        def feed_lines() -> Iterator[str]:
            while (line := pending.popleft() if pending else next(source, None)) is not None:
                consumed.append(line)
                yield line

        reader = self.dialect.create_reader(feed_lines(), strict=True)
        while True:
            consumed.clear()
            try:
                row = next(reader)
            except StopIteration:
                return
            except csv.Error:
                row = None
            if row is None or len(consumed) > 1 or len(row) != (self.width or len(row)):
                if repaired := self._repair_record(row, consumed):
                    self.repaired_lines.append(line_number)
                    pending.extendleft(reversed(consumed[1:]))
                    del consumed[1:]
                    row = repaired
                    # The previous reader may have exhausted its iterator.
                    reader = self.dialect.create_reader(feed_lines(), strict=True)
                elif row is None:
                    if strict:
                        raise _QuoteError(line_number)
                    row = next(self.dialect.create_reader(consumed))
            yield line_number, row
            line_number += len(consumed)

    def _repair_record(self, row: Row | None, lines: list[str]) -> list[str] | None:
        """Return the cells of the first line, if each of the record's `lines` is a row of its own."""
        if '"' not in lines[0] and "\\" not in lines[0]:
            return None
        if not (first := self._split_line(lines[0])):
            return None
        others = (self._split_line(line) for line in islice(filter(str.strip, lines[1:]), 50))
        if row is None:
            fits = list(map(bool, others))
            return first if sum(fits) >= 0.7 * len(fits) else None
        # The record is valid CSV, so only the content can show that its quotes are literal.
        is_tabular = bool(self.value_characters) or (self.width or 0) > 2 or self.dialect.separator == "\t"
        if not (self.width and is_tabular and self._is_data_row(first)):
            return None
        are_rows = all(other and self._is_data_row(other) and not self._is_prose(other) for other in others)
        return first if are_rows else None

    def _split_line(self, line: str) -> list[str] | None:
        """Split one line into `width` cells, under the first interpretation of its quotes that fits."""
        for dialect in (self.dialect, replace(self.dialect, quoting="backslash")):
            with suppress(csv.Error):
                row = next(dialect.create_reader([line], strict=True))
                if len(row) == (self.width or len(row)):
                    return row
        separator = re.escape(self.dialect.separator)
        # A quoted cell is well formed, or has unescaped quotes inside, or does not exist.
        for quoted_cell in (r'"((?:[^"]|"")*)"', r'"(.*?)"', r"(?!)()"):
            pattern = rf"(?:{quoted_cell}|([^{separator}]*)){separator}"
            matches = re.findall(pattern, line.rstrip("\r\n") + self.dialect.separator)
            row = [inner.replace('""', '"') or _unquote_literal(literal) for inner, literal in matches]
            if len(row) == (self.width or len(row)):
                return row
        return None

    def _is_data_row(self, row: Row) -> bool:
        """Return whether most value columns hold values in the format that they have in the sample."""
        matches = [
            is_missing_word(cell := row[column].strip(' "')) or (is_value(cell) and set(cell) <= characters)
            for column, characters in self.value_characters.items()
        ]
        return not matches or 2 * sum(matches) > len(matches)

    def _is_prose(self, row: Row) -> bool:
        """Return whether a space follows each separator, unlike in the sample."""
        return not self.has_padding and all(cell[:1] == " " for cell in row[1:])


def _unquote_literal(cell: str) -> str:
    """Remove the quotes around a cell with one unescaped quote inside, such as an inch mark."""
    return cell[1:-1] if re.fullmatch(r'"[^"]*"[^"]*"', cell) else cell


def parse_head(lines: list[str], dialect: Dialect) -> tuple[list[list[str]], list[int]]:
    """Return the records of a file's first lines, and the index of the line at which each starts."""
    sample = list(dialect.create_reader(lines))
    if not any('"' in line for line in lines) and len(sample) == len(lines):
        return sample, list(range(len(lines)))
    records = list(
        RecordParser(dialect, sample, compute_modal_width(sample)).parse_lines(lines, 0, strict=False)
    )
    return [row for _, row in records], [index for index, _ in records]


@dataclass
class IrregularReader:
    """Reads the data rows. With a `width`, a longer line is an error and a shorter one is reported."""

    name: str
    content: bytes
    offset: int
    first_line_number: int
    width: int | None
    sample: Sequence[Row]
    _short_lines: dict[int, int] = field(default_factory=dict)
    """The line number of each row that has too few cells, by row index."""
    _repaired_lines: list[int] = field(default_factory=list)

    def read_cells(self, dialect: Dialect) -> pa.Table:
        try:
            return self._build_table(dialect)
        except _QuoteError as error:
            # Some programs escape quotes with a backslash, and many never quote at all.
            for fallback in (replace(dialect, quoting="backslash"), replace(dialect, quoting="none")):
                with suppress(_QuoteError, InputError):
                    return self._build_table(fallback)
            raise InputError(
                f"A quotation mark on line {error.args[0]:,} of {self.name} is not closed where its cell "
                "ends, so the rows after it cannot be separated. Close it or remove it.",
                "open-quote",
            ) from None

    def build_notices(self, data_rows: Ints) -> list[Notice]:
        """Return the notices about the lines read. Short lines count only if they are among `data_rows`."""
        notices = []
        if lines := [f"{line:,}" for line in self._repaired_lines]:
            text = (
                f"A stray quotation mark or an escaped separator on line {format_list(lines, 3)} is read as "
                "text."
            )
            notices.append(Notice(text, "stray-quotes"))
        kept = set(data_rows.tolist()) if self._short_lines else set()
        if lines := [f"{line:,}" for row, line in self._short_lines.items() if row in kept]:
            notices.append(
                Notice(
                    f"{format_count(len(lines), 'line')} ended early (line {format_list(lines, 3)}). "
                    "The cells missing at the end are read as gaps.",
                    "short-rows",
                )
            )
        return notices

    def _build_table(self, dialect: Dialect) -> pa.Table:
        rows = self._iterate_rows(dialect)
        row_count, width = 0, self.width or 1
        parts = [pa.table({str(index): pa.array([], pa.string()) for index in range(width)})]
        while batch := list(islice(rows, max(_BATCH_CELLS // max(width, 20), 100))):
            row_count, width = row_count + len(batch), max(width, *map(len, batch))
            check_shape(self.name, row_count, width)
            columns = ([cell or None for cell in column] for column in zip_longest(*batch))
            parts.append(
                pa.table({str(index): pa.array(cells, pa.string()) for index, cells in enumerate(columns)})
            )
        return pa.concat_tables(parts, promote_options="default")

    def _iterate_rows(self, dialect: Dialect) -> Iterator[list[str]]:
        parser = RecordParser(dialect, self.sample, self.width)
        self._short_lines, self._repaired_lines = {}, parser.repaired_lines
        records = parser.parse_lines(iterate_lines(self.content, self.offset), self.first_line_number)
        row_index = 0
        for line_number, row in records:
            if len(row) < 2 and not "".join(row).strip():
                continue
            if self.width and len(row) > self.width:
                if "".join(row[self.width :]).strip():
                    row = [self._join_note(line_number, row, dialect)]
                del row[self.width :]
            if self.width and len(row) < self.width:
                self._short_lines[row_index] = line_number
            row_index += 1
            yield row

    def _join_note(self, line_number: int, row: Row, dialect: Dialect) -> str:
        """Return an overlong line as one cell if it is a note near the end of the file, and else raise."""
        line = dialect.separator.join(row)
        later_lines = islice(iterate_lines(self.content), line_number + MAX_FOOTER_ROWS, None)
        is_prose = has_note_syntax(row[0]) and all(cell[:1] == " " for cell in row[1:] if cell)
        if is_prose and next(later_lines, None) is None:
            return line
        raise InputError(
            f"Line {line_number:,} of {self.name} has {len(row):,} cells, and the table has "
            f"{format_count(self.width or 0, 'column')}: {quote_cell(line, 80)}. Put quotes around a cell "
            "that contains the separator, or read the file as baskets if each line lists items.",
            "layout",
        )


class _QuoteError(Exception):
    """Holds the number of the line on which the malformed record starts."""
