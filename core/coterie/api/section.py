"""What an analysis contributes to a report: findings, sections, charts, sheets and its method."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar

from coterie.api.plans.expression import plan_gene_columns
from coterie.api.plans.outline import find_log_step
from coterie.api.plans.tables import get_table_step, plan_table
from coterie.api.presentation import find_unique_id
from coterie.api.registry import get_specs, get_step_spec
from coterie.api.results import Result
from coterie.arrays import Ints
from coterie.diagnostics import Diagnostic
from coterie.engine.tasks import Task
from coterie.io.writers.export_table import ExportTable
from coterie.messages import format_list, format_number
from coterie.plotting.diagnostics import plot_diagnostic
from coterie.reporting.chart import Chart
from coterie.reporting.document import Finding, Paragraph, Section
from coterie.tables.names import normalize_name, suggests_customer

type Parts = Mapping[str, Result]
"""The results in one report, by the name of their spec."""
type ChartFactories = dict[str, Callable[[], Chart]]
"""By a name that is unique in a report, the function that draws a chart."""

MAX_LISTED = 10
"""The most rows or rules that a section lists."""
MAX_GROUPS = 20
"""The most clusters or classes that a section describes."""


class ReportSection[R: Result]:
    """The defaults give the result's summary as its finding, and its columns in the Rows sheet.

    Wherever text names a column, it takes `result._get_display_name(column)`.
    """

    method_heading: ClassVar[str] = ""
    """Its heading under "How this was done". Default: the spec's title."""
    subject: ClassVar[str] = ""
    """What it looks for, as in "The report has no groups". Default: the spec's title."""
    describes_rows: ClassVar[bool] = True
    """Whether it describes the report's own rows, and so must share them with the other such parts."""
    exports_columns: ClassVar[bool] = True
    """Whether its columns go into the Rows sheet."""
    is_illustration: ClassVar[bool] = False
    """Whether it only illustrates the other parts.

    It then comes first on the page, and cannot stand alone.
    """

    def list_subjects(self, result: R) -> dict[str, bool]:
        """Return its words in the report's title, and whether each goes before the others."""
        return {} if self.is_illustration else {self.subject or get_step_spec(result._step).title: False}

    def list_findings(self, result: R, parts: Parts) -> list[Finding]:
        return [Finding(get_step_spec(result._step).name, result.summary)]

    def build_sections(self, result: R, parts: Parts) -> Iterable[Section]:
        spec = get_step_spec(result._step)
        return [Section(spec.name, spec.title.capitalize(), [Paragraph(result.summary)])]

    def list_charts(self, result: R, parts: Parts) -> ChartFactories:
        """Return the charts that can be exported or pinned by name, whether or not a section has them."""
        return {}

    def build_sheets(self, result: R) -> dict[str, ExportTable]:
        return {}

    def describe_method(self, result: R) -> Iterable[str]:
        return result.notices

    def describe_procedure(self, result: R) -> str:
        """Return its sentences in the methods paragraph."""
        spec = get_step_spec(result._step)
        settings = {
            name: value
            for name, value in result._step.settings.items()
            if isinstance(value, str | int | float)
        }
        return f"The {spec.title} came from {format_settings(settings) or 'the default settings'}."


def get_section(name: str) -> ReportSection[Any]:
    return get_specs()[name].load_component("report")()


def get_row_noun(result: Result) -> str:
    """Return what one row of the result's table stands for."""
    if genes := result._runner.get(plan_gene_columns(result._step)):
        return "cell" if genes.is_sparse else "sample"
    column = _get_unique_id(result)
    is_customer = find_log_step(result._step) or (column and suggests_customer(normalize_name(column)))
    return "customer" if is_customer else "row"


def get_id_columns(result: Result) -> list[str]:
    """Return the columns that identify a row: the user's choice, or else an id that does not repeat."""
    return list(result._presentation.id_columns or filter(None, [_get_unique_id(result)]))


def read_id_cells(result: Result, rows: Ints) -> list[list[str]]:
    """Return each row's text in each of `get_id_columns`."""
    if not (columns := get_id_columns(result)):
        return [[] for _ in rows]
    return result.table.get_cells(rows, columns)[columns].astype("str").fillna("").to_numpy().tolist()


def name_rows(result: Result, rows: Ints) -> list[str]:
    """Return "Invoice 1043" for each row that has an id, and else "row 17", counted from one."""
    titles = list(map(result._get_display_name, get_id_columns(result)))
    return [
        ", ".join(f"{title} {cell}" for title, cell in zip(titles, cells, strict=True) if cell)
        or f"row {row + 1:,}"
        for row, cells in zip(rows, read_id_cells(result, rows), strict=True)
    ]


def format_settings(settings: Mapping[str, Any]) -> str:
    assignments = [
        f"{name} = {format_number(value) if isinstance(value, float) else value}"
        for name, value in settings.items()
        if value is not None
    ]
    return format_list(assignments, len(assignments))


def describe_settings(method_title: str, settings: Mapping[str, Any], opening: str = "Found by") -> str:
    return f"{opening} {method_title}, with {format_settings(settings)}."


def list_diagnostic_charts(prefix: str, diagnostics: Iterable[Diagnostic]) -> ChartFactories:
    return {
        f"{prefix}-diagnostic-{number}": lambda one=one: Chart(plot_diagnostic(one), one.title, one.caption)  # type: ignore[misc]
        for number, one in enumerate(diagnostics, 1)
    }


def _get_unique_id(result: Result) -> str | None:
    return result._runner.get(Task(find_unique_id, plan_table(get_table_step(result._step))))
