"""The genes of an expression matrix on a log scale, by which its clusters are described."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from coterie.arrays import Ints
from coterie.features.matrix import Features
from coterie.tables.expression.normalization import (
    COUNTS,
    LOGGED,
    fit_normalization,
    normalize_values,
)
from coterie.tables.expression.recognition import GeneColumns, get_gene_label, read_gene_values
from coterie.tables.table import Table


@dataclass(frozen=True)
class Expression:
    genes: list[str]
    """Every gene that passes the filter, whether or not it was fitted on."""
    labels: list[str]
    """Each gene's symbol, or else its identifier."""
    rows: Ints
    """Ascending positions in the table."""
    values: Any
    """One row for each of `rows`: a CSR array, or an array in which a missing value is its gene's median."""
    unit: str
    is_log2: bool
    """False where the file's values were logged already, to a base that it does not state."""

    @property
    def nbytes(self) -> int:
        is_dense = isinstance(self.values, np.ndarray)
        size = self.values.nbytes if is_dense else self.values.data.nbytes + self.values.indices.nbytes
        return int(size + 128 * len(self.genes))

    def get_dense_values(self, entries: Ints | slice, columns: Ints) -> np.ndarray:
        """Return the values at these indices into `rows` and into `genes`."""
        values = self.values[:, columns][entries]
        return values if isinstance(values, np.ndarray) else values.toarray().astype(float)


def build_expression(table: Table, genes: GeneColumns, features: Features, min_count: int) -> Expression:
    """Filter and normalise the genes in the rows that `features` covers."""
    values = read_gene_values(table, genes, features.rows)
    normalization = fit_normalization(values, genes.kind, min_count)
    values = normalize_values(values, normalization)
    if isinstance(values, np.ndarray) and (is_missing := np.isnan(values)).any():
        values = np.where(is_missing, np.nanmedian(values, axis=0), values)
    names = [genes.names[index] for index in normalization.gene_indices]
    unit = {COUNTS: "log2 normalised count", LOGGED: "value as in the file"}.get(
        genes.kind, "log2 normalised value"
    )
    labels = [get_gene_label(table, name) for name in names]
    return Expression(names, labels, features.rows, values, unit, genes.kind != LOGGED)
