"""Recognising a sparse matrix of cells by genes while its file is read, before there is a table."""

import numpy as np

from coterie.engine.declarations import Settings
from coterie.io.sparse import SparseMatrix
from coterie.tables.expression.identifiers import are_gene_identifiers
from coterie.tables.expression.normalization import MIN_GENES, classify_values

SINGLE_CELL_FORMATS = ("h5ad",)
SAMPLED_ENTRIES = 200_000


def classify_matrix(matrix: SparseMatrix, reading: Settings) -> str | None:
    """Return the kind of values in a sparse matrix of cells by genes, or None for any other matrix."""
    is_named = reading.get("format") in SINGLE_CELL_FORMATS or are_gene_identifiers(matrix.column_names or ())
    if not is_named or matrix.values.shape[1] < MIN_GENES:
        return None
    entries = matrix.values.data
    return classify_values(np.append(entries[:: len(entries) // SAMPLED_ENTRIES + 1], entries.max(initial=0)))
