"""Checks on the samples or cells of an expression matrix."""

from collections.abc import Mapping
from typing import Any, ClassVar

from coterie.arrays import Ints, State
from coterie.engine.declarations import Settings
from coterie.messages import format_count
from coterie.methods.checks.base import CheckFamily, Outcome, build_hits
from coterie.methods.checks.sample_quality import CORRELATION, explain_flags, fit_limits, measure_samples
from coterie.tables.expression.recognition import GeneColumns, find_gene_columns
from coterie.tables.table import Table


class SampleChecks(CheckFamily):
    id = "samples"
    title = "Samples of an expression matrix"
    summary = "Few reads or genes, many mitochondrial reads, or no other sample like it."
    cost = "Linear in the matrix's entries; correlations are quadratic in rows, up to 2,000."
    noun = "sample"
    check_titles: ClassVar[Mapping[str, str]] = {
        "poor_sample": "Poor samples or cells",
        "outlying_sample": "Outlying samples",
    }

    def fit(self, table: Table, settings: Settings) -> State | None:
        if not (genes := find_gene_columns(table)):
            return None
        limits = fit_limits(measure_samples(table, genes).drop(columns=CORRELATION, errors="ignore"))
        return {"inputs": [] if genes.is_sparse else genes.names, "kind": genes.kind, "limits": limits}

    def run_checks(self, table: Table, state: State) -> dict[str, Outcome]:
        names = state["inputs"] or (table.matrix.list_column_names() if table.matrix else [])
        frame = measure_samples(table, GeneColumns(state["kind"], names, not state["inputs"]))
        # A correlation depends on which other samples the table has, so its limit is the table's own.
        checks = {
            "poor_sample": (state["limits"], "too few reads or genes, or too many mitochondrial reads"),
            "outlying_sample": (
                fit_limits(frame.filter([CORRELATION])),
                "a far lower correlation than the rest",
            ),
        }
        outcomes = {}
        for check, (limits, fault) in checks.items():
            reasons = explain_flags(frame, limits)
            subject = format_count(len(reasons), "sample") if len(reasons) else "No sample"
            sentence = f"{subject} {'have' if len(reasons) > 1 else 'has'} {fault}."
            hits = build_hits(reasons.index.to_numpy(int), reasons.tolist())
            outcomes[check] = Outcome(hits, sentence if limits else "This matrix cannot be checked for it.")
        return outcomes

    def identify_rows(self, table: Table, state: State, rows: Ints) -> dict[str, Any]:
        return {"sample": table.frame[key].array.take(rows)} if (key := table.id_column) else {}
