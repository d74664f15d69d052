"""The report's sections, charts and sheets on topics."""

from collections.abc import Iterator
from dataclasses import replace

from coterie.api.clusters.charts import build_groups
from coterie.api.clusters.outcome_findings import describe_outcome
from coterie.api.clusters.outcome_report import build_outcome_sections, list_outcome_charts
from coterie.api.clusters.report import build_profiles, describe_edits
from coterie.api.section import MAX_GROUPS, ChartFactories, Parts, ReportSection, describe_settings
from coterie.api.topics.figures import build_topic_map, draw_shares, list_charted_topics
from coterie.api.topics.result import Topics
from coterie.io.writers.export_table import ExportTable, build_export_table
from coterie.messages import format_list, format_percent
from coterie.plotting.map_labels import add_labels
from coterie.plotting.maps import plot_map
from coterie.plotting.palette import get_colour
from coterie.plotting.raster import compute_full_window
from coterie.reporting.chart import Chart
from coterie.reporting.document import Block, Bullets, Cards, Cell, Finding, Grid, Heading, Note, Section

TRENDS_ANCHOR, OUTCOMES_ANCHOR = "trends", "topic-outcomes"
MAX_NAMED_TOPICS, MAX_LEADING_TRENDS, MAX_LISTED_TOPICS, MAX_CARDS = 3, 3, 50, 12


class TopicSection(ReportSection[Topics]):
    subject = "topics"
    describes_rows = False
    exports_columns = False

    def list_findings(self, result: Topics, parts: Parts) -> list[Finding]:
        topics = [topic for topic in range(result.k) if not result.is_leftover[topic]][:MAX_NAMED_TOPICS]
        shares = result.sizes / result.sizes.sum()
        largest = format_list(
            f"“{result.names[topic]}” ({format_percent(shares[topic])})" for topic in topics
        )
        findings = [Finding("topics", result.summary, f"The largest: {largest}." if len(topics) > 1 else "")]
        for sentence in result.trends["sentence"].head(MAX_LEADING_TRENDS):
            findings.append(Finding(TRENDS_ANCHOR, sentence))
        if outcome := describe_outcome(result):
            findings.append(replace(outcome, topic=OUTCOMES_ANCHOR))
        return findings

    def build_sections(self, result: Topics, parts: Parts) -> list[Section]:
        trends = [Section(TRENDS_ANCHOR, "Topics over time", _build_trend_blocks(result))]
        return [
            *(trends if result.date_column else []),
            Section("topics", "The topics", _build_topic_blocks(result)),
            *(
                Section(OUTCOMES_ANCHOR, "Topics against other columns", section.blocks)
                for section in build_outcome_sections(result)
            ),
        ]

    def list_charts(self, result: Topics, parts: Parts) -> ChartFactories:
        charts = {f"topic-{name}": draw for name, draw in list_outcome_charts(result).items()}
        charts["topic-map"] = lambda: _draw_map(result)
        return charts | ({"trends": lambda: _draw_trends(result)} if result.date_column else {})

    def build_sheets(self, result: Topics) -> dict[str, ExportTable]:
        sheets = {"Texts": result.build_export(), "Topics": build_export_table(build_profiles(result))}
        if result.date_column:
            sheets["Over time"] = build_export_table(result.over_time().reset_index(allow_duplicates=True))
            sheets["Trends"] = build_export_table(result.trends.reset_index())
        return sheets

    def describe_method(self, result: Topics) -> list[str]:
        return [result.why, describe_edits(result._plan), *result.notices]

    def describe_procedure(self, result: Topics) -> str:
        fit = result._plan.fit
        sentences = [
            *(notice for notice in result.notices if notice.code == "text-model"),
            describe_settings(
                fit.method.title, {**result.settings, "seed": fit.settings["seed"]}, "Topics were found by"
            ),
            describe_edits(result._plan),
        ]
        if result.date_column:
            sentences.append(
                "A change in a topic's share was tested at its best split of the periods by a quasi-binomial "
                "likelihood ratio, with the Bonferroni and Benjamini-Hochberg adjustments."
            )
        return " ".join(filter(None, sentences))


def _draw_trends(result: Topics) -> Chart:
    subject = "The topics whose share changed most" if len(result.trends) else "The largest topics"
    caption = f"{subject}, by {result._get_display_name(str(result.date_column))}."
    return Chart(draw_shares(result, list_charted_topics(result)), "Topics over time", caption, 380)


def _draw_map(result: Topics) -> Chart:
    view, groups = build_topic_map(result), build_groups(result)
    window = compute_full_window(view.map)
    visible = view.select_visible(list(map(float, window)))
    figure = plot_map(view.map, visible, window, groups)
    add_labels(figure, view.map, visible.entries, window, groups, result.table, None, None)
    return Chart(figure, "Map of the texts", "Each dot is a text, drawn near those like it.", 560)


def _build_trend_blocks(result: Topics) -> Iterator[Block]:
    yield _draw_trends(result)
    sentences = result.trends["sentence"].head(MAX_GROUPS).tolist()
    yield Bullets(sentences or ["No topic's share changed by more than chance explains."])


def _build_topic_blocks(result: Topics) -> Iterator[Block]:
    shares = result.sizes / result.sizes.sum()
    rows = [
        [
            result.names[topic],
            f"{result.sizes[topic]:,}",
            Cell(format_percent(share), get_colour(result.colours[topic]), share / shares.max()),
        ]
        for topic, share in enumerate(shares[:MAX_LISTED_TOPICS])
    ]
    yield Grid(["Topic", "Texts", "Share"], rows)  # type: ignore[arg-type]
    yield from (Heading("What is in each"), Cards(result.cards[:MAX_CARDS], result.colours.tolist()))
    if result.k > MAX_CARDS:
        yield Note(f"These are the {MAX_CARDS} largest of {result.k:,} topics. The workbook has them all.")
