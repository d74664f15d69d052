"""Detection of the separator and the quoting of a text file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from coterie.io.formats.sample import HEAD_ROWS, compute_modal_width, is_value
from coterie.io.limits import MAX_BYTES
from coterie.io.options import SEPARATORS
from coterie.messages import InputError

Quoting = Literal["doubled", "backslash", "none"]
QUOTINGS: tuple[Quoting, ...] = ("doubled", "backslash", "none")

SUBSTITUTE_SEPARATOR = "\x01"
"""Replaces a separator of several characters, which neither Arrow nor the csv module accepts."""

# In a tie, the separator that is less likely to occur inside a cell wins.
_COMMON_SEPARATORS = "\t;|,"
_RARE_SEPARATORS = ("::", "~|~", "|~|", "~", "^")
_SAMPLE_CHARACTERS = 500_000

csv.field_size_limit(MAX_BYTES)


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoting: Quoting = "doubled"
    is_padded: bool = False
    """Whether spaces may follow a separator, also before an opening quote."""

    def create_reader(self, lines: Iterable[str], strict: bool = False) -> Any:
        """Return a csv reader that consumes `lines` lazily, one record at a time."""
        separator = re.escape(self.separator)
        if self.separator == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        elif self.is_padded:
            padded_quote = re.compile(rf'" +(?={separator}|\r?$)')
            lines = (padded_quote.sub('"', line) for line in lines)
        if self.quoting == "backslash":
            # The csv module drops every backslash, also those of C:\data and of MySQL's \N.
            literal_backslash = re.compile(rf'(\\[\\"\'\r\n{separator}])|(\\)')
            lines = (literal_backslash.sub(r"\1\2\2", line) for line in lines)
        return csv.reader(
            lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_NONE if self.quoting == "none" else csv.QUOTE_MINIMAL,
            escapechar="\\" if self.quoting == "backslash" else None,
            skipinitialspace=self.is_padded or self.separator == " ",
            strict=strict,
        )


def iterate_lines(content: bytes, offset: int = 0) -> Iterator[str]:
    """Yield the lines of UTF-8 `content` from byte `offset`, with their line ends."""
    file = io.BytesIO(content)
    file.seek(offset)
    return io.TextIOWrapper(file, encoding="utf-8", newline="")


def get_separator_name(separator: str) -> str:
    return next((name for name, character in SEPARATORS.items() if character == separator), separator)


def resolve_separator(lines: list[str], option: str | None) -> str:
    """Return the separator that `option` names, or else that of a file that starts with `lines`."""
    if option is None and (directive := re.fullmatch(r'"?sep=(.)"?\s*', lines[0], re.IGNORECASE)):
        option = directive[1]
    if option is None:
        return _detect_separator(lines)
    separator = SEPARATORS.get(option.lower(), option.replace("\\t", "\t"))
    if not re.fullmatch(r'[^"\r\n]|[^\w"\r\n]+', separator):
        raise InputError(
            f"The separator must be {', '.join(SEPARATORS)}, one character, or punctuation such as '::', "
            f"not {option!r}.",
            "separator",
        )
    return separator


def detect_dialect(lines: list[str], separator: str) -> Dialect:
    """Return the dialect of a file that starts with `lines`. `separator` is one character."""
    text, pattern = "".join(lines), re.escape(separator)
    is_padded = bool(re.search(rf'{pattern} +"[^"]*" *({pattern}|\r?\n)', text))
    doubled, backslash, unquoted = (Dialect(separator, quoting, is_padded) for quoting in QUOTINGS)
    if separator == SEPARATORS["none"]:
        return Dialect(separator)
    if "\\" + separator in text and _count_irregular_rows(backslash, lines) < _count_irregular_rows(
        doubled, lines
    ):
        return backslash
    if '"' not in text:
        return doubled
    return next(
        (dialect for dialect in (doubled, backslash, unquoted) if _is_consistent(dialect, lines)), doubled
    )


def _count_irregular_rows(dialect: Dialect, lines: list[str]) -> int:
    widths = Counter(len(row) for row in dialect.create_reader(lines) if row)
    return widths.total() - max(widths.values(), default=0)


def _is_consistent(dialect: Dialect, lines: list[str]) -> bool:
    try:
        rows = list(filter(None, dialect.create_reader(lines, strict=True)))
    except csv.Error as error:
        # The sample may end inside a quoted cell.
        return "end of data" in str(error)
    if dialect.quoting != "none":
        return True
    # A file that quotes its names, or most of its rows, uses quotes as syntax despite a few stray ones.
    quoted_count = sum(any(re.fullmatch(r'".*"', cell) for cell in row) for row in rows)
    return len(set(map(len, rows))) == 1 and quoted_count < len(rows) / 2


def _detect_separator(lines: list[str]) -> str:
    lines = [line for line in lines if line.strip() and not line.startswith(("# ", "```"))] or lines
    lines = lines[: max(3, _SAMPLE_CHARACTERS // max(map(len, lines)))]
    scores, modal_widths = {}, {}
    for separator in _COMMON_SEPARATORS:
        rows = list(islice(Dialect(separator, is_padded=True).create_reader(lines), HEAD_ROWS))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if widths.total() >= 0.3 * len(rows):
            scores[separator] = (max(widths.values()) + widths.total()) / len(rows)
            modal_widths[separator] = compute_modal_width(rows)
    best = max(scores, key=scores.__getitem__, default="")
    for separator in _RARE_SEPARATORS:
        counts = [line.count(separator) for line in lines]
        count, frequency = Counter(counts).most_common(1)[0]
        # It has to split nearly every line alike, and better than a common separator does.
        is_uniform = count > 0 and frequency >= 0.9 * len(lines) and (counts[0] == count or count > 1)
        is_better = not best or best in separator or scores[best] < 2 * frequency / len(lines) - 0.05
        if is_uniform and (
            is_better or (len(separator) > 1 and count >= modal_widths[best] and counts[0] == count)
        ):
            return separator
    if best == "," and "," not in lines[0] and all(map(_is_single_number, lines[1:])):
        return SEPARATORS["none"]
    if best in ("", ",") and _is_space_separated(lines):
        return " "
    if best == "\t" and _has_space_separated_values(lines):
        return " "
    return best or SEPARATORS["none"]


def _is_single_number(line: str) -> bool:
    return bool(re.fullmatch(r"\s*[-$€£]?\d+((,\d{3})+(\.\d+)?|(\.\d{3})*,\d+)?\s*[%€]?\s*", line))


def _is_space_separated(lines: list[str]) -> bool:
    rows = list(Dialect(" ").create_reader(lines))
    cells = [cell for row in rows[len(rows) // 2 :] for cell in row]
    if len(cells) < 1.3 * (len(rows) - len(rows) // 2) or any(cell.endswith(",") for cell in cells):
        return False
    if any("," in line for line in lines[len(lines) // 2 :]) and not (
        len(rows[0]) > 1 and "," not in lines[0]
    ):
        return False
    numeric_fraction = sum(is_value(cell) and not re.search(r"\d[-/:]\d", cell) for cell in cells) / len(
        cells
    )
    # Row names make each row one cell longer than the header.
    is_regular = len({len(row) for row in rows[1:]}) == 1 and len(rows[0]) >= max(len(rows[-1]) - 1, 2)
    return numeric_fraction > 0.9 or (is_regular and numeric_fraction >= 0.2)


def _has_space_separated_values(lines: list[str]) -> bool:
    """Return whether the rows of a file with tabs also use spaces between their cells."""
    spaced_rows = list(Dialect(" ").create_reader(lines[1:]))
    width = compute_modal_width(spaced_rows)
    tab_rows = list(Dialect("\t").create_reader(lines))
    if sum(len(row) == width for row in spaced_rows) < 0.9 * len(spaced_rows):
        return False
    if len(set(map(len, tab_rows[1:]))) > 1 and len(lines[0].split()) in (width, width - 1):
        # Columns that were aligned by hand have any number of tabs between them.
        return any(re.search(r"\d +\d", cell) for row in tab_rows[1:] for cell in row)
    if width <= compute_modal_width(tab_rows[1:]):
        return False
    # Unless the header agrees, only aligned numbers count: "1 234" and "2024-01-31 08:30" are single cells.
    header_width = lines[0].strip().count("\t") + 1
    return header_width == width or all(re.search(r"[\d?] {2,}[-\d?]", line) for line in lines)
