"""A project's report.

Its `input` says, by name, whether the user added an analysis to the default ones. Its `shared` settings are
those of a `Composition`, but with "pins" by name, and with "order" and "omitted" in place of "sections", so
that a section that appears later is included.
"""

from collections.abc import Iterable, Mapping, Sequence

from coterie.api.plans.outline import Outline, outline_table
from coterie.api.reduction.builder import build_shared_map, get_page_method
from coterie.api.reduction.factor import Factor
from coterie.api.registry import get_specs
from coterie.api.report.composition import check_settings
from coterie.api.report.findings import describe_reshapes, describe_taken_suggestion
from coterie.api.report.pinning import list_pins
from coterie.api.report.plan import create_report_step
from coterie.api.report.result import Report
from coterie.api.results import Result
from coterie.api.section import get_section
from coterie.api.workspace import Workspace, create_builder
from coterie.messages import Notice
from coterie.reporting.document import Finding

ROW_ANALYSES: tuple[str, ...] = ("clusters", "anomalies")


def outline_project(workspace: Workspace) -> Outline:
    allows_readings = workspace.project.analyses["anomalies"].shared.get("over_time") is not False
    return outline_table(workspace.runner, workspace.table_step, allows_readings)


def list_default_parts(workspace: Workspace) -> list[str]:
    """Return the analyses that suit the table, or that the user has configured all the same."""
    outline = outline_project(workspace)
    has_rows = outline.analyses_rows or any(
        create_builder(name).is_configured(workspace) for name in ROW_ANALYSES
    )
    has_rules = outline.baskets or create_builder("rules").is_configured(workspace)
    topics = ["topics"] if outline.has_topics else []
    scales = ["map"] if outline.has_scales and get_page_method(workspace) == Factor.id else []
    row_analyses = ROW_ANALYSES if has_rows else ()
    if outline.time_axis and not create_builder("clusters").is_configured(workspace):
        row_analyses = ("anomalies",)
    return [*topics, *scales, *row_analyses, *(["rules"] if has_rules else [])]


def list_optional_parts(workspace: Workspace) -> list[str]:
    """Return the analyses that the user may add."""
    default_names = list_default_parts(workspace)
    return [
        name
        for name, spec in get_specs().items()
        if spec.report
        and spec.builder
        and name not in default_names
        and not get_section(name).is_illustration
        and (
            name != "topics"
            or workspace.table.get_columns("text")
            or create_builder(name).is_configured(workspace)
        )
    ]


def describe_table(workspace: Workspace) -> Finding | None:
    return describe_reshapes(workspace.runner, workspace.table_step)


def build_report(
    workspace: Workspace, results: Mapping[str, Result], remarks: Sequence[Notice] = ()
) -> Report:
    """Return the report on `results`, with the project's map if they include clusters."""
    parts = {name: result._step for name, result in results.items()}
    if "clusters" in parts and "map" not in parts:
        parts["map"] = build_shared_map(workspace).step
    if suggestion := workspace.taken_suggestion:
        remarks = [describe_taken_suggestion(suggestion), *remarks]
    stored, runner = workspace.project.analyses["report"].shared, workspace.runner
    # A choice for a column that a reshape has removed stays in the project, for when it returns.
    columns = {name for result in results.values() for name in result.table.roles}
    names = {
        "display_names": {
            name: text for name, text in stored.get("display_names", {}).items() if name in columns
        },
        "id_columns": [name for name in stored.get("id_columns", []) if name in columns],
    }
    step = create_report_step(parts).with_settings(
        **check_settings(stored | names | {"pins": list_pins(workspace)})
    )
    report = Report(runner, step, remarks)
    if not (stored.get("order") or stored.get("omitted")):
        return report
    anchors = order_sections(report.section_titles, stored.get("order", []))
    sections = [anchor for anchor in anchors if anchor not in stored.get("omitted", [])]
    return Report(runner, step.with_settings(sections=sections or None), remarks)


def order_sections(anchors: Iterable[str], order: Sequence[str]) -> list[str]:
    """Return `anchors` in `order`. One that `order` lacks follows the one that it follows by default."""
    defaults = list(anchors)
    ordered = [anchor for anchor in dict.fromkeys(order) if anchor in defaults]
    for index, anchor in enumerate(defaults):
        if anchor not in ordered:
            ordered.insert(ordered.index(defaults[index - 1]) + 1 if index else 0, anchor)
    return ordered
