"""Detection of total, subtotal and mean rows by their arithmetic.

A match is scored in digits of evidence: -log10 of the probability that an ordinary row matches as closely by
chance. 3 = 1 + 2 scores almost nothing; 13,430 as the sum of 30 rows scores about seven. A label such as
"Total", or a blank where other rows have a key, lowers the evidence required and never replaces it.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coterie.arrays import Bools, Floats, Ints
from coterie.io.cells import is_text, take_rows
from coterie.io.values.numbers import parse_numbers

_LABEL = re.compile(
    r"\b(sub-?)?(totals?|sum|totale|totaal|summe|gesamt\w*|suma|average|mean)\b|итого|合计|合計|小计|小計",
    re.IGNORECASE,
)
_MIN_EVIDENCE = 5.0
# Only a few rows at each end are tested as grand totals, so fewer can match by chance.
_MIN_EDGE_EVIDENCE = 4.0
_MIN_SUBTOTAL_EVIDENCE = 2.0
_MAX_COLUMNS = 30
_MAX_LABEL_COLUMNS = 4
_MAX_EDGE_ROWS = 3
_MAX_LEVELS = 3
_MAX_CANDIDATES = 20
# A longer table is parsed in full only if this many rows at either end show a sign of totals.
_SAMPLE_ROWS = 250


def find_total_rows(cells: pa.Table, rows: Ints) -> Ints:
    """Return the members of `rows` that are sums or means of others. `cells` holds text or plain numbers."""
    cells = cells.select(range(min(cells.num_columns, _MAX_COLUMNS)))
    if len(rows) < 3 or not cells.num_columns:
        return rows[:0]
    if len(rows) > 2 * _SAMPLE_ROWS:
        ends = [take_rows(cells, part) for part in (rows[:_SAMPLE_ROWS], rows[-_SAMPLE_ROWS:])]
        sample = _Matrix.from_cells(pa.concat_tables(ends))
        if not any(map(_may_have_totals, (sample, sample.take_rows(np.arange(len(sample))[::-1])))):
            return rows[:0]
    matrix = _Matrix.from_cells(take_rows(cells, rows))
    if not matrix.values.size:
        return rows[:0]
    remaining: Ints = np.arange(len(rows))
    for _ in range(_MAX_LEVELS):
        count = len(remaining)
        remaining = _remove_rows(matrix, remaining, _find_subtotals)
        if len(remaining) == count:
            break
    return np.delete(rows, _remove_rows(matrix, remaining, _find_edge_totals))


def _remove_rows(matrix: _Matrix, rows: Ints, find_rows: Callable[[_Matrix], list[int]]) -> Ints:
    """Apply `find_rows` in both directions, since totals may follow their rows or precede them."""
    for step in (1, -1):
        rows = np.delete(rows[::step], find_rows(matrix.take_rows(rows[::step])))[::step]
    return rows


@dataclass(frozen=True)
class _Matrix:
    values: Floats
    """The numeric columns, with NaN for a missing value."""
    units: Floats
    """The value of the last decimal digit in each numeric column."""
    is_blank: Bools
    """For every column, numeric or not."""
    has_label: Bools

    @classmethod
    def from_cells(cls, cells: pa.Table) -> Self:
        numeric, blanks, has_label = [], [], np.zeros(len(cells), bool)
        for index, column in enumerate(cells.columns):
            if is_text(column) and index < _MAX_LABEL_COLUMNS:
                matches = pc.match_substring_regex(column, _LABEL.pattern, ignore_case=True)
                has_label |= matches.fill_null(False).to_numpy()
            if (numbers := parse_numbers(column)) is None:
                blanks.append(pc.equal(pc.utf8_trim(column, " -").fill_null(""), "").to_numpy())
                continue
            has_comma = (
                "comma" in (numbers.decimal_mark, numbers.likely_mark) and numbers.comma_values is not None
            )
            values = np.asarray(numbers.comma_values if has_comma else numbers.values, float)
            numeric.append(np.where(np.abs(values) < 1e18, values, np.nan))
            blanks.append(np.isnan(numeric[-1]))
        matrix = np.array(numeric).reshape(-1, len(cells)).T
        return cls(matrix, _compute_units(matrix[: 2 * _SAMPLE_ROWS]), np.array(blanks).T, has_label)

    def __len__(self) -> int:
        return len(self.values)

    def take_rows(self, rows: Ints) -> _Matrix:
        return _Matrix(self.values[rows], self.units, self.is_blank[rows], self.has_label[rows])

    def is_marked(self, row: int, block: slice) -> bool:
        """Return whether `row` has a label or a blank that sets it apart from the rows of `block`."""
        if self.has_label[row] and self.has_label[block].mean() < 0.5:
            return True
        return bool((self.is_blank[block, self.is_blank[row]].mean(axis=0) <= 0.05).any())

    def score_sum(self, row: int, block: slice) -> float:
        """Return the evidence that `row` is the sum of the rows of `block`."""
        total, terms = self.values[row], np.nan_to_num(self.values[block])
        errors, term_counts = np.abs(terms.sum(axis=0) - total), np.count_nonzero(terms, axis=0)
        is_match = (errors <= _compute_tolerance(total, self.units, term_counts)) & (term_counts >= 2)
        if len(terms) >= 3:
            # In 1, 2, 4, 8 every row is nearly the sum of those before it.
            is_match &= ~((total == 2 * terms[-1]) & (total == 4 * terms[-2]) & (total == 8 * terms[-3]))
        digits = np.zeros(len(total))
        for column in np.flatnonzero(is_match):
            # Multiples of 500, or of one price, match by chance more often than their digits suggest.
            unit = self.units[column]
            multiples = np.clip(np.round(terms[:_SAMPLE_ROWS, column] / unit), -1e18, 1e18).astype(np.int64)
            resolution = max(np.gcd.reduce(multiples) * unit, unit + 2 * errors[column])
            digits[column] = math.log10(max(abs(total[column]) / resolution, 1) * term_counts[column] / 2)
        # An ordinary row is seldom many times the size of every other.
        largest = np.maximum(np.abs(terms).max(axis=0), self.units)
        digits += 2 * np.log10(np.maximum(np.abs(np.nan_to_num(total)) / (2 * largest), 1))
        if not self.is_marked(row, block):
            # A value that recurs in its column, as on a grid, matches as often as it occurs.
            neighbours = self.values[max(row - _SAMPLE_ROWS, 0) : row + _SAMPLE_ROWS]
            frequencies = (neighbours == total).sum(axis=0)
            digits = np.where(frequencies > 2, 0, digits)
            # Signed terms cancel, so their running sum keeps passing through the range of ordinary rows.
            is_in_range = np.abs(total) <= largest
            digits -= np.where(is_in_range, 2 * np.log10(np.maximum(term_counts, 1)), 0)
        return self._combine_evidence(digits, is_match, row, terms)

    def score_mean(self, row: int, block: slice) -> float:
        """Return the evidence that `row` is the mean of the rows of `block`, rounded as it is printed."""
        mean, terms = self.values[row], np.ma.masked_invalid(self.values[block])
        units = np.minimum(_compute_units(mean[None]), self.units)
        errors, spreads = np.abs(terms.mean(axis=0).filled(np.nan) - mean), terms.std(axis=0).filled(0)
        is_match = (errors <= 0.501 * units) & (spreads > 0)
        if 2 * is_match.sum() <= np.count_nonzero(~np.isnan(mean) & (spreads > 0)):
            return 0.0
        digits = np.log10(np.maximum(2.5 * spreads / units, 1))
        return self._combine_evidence(digits, is_match, row, terms.filled(0))

    def _combine_evidence(self, digits: Floats, is_match: Bools, row: int, terms: Floats) -> float:
        if not is_match.any():
            return 0.0
        # Rates, years and row numbers lie near the range of the other rows, and contradict nothing.
        values = self.values[row]
        low, high = terms.min(axis=0), terms.max(axis=0)
        is_outside = ~is_match & (np.abs(values - (low + high) / 2) > 0.75 * (high - low))
        tested_count = np.count_nonzero(is_match | (np.nan_to_num(values) != 0))
        # The more columns are tested, the likelier it is that some match by chance.
        correction = math.log10(math.comb(int(tested_count), int(is_match.sum())))
        return float(digits[is_match].sum() - correction - is_outside.sum())

    def is_partial_total(self, row: int, block: slice) -> bool:
        """Return whether a labelled row totals a table of which some rows are withheld or rounded."""
        total, terms = self.values[row], np.nan_to_num(self.values[block])
        is_testable = ~np.isnan(total) & (np.count_nonzero(terms, axis=0) >= 5) & (terms.min(axis=0) >= 0)
        is_large = is_testable & (total >= 0.95 * terms.sum(axis=0)) & (total > terms.max(axis=0))
        is_labelled = self.has_label[row] and self.has_label[block].mean() < 0.5
        return bool(is_labelled and 2 * is_large.sum() >= is_testable.sum() > 0)


def _compute_units(values: Floats) -> Floats:
    units = np.full(values.shape[1], 1e-9)
    for decimals in range(8, -1, -1):
        scaled = values * 10.0**decimals
        units[~(np.abs(scaled - np.round(scaled)) > 1e-6 + 1e-15 * np.abs(scaled)).any(axis=0)] = (
            10.0**-decimals
        )
    return units


def _compute_tolerance(totals: Floats, units: Floats, term_counts: Ints) -> Floats:
    """Return the error that rounding each term explains. Small counts are exact, so it is at most 0.5%."""
    return np.minimum(units * np.sqrt(term_counts + 1), 0.005 * np.abs(totals)) + 1e-9 * np.abs(totals)


def _may_have_totals(sample: _Matrix) -> bool:
    """Return whether the first rows of `sample` hold subtotals, or the very first stand out from the rest."""
    if not sample.values.size:
        return False
    block = slice(_MAX_EDGE_ROWS, _SAMPLE_ROWS)
    magnitudes = np.abs(np.nan_to_num(sample.values[:_SAMPLE_ROWS]))
    # The quantile ignores a few subtotals among the neighbouring rows.
    bounds = 8 * np.quantile(magnitudes[block], 0.99, axis=0)
    is_large = (magnitudes[:_MAX_EDGE_ROWS] > bounds)[:, bounds > 0]
    return bool(
        (is_large.size and is_large.mean(axis=1).max() >= 0.25)
        or (sample.is_marked(0, block) and (sample.has_label[0] or sample.is_blank[0, 0]))
        or sum(evidence for _, evidence in _trace_subtotals(sample)) >= _MIN_EVIDENCE
    )


def _find_edge_totals(matrix: _Matrix) -> list[int]:
    """Return the last rows, if each is the sum or the mean of all the rows before them."""
    # A report may print its total at both ends.
    first = int(np.array_equal(matrix.values[0], matrix.values[-1], equal_nan=True))
    for start in range(max(len(matrix) - _MAX_EDGE_ROWS, first + 2), len(matrix)):
        rows = range(start, len(matrix))
        if all(_is_summary(matrix, row, slice(first, start)) for row in rows):
            return list(rows)
    return []


def _is_summary(matrix: _Matrix, row: int, block: slice) -> bool:
    if not matrix.is_marked(row, block):
        # The centre of a symmetric design is a mean too, so an unmarked mean needs extra decimals.
        is_finer = (
            _compute_units(matrix.values[[row]]) < _compute_units(matrix.values[block][:_SAMPLE_ROWS])
        ).any()
        return matrix.score_sum(row, block) >= _MIN_EDGE_EVIDENCE or bool(
            is_finer and matrix.score_mean(row, block) >= _MIN_EVIDENCE
        )
    # A blank is a weak mark, since data rows have missing values too.
    min_sum_evidence, min_mean_evidence = (0.3, 2.5) if matrix.has_label[row] else (2.5, 4.0)
    return (
        matrix.score_sum(row, block) >= min_sum_evidence
        or matrix.score_mean(row, block) >= min_mean_evidence
        or matrix.is_partial_total(row, block)
    )


def _find_subtotals(matrix: _Matrix) -> list[int]:
    """Return the rows that each sum the block before them, if those blocks make up most of the table."""
    subtotals = _trace_subtotals(matrix)
    rows = [row for row, _ in subtotals]
    if not rows or sum(evidence for _, evidence in subtotals) < _MIN_EVIDENCE:
        return []
    covers_table = len(rows) >= 2 and rows[-1] >= 0.6 * len(matrix)
    return rows if covers_table or (matrix.has_label[rows].all() and matrix.has_label.mean() <= 0.5) else []


def _trace_subtotals(matrix: _Matrix) -> list[tuple[int, float]]:
    """Return each subtotal's row and evidence. A block starts where the previous one ends."""
    subtotals: list[tuple[int, float]] = []
    start, total_evidence = 0, 0.0
    while subtotal := _find_next_subtotal(matrix, start, total_evidence >= _MIN_EVIDENCE):
        subtotals.append(subtotal)
        start, total_evidence = subtotal[0] + 1, total_evidence + subtotal[1]
    return subtotals


