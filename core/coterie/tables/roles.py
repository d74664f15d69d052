"""Inferring each column's role (number, category, date, free text, vector or id), with the reason."""

import math
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from coterie.io.values.conversion import MAX_CATEGORY_VALUES
from coterie.io.values.vectors import is_vector_dtype
from coterie.io.values.words import get_level_key, normalize_cells, quote_cell
from coterie.messages import Notice, format_count, format_list, format_number, format_percent
from coterie.tables import names
from coterie.tables.columns import Column
from coterie.tables.expression.identifiers import are_gene_identifiers
from coterie.tables.expression.normalization import MIN_GENES
from coterie.tables.table import Role, Table

RoleDecision = tuple[Role, str]

# More whole numbers than this are not taken for codes of categories, whatever the column is called.
_MAX_CATEGORY_CODES = 30
# With fewer rows, a run of whole numbers or a pair of values can be chance.
_MIN_ROWS = 20
# Where most columns are numbered, or there are this many, the table is a matrix of measurements.
_MIN_MATRIX_WIDTH = 200
_MAX_SAMPLE_COLUMNS = 30
_MIN_TEXT_WORDS = 4


def infer_roles(columns: Sequence[Column], has_header: bool) -> list[RoleDecision]:
    decisions: list[RoleDecision] = []
    has_genes = len(columns) >= MIN_GENES and are_gene_identifiers([column.name for column in columns])
    for position, column in enumerate(columns):
        if column.kind == "numbers":
            # CAT and Chid are genes, and no codes. Columns that describe the samples stand at either end.
            is_interior = min(position, len(columns) - 1 - position) >= _MAX_SAMPLE_COLUMNS
            if has_genes and (is_interior or column.normalized_name == "cat") and column.low < column.high:
                decisions.append(("number", _describe_range(column)))
                continue
            decision = _infer_number_role(column, columns, position == 0, has_header)
        elif column.kind == "dates":
            decision = _infer_date_role(column)
        elif column.kind == "vectors":
            decision = "vector", f"An embedding: vectors of {column.values.type.list_size:,} numbers."
        elif column.rejection:
            decision = "ignored", column.rejection
        else:
            decision = _infer_word_role(column, position == 0 and has_header)
        decisions.append(decision)
    return decisions


def suggest_label(table: Table) -> str | None:
    """Return a column that looks like known classes. It is only suggested, never set by default."""
    for name in reversed(
        table.get_columns("category", "number")[-_MIN_MATRIX_WIDTH:] + list(table.roles)[:2]
    ):
        if (
            names.suggests_label(names.normalize_name(name))
            and not is_vector_dtype(table.frame[name].dtype)
            and 2 <= table.frame[name].nunique() <= 2 * _MAX_CATEGORY_CODES
        ):
            return name
    return None


def _count_levels(values: np.ndarray) -> int:
    return 1 + int(np.count_nonzero(np.diff(np.sort(values))))


def _infer_date_role(column: Column) -> RoleDecision:
    dates = column.values[~np.isnat(column.values)]
    if not len(dates):
        return "ignored", "Empty."
    first, last = dates.min(), dates.max()
    if first == last:
        return "ignored", "The same date throughout."
    return "date", f"Dates from {first.astype('M8[D]')} to {last.astype('M8[D]')}. {column.note}".strip()


def _infer_number_role(
    column: Column, columns: Sequence[Column], first: bool, has_header: bool
) -> RoleDecision:
    values, low, high = column.values, column.low, column.high
    if math.isnan(low):
        return "ignored", "Empty."
    if low == high:
        return "ignored", Notice(f"Always {format_number(low)}.", "constant")
    if low >= 0 and low.is_integer() and high.is_integer() and not column.note:
        non_missing = values if values.dtype.kind == "i" else values[~np.isnan(values)]
        if non_missing.dtype.kind == "i" or (non_missing == np.floor(non_missing)).all():
            decision = _infer_code_role(
                column, non_missing, int(low), int(high), len(columns) > _MIN_MATRIX_WIDTH
            )
            if decision or (
                first and (decision := _infer_row_number_role(column, non_missing, columns[1:], has_header))
            ):
                return decision
    return "number", _describe_range(column)


def _describe_range(column: Column) -> str:
    low, high = column.low, column.high
    # Years are the one kind of number that nobody writes with a thousands mark.
    span = f"{format_number(low)} to {format_number(high)}".replace(
        ",", "" if 1800 < low < high < 2100 else ","
    )
    return f"Numbers from {span}. {column.note}".strip()


