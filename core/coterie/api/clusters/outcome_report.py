"""The report's section, charts and sheets on a clustering's supplementary columns."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from coterie.api.clusters.charts import build_groups, spell_out_groups
from coterie.api.clusters.outcome_findings import (
    OUTCOME_TOPIC,
    find_concentration,
    format_outcome,
    format_outcome_table,
    format_outcome_title,
    get_leading_outcome,
)
from coterie.api.clusters.result import Clustering
from coterie.api.section import MAX_GROUPS, ChartFactories, get_row_noun
from coterie.io.writers.export_table import ExportTable, build_export_table
from coterie.plotting.outcomes import plot_outcome
from coterie.plotting.palette import get_colour
from coterie.plotting.profiles import build_cluster_axis
from coterie.reporting.chart import Chart
from coterie.reporting.document import Block, Cell, Grid, Heading, Note, Section

MAX_MEASURES = 12
PROCEDURE = (
    "Supplementary columns were not fitted on. Their rates have Wilson's 95% intervals and their means "
    "Student's. They were compared between groups by the Kruskal-Wallis test or, for levels, by Pearson's "
    "chi-square test (with small counts, an exact or Monte Carlo test), with the Benjamini-Hochberg "
    "adjustment."
)


def build_outcome_sections(result: Clustering) -> list[Section]:
    if not (measures := _list_measures(result)):
        return []
    is_leading = bool(result.table.supplementary)
    return [Section(OUTCOME_TOPIC, "Outcomes", _build_blocks(result, measures), is_leading)]


def list_outcome_charts(result: Clustering) -> ChartFactories:
    return {
        f"outcome-{number}": partial(_draw_outcome, result, rows)
        for number, rows in enumerate(_list_measures(result), 1)
    }


def build_outcome_sheets(result: Clustering) -> dict[str, ExportTable]:
    if not (result.table.supplementary and result.k):
        return {}
    tests = build_export_table(result.column_tests.reset_index())
    return {"Outcomes": result._build_outcome_export(), "Tests": tests}


def _list_measures(result: Clustering) -> list[pd.DataFrame]:
    """Return the outcomes' rows for each supplementary column, and for an amount that is concentrated.

    Of a column's levels, it takes the one with the largest excess in any cluster.
    """
    if not result.k:
        return []
    leading, measures = get_leading_outcome(result), {}
    if leading is not None:
        measures[leading["column"].iloc[0]] = leading
    for column, rows in result.outcomes.dropna(subset="value").groupby("column", sort=False):
        level = rows.loc[((rows["value"] - rows["overall"]) * rows["rows"]).idxmax(), "level"]
        measures.setdefault(column, rows if pd.isna(level) else rows[rows["level"] == level])
    if (top := find_concentration(result)) is not None:
        measures.setdefault(top["column"], result.compute_outcomes(top["column"]).dropna(subset="value"))
    return [
        rows[rows["cluster"] < MAX_GROUPS].assign(column=result._get_display_name(column), source=column)
        for column, rows in measures.items()
        if rows["cluster"].min() < MAX_GROUPS
    ]


def _draw_outcome(result: Clustering, rows: pd.DataFrame) -> Chart:
    title, figure = format_outcome_title(rows.iloc[0]), plot_outcome(rows, build_groups(result))
    # A cluster that has no value of the column has no row, and still needs its tick.
    figure["layout"]["yaxis"] |= build_cluster_axis(build_groups(result), rows["cluster"].max() + 1)
    return Chart(spell_out_groups(figure, result), title, "Lines are 95% intervals.", 80 + 32 * len(rows))


def _build_blocks(result: Clustering, measures: list[pd.DataFrame]) -> Iterator[Block]:
    noun = get_row_noun(result)
    for rows in measures[:MAX_MEASURES]:
        chart, frame = _draw_outcome(result, rows), format_outcome_table(result, rows)
        cells = [
            [Cell(name, get_colour(result.colours[cluster])), *values]
            for cluster, (name, *values) in zip(rows["cluster"], frame.to_numpy().tolist(), strict=True)
        ]
        caption = f"In all {noun}s it is {format_outcome(rows.iloc[0], 'overall')}"
        caption += ", which is an index of 100." if "Index" in frame else "."
        if rows["source"].iloc[0] in result.used_columns:
            caption += " The groups were fitted on this column, so they differ in it by design."
        header = list(frame.rename(columns={"Share of rows": f"Share of {noun}s"}))
        yield from (Heading(chart.title), chart, Grid(header, cells, caption=caption))
    if len(measures) > MAX_MEASURES:
        yield Note(f"These are the first {MAX_MEASURES} of {len(measures):,}. The workbook has them all.")
