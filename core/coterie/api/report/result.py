"""The result of `coterie.report`."""

import io
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd

from coterie.api.analysis_result import AnalysisResult
from coterie.api.anomalies.result import Anomalies
from coterie.api.clusters.result import Clustering
from coterie.api.labels.result import Labelling
from coterie.api.plans.tables import list_row_settings
from coterie.api.reduction.result import Reduction
from coterie.api.registry import get_specs
from coterie.api.report.composition import Composition, check_settings
from coterie.api.report.contents import Contents
from coterie.api.report.pinned import render_cached_svg
from coterie.api.results import Result, RowResult
from coterie.api.rules.result import Rules
from coterie.api.saved.analysis import Analysis
from coterie.api.saved.applied import Applied
from coterie.api.saving import analysis_of
from coterie.api.section import get_section
from coterie.api.series.result import SeriesClustering
from coterie.engine.recipe import Step, name_sources
from coterie.engine.runner import Runner
from coterie.io.cells import get_column_names, select_columns
from coterie.io.files import check_output_path, write_bytes
from coterie.io.writers.export_table import ExportTable, build_export_table
from coterie.messages import InputError, Notice, format_list
from coterie.reporting.chart import Chart
from coterie.reporting.document import Finding
from coterie.reporting.html_page import render_page
from coterie.tables.export import append_columns

DOCUMENT_SUFFIXES = (".html", ".htm", ".xlsx", ".pptx")


