"""The parts of the Report page: which analyses it holds, and its downloads."""

from collections.abc import Callable

import streamlit as st

from coterie.api.reduction.report import MAX_LABELLED_ROWS
from coterie.api.registry import get_specs
from coterie.api.report.builder import build_report, list_optional_parts
from coterie.api.report.result import Report
from coterie.api.workspace import create_builder
from coterie.io.writers.output import FORMATS
from ui.context import Page
from ui.views.findings import Findings
from ui.widgets.bound import Binding
from ui.widgets.download import show_download
from ui.widgets.progress import ProgressBar

WHOLE_REPORT = "report"
SLIDES_MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.presentationml.presentation"


def compose_report(page: Page, findings: Findings) -> tuple[Report, str]:
    """Draw a switch for each further analysis, and return the report with its HTML."""
    included, results = page.get_settings("report").input, dict(findings.results)
    names = [
        name
        for name in list_optional_parts(page.workspace)
        if Binding(included, name).show_toggle(f"Include the {name}")
    ]
    progress = ProgressBar(page)
    for name in names:
        with page.catch_errors(name):
            result = progress.workspace.get_result(name)
            # An analysis that this table cannot support raises here, and stays out of the report.
            result.notices  # noqa: B018
            results[name] = result
    report = build_report(progress.workspace, results, findings.remarks)
    html = report.html
    progress.clear()
    return report, html


def show_report_downloads(page: Page, report: Report) -> None:
    stem = page.project.source.stem
    downloads: dict[str, tuple[str, str, Callable[[], bytes]]] = {
        "Download report": ("html", "text/html", lambda: report.html.encode(errors="replace")),
        "Download slides": ("pptx", SLIDES_MEDIA_TYPE, report.build_slides),
        "Download workbook": ("xlsx", FORMATS["xlsx"], report.build_workbook),
    }
    with st.container(horizontal=True, gap="xsmall"):
        for name, (suffix, media_type, build_content) in downloads.items():

            def build_file(build_content: Callable[[], bytes] = build_content) -> tuple[bytes, list[str]]:
                return build_content(), []

            show_download(page, name, build_file, f"{stem}-report.{suffix}", media_type, suffix == "html")
    is_labelled = report.table.is_wide or len(report.table.frame) <= MAX_LABELLED_ROWS
    named_rows = "the ten most unusual, and those in its charts" if is_labelled else "the ten most unusual"
    st.caption(
        "The report is one page that opens offline and prints. Of your rows, it and the slides name "
        f"{named_rows}. "
        "The workbook has every row."
    )


def show_code_downloads(page: Page, report: Report | None) -> None:
    """Draw the script and the recipe of the report, or of any analysis under the project's settings."""
    specs = {name: spec for name, spec in get_specs().items() if spec.builder}
    titles = {name: (spec.variable or name).capitalize() for name, spec in specs.items()}
    if report:
        # The report's own parts come first, since they are known to suit the table.
        titles = {name: titles[name] for name in (*report.parts, *titles)} | {
            WHOLE_REPORT: "The whole report"
        }
    st.subheader("To run again", anchor=False)
    name = Binding(page.view.export, "analysis").show_menu("Analysis", titles, titles.__getitem__)
    with page.catch_errors("script"):
        progress = ProgressBar(page)
        result = report if report and name == WHOLE_REPORT else None
        if result is None and create_builder(name).table_policy == "file":
            result = page.session.executor.open_workspace(page.project, "file").get_result(name)
        result = progress.workspace.get_result(name) if result is None else result
        stem, script, recipe = f"{page.project.source.stem}-{name}", result.script, result.recipe
        progress.clear()
        with st.container(horizontal=True, gap="xsmall"):
            st.download_button("Export as Python", script, f"{stem}.py", "text/x-python", on_click="ignore")
            st.download_button(
                "Download recipe", recipe, f"{stem}.json", "application/json", on_click="ignore"
            )
        st.caption("Run the script beside your file, or the recipe with `coterie run RECIPE FILE -o OUT`.")
        st.code(script, "python", wrap_lines=True, height=360)
