"""The report's section and sheet on association rules."""

from collections.abc import Iterable, Iterator

import pandas as pd

from coterie.api.rules.result import Rules
from coterie.api.section import MAX_LISTED, ChartFactories, Parts, ReportSection, format_settings
from coterie.io.writers.export_table import ExportTable
from coterie.messages import format_count, format_list, format_number, format_percent
from coterie.plotting.palette import ACCENT
from coterie.plotting.rules import plot_item_matrix, plot_rule_network, plot_rule_scatter
from coterie.reporting.chart import Chart
from coterie.reporting.document import Block, Cell, Finding, Grid, Paragraph, Rows, Section

NAMED_ITEMS = 3
MAX_PLOTTED_RULES, MAX_NETWORK_RULES = 2000, 20


class RuleSection(ReportSection[Rules]):
    method_heading = "Patterns"
    subject = "patterns"
    describes_rows = exports_columns = False

    def list_findings(self, result: Rules, parts: Parts) -> list[Finding]:
        # The items are described only where no clusters are, and only if they are more than a table's values.
        has_items = result.baskets.noun != "row" and "clusters" not in parts
        return [_describe_best_rule(result), *([_describe_items(result)] if has_items else [])]

    def build_sections(self, result: Rules, parts: Parts) -> list[Section]:
        items = [Section("items", "The commonest items", _build_item_blocks(result))]
        rules = Section("rules", "What goes together", _build_rule_blocks(result))
        return [rules, *([] if result.baskets.noun == "row" else items)]

    def list_charts(self, result: Rules, parts: Parts) -> ChartFactories:
        charts: ChartFactories = {
            "rule-scatter": lambda: Chart(
                plot_rule_scatter(result.top(MAX_PLOTTED_RULES)), "Rules by support and confidence", "", 440
            ),
            "rule-network": lambda: Chart(
                plot_rule_network(result.top(MAX_NETWORK_RULES)),
                "The first rules",
                "Each arrow is a rule.",
                600,
            ),
            "item-matrix": lambda: Chart(
                plot_item_matrix(result.top(MAX_PLOTTED_RULES), result.baskets), "Lift of each pair", "", 560
            ),
        }
        return charts if len(result) else {}

    def build_sheets(self, result: Rules) -> dict[str, ExportTable]:
        return {"Rules": result.build_export()}

    def describe_method(self, result: Rules) -> list[str]:
        return [result.summary, *result.notices]

    def describe_procedure(self, result: Rules) -> str:
        scope = format_count(len(result.baskets), result.baskets.noun)
        return f"Association rules were mined from {scope}, with {format_settings(result.thresholds)}."


def format_side(items: Iterable[object]) -> str:
    return " and ".join(sorted(map(str, items)))


def _select_top_rules(result: Rules, count: int) -> pd.DataFrame:
    """Return the first actionable rules or, if there are none, the first of the others."""
    return result.top(count, "actionable" if result.tally["actionable"] else None)


def _describe_best_rule(result: Rules) -> Finding:
    baskets, actionable_count = result.baskets, result.tally["actionable"]
    things, scope = "values" if baskets.noun == "row" else "items", format_count(len(baskets), baskets.noun)
    if not len(result):
        return Finding("rules", f"No {things} clearly go together in the {scope}.")
    if not actionable_count:
        headline = f"Some {things} go together in the {scope}, but in no way that is worth acting on."
        return Finding("rules", headline, "Each pattern is either obvious or rests on too few cases.")
    best = _select_top_rules(result, 1).iloc[0]
    others = (
        f" It is the best supported of {actionable_count:,} patterns that hold up."
        if actionable_count > 1
        else ""
    )
    return Finding(
        "rules",
        f"{baskets.noun.capitalize()}s with {format_side(best['antecedents'])} are {best['lift']:,.1f} times "
        f"as likely as usual to have {format_side(best['consequents'])}.",
        best["sentence"] + others,
    )


def _describe_items(result: Rules) -> Finding:
    baskets = result.baskets
    fractions = baskets.counts[:NAMED_ITEMS] / len(baskets)
    items = format_list(
        f"{name} (in {format_percent(fraction)})"
        for name, fraction in zip(baskets.names, fractions, strict=False)
    )
    return Finding(
        "items",
        f"A {baskets.noun} holds {baskets.counts.sum() / len(baskets):,.1f} items on average.",
        f"The commonest of the {len(baskets.names):,} are {items}.",
    )


def _build_rule_blocks(result: Rules) -> Iterator[Block]:
    noun, best, actionable_count = (
        result.baskets.noun,
        _select_top_rules(result, MAX_LISTED),
        result.tally["actionable"],
    )
    if not len(best):
        yield Paragraph(result.summary)
        return
    if actionable_count > MAX_LISTED:
        yield Paragraph(f"The {MAX_LISTED} best supported of {actionable_count:,} patterns that hold up.")
    rows: Rows = [
        [
            format_side(rule.antecedents),
            format_side(rule.consequents) + ("" if actionable_count else f" ({rule.reason})"),
            f"{count:,}",
            Cell(format_percent(rule.confidence), ACCENT, rule.confidence),
            format_percent(rule.confidence / rule.lift),
            f"{format_number(rule.lift)}×",
        ]
        for rule, count in zip(best.itertuples(), best["count"], strict=True)
    ]
    header = [f"{noun.capitalize()}s with", "also have", "Cases", "How often", f"In all {noun}s", "Lift"]
    yield Grid(
        header, rows, 2, "Lift is how many times as often as usual. Going together does not prove a cause."
    )


def _build_item_blocks(result: Rules) -> Iterator[Block]:
    baskets = result.baskets
    fractions = baskets.counts[:MAX_LISTED] / len(baskets)
    rows: Rows = [
        [name, f"{count:,}", Cell(format_percent(fraction), ACCENT, fraction)]
        for name, count, fraction in zip(baskets.names, baskets.counts, fractions, strict=False)
    ]
    caption = f"Of {format_count(len(baskets.names), 'item')} in all."
    yield Grid(["Item", f"{baskets.noun.capitalize()}s", "Share"], rows, caption=caption)
