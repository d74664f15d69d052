"""The report's section and sheet on a clustering of series."""

from collections.abc import Iterator
from functools import partial

from coterie.api.clusters.report import describe_edits
from coterie.api.section import MAX_GROUPS, ChartFactories, Parts, ReportSection, describe_settings, name_rows
from coterie.api.series.result import SeriesClustering
from coterie.io.writers.export_table import ExportTable
from coterie.messages import format_count, format_list, format_percent
from coterie.plotting.series import plot_series_band
from coterie.reporting.chart import Chart
from coterie.reporting.document import Block, Finding, Heading, Note, Paragraph, Section

NAMED_SHAPES, WORST_COUNT = 4, 5


class SeriesSection(ReportSection[SeriesClustering]):
    method_heading = "Series"
    subject = "series"
    describes_rows = exports_columns = False

    def list_findings(self, result: SeriesClustering, parts: Parts) -> list[Finding]:
        count = len(result._features.rows)
        shapes = (
            f"“{name}” ({format_percent(size / count)})"
            for name, size in zip(result.names, result.sizes, strict=True)
        )
        headline = (
            f"The {count:,} series {'follows' if count == 1 else 'follow'} {format_count(result.k, 'shape')}."
        )
        return [Finding("series", headline, f"From the commonest: {format_list(shapes, NAMED_SHAPES)}.")]

    def build_sections(self, result: SeriesClustering, parts: Parts) -> list[Section]:
        return [Section("series", "The shapes of the series", _build_blocks(result))]

    def list_charts(self, result: SeriesClustering, parts: Parts) -> ChartFactories:
        return {f"shape-{cluster}": partial(_draw_shape, result, cluster) for cluster in range(result.k)}

    def build_sheets(self, result: SeriesClustering) -> dict[str, ExportTable]:
        return {"Series": result.build_export()}

    def describe_method(self, result: SeriesClustering) -> list[str]:
        fit = _describe_fit(result, "Found by")
        return [fit, *result._plan.fit.reasons, describe_edits(result._plan), *result.notices]

    def describe_procedure(self, result: SeriesClustering) -> str:
        return _describe_fit(result, f"The {len(result._features.rows):,} series were clustered by")


def _describe_fit(result: SeriesClustering, opening: str) -> str:
    fit = result._plan.fit
    settings = {name: value for name, value in result.settings.items() if name != "max_k"}
    return describe_settings(fit.method.title, settings | {"seed": fit.settings["seed"]}, opening)


def _draw_shape(result: SeriesClustering, cluster: int) -> Chart:
    shape, size = result.shapes[cluster], result.sizes[cluster]
    figure = plot_series_band(shape.recorded, result.colours[cluster], result.steps, result.unit)
    title = f"{shape.name}: {size:,} series ({format_percent(size / len(result._features.rows))})"
    caption = "The line is the group's median after scaling, and the band holds eight in ten of its series."
    return Chart(figure, title, caption, 200)


def _build_blocks(result: SeriesClustering) -> Iterator[Block]:
    for cluster in range(min(result.k, MAX_GROUPS)):
        chart = _draw_shape(result, cluster)
        yield from (Heading(chart.title), chart)
    if result.k > MAX_GROUPS:
        yield Note(f"These are the {MAX_GROUPS} largest of {result.k:,} groups.")
    yield Paragraph(f"Least like their group: {format_list(name_rows(result, result.worst(WORST_COUNT)))}.")
