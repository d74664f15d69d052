"""Recognising a table with a gene in each column, by its shape, its values and the form of its labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.messages import InputError
from coterie.tables.expression.identifiers import (
    are_anonymous,
    are_gene_identifiers,
    extract_symbol,
    is_counter_summary,
)
from coterie.tables.expression.normalization import COUNTS, LOGGED, MIN_GENES, classify_values
from coterie.tables.expression.sparse_recognition import classify_matrix
from coterie.tables.names import is_numbered, normalize_name
from coterie.tables.table import Table

AUTOMATIC, DISABLED = "auto", "none"
GENE_REASON_CODE = "gene"
"""The code of a column's reason where a transposition has recognised it as a gene."""
SAMPLED_ROWS = 200
MIN_UNNAMED_GENES = 1000
MAX_ADJACENT_CORRELATION = 0.5
"""Adjacent pixels, wavelengths and time steps correlate more. Genes are in no such order."""
MAX_ZERO_SHARE = 0.6
"""Emptier counts could as well be words or purchases, so they need gene identifiers."""
MIN_LEVEL_RATIO = 3
"""Between the 99th percentile of the genes' means and their median, before any logarithm."""
MIN_FLOOR_RATIO = 0.02
"""Logged values have a detection limit above this fraction of their median. Neural activations have none."""
MIN_ZERO_SHARE, MIN_LEVEL_SHARE = 0.1, 0.25
"""They also have this share of undetected values, or this share of their variance between the genes."""


@dataclass(frozen=True)
class GeneColumns:
    kind: str
    """COUNTS, ABUNDANCES or LOGGED."""
    names: list[str]
    """The genes: columns of the frame, or those of the sparse matrix."""
    is_sparse: bool = False


def find_gene_columns(table: Table, setting: str = AUTOMATIC) -> GeneColumns | None:
    """Return the genes of `table`. `setting` is AUTOMATIC, DISABLED, or the kind of values that it holds."""
    if setting == DISABLED:
        return None
    if table.matrix and table.projection and table.roles.get(table.projection.column) == "vector":
        kind = classify_matrix(table.matrix, table.reading) if setting == AUTOMATIC else setting
        return GeneColumns(kind, table.matrix.list_column_names(), True) if kind else None
    names = [
        name
        for name in table.get_columns("number")
        if name not in table.column_readings and not is_counter_summary(name)
    ]
    if setting == AUTOMATIC and len(names) < MIN_GENES:
        return None
    if len(names) < 2:
        raise InputError(f"expression={setting!r} needs a number column for each gene.", "bad-setting")
    is_marked = table.has_reason(names[0], GENE_REASON_CODE)
    is_named = is_marked or are_gene_identifiers(names)
    if is_named and not is_marked:
        names = _drop_sample_columns(names)
    if setting != AUTOMATIC:
        return GeneColumns(setting, names)
    if not is_named and (len(table.roles) < MIN_UNNAMED_GENES or not are_anonymous(names)):
        return None
    values = table.frame.iloc[:: len(table.frame) // SAMPLED_ROWS + 1][names].to_numpy(float, na_value=np.nan)
    kind = classify_values(values)
    return GeneColumns(kind, names) if kind and (is_named or _has_gene_values(values, kind)) else None


def read_gene_values(table: Table, genes: GeneColumns, rows: Ints) -> Any:
    """Return the ascending `rows` of the matrix: a CSR array, or a new array with NaN where missing."""
    if genes.is_sparse:
        matrix = table.select_matrix_rows()
        assert matrix
        values = matrix.values if len(rows) == len(table.frame) else matrix.values[rows]
        lowest = values.data.min(initial=0)
    else:
        values = table.frame[genes.names].to_numpy(float, na_value=np.nan)[rows]
        values[np.isinf(values)] = np.nan
        lowest = np.fmin.reduce(values, axis=None, initial=0)
    if genes.kind == COUNTS and lowest < 0:
        raise InputError(
            f'{table.name} has negative values, which counts cannot be. Set expression to "logged".',
            "wrong-kind",
        )
    return values


def get_gene_label(table: Table, name: str) -> str:
    """Return the gene's symbol if the file gives one, else its identifier."""
    return table.column_labels.get(name) or extract_symbol(name)


def _drop_sample_columns(names: list[str]) -> list[str]:
    """Drop the columns at either end, such as "age", whose lower-case words no gene identifier has."""

    def is_word(name: str) -> bool:
        return (name.islower() or " " in extract_symbol(name)) and not is_numbered(normalize_name(name))

    flags = np.array([is_word(name) for name in names])
    if 10 * flags.sum() > len(names):
        return names
    return names[flags.argmin() : len(names) - flags[::-1].argmin()]


def _has_gene_values(values: Floats, kind: str) -> bool:
    values = np.nan_to_num(values)
    values = values[:, values.std(axis=0) > 0]
    if values.shape[1] < MIN_GENES or (zero_share := np.mean(values == 0)) > MAX_ZERO_SHARE:
        return False
    means = values.mean(axis=0)
    if kind == LOGGED:
        if values.min() < 0:
            return False
        floor, median = np.quantile(values[values > 0], [0.001, 0.5])
        has_levels = zero_share >= MIN_ZERO_SHARE or means.var() >= MIN_LEVEL_SHARE * values.var()
        is_plausible = has_levels and floor >= MIN_FLOOR_RATIO * median and values.max() > 1
    else:
        median, top = np.quantile(means, [0.5, 0.99])
        is_plausible = top >= MIN_LEVEL_RATIO * median > 0
    return bool(is_plausible and _compute_adjacent_correlation(values) < MAX_ADJACENT_CORRELATION)


def _compute_adjacent_correlation(values: Floats) -> float:
    """Return the median correlation of adjacent columns, once each row's own level is removed."""
    residuals = np.arcsinh(values)
    residuals -= residuals.mean(axis=1, keepdims=True)
    residuals -= residuals.mean(axis=0)
    residuals /= np.maximum(np.linalg.norm(residuals, axis=0), np.finfo(float).tiny)
    return float(np.median(np.einsum("ij,ij->j", residuals[:, 1:], residuals[:, :-1])))