class Report(AnalysisResult[dict[str, Any]]):
    """The results of several analyses of one table, as findings, an HTML page, a workbook and slides."""

    _eager_attributes = ("findings",)

    def __init__(
        self, runner: Runner, step: Step, remarks: Sequence[Notice] = (), saved: Analysis | None = None
    ) -> None:
        super().__init__(runner, step)
        self._remarks = tuple(remarks)
        self._composition = Composition(**check_settings(step.settings))
        # No step can hold a saved analysis, so this part is in neither the recipe nor the script.
        self._saved = saved
        self.applied  # noqa: B018 (a file that does not suit the saved analysis must raise here)

    @property
    def parts(self) -> dict[str, Result]:
        """Each result in the report, by the name of its analysis."""
        return dict(self._plan)

    @property
    def clusters(self) -> Clustering | None:
        """The clusters, if the report has any."""
        return self._plan.get("clusters")

    @property
    def anomalies(self) -> Anomalies | None:
        """The anomalies, if the report has any."""
        return self._plan.get("anomalies")

    @property
    def map(self) -> Reduction | None:
        """The reduction that the report draws as its map."""
        return self._plan.get("map")

    @property
    def rules(self) -> Rules | None:
        """The rules, if the report has any."""
        return self._plan.get("rules")

    @property
    def series(self) -> SeriesClustering | None:
        """The clusters of series, if the report has any."""
        return self._plan.get("series")

    @property
    def labels(self) -> Labelling | None:
        """The spread labels, if the report has any."""
        return self._plan.get("labels")

    @cached_property
    def applied(self) -> Applied | None:
        """The rows under the saved analysis that ``against`` named."""
        if self._saved is None:
            return None
        reading = list_row_settings(self._step)[0]
        tables = [source for source in name_sources(self._step) if source != self._source]
        return Applied(
            self._runner, self._source, self._saved, None, reading, tables or None
        )._compute_eagerly()

    @property
    def remarks(self) -> tuple[Notice, ...]:
        """The reshape that the report took by itself, and the analyses that it had to leave out."""
        return self._remarks

    @cached_property
    def analysis(self) -> Analysis:
        """What was fitted, without the table."""
        fitted = {name: result for name, result in self.parts.items() if get_specs()[name].applier}
        on_own_rows = [result for name, result in fitted.items() if get_section(name).describes_rows]
        return analysis_of(*(on_own_rows or list(fitted.values())[:1] or [self]))

    @cached_property
    def findings(self) -> list[Finding]:
        """What the report says, each with a ``headline`` and a ``detail``."""
        return self._contents.findings

    @property
    def summary(self) -> str:
        """The findings, one a line."""
        return "\n".join(map(str, self.findings))

    @property
    def scope(self) -> str:
        """The size of the file, and the period that it covers."""
        return self._contents.scope

    @property
    def title(self) -> str:
        """The title that was given, or else one that says what was looked for."""
        return self._contents.title

    @property
    def section_titles(self) -> dict[str, str]:
        """The title of every section that ``sections`` can choose, by name, in the default order."""
        return {section.anchor: section.title for section in self._contents.all_sections}

    @property
    def chart_names(self) -> list[str]:
        """The names that `draw_chart` and ``pins`` take."""
        return list(self._contents.chart_factories)

    def draw_chart(self, name: str) -> Chart:
        """Return one of `chart_names`. Its ``save(path, width, height)`` writes SVG or PNG."""
        if name not in (factories := self._contents.chart_factories):
            expected = format_list(factories, len(factories)) or "none"
            raise InputError(f"The report has no chart {name!r}. It has {expected}.", "unknown-chart")
        return factories[name]()

    @property
    def methods_paragraph(self) -> str:
        """The settings and the software's versions, as a paragraph for a paper."""
        return self._contents.methods_paragraph

    @property
    def method(self) -> dict[str, list[str]]:
        """How the results were reached, in sentences by heading. A shared sentence appears once."""
        return self._contents.method

    @property
    def notices(self) -> tuple[Notice, ...]:
        """Every automatic decision, as a sentence with a ``code``."""
        return tuple(line for lines in self.method.values() for line in lines if isinstance(line, Notice))

    @property
    def html(self) -> str:
        """The report as one page that opens offline."""
        return render_page(self._contents.document, partial(render_cached_svg, self._runner))

    def build_slides(self) -> bytes:
        """Return the content of the .pptx file that `export` writes."""
        from coterie.reporting.slides.deck import render_slides

        return render_slides(self._contents.document)

    def build_workbook(self) -> bytes:
        """Return the content of the .xlsx file that `export` writes."""
        from coterie.io.writers.workbook import MAX_ROWS, write_workbook
        from coterie.reporting.worksheet import write_document_sheet

        sheets = {
            f"{title} {number}" if number > 1 else title: self._narrow_sheet(chunk)
            for title, sheet in self._build_sheets().items()
            for number, chunk in enumerate(
                sheet.iterate_batches(MAX_ROWS) if len(sheet.added) > MAX_ROWS else [sheet], 1
            )
        }
        write_workbook(sheets, file := io.BytesIO(), partial(write_document_sheet, self._contents.document))
        return file.getvalue()

    def build_export(self) -> ExportTable:
        """Return the labelled rows or, if no part labels the rows, the export of another part."""
        if results := self._list_row_results():
            columns = {name: cells for result in results for name, cells in result._added_columns.items()}
            return append_columns(results[0].table, columns)
        others = [
            result for name, result in self._contents.parts.items() if not get_section(name).is_illustration
        ]
        return others[-1].build_export() if others else append_columns(self.table, {})

    def export(self, path: str | os.PathLike[str]) -> tuple[Notice, ...]:
        """Write the report.

        Parameters
        ----------
        path : path
            A .html file gets the page, a .xlsx file the workbook, and a .pptx file the slides. Any other gets
            the labelled rows.

        Returns
        -------
        tuple of Notice
            What had to be changed in writing.
        """
        check_output_path(path, [self._saved.file] if self._saved and self._saved.file else [])
        suffix = Path(path).suffix.lower()
        if suffix not in DOCUMENT_SUFFIXES:
            return super().export(path)
        write_bytes(self._build_document(suffix), path, self._input_paths)
        return ()

    def __repr__(self) -> str:
        return f"<Report on {self._source.name}>\n{self.summary}"

    @cached_property
    def _contents(self) -> Contents:
        return Contents(self, self.parts, self._composition, self._remarks, self.applied)

    def _build_document(self, suffix: str) -> bytes:
        """Return the workbook for ".xlsx", the slides for ".pptx", and else the page."""
        builders = {".xlsx": self.build_workbook, ".pptx": self.build_slides}
        return builders[suffix]() if suffix in builders else self.html.encode(errors="replace")

    def _list_row_results(self) -> list[RowResult]:
        parts = self._contents.parts.items()
        return [
            result
            for name, result in parts
            if isinstance(result, RowResult) and get_section(name).exports_columns
        ]

    def _narrow_sheet(self, sheet: ExportTable) -> ExportTable:
        """Return `sheet` or, if it has more columns than Excel allows, without the table's measurements."""
        from coterie.io.writers.workbook import MAX_COLUMNS

        names = get_column_names(sheet.cells)
        if len(names) + len(sheet.added.columns) <= MAX_COLUMNS:
            return sheet
        omitted = set(self.table.get_columns("number", "ignored"))
        kept = [name for name in names if name not in omitted]
        added = sheet.added.drop(columns=omitted, errors="ignore")
        return replace(sheet, cells=select_columns(sheet.cells, kept or names[:1]), added=added)

    def _build_sheets(self) -> dict[str, ExportTable]:
        findings = [(finding.headline, finding.detail) for finding in self.findings]
        sheets = {"Findings": build_export_table(pd.DataFrame(findings, columns=["Finding", "Detail"]))}
        if self._list_row_results():
            sheets["Rows"] = self.build_export()
        for name, result in self._contents.chosen_parts.items():
            sheets |= get_section(name).build_sheets(result)
        if self.applied:
            sheets["Applied"] = self.applied.build_export()
        method = [(heading, line) for heading, lines in self.method.items() for line in lines]
        method.insert(0, ("In one paragraph", self.methods_paragraph))
        return sheets | {
            "Method": build_export_table(
                pd.DataFrame(method, columns=["Topic", "How it was done"], dtype="str")
            )
        }
