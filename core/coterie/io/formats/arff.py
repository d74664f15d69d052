"""The reader for Weka's ARFF, dense and sparse. SciPy's takes neither sparse rows nor string attributes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from coterie.io.cells import make_unique_names
from coterie.io.formats.dialect import iterate_lines
from coterie.io.formats.raw_table import RawTable
from coterie.io.limits import check_shape
from coterie.messages import InputError

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_CELL = re.compile(rf"\s*({_QUOTED}|[^,\t]*?)\s*(?:[,\t]|$)")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_SPACED_CELL = re.compile(rf"{_QUOTED}|[^,\s]+")
_SPARSE_CELL = re.compile(rf"(\d+)\s+({_QUOTED}|[^,}}\s]+)")
# Outside quotes, % starts a comment, except at the end of a value such as 50% or 10%-20%.
_QUOTED_OR_COMMENT = re.compile(rf"({_QUOTED})|(?:(?<!\d)%|%(?!\s*(?:[-,}}]|$))).*")
# Java's SimpleDateFormat fields, as strptime directives.
_DATE_DIRECTIVES = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "dd": "%d",
    "d": "%d",
    "DDD": "%j",
    "D": "%j",
    "EEEE": "%A",
    "EEE": "%a",
    "HH": "%H",
    "H": "%H",
    "hh": "%I",
    "h": "%I",
    "mm": "%M",
    "m": "%M",
    "ss": "%S",
    "s": "%S",
    "SSS": "%f",
    "a": "%p",
}
# SimpleDateFormat places a two-digit year at most this many years in the future.
_MAX_YEARS_AHEAD = 20


@dataclass(frozen=True)
class _Attribute:
    name: str
    levels: list[str]
    date_format: str | None


def is_arff(content: bytes) -> bool:
    return bool(re.match(rb"(?:\s|%[^\r\n]*+)*+@relation\s", content, re.IGNORECASE))


def read_arff(name: str, content: bytes) -> RawTable:
    lines = _iterate_statements(content)
    attributes = []
    for _, line in lines:
        if line.lower().startswith("@data"):
            break
        if match := _ATTRIBUTE.match(line):
            attributes.append(_parse_attribute(match[1], match[2]))
    check_shape(name, max(content.count(b"\n") - len(attributes), 0), len(attributes))
    # A sparse row omits zeros, and the zero of a nominal attribute is its first level.
    zeros = {str(index): (attribute.levels or ["0"])[0] for index, attribute in enumerate(attributes)}
    rows = []
    for line_number, line in lines:
        if line.startswith("{"):
            row = list(
                (zeros | {index: _unquote_cell(cell) for index, cell in _SPARSE_CELL.findall(line)}).values()
            )
        else:
            row = _split_cells(re.sub(r",\s*(\{[\d.]+\})?$", "", line))
            if len(row) < len(attributes):
                # Weka also accepts spaces between values.
                row = list(map(_unquote_cell, _SPACED_CELL.findall(line)))
        if len(row) != len(attributes):
            raise InputError(
                f"Line {line_number:,} of {name} has {len(row):,} values for {len(attributes):,} attributes.",
                "damaged-file",
            )
        rows.append(row)
    columns, parsed = [], []
    for index, attribute in enumerate(attributes):
        cells = pa.array([row[index] for row in rows], pa.string())
        columns.append(cells.dictionary_encode() if attribute.levels else cells)
        parsed.append(_parse_dates(cells, attribute.date_format) if attribute.date_format else columns[-1])
    names = make_unique_names(attribute.name for attribute in attributes)
    return RawTable(pa.table(columns, names=names), {"format": "arff"}, parsed=pa.table(parsed, names=names))


def _iterate_statements(content: bytes) -> Iterator[tuple[int, str]]:
    """Yield the number and text of each line that is not blank, without its comment."""
    for line_number, line in enumerate(iterate_lines(content), 1):
        if statement := (_QUOTED_OR_COMMENT.sub(r"\1", line) if "%" in line else line).strip():
            yield line_number, statement


def _parse_attribute(name: str, declaration: str) -> _Attribute:
    nominal = re.match(r"\{(.*)\}", declaration)
    date = re.match(r"date\s+(\S.*)", declaration, re.IGNORECASE)
    return _Attribute(
        _unquote_cell(name),
        _split_cells(nominal[1]) if nominal else [],
        _convert_date_format(_unquote_cell(date[1])) if date else None,
    )


def _convert_date_format(pattern: str) -> str | None:
    """Return a SimpleDateFormat pattern for strptime; None if it has no year, a time zone or a rare field."""
    parts = []
    for match in re.finditer(r"'([^']*)'|(([A-Za-z])\3*)|(.)", pattern):
        if match[2] and match[2] not in _DATE_DIRECTIVES:
            return None
        parts.append(
            _DATE_DIRECTIVES[match[2]] if match[2] else (match[1] or match[4] or "'").replace("%", "%%")
        )
    # "yyyy-mm-dd" is a common slip for months, and would put every date in January.
    has_day_without_month = "%d" in parts and not {"%m", "%b", "%B"} & set(parts)
    return "".join(parts) if {"%Y", "%y"} & set(parts) and not has_day_without_month else None


def _parse_dates(cells: pa.Array, date_format: str) -> pa.Array:
    """Return timestamps, or `cells` for the general date parser if they do not follow `date_format`."""
    texts = cells.to_pandas()
    try:
        dates = pd.to_datetime(texts.mask(texts.isin(["?", ""])), format=date_format)
    except ValueError, re.PatternError:
        return cells
    if "%y" in date_format:
        is_future = dates.dt.year > pd.Timestamp.now().year + _MAX_YEARS_AHEAD
        dates = dates.mask(is_future, dates - pd.DateOffset(years=100))
    return pa.array(dates)


def _split_cells(line: str) -> list[str]:
    if "'" in line or '"' in line or "\t" in line:
        return [_unquote_cell(cell) for cell in _CELL.findall(line.strip())[:-1]]
    return [cell.strip() for cell in line.split(",")]


def _unquote_cell(cell: str) -> str:
    return re.sub(r"\\(['\"\\%])", r"\1", cell[1:-1]) if re.fullmatch(_QUOTED, cell) else cell