def _infer_code_role(
    column: Column, non_missing: np.ndarray, low: int, high: int, is_matrix: bool
) -> RoleDecision | None:
    """Infer whether integers are codes, which takes a name that says so. Counts and scores stay numbers."""
    name = column.normalized_name
    named_id, named_category = names.suggests_id(name), names.suggests_category(name)
    if named_id or named_category:
        level_count = _count_levels(non_missing)
        if level_count <= _MAX_CATEGORY_CODES and (4 if named_id else 2) * level_count <= len(non_missing):
            return "category", f"Named like a category, with {level_count} whole-number codes."
        if named_id or name.endswith("code"):
            return "id", "Whole numbers under a name that marks an id."
    is_flag = high - low == 1 and low <= 1 and len(non_missing) >= _MIN_ROWS
    if is_flag and not is_matrix and not names.is_numbered(name) and name not in ("x", "y", "z"):
        return "category", f"A flag: only {low} and {high}."
    return None


def _infer_row_number_role(
    column: Column, values: np.ndarray, others: Sequence[Column], has_header: bool
) -> RoleDecision | None:
    """Infer whether a first column is an id from its values alone. Being sorted is never enough."""
    row_count = len(values)
    if not others or row_count < 0.9 * len(column.values):
        return None
    is_unnamed = column.name == "column_1"
    level_count, low = _count_levels(values), values.min()
    if is_unnamed and has_header and level_count == row_count:
        return "id", "An unnamed first column of row numbers."
    if row_count < _MIN_ROWS:
        return None
    are_years = low >= 1800 and values.max() <= 2100
    is_consecutive = level_count == row_count == values.max() - low + 1
    if (
        is_consecutive
        and (low <= 1 or (low > 100 and not are_years))
        and (len(others) > 1 or column.normalized_name != "x")
    ):
        return "id", "It only counts the rows."
    if (
        is_unnamed
        and level_count > 0.8 * row_count
        and np.median(values) >= 1e5
        and np.mean(values % 10 == 0) < 0.3
    ):
        sizes = [max(-other.low, other.high) for other in others if other.kind == "numbers"]
        if len(sizes) >= 3 and not has_header and 1000 * np.fmax.reduce(sizes) < np.median(values):
            return "id", "Long whole numbers that nearly all differ, before columns of small ones."
    return None


def _count_merged_levels(column: Column) -> int:
    """Return the number of levels once spellings are merged. Of very many, each spelling counts."""
    spellings = column.values.dictionary
    if len(spellings) > _MAX_CATEGORY_CODES:
        return len(spellings)
    return len({get_level_key(word, column.notation.case_sensitive) for word in spellings.to_pylist()})


def _infer_word_role(column: Column, first: bool) -> RoleDecision:
    spellings = column.values.dictionary
    level_count, value_count = len(spellings), len(column.values) - column.values.null_count
    if not level_count or (level_count == 1 and normalize_cells(spellings).null_count):
        return "ignored", "Empty."
    if level_count == 1 and value_count == len(column.values):
        return "ignored", Notice(f"Always {quote_cell(spellings[0].as_py())}.", "constant")
    if level_count == 1:
        return "category", f"A tick: {quote_cell(spellings[0].as_py())} or blank."
    if column.mixed_units and level_count > MAX_CATEGORY_VALUES:
        return (
            "ignored",
            f"It mixes {format_list(column.mixed_units)}, which cannot be converted to one unit.",
        )
    category: RoleDecision = "category", f"{format_count(_count_merged_levels(column), 'different value')}."
    distinct_share = level_count / value_count
    if column.kind == "levels" and (level_count <= _MAX_CATEGORY_CODES or distinct_share <= 0.5):
        return category
    has_many_levels = level_count > _MAX_CATEGORY_CODES or distinct_share > 0.5
    if has_many_levels and (
        names.suggests_id(column.normalized_name)
        or (first and column.name == "column_1" and distinct_share == 1)
    ):
        return "id", "Its name and values mark it as an id."
    if distinct_share > 0.5 and names.suggests_proper_names(column.normalized_name):
        return "id", f"Names, {format_percent(distinct_share)} of them different."
    words_per_cell = 1 + pc.mean(pc.count_substring(spellings.slice(0, 1000), " ")).as_py()
    if has_many_levels and words_per_cell >= _MIN_TEXT_WORDS and distinct_share > 0.05:
        return "text", f"Free text of about {words_per_cell:.0f} words a cell."
    if distinct_share == 1 and value_count > 2:
        return "id", "Every value is different."
    if (level_count > _MAX_CATEGORY_CODES and distinct_share > 0.5) or (
        value_count >= _MIN_ROWS and distinct_share > 0.9
    ):
        return (
            "id",
            f"Too varied for a category: {level_count:,} different values in {value_count:,} rows.",
        )
    return category
