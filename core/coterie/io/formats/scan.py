"""A single-pass scanner for large, regular text files, which parses numbers without creating strings.

It is about as fast as pandas, and exists because no library reader does two things that Coterie needs:

- It reports, in the same pass, each column in which a number would lose its spelling (`007`, an id from 2^53
  up), so that the column is read as text. pandas and pyarrow.csv convert such cells silently.
- It returns the offset of each line, so that an export can write the original cells without a second
  copy of every cell in memory.

pyarrow.csv preserves spellings only if every cell is read as a string and converted afterwards. That is how
smaller files are read; `benchmarks/reading.py` compares the two paths.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np
import pyarrow as pa
from numba.cpython.unsafe.numbers import trailing_zeros

_CHUNK_BYTES = 2**21
_POWERS = 10.0 ** np.arange(23)
_FRACTION, _NOT_PLAIN = 1, 2
_NEWLINE, _RETURN, _QUOTE, _MINUS, _PLUS, _ZERO, _E = map(np.uint8, b'\n\r"-+0e')
_ONE = np.uint64(1)
_INTEGER_POWERS = 10 ** np.arange(9, dtype=np.uint64)


def scan_columns(
    content: bytes, offset: int, separator: str, decimal_point: str, is_numeric: Sequence[bool]
) -> tuple[list[pa.ChunkedArray], np.ndarray] | None:
    """Return the columns and the line offsets (with the last line's end), or None if the file is irregular.

    A column flagged in `is_numeric` is returned as numbers (NaN for empty cells) if all its cells are plain
    numbers with this `decimal_point`, and otherwise as text.
    """
    end = len(content)
    while end > offset and content[end - 1] in b"\r\n":
        end -= 1
    boundaries = [offset]
    while boundary := content.find(b"\n", boundaries[-1] + _CHUNK_BYTES, max(end - 8, 0)) + 1:
        boundaries.append(boundary)
    # Every chunk ends in a line feed followed by padding, so no loop below needs a bounds check.
    tail = content[boundaries[-1] : end] + b"\n" + bytes(8)
    padded = [*((content, boundary) for boundary in boundaries[:-1]), (tail, 0)]
    sizes = np.diff([*boundaries, end + 1])
    chunks = [
        np.frombuffer(text, np.uint8, size, position)
        for (text, position), size in zip(padded, sizes, strict=True)
    ]
    numeric_mask = np.array(is_numeric)
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        first_rows = np.cumsum([0, *pool.map(_count_lines, chunks)])
        if first_rows[-1] * len(numeric_mask) > len(content) + 1:
            return None
        starts = np.full(first_rows[-1] + 1, end)

        def read_chunk(index: int) -> tuple[np.ndarray, list[pa.Array]] | None:
            chunk, first, last = chunks[index], first_rows[index], first_rows[index + 1]
            spans = np.empty((len(numeric_mask) - len(numbers), last - first, 2), np.int32)
            # The eight bytes from each position on, as one 64-bit word.
            words = np.ndarray(len(chunk), "<u8", *padded[index], (1,))
            flags = np.zeros(len(numeric_mask), np.uint8)
            delimiters = np.uint8(ord(separator)), np.uint8(ord(decimal_point))
            if not _parse_chunk(
                chunk, words, *delimiters, numeric_mask, numbers, first, spans, starts, flags
            ):
                return None
            starts[first:last] += boundaries[index]
            return flags, [_build_string_array(chunk, column) for column in spans]

        for _ in range(2):
            numbers = np.empty((numeric_mask.sum(), first_rows[-1]))
            parts = list(filter(None, pool.map(read_chunk, range(len(chunks)))))
            if len(parts) < len(chunks):
                return None
            flags = np.bitwise_or.reduce([flags for flags, _ in parts])
            if (flags < _NOT_PLAIN).all():
                break
            numeric_mask &= flags < _NOT_PLAIN
        texts = iter(zip(*(strings for _, strings in parts), strict=True))
        values = map(_narrow_to_integers, numbers, flags[numeric_mask], strict=True)
        return [
            pa.chunked_array([next(values)] if is_plain else next(texts)) for is_plain in numeric_mask
        ], starts


def _narrow_to_integers(values: np.ndarray, flags: int) -> pa.Array:
    if not flags:
        values.view(np.int64)[:] = values
    return pa.array(values if flags else values.view(np.int64))


def _build_string_array(chunk: np.ndarray, spans: np.ndarray) -> pa.Array:
    offsets, data = _gather_spans(chunk, spans)
    validity = np.packbits(offsets[1:] > offsets[:-1], bitorder="little")
    return pa.StringArray.from_buffers(len(spans), *map(pa.py_buffer, (offsets, data, validity)))


@numba.njit(cache=True, nogil=True)
def _count_lines(chunk: Any) -> int:
    count = np.uint32(0)
    for position in range(np.uint64(len(chunk))):
        count = np.uint32(count + np.uint32(chunk[position] == _NEWLINE))
    return int(count)


@numba.njit(cache=True, nogil=True)
def _gather_spans(chunk: Any, spans: Any) -> tuple[Any, Any]:
    offsets = np.zeros(len(spans) + 1, np.int32)
    for row in range(len(spans)):
        offsets[row + 1] = offsets[row] + spans[row, 1] - spans[row, 0]
    data, output_position = np.empty(offsets[-1], np.uint8), np.uint64(0)
    for row in range(len(spans)):
        for position in range(np.uint64(spans[row, 0]), np.uint64(spans[row, 1])):
            data[output_position] = chunk[position]
            output_position += _ONE
    return offsets, data


# Nothing below allocates, and counting references to arrays would cost more than the parsing.
@numba.njit(cache=True, nogil=True, error_model="numpy", _nrt=False)  # type: ignore[call-overload]
def _parse_chunk(
    chunk: Any,
    words: Any,
    separator: int,
    decimal_point: int,
    is_numeric: Any,
    numbers: Any,
    first: int,
    spans: Any,
    starts: Any,
    flags: Any,
) -> bool:
    """Fill the output arrays. Return False at a line of another width, or a quote that encloses no cell."""
    position, width = np.uint64(0), len(is_numeric)
    for row in range(spans.shape[1]):
        starts[first + row] = position
        texts = 0
        for column in range(width):
            begin = position
            if is_numeric[column]:
                value, flag, position = _parse_number(chunk, words, position, decimal_point)
                numbers[np.uint64(column - texts), np.uint64(first + row)] = value
                if (
                    chunk[position] != separator
                    and chunk[position] != _NEWLINE
                    and chunk[position] != _RETURN
                ):
                    flag = _NOT_PLAIN
                flags[column] |= flag
            if not is_numeric[column] or flag == _NOT_PLAIN:
                is_quoted = np.uint64(chunk[begin] == _QUOTE)
                stop = _QUOTE if is_quoted else separator
                position = begin + is_quoted
                while chunk[position] != stop and chunk[position] != _NEWLINE and chunk[position] != _RETURN:
                    position += _ONE
                if is_quoted and chunk[position] != _QUOTE:
                    return False
                if not is_numeric[column]:
                    spans[texts, row, 0], spans[texts, row, 1] = begin + is_quoted, position
                    texts += 1
                position += is_quoted
            if column == width - 1:
                position += np.uint64(chunk[position] == _RETURN)
            if chunk[position] != (_NEWLINE if column == width - 1 else separator):
                return False
            position += _ONE
    return True


@numba.njit(forceinline=True, error_model="numpy")
def _append_digits(words: Any, position: Any, value: Any) -> tuple[Any, Any]:
    """Return `value` with the digits at `position` appended, and their end. Reads 8 at a time."""
    while True:
        word = words[position] ^ np.uint64(0x3030303030303030)
        non_digits = (word | (word + np.uint64(0x7676767676767676))) & np.uint64(0x8080808080808080)
        count = np.uint64(trailing_zeros(non_digits)) >> np.uint64(3)  # type: ignore[call-arg]
        # Two shifts, because one of 64 bits is undefined.
        half = np.uint64(32) - np.uint64(4) * count
        word = word << half << half
        word = (word * np.uint64(10 * 2**8 + 1) >> np.uint64(8)) & np.uint64(0x00FF00FF00FF00FF)
        word = (word * np.uint64(100 * 2**16 + 1) >> np.uint64(16)) & np.uint64(0x0000FFFF0000FFFF)
        value = value * _INTEGER_POWERS[count] + (word * np.uint64(10_000 * 2**32 + 1) >> np.uint64(32))
        position += count
        if count < 8:
            return value, position


@numba.njit(forceinline=True, error_model="numpy")
def _parse_number(chunk: Any, words: Any, begin: Any, decimal_point: int) -> tuple[float, int, Any]:
    """Return the value of the number at `begin`, its flag, and its end."""
    is_negative = chunk[begin] == _MINUS
    start = begin + np.uint64(is_negative)
    # Integer parts are short and similar in length, which suits a plain loop better.
    digits, position = np.uint64(0), start
    while np.uint8(chunk[position] - _ZERO) < 10:
        digits = digits * np.uint64(10) + np.uint64(chunk[position] & 15)
        position += _ONE
    count, power, flag = np.int64(position - start), np.int64(0), 0
    if count > 1 and chunk[start] == _ZERO:
        return np.nan, _NOT_PLAIN, position
    if chunk[position] == decimal_point:
        fraction = position + _ONE
        digits, position = _append_digits(words, fraction, digits)
        power, flag = -np.int64(position - fraction), _FRACTION
        count -= power
    if count == 0:
        return np.nan, _FRACTION if position == begin else _NOT_PLAIN, position
    if count > 19:
        # Leading zeros take no room in 64 bits.
        while chunk[start] == _ZERO or chunk[start] == decimal_point:
            count -= chunk[start] == _ZERO
            start += _ONE
    if chunk[position] | 32 == _E:
        is_negative_exponent = chunk[position + _ONE] == _MINUS
        start = position + _ONE + np.uint64(is_negative_exponent or chunk[position + _ONE] == _PLUS)
        exponent, position = _append_digits(words, start, np.uint64(0))
        if position == start or position - start > 3:
            return np.nan, _NOT_PLAIN, position
        power, flag = power + (-np.int64(exponent) if is_negative_exponent else np.int64(exponent)), _FRACTION
    exceeds_mantissa = digits >= np.uint64(2**53)
    if count > 19 or not -44 <= power <= 22 or (exceeds_mantissa and power >= 0):
        return np.nan, _NOT_PLAIN, position
    if exceeds_mantissa or power < -22:
        high, low = float(digits >> np.uint64(11)) * 2048, float(digits & np.uint64(2047))
        high, low = _divide_double_double(high, low, _POWERS[min(-int(power), 22)])
        if power < -22:
            high, low = _divide_double_double(high, low, _POWERS[-power - 22])
        value = high + low
    else:
        value = np.int64(digits) / _POWERS[-power] if power <= 0 else np.int64(digits) * _POWERS[power]
    return -value if is_negative else value, flag, position


@numba.njit(forceinline=True, error_model="numpy")
def _split_double(value: float) -> tuple[float, float]:
    scaled = value * (2.0**27 + 1)
    high = scaled - (scaled - value)
    return high, value - high


@numba.njit(forceinline=True, error_model="numpy")
def _divide_double_double(high: float, low: float, power: float) -> tuple[float, float]:
    """Return `(high + low) / power` as a sum of two doubles, so 19 digits round once (Dekker, 1971)."""
    estimate = (high + low) / power
    product = estimate * power
    (a, b), (c, d) = _split_double(estimate), _split_double(power)
    error = ((a * c - product) + a * d + b * c) + b * d
    return estimate, (((high - product) + low) - error) / power