def _find_next_subtotal(matrix: _Matrix, first_row: int, is_established: bool) -> tuple[int, float] | None:
    # A group of one row has a subtotal that repeats it, which alone is no evidence.
    pair = np.nan_to_num(matrix.values[first_row : first_row + 2])
    is_repeat = len(pair) == 2 and pair[1].any() and (pair[0] == pair[1])[pair[1] != 0].all()
    if is_repeat and (is_established or matrix.is_marked(first_row + 1, slice(first_row, first_row + 1))):
        return first_row + 1, 0.0
    # Short windows first, or a table of many small groups would take quadratic time.
    for window in sorted({min(size, len(matrix) - first_row) for size in (64, 2048, len(matrix))}):
        # Totals of a higher level may stand between two blocks.
        for start in range(first_row, first_row + _MAX_LEVELS):
            values = np.nan_to_num(matrix.values[start : start + window])
            totals, sums = values[2:], np.cumsum(values, axis=0)[1:-1]
            tolerances = _compute_tolerance(totals, matrix.units, np.arange(2, len(values))[:, None])
            is_match = (np.abs(sums - totals) <= tolerances) & (totals != 0)
            rows = np.flatnonzero(is_match.any(axis=1)) + start + 2
            # Without a mark, a subtotal has to match in a third of its columns.
            fractions = is_match[rows - start - 2].sum(axis=1) / np.count_nonzero(
                totals[rows - start - 2], axis=1
            )
            is_candidate = (fractions > 0.33) | matrix.has_label[rows] | matrix.is_blank[rows].any(axis=1)
            for row in rows[is_candidate][:_MAX_CANDIDATES].tolist():
                evidence = matrix.score_sum(row, slice(start, row))
                is_marked = matrix.is_marked(row, slice(start, row))
                if evidence >= _MIN_SUBTOTAL_EVIDENCE or (is_marked and evidence > 0):
                    return row, evidence
    return None
