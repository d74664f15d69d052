"""The report's section and sheet on anomalies."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from coterie.api.anomalies.checks_report import (
    build_check_sections,
    build_check_sheets,
    describe_check_procedure,
    format_cells,
    list_check_findings,
    name_checked_row,
)
from coterie.api.anomalies.events_report import (
    METHOD,
    build_event_blocks,
    describe_event_procedure,
    describe_events,
    draw_readings,
)
from coterie.api.anomalies.result import Anomalies
from coterie.api.section import (
    MAX_LISTED,
    ChartFactories,
    Parts,
    ReportSection,
    describe_settings,
    get_id_columns,
    get_row_noun,
    name_rows,
    read_id_cells,
)
from coterie.io.writers.export_table import ExportTable
from coterie.messages import format_count, format_number, format_percent
from coterie.methods.checks.parameters import CHECK_PARAMS
from coterie.plotting.anomalies import plot_score_histogram
from coterie.reporting.chart import Chart
from coterie.reporting.document import Block, Finding, Grid, Heading, Paragraph, Section
from coterie.tables.export import append_columns


class AnomalySection(ReportSection[Anomalies]):
    method_heading = "Unusual rows"
    subject = "unusual rows"

    def list_subjects(self, result: Anomalies) -> dict[str, bool]:
        checks = {} if result._checked.open_hits.empty else {"checks": True}
        return checks | {"events" if result.time_axis else self.subject: False}

    def list_findings(self, result: Anomalies, parts: Parts) -> list[Finding]:
        return [*list_check_findings(result._checked), *self._list_score_findings(result)]

    def _list_score_findings(self, result: Anomalies) -> list[Finding]:
        if result.time_axis:
            return [describe_events(result)]
        noun, row_count, rows = get_row_noun(result), len(result.sorted_scores), result.to_review
        dismissed_count = result.count - int(result.flagged[rows].sum())
        dismissed = (
            f"That leaves out {format_count(dismissed_count, 'false alarm')}." if dismissed_count else ""
        )
        if not len(rows):
            return [
                Finding(
                    "anomalies",
                    f"None of the {format_count(row_count, noun)} stands out from the rest.",
                    dismissed,
                )
            ]
        scope = f" within their {result._get_display_name(result.within)}" if result.within else ""
        subject = f"{format_count(len(rows), noun)} ({format_percent(len(rows) / row_count)})"
        headline = f"{subject} {'is' if len(rows) == 1 else 'are'} unusual{scope} and worth a look."
        [name], [reason] = name_rows(result, rows[:1]), result.explain(rows[:1])
        name = name if result._presentation.id_columns else name_checked_row(result._checked, rows[0]) or name
        detail = f"The most unusual is {name}: {reason.removesuffix('.')}. {dismissed}".strip()
        return [Finding("anomalies", headline, detail)]

    def build_sections(self, result: Anomalies, parts: Parts) -> list[Section]:
        return [
            *build_check_sections(result._checked),
            Section("anomalies", "Events over time", build_event_blocks(result), is_leading=True)
            if result.time_axis
            else Section("anomalies", f"Unusual {get_row_noun(result)}s", _build_blocks(result)),
        ]

    def list_charts(self, result: Anomalies, parts: Parts) -> ChartFactories:
        if result.time_axis:
            return {"readings": lambda: draw_readings(result)}
        return {"scores": lambda: _draw_scores(result)}

    def build_sheets(self, result: Anomalies) -> dict[str, ExportTable]:
        rows = np.union1d(result.to_review, result.list_top_rows(result.count))
        by_rank = rows[np.argsort(result.ranks[rows], kind="stable")]
        events = {"Events": result.build_event_export()} if result.time_axis else {}
        return (
            build_check_sheets(result)
            | events
            | {"Anomalies": append_columns(result.table, result._added_columns, by_rank)}
        )

    def describe_method(self, result: Anomalies) -> list[str]:
        method = result._plan.method
        return [
            METHOD if result.time_axis else f"Scored by the {method.title} detector. {method.summary}",
            result.summary,
            result.advice,
            *result.notices,
        ]

    def describe_procedure(self, result: Anomalies) -> str:
        if result.time_axis:
            return describe_event_procedure(result)
        plan = result._plan
        check_names = {param.name for param in CHECK_PARAMS}
        settings = {name: value for name, value in plan.settings.items() if name not in check_names}
        scoring = describe_settings(f"the {plan.method.title} detector", settings, "Rows were scored by")
        return (
            f"{scoring} Those above a score of {format_number(result.cut)} were "
            f"flagged.{describe_check_procedure(result._checked)}"
        )


def _draw_scores(result: Anomalies) -> Chart:
    figure = plot_score_histogram(result.sorted_scores, result.cut, result.suggested_cut)
    figure["layout"] |= {"shapes": [], "showlegend": True}
    caption = (
        f"The further right, the more unusual the {get_row_noun(result)}. "
        f"Those above {format_number(result.cut)} are flagged."
    )
    return Chart(figure, "Anomaly scores", caption, 260)


def _build_blocks(result: Anomalies) -> Iterator[Block]:
    all_rows, noun = result.to_review, get_row_noun(result)
    yield _draw_scores(result)
    if not len(rows := all_rows[:MAX_LISTED]):
        yield Paragraph(f"No {noun} is flagged.")
        return
    titles, ids = list(map(result._get_display_name, get_id_columns(result))), read_id_cells(result, rows)
    if not result._presentation.id_columns and (identifiers := result._checked.identify_rows(rows)):
        frame = format_cells(pd.DataFrame(identifiers))
        titles, ids = (
            [*titles, *frame],
            [[*cells, *more] for cells, more in zip(ids, frame.to_numpy(), strict=True)],
        )
    # The row's number tells apart those whose ids are missing or the same.
    if len({tuple(cells) for cells in ids if any(cells)}) < len(rows):
        titles, ids = (
            ["Row", *titles],
            [[f"row {row + 1:,}", *cells] for row, cells in zip(rows, ids, strict=True)],
        )
    lines = [
        [*cells, reason + " (confirmed)" * (str(row) in result.marks)]
        for row, cells, reason in zip(rows, ids, result.explain(rows), strict=True)
    ]
    caption = "Unusual is not always wrong: each may be a mistake, or a real case that deserves attention."
    is_truncated = len(all_rows) > len(rows)
    yield Heading(
        f"The {len(rows)} most unusual of {len(all_rows):,}" if is_truncated else "The most unusual first"
    )
    yield Grid([*titles, "Why"], lines, len(titles) + 1, caption)
