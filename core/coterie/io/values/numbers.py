"""Parsing numbers as people write them: 1.234,5 and $1,234.50 and (12) and 7 % and <0.5 and 18:30."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coterie.arrays import Bools, Floats, Ints
from coterie.io.cells import is_text
from coterie.io.values.affixes import group_affixes, rewrite_special_cells, split_cells
from coterie.io.values.code_lists import ListEvidence, assess_code_lists
from coterie.io.values.conversion import MAX_CATEGORY_VALUES, Conversion, resolve_affixes
from coterie.io.values.durations import parse_durations
from coterie.io.values.notation import DEFAULT_NOTATION, Notation
from coterie.io.values.words import factorize_cells, is_full_match, match_cells, normalize_cells

MAX_EXACT_INTEGER = 2**53
"""From here on, a float cannot hold every integer."""

_EXPONENT = r"(e[-+]?\d+)?"
_POINT = rf"^-?((\d+|[1-9]\d{{0,2}}((,\d\d)*(,\d{{3}})+|([ '’]\d{{3}})+))(\.\d*)?|\.\d+){_EXPONENT}$"
_COMMA = rf"^-?((\d+|[1-9]\d{{0,2}}([. '’]\d{{3}})+)(,\d+)?|,\d+){_EXPONENT}$"
_MAY_BE_NUMBER = r"^[^a-z]*([a-z]{1,3}\.? ?[^a-z]*)?(\d|[-–]\?*$)|^[-–<]|^bdl$"
_MAY_BE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(\.\d{3})?|0")
_PLAIN = re.compile(r"-?(0|[1-9]\d*|(?=\.))(\.\d*)?([eE][-+]?\d+)?")
_SECTION_NUMBER = re.compile(r"\d+\.[1-9]\d?")
_SWAP_MARKS = str.maketrans(".,", ",.")
_SAMPLE_SIZE = 200
# From this many rows, parsing a sample first is cheaper than parsing a column of ids or dates in vain.
_MIN_PRESCREENED_ROWS = 5_000
# Up to this share of the cells, a leading zero is a typo. Fixed-width codes have one in a tenth.
_MAX_PADDED_SHARE = 0.05
_MIN_CODE_WIDTH = 5


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray
    """With a decimal point wherever a cell allows both marks."""
    decimal_mark: str | None = None
    """The decimal mark that the column's own cells prove."""
    comma_values: np.ndarray | None = None
    """The values with a decimal comma, where some cell allows both marks."""
    ambiguous_cell: str = ""
    """Such a cell."""
    likely_mark: str | None = None
    """The decimal mark that the column suggests, short of proof."""
    invalid_rows: Ints | None = None
    """The rows whose cell is neither a number nor a word for "missing"."""
    note: str = ""
    notation: Notation = DEFAULT_NOTATION
    mixed_units: tuple[str, ...] = ()
    """Inconvertible units or currencies among the cells. If there are any, `values` are not comparable."""
    list_evidence: ListEvidence = "none"
    is_padded: bool = False
    """A few cells have a leading zero."""


def are_plain_numbers(cells: Sequence[str], point: str = ".") -> bool:
    """Return whether a column starting with `cells` holds unambiguous numbers with this decimal `point`."""
    if point == ",":
        cells = [cell.translate(_SWAP_MARKS) for cell in cells]
    first = next(filter(None, cells), "")
    if not _PLAIN.fullmatch(first) or _are_section_numbers(cells):
        return False
    return not all(map(_MAY_BE_THOUSANDS.fullmatch, filter(None, cells))) or "." not in "".join(cells)


def parse_numbers(
    text: pa.ChunkedArray, force: bool = False, fitted: Notation | None = None
) -> Numbers | None:
    """Parse a column of numbers. Return None if it holds codes or anything else.

    With `force`, return None only if no cell is a number. `fitted` holds the decisions of an earlier reading.
    """
    if not is_text(text):
        return Numbers(text.to_numpy())
    numbers = _parse_plain(text)
    if numbers is None and (force or _may_hold_numbers(text, fitted)):
        numbers = _parse_formatted(text, force, fitted)
    return numbers if numbers is None or force else _reject_codes(text, numbers)


def _are_section_numbers(cells: Sequence[str]) -> bool:
    """Return whether the digits after the point count on past 9, as in 1.9, 1.10 and 1.11."""
    if not all(map(_SECTION_NUMBER.fullmatch, filter(None, cells))):
        return False
    minors = {int(cell.partition(".")[2]) for cell in cells if cell}
    return 10 in minors and min(minors) < 10 and minors >= set(range(10, max(minors)))


