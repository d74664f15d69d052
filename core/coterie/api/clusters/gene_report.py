"""The findings, section, charts and sheets of a report on an expression matrix."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from coterie.api.clusters.charts import build_groups, draw_heatmap
from coterie.api.clusters.result import Clustering
from coterie.api.section import MAX_GROUPS, MAX_LISTED, ChartFactories, get_row_noun
from coterie.evaluation.markers import CAVEAT
from coterie.evaluation.sample_sheet import read_sample_labels
from coterie.io.writers.export_table import ExportTable
from coterie.messages import format_count, format_list, format_number, format_percent
from coterie.plotting.markers import (
    DOT_CAPTION,
    VOLCANO_CAPTION,
    compute_dot_plot_height,
    plot_dots,
    plot_volcano,
)
from coterie.reporting.chart import Chart
from coterie.reporting.document import Block, Finding, Grid, Heading, Note, Section

MARKER_TOPIC, QUALITY_TOPIC = "markers", "samples"
LISTED_MARKERS, MAX_LISTED_MARKERS, EXPORTED_MARKERS = 10, 60, 500
VOLCANO_HEIGHT = 420
MARKER_PROCEDURE = (
    "Each group's markers were ranked by their log fold change against all other rows less two standard "
    "errors, "
    "and tested by the Wilcoxon rank-sum test with Benjamini and Hochberg's correction."
)


def list_gene_findings(result: Clustering) -> list[Finding]:
    """Return what may make the clusters an artefact: batches that they follow, and poor samples."""
    findings, noun = [], get_row_noun(result)
    for effect in result._batch_effects[:2]:
        detail = f"Cramér's V is {effect.association:.2f}, so the groups may be technical and not biological."
        if effect.is_confounded:
            detail = (
                f"No batch holds {noun}s of two groups, so these data cannot tell a batch effect from "
                "biology."
            )
        findings.append(
            Finding(MARKER_TOPIC, f"The groups follow {result._get_display_name(effect.column)}.", detail)
        )
    if len(rows := find_flagged_rows(result)):
        labels = read_sample_labels(result.table)
        headline = f"{format_count(len(rows), noun)} {'looks' if len(rows) == 1 else 'look'} poor or outlying"
        detail = f"{'It was' if len(rows) == 1 else 'They were'} clustered with the rest."
        findings.append(
            Finding(QUALITY_TOPIC, f"{headline}: {format_list((labels[row] for row in rows), 3)}.", detail)
        )
    return findings


def find_flagged_rows(result: Clustering) -> np.ndarray:
    """Return the positions of the poor or outlying rows that were clustered."""
    quality = result.sample_quality
    return np.flatnonzero([] if quality is None else quality["reason"].notna().to_numpy() & ~result.left_out)


def build_gene_sections(result: Clustering) -> list[Section]:
    sections = (
        [Section(MARKER_TOPIC, "Marker genes", _build_marker_blocks(result))] if result._has_markers else []
    )
    if len(find_flagged_rows(result)):
        title = f"Poor and outlying {get_row_noun(result)}s"
        sections.append(Section(QUALITY_TOPIC, title, _build_quality_blocks(result)))
    return sections


def list_gene_charts(result: Clustering) -> ChartFactories:
    if not result._has_markers:
        return {}
    volcanoes: ChartFactories = {
        f"volcano-{cluster}": partial(draw_volcano, result, cluster)
        for cluster in range(min(result.k, MAX_GROUPS))
    }
    return {
        "marker-heatmap": partial(draw_heatmap, result, "telling"),
        "dot-plot": partial(draw_dots, result),
    } | volcanoes


def build_gene_sheets(result: Clustering) -> dict[str, ExportTable]:
    sheets = {"Sample quality": result._build_quality_export()} if result._genes else {}
    return sheets | (
        {"Markers": result._build_marker_export(EXPORTED_MARKERS)} if result._has_markers else {}
    )


def draw_dots(result: Clustering) -> Chart:
    effects = result._marker_effects
    figure = plot_dots(result._expression, effects, build_groups(result))
    return Chart(figure, "The best markers of each group", DOT_CAPTION, compute_dot_plot_height(effects))


def draw_volcano(result: Clustering, cluster: int) -> Chart:
    markers = result.markers
    assert markers is not None
    figure = plot_volcano(markers[markers["cluster"] == cluster], result._expression.is_log2)
    return Chart(figure, f"“{result.names[cluster]}” against all others", VOLCANO_CAPTION, VOLCANO_HEIGHT)


def _build_marker_blocks(result: Clustering) -> Iterator[Block]:
    markers, count = result.markers, min(result.k, MAX_GROUPS)
    assert markers is not None
    top = markers[(markers["cluster"] < count) & (markers["score"] > 0)].groupby("cluster")
    rows = [
        [
            result.names[row["cluster"]],
            row.get("symbol", row["gene"]),
            format_number(row["log_fold_change"]),
            format_percent(row["share"]),
            format_percent(row["share_others"]),
            f"{row['auc']:.2f}",
            f"{row['q_value']:.2g}" if row["q_value"] > 1e-300 else "<1e-300",
        ]
        for row in top.head(min(LISTED_MARKERS, MAX_LISTED_MARKERS // count)).to_dict("records")
    ]
    change = "log2 fold change" if result._expression.is_log2 else "Difference"
    yield from (draw_heatmap(result, "telling"), Heading("Side by side"), draw_dots(result))
    yield Grid(["Group", "Gene", change, "Above zero", "In the others", "AUC", "q-value"], rows, 2)
    yield from (Note(CAVEAT), Heading("All genes"), draw_volcano(result, 0))


def _build_quality_blocks(result: Clustering) -> Iterator[Block]:
    rows, labels, quality = find_flagged_rows(result), read_sample_labels(result.table), result.sample_quality
    assert quality is not None
    cells = [[labels[row], quality["reason"].iloc[row]] for row in rows[:MAX_LISTED]]
    caption = f"These are the first {MAX_LISTED} of {len(rows):,}." if len(rows) > MAX_LISTED else ""
    yield Grid([get_row_noun(result).capitalize(), "Why"], cells, 2, caption)
