"""The steps for an expression matrix, before the blocks: filter, normalise, select the variable genes."""

from dataclasses import dataclass, field, replace

import numpy as np

from coterie.arrays import Floats, Ints, State
from coterie.features.columns import NON_TEXT_ROLES
from coterie.features.fitted_expression import STATE_KEY
from coterie.features.options import Preparation
from coterie.messages import Notice
from coterie.tables.expression import DEFAULT_MIN_COUNT, DEFAULT_VARIABLE_GENES
from coterie.tables.expression.normalization import (
    COUNTS,
    LOGGED,
    compute_depths,
    compute_gene_moments,
    describe_steps,
    fit_normalization,
    normalize_values,
    rank_variable_genes,
)
from coterie.tables.expression.recognition import (
    AUTOMATIC,
    DISABLED,
    GeneColumns,
    find_gene_columns,
    read_gene_values,
)
from coterie.tables.projection import fit_gene_projection, fit_projection
from coterie.tables.table import Table

FILTERED_REASON = "A gene with too few reads, or no variation."
STEADY_REASON = "Not among the variable genes."
SAMPLE_COLUMN_REASON = "It is no gene, so it is used only if given a weight."
UNSCALED_TEXT = "With no scaling, the components were computed again from the entries as they are."


@dataclass(frozen=True)
class ExpressionFit:
    state: State = field(default_factory=dict)
    """What `apply_expression` needs. Empty for any other table."""
    unused: dict[str, str] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()
    genes: frozenset[str] = frozenset()
    """The number columns that are genes and are fitted on."""
    pseudocount: float | None = None
    """None where the values are logged already."""


def fit_expression(table: Table, options: Preparation) -> ExpressionFit:
    """Fit the steps for an expression matrix. Under "auto", a scaling that the user chose replaces them."""
    is_replaced = options.expression == AUTOMATIC and (options.scale != "auto" or options.scales)
    is_unscaled = options.scale == "none" and options.expression in (AUTOMATIC, DISABLED)
    if (
        table.matrix
        and table.projection
        and (is_unscaled or (options.expression == DISABLED and table.projection.weighted_indices))
    ):
        projection = fit_projection(table.name, table.matrix, table.projection.column, is_unscaled)
        notices = (Notice(UNSCALED_TEXT, "matrix-unscaled"),) if is_unscaled else ()
        return ExpressionFit({STATE_KEY: {"projection": projection.to_state()}}, notices=notices)
    if is_replaced or not (genes := find_gene_columns(table, options.expression)):
        return ExpressionFit()
    rows = np.setdiff1d(np.arange(len(table.frame)), options.leave_out)
    if len(rows) < 2:
        return ExpressionFit()
    return (_fit_sparse if genes.is_sparse else _fit_dense)(table, genes, rows, options)


def _fit_dense(table: Table, genes: GeneColumns, rows: Ints, options: Preparation) -> ExpressionFit:
    # In this order of rows and columns, every sum is the same however the table was shuffled.
    genes = replace(genes, names=sorted(genes.names))
    values = read_gene_values(table, genes, rows)
    values = values[sorted(range(len(rows)), key=lambda row: values[row].tobytes())]
    normalization = fit_normalization(values, genes.kind, options.min_count)
    kept = [genes.names[index] for index in normalization.gene_indices]
    ranking = rank_variable_genes(*compute_gene_moments(normalize_values(values, normalization)))
    variable = {kept[index] for index in ranking[: options.variable_genes]}
    reasons = dict.fromkeys(table.get_columns(*NON_TEXT_ROLES), SAMPLE_COLUMN_REASON)
    reasons |= dict.fromkeys(genes.names, FILTERED_REASON) | dict.fromkeys(kept, STEADY_REASON)
    unused = {
        name: text for name, text in reasons.items() if name not in variable and name not in options.weights
    }
    state: State = {}
    depths: Floats = np.ones(len(rows))
    if genes.kind != LOGGED:
        depths = compute_depths(values[:, normalization.gene_indices], normalization.means)
        state[STATE_KEY] = {
            "genes": kept,
            "means": normalization.means,
            "requires_counts": genes.kind == COUNTS and options.expression == AUTOMATIC,
        }
    notices = describe_steps(normalization, len(genes.names), len(variable), options.min_count, depths)
    return ExpressionFit(
        state,
        unused,
        tuple(notices),
        frozenset(kept) - unused.keys(),
        normalization.pseudocount if state else None,
    )


def _fit_sparse(table: Table, genes: GeneColumns, rows: Ints, options: Preparation) -> ExpressionFit:
    """Fit the projection again, unless that of reading the file has the same rows and settings."""
    assert table.matrix and table.projection
    settings = options.expression, options.min_count, options.variable_genes
    is_default = settings == (AUTOMATIC, DEFAULT_MIN_COUNT, DEFAULT_VARIABLE_GENES)
    if is_default and len(rows) == table.matrix.values.shape[0]:
        return ExpressionFit()
    matrix = replace(table.matrix, values=read_gene_values(table, genes, rows))
    projection, notices = fit_gene_projection(matrix, table.projection.column, genes.kind, *settings[1:])
    return ExpressionFit({STATE_KEY: {"projection": projection.to_state()}}, notices=tuple(notices))
