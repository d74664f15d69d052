"""Transposing a table whose samples are columns, as in gene expression data."""

from typing import Any

import numpy as np

from coterie.engine.declarations import Settings
from coterie.io.limits import check_shape
from coterie.messages import InputError, Notice, format_count, format_list
from coterie.tables.expression.genes_in_rows import find_gene_rows, find_symbol_column
from coterie.tables.expression.identifiers import extract_symbol
from coterie.tables.expression.recognition import GENE_REASON_CODE
from coterie.tables.reshaping.base import (
    Reshape,
    ReshapeResult,
    Suggestion,
    declare_column_param,
    find_matching_name,
    read_float_columns,
)
from coterie.tables.table import Role, Table

MEASURE_PATTERN = (
    r"genes?|probes?|probeset|transcript|protein|metabolite|otu|asv|taxon|feature|variable|id ref"
)
UNNAMED_PATTERN = r"^(column|unnamed) ?\d*$"
MIN_SAMPLES = 4
MAX_SPREAD_RATIO = 10
"""Samples of one kind have similar spreads, up to sequencing depth; columns in other units rarely do."""


class Transpose(Reshape):
    id = "transpose"
    title = "One row per column"
    summary = "Swaps rows and columns, for tables that keep each sample in a column."
    position = 30
    links_rows = False
    params = (
        declare_column_param("names", "Row names", "The column whose cells become the column names."),
        declare_column_param(
            "annotations",
            "Not samples",
            "Number columns that describe the rows, such as a gene's length. They are left out.",
            "number",
            multiple=True,
        ),
    )

    def list_input_columns(self, settings: Settings) -> list[str]:
        return list(filter(None, [settings.get("names")]))

    def infer_settings(self, table: Table, explicit: Settings) -> dict[str, Any]:
        if genes := find_gene_rows(table):
            return {"names": genes.key, "annotations": genes.annotations}
        names = table.get_columns("id") + table.get_columns("text", "category")
        return {"names": next(iter(names), ""), "annotations": []}

    def suggest_settings(self, table: Table) -> Suggestion | None:
        if genes := find_gene_rows(table):
            return self.build_suggestion(
                f"This looks like an expression matrix of {len(table.frame):,} genes in rows and "
                f"{len(genes.samples):,} samples in columns.",
                {"names": genes.key, "annotations": genes.annotations},
            )
        first, samples = next(iter(table.roles)), table.get_columns("number")
        labels = table.frame[first]
        if (
            first in samples
            or labels.dtype.kind in "iufM"
            or not find_matching_name([first], MEASURE_PATTERN, UNNAMED_PATTERN)
            or not max(MIN_SAMPLES, len(table.roles) - 2) <= len(samples) < len(labels)
            or labels.nunique() < 0.9 * len(labels)
        ):
            return None
        # A few huge counts would dominate a standard deviation.
        low, high = table.frame[samples].head(5_000).quantile([0.05, 0.95]).to_numpy()
        spreads = high - low
        if not spreads.max() <= MAX_SPREAD_RATIO * spreads.min():
            return None
        return self.build_suggestion(
            f"The {len(samples):,} number columns look like samples, and the rows like measurements.",
            {"names": first},
        )

    def apply(self, table: Table, settings: Settings) -> ReshapeResult:
        import pandas as pd

        from coterie.io.cells import make_unique_names

        key, row_count = settings["names"], len(table.frame)
        annotations, genes = settings["annotations"] or [], find_gene_rows(table)
        numeric = set(table.frame.select_dtypes("number").columns) & set(table.get_columns("category"))
        sample_names = (numeric | set(table.get_columns("number"))) - {key, *annotations}
        samples = [name for name in table.roles if name in sample_names]
        if not samples:
            raise InputError("There are no number columns to turn into rows.", "no-rows")
        check_shape("The transposed table", len(samples), row_count + 1)
        labels = (
            table.get_cells(np.arange(row_count), [key])[key]
            if key
            else [f"row {row + 1}" for row in range(row_count)]
        )
        names = make_unique_names(["sample", *labels])
        frame = pd.DataFrame(read_float_columns(table, samples).to_numpy().T, columns=names[1:])
        frame.insert(0, names[0], samples)
        roles: dict[str, Role] = {names[0]: "id"}
        roles |= dict.fromkeys(names[1:], "number")
        reason = Notice("It was a gene's row.", GENE_REASON_CODE) if genes else "It was a row."
        reasons = dict.fromkeys(names, reason) | {names[0]: "The former column names."}
        text = (
            f"Turned {format_count(len(samples), 'column')} into rows, and {format_count(row_count, 'row')} "
            "into columns."
        )
        if annotations:
            text += f" Not taken as samples: {format_list(annotations)}."
        accounted = {*sample_names, *annotations, key}
        if dropped := [name for name in table.roles if name not in accounted]:
            text += f" Only number columns turn, so not {format_list(dropped)}."
        notices = (*table.notices, Notice(text, "reshaped"))
        symbols = _read_symbols(table, key, names[1:]) if genes and key else {}
        transposed = Table(table.name, frame, roles, reasons, notices, path=table.path, column_labels=symbols)
        return ReshapeResult(transposed, None)


def _read_symbols(table: Table, key: str, names: list[str]) -> dict[str, str]:
    """Return the symbol of each gene in `names` that has one besides its identifier in `key`."""
    column = find_symbol_column(table, key)
    symbols = table.frame[column].astype("str").fillna("") if column else map(extract_symbol, names)
    return {name: symbol for name, symbol in zip(names, symbols, strict=True) if symbol not in ("", name)}