def _parse_plain(text: pa.ChunkedArray) -> Numbers | None:
    """Parse with Arrow's own cast, which accepts nearly every column of a clean file."""
    first = [cell for cell in text.slice(0, 8).to_pylist() if cell]
    for dtype in (pa.int64(), pa.float64())[not all(cell.lstrip("-").isdecimal() for cell in first) :]:
        try:
            if len(text) > _SAMPLE_SIZE:
                text.slice(0, _SAMPLE_SIZE).cast(dtype)
            values = text.cast(dtype).to_numpy()
        except pa.ArrowInvalid:
            continue
        if dtype == pa.int64():
            return Numbers(values)
        if all(map(_MAY_BE_THOUSANDS.fullmatch, first)):
            pattern = f"^({_MAY_BE_THOUSANDS.pattern}|(?i:nan))$"
            if all(is_full_match(part, pattern) for part in (text.slice(0, _SAMPLE_SIZE), text)):
                return None
        has_point = any("." in cell for cell in first) or (values > np.floor(values)).any()
        return Numbers(values, "point" if has_point else None)
    return None


def _may_hold_numbers(text: pa.ChunkedArray, fitted: Notation | None) -> bool:
    """Return whether a third of the non-missing cells in a sample could be numbers."""
    sample = text.take(np.linspace(0, len(text) - 1, min(len(text), _SAMPLE_SIZE)).astype(int))
    cells = normalize_cells(sample.combine_chunks()).drop_null()
    if 3 * np.count_nonzero(match_cells(cells, _MAY_BE_NUMBER)) < len(cells):
        return False
    if len(text) < _MIN_PRESCREENED_ROWS or len(cells) < _SAMPLE_SIZE / 10:
        return True
    numbers = _parse_formatted(sample, True, fitted)
    return numbers is not None and bool(3 * np.count_nonzero(~np.isnan(numbers.values)) >= len(cells))


def _reject_codes(text: pa.ChunkedArray, numbers: Numbers) -> Numbers | None:
    """Return None if the cells are codes: 02116 is not 2116, and a 19-digit id does not survive a float."""
    if np.fmax.reduce(np.abs(numbers.values), initial=0) >= MAX_EXACT_INTEGER and is_full_match(
        text, r"^[^.]*$"
    ):
        return None if pc.any(pc.match_substring_regex(text, r"\d{16}")).as_py() else numbers
    if (
        numbers.decimal_mark == "point"
        and is_full_match(text.slice(0, _SAMPLE_SIZE), f"^{_SECTION_NUMBER.pattern}$")
        and _are_section_numbers(text.unique().to_pylist())
    ):
        return None
    if numbers.decimal_mark or numbers.note:
        return numbers
    candidates = text.filter(pc.less(text, "1")) if len(text) > _SAMPLE_SIZE else text
    padded = candidates.filter(pc.match_substring_regex(candidates, r"^\s*0[\dxX]"))
    if not len(padded):
        return numbers
    if len(padded) > max(1, _MAX_PADDED_SHARE * len(text)) or not is_full_match(padded, r"^[\d\s]+$"):
        return None
    widths = np.bincount(pc.utf8_length(text).drop_null().to_numpy())
    is_fixed_width = widths.argmax() >= _MIN_CODE_WIDTH and widths.max() >= 0.9 * widths.sum()
    is_measure = not is_fixed_width and len(text.unique()) > MAX_CATEGORY_VALUES
    return replace(numbers, is_padded=True) if is_measure else None


def _parse_formatted(text: pa.ChunkedArray, force: bool, fitted: Notation | None) -> Numbers | None:
    spellings, codes, counts = factorize_cells(text)
    cells, point, comma, conversion = _parse_spellings(spellings, counts, force, fitted)
    only_point, only_comma = ~np.isnan(point) & np.isnan(comma), np.isnan(point) & ~np.isnan(comma)
    point, comma = np.where(only_comma, comma, point), np.where(only_point, point, comma)
    is_valid = ~np.isnan(point)
    is_invalid = ~is_valid & np.asarray(cells.is_valid())
    if not is_valid.any() or not (force or _is_mostly_numbers(cells, counts, is_valid, is_invalid)):
        return None

    def expand_to_rows(values: np.ndarray) -> np.ndarray:
        rows = np.append(values, np.nan)[codes]
        is_exact = not np.isnan(rows).any() and np.abs(values).max() < MAX_EXACT_INTEGER
        return rows.astype(np.int64) if is_exact and not (values % 1).any() else rows

    proofs = {"point": counts[only_point].sum(), "comma": counts[only_comma].sum()}
    numbers = Numbers(
        expand_to_rows(point),
        max(proofs, key=proofs.__getitem__) if any(proofs.values()) else None,
        invalid_rows=np.flatnonzero(np.append(is_invalid, False)[codes]) if is_invalid.any() else None,
        note=" ".join(conversion.notes),
        notation=conversion.notation,
        mixed_units=conversion.mixed_units,
        list_evidence="none" if force or fitted else assess_code_lists(cells),
    )
    ambiguous = np.flatnonzero((point != comma) & is_valid)
    if not len(ambiguous):
        return numbers
    example = spellings[ambiguous[0]].as_py().strip()
    if conversion.notation.currency and not numbers.decimal_mark and _are_round(cells.take(ambiguous)):
        numbers = replace(numbers, decimal_mark="point" if "," in example else "comma")
    likely_mark = None
    if "," in example and match_cells(cells, r"(^|[^a-z])[$£]").any():
        likely_mark = "point"
    elif (hundreds := np.count_nonzero(np.abs(point[point == comma]) >= 100)) and hundreds + len(
        ambiguous
    ) >= 4:
        # Whoever writes 950 without decimals would not write three of them on every other number.
        likely_mark = "point" if "," in example else "comma"
    return replace(
        numbers, comma_values=expand_to_rows(comma), ambiguous_cell=example, likely_mark=likely_mark
    )


