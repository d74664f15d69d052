"""Columns that restate one another, and those that look like outcomes."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy

from coterie.evaluation.columns import Category
from coterie.evaluation.variables import MAX_LEVELS, read_variable
from coterie.messages import Notice, format_list
from coterie.tables.expression.genes_in_rows import find_gene_rows
from coterie.tables.names import normalize_name, suggests_outcome
from coterie.tables.table import Table

MIN_SHARED_VARIANCE = 0.99
SAMPLE_ROWS = 5000
# Fewer rows, or fewer outside a column's commonest value, can agree by chance.
MIN_ROWS, MIN_VARYING_ROWS = 30, 10
# In a wider table, near copies are the rule: neighbouring pixels, time steps or wavelengths.
MAX_COLUMNS = 60
MAX_OUTCOME_LEVELS = 5
MAX_NAME_LENGTH = 48


@dataclass(frozen=True)
class Restatement:
    column: str
    """The supplementary one, or else a category or the first in the table."""
    copies: tuple[str, ...]
    """The columns in use that say the same."""
    is_leak: bool
    """Whether `column` is supplementary."""

    @property
    def notice(self) -> Notice:
        half = MAX_NAME_LENGTH // 2
        names = [
            name if len(name) <= MAX_NAME_LENGTH else f"{name[:half]}…{name[-half:]}" for name in self.copies
        ]
        verb, pronoun = ("restate", "them") if len(names) > 1 else ("restates", "it")
        effect = "it counts more than once" if len(names) > 1 else "it counts twice"
        effect = f"a fit on {pronoun} is a fit on {self.column}" if self.is_leak else effect
        text = f"{format_list(names)} {verb} {self.column}, so {effect}."
        return Notice(text, "outcome-restated" if self.is_leak else "column-restated")


def find_restatements(table: Table) -> list[Restatement]:
    """Return each set of columns that share 99% of their variance, of which one or more is fitted on."""
    fitted = table.get_columns("number", "category")
    names = (
        [name for name in table.roles if name in {*fitted, *table.supplementary}]
        # With genes in rows, near copies are replicate samples.
        if len(fitted) <= MAX_COLUMNS and not find_gene_rows(table)
        else []
    )
    if not (blocks := _encode_columns(table, names)):
        return []
    # With orthonormal blocks, the squared cross products sum to the squared canonical correlations.
    matrix, widths = np.hstack(list(blocks.values())), [block.shape[1] for block in blocks.values()]
    starts = np.cumsum([0, *widths[:-1]])
    shared = np.add.reduceat(np.add.reduceat((matrix.T @ matrix) ** 2, starts, 0), starts, 1)
    _, components = scipy.sparse.csgraph.connected_components(
        shared >= MIN_SHARED_VARIANCE * np.maximum.outer(widths, widths)
    )
    restatements = []
    for members in pd.Series(list(blocks)).groupby(components).agg(list):
        column = min(members, key=lambda name: (name in fitted, table.get_kind(name) != "category"))
        if copies := tuple(name for name in members if name != column and name in fitted):
            restatements.append(Restatement(column, copies, column not in fitted))
    return sorted(restatements, key=lambda restatement: not restatement.is_leak)


def _encode_columns(table: Table, names: list[str]) -> dict[str, np.ndarray]:
    """Return an orthonormal basis of each column's centred values or indicators, on a sample of rows."""
    rows, blocks = slice(None, None, len(table.frame) // SAMPLE_ROWS + 1), {}
    sample = replace(table, frame=table.frame.iloc[rows][names])
    for name in names if len(table.frame) >= MIN_ROWS else ():
        variable, counts = read_variable(sample, name), sample.frame[name].value_counts()
        if variable is None or counts.sum() - counts.max() < MIN_VARYING_ROWS or not len(counts):
            continue
        if isinstance(variable, Category):
            levels = np.flatnonzero(variable.shares)
            if len(levels) > MAX_LEVELS:
                continue
            values = np.where(variable.codes[:, None] < 0, np.nan, variable.codes[:, None] == levels[1:])
        else:
            values = variable.values[:, None]
        blocks[name] = np.linalg.qr(np.nan_to_num(values - np.nanmean(values, axis=0)))[0]
    return blocks


def suggest_outcomes(table: Table) -> list[str]:
    """Return the columns in use that look like outcomes, by their names or by the names of their levels."""
    names = table.get_columns("category", "number")

    def is_outcome(name: str) -> bool:
        if table.roles[name] == "number":
            return suggests_outcome(normalize_name(name), is_number=True)
        levels = table.frame[name].astype("category").cat.categories
        words = (normalize_name(str(text)) for text in (name, *levels))
        return len(levels) <= MAX_OUTCOME_LEVELS and any(map(suggests_outcome, words))

    return [name for name in names if is_outcome(name)] if 1 < len(names) <= 10 * MAX_COLUMNS else []
