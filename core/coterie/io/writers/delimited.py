"""The CSV and TSV writer."""

import codecs
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coterie.io.cells import extract_columns, get_text_bytes, is_text, to_text
from coterie.io.lines import Lines
from coterie.io.writers.export_table import ExportTable
from coterie.messages import Notice, format_count

_FORMULA_PATTERN = r"^(\s*[=+\-@]|[\t\r])"
# A sign before digits, separators and a currency symbol is a number, and a lone dash is a missing value.
# Neither can call a function.
_HARMLESS_PATTERN = (
    r"^\s*[+-]([\p{Sc}\s\x{a0}\x{202f}]*[\d.,'\s\x{a0}\x{202f}]+([eE][+-]?\d+)?[\p{Sc}%\s]*|-*\s*|(?i:inf))$"
)
_BATCH_CELLS = 250_000


def write_delimited(table: ExportTable, file: BinaryIO, separator: str = ",") -> tuple[Notice, ...]:
    """Write delimited text, quoting only where needed, so that a clean file's lines are unchanged."""
    header = pa.chunked_array([table.names], pa.string())
    if isinstance(table.cells, Lines):
        other_columns = [*extract_columns(table.index_columns), *extract_columns(table.added)]
        is_ascii = table.cells.content.isascii() and all(map(_is_ascii, other_columns))
    else:
        is_ascii = all(map(_is_ascii, table.to_columns()))
    if not (is_ascii and _is_ascii(header)):
        # Without a byte-order mark, Excel decodes UTF-8 with the system's code page.
        file.write(codecs.BOM_UTF8)
    names, formula_count = _encode_fields(header, separator)
    file.write((separator.join(names.to_pylist()) + "\n").encode())
    for batch in table.iterate_batches(max(_BATCH_CELLS // len(header), 1000)):
        fields, counts = zip(
            *(_encode_fields(column, separator) for column in batch.to_columns()), strict=True
        )
        formula_count += sum(counts)
        lines = pc.binary_join_element_wise(*fields, separator)
        if len(fields) == 1:
            lines = pc.if_else(pc.equal(lines, ""), '""', lines)
        file.write(get_text_bytes(pc.binary_join_element_wise(lines, "", "\n")).data)
    if not formula_count:
        return ()
    return (
        Notice(
            f"{format_count(formula_count, 'cell')} that a spreadsheet would run as a formula gained a "
            "leading apostrophe. Export to xlsx or Parquet to keep such text exactly.",
            "formula-guarded",
        ),
    )


def _is_ascii(column: pa.ChunkedArray) -> bool:
    if pa.types.is_dictionary(column.type):
        column = to_text(column)
    return not is_text(column) or all(get_text_bytes(chunk).max(initial=0) < 128 for chunk in column.chunks)


def _encode_fields(column: pa.ChunkedArray, separator: str) -> tuple[pa.Array, int]:
    """Return the cells quoted and escaped for joining, and the number of formulas among them."""
    text = to_text(column).cast(pa.string()).fill_null("").combine_chunks()
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return text, 0
    # Most columns hold plain numbers, for which a scan of the bytes avoids the regular expressions.
    non_digits = get_text_bytes(text).tobytes().translate(None, b"0123456789.")
    formula_count = 0
    if any(sign in non_digits for sign in b"=+-@\t\r") and not _is_numeric_text(text):
        is_formula = pc.and_not(
            pc.match_substring_regex(text, _FORMULA_PATTERN),
            pc.match_substring_regex(text, _HARMLESS_PATTERN),
        )
        formula_count = int(np.count_nonzero(is_formula))
        text = pc.if_else(is_formula, pc.binary_join_element_wise("'", text, ""), text)
    # Semicolons and tabs are quoted too: a spreadsheet set to split on them would start a new cell there.
    if any(delimiter in non_digits for delimiter in f'{separator};\t"\r\n'.encode()):
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        text = pc.if_else(pc.match_substring_regex(text, f'[{separator};\t"\r\n]'), quoted, text)
    return text, formula_count


def _is_numeric_text(text: pa.Array) -> bool:
    try:
        text.slice(0, 64).cast(pa.float64())
        text.cast(pa.float64())
    except pa.ArrowInvalid:
        return False
    return True
