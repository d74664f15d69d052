"""The kind of a project's table, and the analysis to start with."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from coterie.api.plans.outline import Outline, find_log_step
from coterie.api.report.builder import outline_project
from coterie.api.workspace import Workspace
from coterie.io.values.months import MONTH_PATTERN
from coterie.messages import format_count, format_list
from coterie.methods.checks.payments.columns import recognise_columns
from coterie.methods.series.layout import find_numbered_columns
from coterie.tables.coordinates import find_coordinates
from coterie.tables.expression.recognition import AUTOMATIC, find_gene_columns
from coterie.tables.surveys import list_rating_items
from coterie.tables.table import Role
from coterie.tables.text_columns import find_text_column

TIME_STEP_PATTERN = re.compile(
    rf"\b{MONTH_PATTERN}|\b(w|wk|week|day|hour|month|q|quarter|year|t)[\W_]?\d|\b(19|20)\d\d\b", re.IGNORECASE
)
COUNTED_ROLES: tuple[Role, ...] = ("number", "category", "date", "text", "vector")


@dataclass(frozen=True)
class TableKind:
    title: str
    evidence: str
    """The columns that show the table to be of this kind."""
    analysis: str
    """The name of the analysis to start with."""
    action: str | None = None
    """The label of the link to that analysis, where its usual label does not fit."""
    has_series: bool = False
    """Whether it holds several series, which can be grouped by shape."""


def identify_table_kind(workspace: Workspace) -> TableKind:
    """Return the first kind that fits, in descending order of specificity."""
    outline = outline_project(workspace)
    detectors: tuple[Callable[[Workspace, Outline], TableKind | None], ...] = (
        _detect_payments,
        _detect_readings,
        _detect_survey,
        _detect_text,
        _detect_genes,
        _detect_baskets,
        _detect_series,
        _detect_locations,
    )
    kinds = (detect(workspace, outline) for detect in detectors)
    return next(filter(None, kinds), None) or _describe_records(workspace)


def _detect_payments(workspace: Workspace, outline: Outline) -> TableKind | None:
    if workspace.project.analyses["anomalies"].shared.get("payments") is False or not (
        columns := workspace.compute_on_table(recognise_columns, {})
    ):
        return None
    evidence = f"{columns['amount']} to each {columns['payee']}, by {columns['date']}"
    return TableKind("Payments", evidence, "anomalies", "Work through the checks")


def _detect_readings(workspace: Workspace, outline: Outline) -> TableKind | None:
    if not (axis := outline.time_axis):
        return None
    series = f", for each {format_list(axis.keys)}" if axis.keys else ""
    evidence = f"{format_list(axis.columns, 3)} by {axis.time}{series}"
    return TableKind("Readings over time", evidence, "anomalies", "See the events", bool(axis.keys))


def _detect_survey(workspace: Workspace, outline: Outline) -> TableKind | None:
    if not outline.has_scales:
        return None
    return TableKind("A survey", format_count(len(list_rating_items(workspace.table)), "rating item"), "map")


def _detect_text(workspace: Workspace, outline: Outline) -> TableKind | None:
    if not outline.has_topics:
        return None
    return TableKind("Free text", f"mostly in {workspace.compute_on_table(find_text_column)}", "topics")


def _detect_genes(workspace: Workspace, outline: Outline) -> TableKind | None:
    setting = workspace.project.preparation.get("expression") or AUTOMATIC
    if not (genes := workspace.compute_on_table(find_gene_columns, setting)):
        return None
    rows = format_count(len(workspace.table.frame), "cell" if genes.is_sparse else "sample")
    return TableKind(
        "An expression matrix", f"{format_count(len(genes.names), 'gene')} in {rows}", "clusters"
    )


def _detect_baskets(workspace: Workspace, outline: Outline) -> TableKind | None:
    if not outline.baskets or outline.baskets.settings["form"] not in ("orders", "lines"):
        return None
    evidence = "one item a row" if outline.baskets.settings["form"] == "orders" else "one list of items a row"
    return TableKind(
        "Baskets", f"{evidence} in the file", "clusters" if find_log_step(workspace.table_step) else "rules"
    )


def _detect_series(workspace: Workspace, outline: Outline) -> TableKind | None:
    names = workspace.compute_on_table(find_numbered_columns)
    if not names or not all(TIME_STEP_PATTERN.search(name.replace("_", " ")) for name in names):
        return None
    return TableKind("A series in each row", f"{names[0]} to {names[-1]}", "clusters", has_series=True)


def _detect_locations(workspace: Workspace, outline: Outline) -> TableKind | None:
    if not (coordinates := workspace.compute_on_table(find_coordinates)):
        return None
    return TableKind("Records with locations", format_list(coordinates), "clusters")


def _describe_records(workspace: Workspace) -> TableKind:
    counts = {role: len(workspace.table.get_columns(role)) for role in COUNTED_ROLES}
    parts = [format_count(count, f"{role} column") for role, count in counts.items() if count]
    return TableKind("Records", format_list(parts) if parts else "no column is in use", "clusters")