def _are_round(amounts: pa.Array) -> bool:
    """Return whether several amounts all end in 00, as thousands do. No price has such a third decimal."""
    return len(amounts) > 2 and bool(match_cells(amounts, r"00\D*$").all())


def _parse_spellings(
    spellings: pa.Array, counts: Ints, force: bool, fitted: Notation | None
) -> tuple[pa.Array, Floats, Floats, Conversion]:
    """Return the normalised cells, their values with a decimal point and with a comma, and the conversion."""
    cells, notation = normalize_cells(spellings), fitted or DEFAULT_NOTATION
    conversion = Conversion(np.empty(0), notation)
    if is_full_match(cells, r"^-?[\d.,]+$") and not match_cells(spellings, r"- {3}$").any():
        point, comma = _parse_digits(cells)
    else:
        if not notation.basic:
            cells = rewrite_special_cells(cells, spellings, notation.below_limit_factor is not None)
        digits, keys = split_cells(cells)
        point, comma = _parse_digits(digits)
        affixes, indices = group_affixes(keys, digits, np.fmax(point, comma), counts)
        conversion = resolve_affixes(affixes, fitted, force)
        factors = np.append(conversion.factors, np.nan)[indices]
        point, comma = _apply_factors(point, factors), _apply_factors(comma, factors)

    is_number = ~np.isnan(np.fmax(point, comma))
    is_complete = is_number.sum() == len(cells) - cells.null_count
    if (
        is_complete
        or (notation.basic and is_number.any())
        or not (durations := parse_durations(cells, notation))
    ):
        return cells, point, comma, conversion
    values = durations.values
    if durations.notation.unit == "s":
        values = np.where(np.isnan(values), np.where(np.isnan(point), comma, point), values)
    if counts[~np.isnan(values)].sum() <= counts[is_number].sum():
        return cells, point, comma, conversion
    return cells, values, values, Conversion(np.empty(0), durations.notation, [durations.note])


def _apply_factors(values: Floats, factors: Floats) -> Floats:
    """Multiply, dividing by the reciprocal where that is whole: 57 / 100 is 0.57, but 57 * 0.01 is not."""
    divisors = np.round(1 / factors)
    is_reciprocal = (np.abs(divisors) > 1) & np.isclose(divisors * factors, 1, rtol=1e-12, atol=0)
    return np.divide(values, divisors, out=values * factors, where=is_reciprocal)


def _parse_digits(digits: pa.Array) -> tuple[Floats, Floats]:
    """Return the values with a decimal point and with a decimal comma; NaN where a cell allows neither."""
    values = []
    for pattern, thousands_mark in ((_POINT, ","), (_COMMA, ".")):
        plain = pc.if_else(pc.match_substring_regex(digits, pattern), digits, None)
        for mark in (thousands_mark, " ", "'", "’"):
            plain = pc.replace_substring(plain, mark, "")
        plain = pc.replace_substring(plain, ",", ".")
        values.append(plain.cast(pa.float64()).to_numpy(zero_copy_only=False))
    return values[0], values[1]


def _is_mostly_numbers(cells: pa.Array, counts: Ints, is_valid: Bools, is_invalid: Bools) -> bool:
    valid_count, invalid_count = counts[is_valid].sum(), counts[is_invalid].sum()
    if invalid_count <= 1:
        return bool(valid_count > invalid_count)
    # 85123A among 71053 and 84406 shows that they are all codes.
    if np.count_nonzero(match_cells(cells.filter(is_invalid), r"^[a-z]+-?\d+[a-z]*$|^\d+[a-z]+\d*$")) > 3:
        return False
    if is_valid.sum() <= MAX_CATEGORY_VALUES:
        all_differ = is_invalid.sum() == invalid_count
        return bool(invalid_count <= 0.02 * valid_count or (all_differ and invalid_count <= valid_count / 4))
    return bool(invalid_count <= valid_count / 8 or (is_invalid.sum() <= 3 and invalid_count <= valid_count))
