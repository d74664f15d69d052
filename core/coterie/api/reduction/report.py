"""The report's map."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from coterie.api.anomalies.result import Anomalies
from coterie.api.clusters.charts import build_groups
from coterie.api.clusters.figures import build_annotation_colourings, get_label_column
from coterie.api.clusters.result import Clustering
from coterie.api.reduction.factor_report import (
    SCALES_ANCHOR,
    build_scale_blocks,
    build_scale_sheets,
    describe_factor_procedure,
    describe_scales,
)
from coterie.api.reduction.maps import MapView
from coterie.api.reduction.result import Reduction
from coterie.api.section import (
    MAX_LISTED,
    ChartFactories,
    Parts,
    ReportSection,
    describe_settings,
    get_id_columns,
    get_row_noun,
    list_diagnostic_charts,
)
from coterie.evaluation.sample_sheet import read_sample_labels
from coterie.io.writers.export_table import ExportTable
from coterie.plotting.colour_encoding import Groups
from coterie.plotting.colourings import build_uniform_colouring
from coterie.plotting.column_maps import describe_axes
from coterie.plotting.map_data import Map
from coterie.plotting.map_labels import MAX_LABEL_LENGTH, add_labels
from coterie.plotting.maps import Highlight, plot_map
from coterie.plotting.raster import compute_full_window
from coterie.reporting.chart import Chart
from coterie.reporting.document import Block, Finding, Section

HEIGHT, MAX_ANNOTATED_MAPS = 500, 2
MAX_LABELLED_ROWS = 60
"""A table with no more rows, such as one of samples, has each named on the map."""


class MapSection(ReportSection[Reduction]):
    subject = "scales"
    exports_columns = False
    is_illustration = True

    def list_subjects(self, result: Reduction) -> dict[str, bool]:
        return {self.subject: True} if result.factors else {}

    def list_findings(self, result: Reduction, parts: Parts) -> list[Finding]:
        return [describe_scales(result, result.factors)] if result.factors else []

    def build_sections(self, result: Reduction, parts: Parts) -> list[Section]:
        scales = (
            [
                Section(
                    SCALES_ANCHOR, "The scales", build_scale_blocks(result, result.factors), is_leading=True
                )
            ]
            if result.factors
            else []
        )
        return [*scales, Section("map", "The map", _build_blocks(result, parts))]

    def build_sheets(self, result: Reduction) -> dict[str, ExportTable]:
        return (
            build_scale_sheets(result.factors) | {"Scores": result.build_export()} if result.factors else {}
        )

    def list_charts(self, result: Reduction, parts: Parts) -> ChartFactories:
        annotated: ChartFactories = {
            f"map-{name}": partial(_draw_map, result, parts, name) for name in _list_colourings(parts)
        }
        return {"map": lambda: _draw_map(result, parts), **annotated} | list_diagnostic_charts(
            "map", result.diagnostics
        )

    def describe_method(self, result: Reduction) -> list[str]:
        return [result.summary, *result.findings, *result.notices]

    def describe_procedure(self, result: Reduction) -> str:
        if result.factors:
            return describe_factor_procedure(result)
        if MapView.from_reduction(result, range(2)).map.scales:
            return ""
        return describe_settings(result._plan.method.title, result._plan.settings, "The map was made by")


def _build_blocks(result: Reduction, parts: Parts) -> Iterator[Block]:
    yield _draw_map(result, parts)
    yield from (_draw_map(result, parts, name) for name in list(_list_colourings(parts))[:MAX_ANNOTATED_MAPS])


def _list_colourings(parts: Parts) -> dict[str, Groups]:
    """Return the colourings by the columns of a sample sheet."""
    clusters = parts.get("clusters")
    return build_annotation_colourings(clusters) if isinstance(clusters, Clustering) else {}


def _draw_map(result: Reduction, parts: Parts, annotation: str | None = None) -> Chart:
    view, noun, table = MapView.from_reduction(result, range(2)), get_row_noun(result), result.table
    map_, clusters, anomalies = view.map, parts.get("clusters"), parts.get("anomalies")
    colouring = (
        build_groups(clusters)
        if isinstance(clusters, Clustering)
        else build_uniform_colouring(len(table.frame))
    )
    # Names that are mostly too long to be written on the map are left to the legend.
    has_short_names = 2 * sum(len(name) <= MAX_LABEL_LENGTH for name in colouring.names) > len(
        colouring.names
    )
    colouring = replace(colouring, has_map_labels=has_short_names)
    title, label_column = f"Map of {len(map_.rows):,} {noun}s", next(iter(get_id_columns(result)), None)
    if annotation:
        colouring, title = (
            _list_colourings(parts)[annotation],
            f"{title}, by {result._get_display_name(annotation)}",
        )
    if (
        isinstance(clusters, Clustering)
        and not result._presentation.id_columns
        and get_label_column(clusters)
    ):
        # A sample's label is shortened, and a group's name would cover those of several.
        colouring, label_column = replace(colouring, has_map_labels=False), "label"
        table = replace(table, frame=pd.DataFrame({label_column: read_sample_labels(table)}), original=None)
    ringed_rows = anomalies.to_review[:MAX_LISTED].tolist() if isinstance(anomalies, Anomalies) else []
    caption, sources = describe_axes(map_, noun), result._features.sources
    if not map_.projection and (set(sources) - set(map_.axes) if map_.scales else len(sources) > 2):
        caption += " A flat picture cannot show every column, so groups that are distinct may overlap in it."
    if np.isin(ringed_rows, map_.rows).any():
        caption += f" Rings mark the most unusual {noun}s."
    window = compute_full_window(map_)
    visible = view.select_visible(list(map(float, window)))
    figure = plot_map(
        _rename_axes(result, map_), visible, window, colouring, picked=Highlight(ringed=ringed_rows)
    )
    label_column = label_column if len(map_.rows) <= MAX_LABELLED_ROWS else None
    add_labels(figure, map_, visible.entries, window, colouring, table, label_column, None)
    return Chart(figure, title, caption, HEIGHT)


def _rename_axes(result: Reduction, map_: Map) -> Map:
    if map_.scales:
        return replace(map_, axes=tuple(map(result._get_display_name, map_.axes)))
    sources = list(map(result._get_display_name, result._features.sources))
    titles = result._plan.method.get_axis_names(result._fit, sources)[:2]
    return replace(map_, axes=(*titles, *map_.axes[len(titles) :]))
