"""The reader for CSV, TSV and similar text. Regular files go to Arrow or the scanner, others to `repair`."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc

from coterie.arrays import Ints
from coterie.engine.declarations import Settings
from coterie.io.cells import get_text_bytes
from coterie.io.formats.baskets import detect_basket_layout, is_basket_file
from coterie.io.formats.dialect import (
    SUBSTITUTE_SEPARATOR,
    Dialect,
    detect_dialect,
    get_separator_name,
    iterate_lines,
    resolve_separator,
)
from coterie.io.formats.layout import Layout, detect_table_layout
from coterie.io.formats.margins import find_data_region
from coterie.io.formats.raw_table import RawTable
from coterie.io.formats.repair import IrregularReader, parse_head
from coterie.io.formats.sample import HEAD_ROWS, Row, is_comment
from coterie.io.limits import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, check_shape
from coterie.io.lines import Lines, split_cells
from coterie.io.values.numbers import are_plain_numbers
from coterie.messages import InputError, Notice, format_count

_HEAD_CHARACTERS = 1_000_000
_MIN_HEAD_LINES = 12
_TAIL_BYTES = 20_000
# Below both of these, Arrow finishes before the compiled scanner has loaded.
_SCANNED_BYTES, _SCANNED_COLUMNS = 2**25, 5000
# Text with decimal commas is slow to convert, so the scanner pays on files this many times smaller.
_DECIMAL_COMMA_FACTOR = 8


@dataclass(frozen=True)
class _Head:
    """What the first lines of a file determine."""

    separator: str
    dialect: Dialect
    layout: Layout
    header_rows: list[list[str]]
    sample: list[list[str]]
    """The first non-empty data rows."""
    width: int
    """The most frequent length of a data row."""
    skip_rows: int
    data_line: int
    """The index of the first data line."""
    data_offset: int
    rows_per_line: float
    """Below 1 where the data has blank lines or line breaks inside cells."""
    bytes_per_line: float


def read_delimited(name: str, content: bytes, options: Settings) -> RawTable:
    head = _analyse_head(name, content, options)
    layout, dialect = head.layout, head.dialect
    if len(content) / head.bytes_per_line * max(1 / MAX_ROWS, head.width / MAX_CELLS) > 0.25:
        _check_line_count(name, head, content.count(b"\n") or content.count(b"\r"))
    has_long_separator = head.separator != dialect.separator
    if has_long_separator:
        content = content.replace(head.separator.encode(), dialect.separator.encode())

    name_count = len(layout.names or [])
    cells = line_starts = irregular = None
    if head.width >= name_count and _is_standard_dialect(dialect, content):
        if not layout.is_baskets and (scanned := _scan_cells(content, head, options["decimal"])):
            cells, line_starts, decimal_point = scanned
        else:
            cells = _read_regular_cells(content, head)
    unnamed = cells.columns[name_count:] if cells is not None and name_count and not layout.is_baskets else []
    if cells is None or any(column.null_count < len(column) for column in unnamed):
        width = None if layout.is_baskets else name_count or head.width
        irregular = IrregularReader(name, content, head.data_offset, head.data_line + 1, width, head.sample)
        cells, line_starts = irregular.read_cells(dialect), None
    check_shape(name, *cells.shape)
    if has_long_separator:
        # Quoted cells may contain the separator.
        columns = [
            pc.replace_substring(column, dialect.separator, head.separator) for column in cells.columns
        ]
        cells = pa.table(columns, names=cells.column_names)

    region = find_data_region(
        cells, layout, head.header_rows, options["totals"], _count_detached_lines(content)
    )
    separator_name = get_separator_name(head.separator)
    reading = {"format": "text", "separator": separator_name, "skip_rows": head.skip_rows, **region.reading}
    notices = (*layout.notices, *(irregular.build_notices(region.rows) if irregular else ()), *region.notices)
    if line_starts is None:
        return RawTable(region.select_cells(cells), reading, notices)
    indices = dict(zip(region.names, region.columns, strict=True))
    lines = Lines(content, line_starts, dialect.separator, head.width, region.rows, indices)
    reading["scanned_decimal"] = "comma" if decimal_point == "," else "point"
    return RawTable(lines, reading, notices, parsed=region.select_cells(cells))


def check_delimited_size(name: str, first_bytes: bytes, line_count: int, options: Settings) -> None:
    """Raise if a file of `line_count` lines that starts with `first_bytes` exceeds the limits."""
    _check_line_count(name, _analyse_head(name, first_bytes, options), line_count)


def _check_line_count(name: str, head: _Head, line_count: int) -> None:
    width = head.width - all(row[-1:] == [""] for row in head.sample)
    check_shape(name, int((line_count - head.data_line) * head.rows_per_line), width)


def _analyse_head(name: str, content: bytes, options: Settings) -> _Head:
    skipped = options["skip_rows"] or 0
    original_lines = _read_first_lines(name, content, skipped)
    lines = original_lines
    separator = resolve_separator(lines[skipped:], options["separator"])
    if len(separator) > 1:
        lines = [line.replace(separator, SUBSTITUTE_SEPARATOR) for line in lines]
    dialect = detect_dialect(lines[skipped:], separator if len(separator) == 1 else SUBSTITUTE_SEPARATOR)
    rows, starts = parse_head(lines[skipped:], dialect)
    starts = [*(skipped + start for start in starts), len(lines)]
    check_shape(name, 1, max(len(row) - (row[-1:] == [""]) for row in rows))

    is_baskets = options["layout"] == "baskets" or (
        options["layout"] is None and is_basket_file(rows, separator == " ")
    )
    detect_layout = detect_basket_layout if is_baskets else detect_table_layout
    layout = detect_layout(rows, None if options["skip_rows"] is None else 0, options["header"])
    sample = [row for row in rows[layout.data_start :] if "".join(row).strip()]
    header_rows = rows[layout.start : layout.data_start]
    width = Counter(map(len, sample)).most_common(1)[0][0] if sample else 0
    if layout.names is not None:
        names = layout.names
        tabbed_names = lines[starts[layout.start]].strip().split("\t")
        if separator == " " and len(names) != width == len(tabbed_names):
            names = tabbed_names
        follows_comment = layout.start > 0 and is_comment(rows[layout.start - 1])
        layout = _align_names(replace(layout, names=names), sample, follows_comment)
        header_rows = [*header_rows, list(layout.names or [])]
    data_line = starts[min(layout.data_start, len(rows))]
    return _Head(
        separator,
        dialect,
        layout,
        [list(row) for row in dict.fromkeys(map(tuple, header_rows))],
        sample,
        width or len(layout.names or []),
        skip_rows=starts[layout.start],
        data_line=data_line,
        data_offset=sum(len(line.encode()) for line in lines[:data_line]),
        rows_per_line=len(sample) / max(len(lines) - data_line, 1),
        bytes_per_line=sum(map(len, original_lines)) / len(lines),
    )


def _read_first_lines(name: str, content: bytes, skipped: int) -> list[str]:
    lines, size = [], 0
    for line in islice(iterate_lines(content), skipped + HEAD_ROWS):
        if len(line) > MAX_COLUMNS and '"' not in line:
            check_shape(name, 1, max(map(line.count, ",;\t|")))
        lines.append(line)
        size += len(line)
        if size > _HEAD_CHARACTERS and len(lines) >= skipped + _MIN_HEAD_LINES:
            break
    if len(lines) <= skipped:
        raise InputError(
            f"{name} has {format_count(len(lines), 'line')}, so skip_rows={skipped} leaves none.", "skip_rows"
        )
    return lines


def _align_names(layout: Layout, sample: list[list[str]], follows_comment: bool) -> Layout:
    """Remove a comment marker from the names, and add a blank name over a column of row names."""
    names = list(layout.names or [""])
    while len(names) > max(map(len, sample), default=len(names)) and not names[-1].strip():
        names.pop()
    if names[0] == "#" and all(len(row) == len(names) - 1 for row in sample):
        return replace(layout, names=names[1:])
    first_cells = [row[0] for row in sample]
    if follows_comment or not _is_count_name(names, first_cells):
        names[0] = names[0].removeprefix("# ").strip() or names[0]
    lacks_name = all(len(row) == len(names) + 1 for row in sample) and any(row[-1].strip() for row in sample)
    are_row_numbers = first_cells == [str(number) for number in range(1, len(sample) + 1)]
    are_row_names = len(set(first_cells)) == len(sample) and not any(map(str.isdecimal, first_cells))
    if lacks_name and (are_row_numbers or are_row_names):
        notice = Notice("The first column has no name, so it is read as row names.", "row-names")
        return replace(layout, names=["", *names], notices=(*layout.notices, notice))
    return replace(layout, names=names)


def _is_count_name(names: Row, first_cells: list[str]) -> bool:
    """Return whether a leading "# " means "number of". NumPy also writes it as a marker, as in "# x,y"."""
    are_counts = sum(cell.strip().replace(",", "").isdecimal() for cell in first_cells) > len(first_cells) / 2
    is_identifier = re.fullmatch(r"# (\w|\w*[_\d]\w*|id|index|step|time|year)", names[0].strip())
    return (
        any(name.lstrip().startswith("#") for name in names[1:])
        or names[0].startswith("# of ")
        or (are_counts and not is_identifier)
    )


def _count_detached_lines(content: bytes) -> int:
    """Count the lines after the last blank line, unless blank lines are common."""
    lines = content[-_TAIL_BYTES:].rstrip().splitlines()
    blank_indices = [index for index, line in enumerate(lines) if not line.strip()]
    return len(lines) - 1 - blank_indices[-1] if 0 < len(blank_indices) < len(lines) / 4 else 0


def _is_standard_dialect(dialect: Dialect, content: bytes) -> bool:
    if dialect.separator == " " and any(spacing in content for spacing in (b"  ", b"\t", b"\n ")):
        return False
    return dialect == Dialect(dialect.separator) and dialect.separator.isascii()


def _scan_cells(content: bytes, head: _Head, decimal: str | None) -> tuple[pa.Table, Ints, str] | None:
    """Return the cells, the offset of each line and the decimal point; None to use Arrow."""
    separator, width = head.dialect.separator, head.width
    is_wide = width >= _SCANNED_COLUMNS
    if (
        width < 2
        or separator not in ",;|\t "
        or not (is_wide or len(content) * _DECIMAL_COMMA_FACTOR >= _SCANNED_BYTES)
    ):
        return None
    columns = list(zip(*(row for row in head.sample if len(row) == width), strict=True))
    has_commas = separator != "," and decimal != "point" and _has_decimal_point(columns, ",")
    decimal_point = "," if has_commas and not _has_decimal_point(columns, ".") else "."
    if decimal_point == "." and len(content) < _SCANNED_BYTES and not is_wide:
        return None
    is_numeric = [are_plain_numbers(column, decimal_point) for column in columns]
    if not any(is_numeric):
        return None
    from coterie.io.formats.scan import scan_columns

    if not (scanned := scan_columns(content, head.data_offset, separator, decimal_point, is_numeric)):
        return None
    return pa.table(scanned[0], names=list(map(str, range(width)))), scanned[1], decimal_point


def _has_decimal_point(columns: list[tuple[str, ...]], decimal_point: str) -> bool:
    return any(
        decimal_point in next(filter(None, column), "") and are_plain_numbers(column, decimal_point)
        for column in columns
    )


def _read_regular_cells(content: bytes, head: _Head) -> pa.Table | None:
    """Return the cells, if every line has `head.width` of them and no quoted cell spans lines."""
    has_quotes = content.find(b'"', head.data_offset) >= 0
    if has_quotes and head.dialect.separator != " " and content.find(b'" ', head.data_offset) >= 0:
        # Arrow would drop the quotes of a cell such as `"Big" frame`.
        boundary = re.escape(head.dialect.separator.encode()) + rb"\r\n"
        if re.search(rb'"(?<![^%b]")[^"%b]+" +[^ %b]' % (boundary, boundary, boundary), content):
            return None
    text = pa.py_buffer(content).slice(head.data_offset)
    try:
        cells = split_cells(text, head.dialect.separator, max(head.width, 1), has_quotes)
    except pa.ArrowInvalid:
        return None
    if has_quotes:
        for chunk in chain.from_iterable(column.chunks for column in cells.columns):
            characters = get_text_bytes(chunk).tobytes()
            if b"\n" in characters or b"\r" in characters:
                return None
    return cells
