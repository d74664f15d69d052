"""The report's sections and sheet on a clustering."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from PIL import ImageColor

from coterie.api.clusters.charts import draw_heatmap, draw_sizes, list_cluster_charts
from coterie.api.clusters.findings import compute_spend_shares, describe_clusters, describe_verdict
from coterie.api.clusters.gene_report import (
    MARKER_PROCEDURE,
    build_gene_sections,
    build_gene_sheets,
    list_gene_charts,
    list_gene_findings,
)
from coterie.api.clusters.mixture_report import build_mixture_blocks, build_mixture_sheets
from coterie.api.clusters.outcome_findings import describe_concentration, describe_outcome
from coterie.api.clusters.outcome_report import (
    PROCEDURE,
    build_outcome_sections,
    build_outcome_sheets,
    list_outcome_charts,
)
from coterie.api.clusters.plan import ClusterPlan
from coterie.api.clusters.result import Clustering
from coterie.api.columns import DECIMALS
from coterie.api.section import (
    MAX_GROUPS,
    ChartFactories,
    Parts,
    ReportSection,
    describe_settings,
    get_row_noun,
)
from coterie.arrays import Floats
from coterie.evaluation.model_selection.auto import MAIN
from coterie.io.writers.export_table import ExportTable, build_export_table
from coterie.messages import format_count, format_list, format_percent
from coterie.plotting.palette import DIVERGING, get_colour
from coterie.plotting.profiles import SATURATION_Z_SCORE
from coterie.reporting.document import (
    Block,
    Bullets,
    Cards,
    Cell,
    Finding,
    Grid,
    Heading,
    Note,
    Paragraph,
    Rows,
    Section,
)

GROUPS_PER_TABLE = 6
"""As many as fit across a sheet of paper."""


class ClusterSection(ReportSection[Clustering]):
    method_heading = "Groups"
    subject = "groups"

    def list_findings(self, result: Clustering, parts: Parts) -> list[Finding]:
        outcome = describe_outcome(result)
        findings = [
            outcome and replace(outcome, is_leading=True),
            describe_clusters(result),
            describe_concentration(result),
            *list_gene_findings(result),
        ]
        return [*filter(None, findings), describe_verdict(result.assessment)]

    def build_sections(self, result: Clustering, parts: Parts) -> list[Section]:
        return [
            Section("clusters", "The groups", _build_group_blocks(result)),
            *build_gene_sections(result),
            *build_outcome_sections(result),
            Section("verdict", "Are the groups real?", _build_verdict_blocks(result)),
        ]

    def list_charts(self, result: Clustering, parts: Parts) -> ChartFactories:
        return list_outcome_charts(result) | list_cluster_charts(result) | list_gene_charts(result)

    def build_sheets(self, result: Clustering) -> dict[str, ExportTable]:
        profiles = {"Profiles": build_export_table(build_profiles(result))}
        return (
            profiles | build_gene_sheets(result) | build_outcome_sheets(result) | build_mixture_sheets(result)
        )

    def describe_method(self, result: Clustering) -> list[str]:
        return [_describe_fit(result, "Found by"), result.why, describe_edits(result._plan), *result.notices]

    def describe_procedure(self, result: Clustering) -> str:
        sentences = [
            _describe_fit(result, "Groups were found by"),
            "That method and its settings were chosen automatically." if result._plan.automatic else "",
            "" if result.level == MAIN else f"The groups are those of its {result.level} level.",
            describe_edits(result._plan),
            MARKER_PROCEDURE if result._has_markers else "",
            PROCEDURE if result.table.supplementary else "",
        ]
        return " ".join(filter(None, sentences))


def _describe_fit(result: Clustering, opening: str) -> str:
    fit = result._plan.fit
    return describe_settings(fit.method.title, {**result.settings, "seed": fit.settings["seed"]}, opening)


def describe_edits(plan: ClusterPlan) -> str:
    split_count = sum(edit.parts is not None for edit in plan.edits)
    counts = {"merge": len(plan.manual_edits) - split_count, "split": split_count, "name": len(plan.names)}
    edits = [format_count(count, kind) for kind, count in counts.items() if count]
    return f"Then edited by hand: {format_list(edits)}." if edits else ""


def _build_group_blocks(result: Clustering) -> Iterator[Block]:
    noun, cards = get_row_noun(result), result.cards[:MAX_GROUPS]
    if result.k < 2:
        yield Paragraph(result.summary)
        return
    shares: dict[str, Floats] = {f"Share of {noun}s": result.sizes / len(result.labels)}
    if (spend_shares := compute_spend_shares(result)) is not None:
        shares["Share of spend"] = spend_shares
    rows: Rows = [
        [
            _build_name_cell(result, cluster),
            f"{card.size:,}",
            *(format_percent(one[cluster]) for one in shares.values()),
        ]
        for cluster, card in enumerate(cards)
    ]
    caption = f"These are the {len(cards)} largest of {result.k:,} groups." if result.k > len(cards) else ""
    yield from (draw_sizes(result), Grid(["Group", f"{noun.capitalize()}s", *shares], rows, caption=caption))
    yield from (Heading("What sets each apart"), Cards(cards, result.colours.tolist()))
    # An expression matrix has both in the section on its markers.
    if not result._genes:
        if result.table.is_wide:
            yield from (Heading("Heatmap"), draw_heatmap(result))
        yield from _build_comparison(result, len(cards))
    yield from build_mixture_blocks(result)


def _build_name_cell(result: Clustering, cluster: int) -> Cell:
    return Cell(result.names[cluster], get_colour(result.colours[cluster]))


def _build_comparison(result: Clustering, cluster_count: int) -> Iterator[Block]:
    profile = result.profile
    caption = "Averages and shares by group. Red is above the whole table's, and blue is below."
    for start in range(0, cluster_count if profile.titles else 0, GROUPS_PER_TABLE):
        clusters = range(start, min(start + GROUPS_PER_TABLE, cluster_count))
        names = (_build_name_cell(result, cluster) for cluster in clusters)
        rows: Rows = [
            [title, *(_shade_cell(texts[cluster], scores[cluster]) for cluster in clusters), texts[-1]]
            for title, texts, scores in zip(profile.titles, profile.texts, profile.scores, strict=True)
        ]
        yield Heading("Side by side")
        yield Grid(["Column", *names, f"All {get_row_noun(result)}s"], rows, caption=caption)


def _shade_cell(text: str, score: float) -> Cell:
    # Half the full opacity, so that the figure on it stays readable.
    opacity = min(1, abs(np.nan_to_num(score)) / SATURATION_Z_SCORE) / 2
    channels = ImageColor.getrgb(DIVERGING[-1 if score > 0 else 0])
    return Cell(text, fill="#" + bytes(round(255 - opacity * (255 - value)) for value in channels).hex())


def _build_verdict_blocks(result: Clustering) -> Iterator[Block]:
    assessment = result.assessment
    yield Paragraph(describe_verdict(assessment).detail, assessment.headline)
    if assessment.evidence:
        yield Bullets(assessment.evidence)
        if assessment.verdict != "none":
            yield Bullets([f"{result.names[one.cluster]}. {one}" for one in assessment.clusters])
        yield Note(
            "Any table can be cut into groups, so these were compared with tables made to have none. "
            "Silhouette runs from -1 to 1, and is higher where rows are much nearer to their own group than "
            "to the next."
        )


def build_profiles(result: Clustering) -> pd.DataFrame:
    """Return a row for each cluster and one for all: every column's mean or mode, whether or not it was used.

    Ids, free text and vectors have neither.
    """
    frame, clusters, cards = result.table.frame, pd.RangeIndex(result.k), result.cards
    sizes = np.append(result.sizes, len(result.labels))
    columns: list[tuple[str, Any]] = [
        ("cluster", pd.array([*clusters, None], "Int64")),
        ("cluster_name", [*result.names, "All rows"]),
        ("rows", sizes),
        ("share", (sizes / sizes[-1]).round(DECIMALS)),
    ]
    if (spend_shares := compute_spend_shares(result)) is not None:
        columns.append(("share of spend", np.append(spend_shares, 1).round(DECIMALS)))
    columns += [
        ("what sets it apart", [" ".join(card.findings) for card in cards]),
        ("rule", [str(card.rule or "") for card in cards]),
    ]
    kinds = {name: result.table.get_kind(name) for name in result.table.roles}
    if result._genes and not result._genes.is_sparse:
        # A sheet has no room for every gene, and the Markers sheet compares them.
        facts = {fact.column for card in cards for fact in card.facts}
        omitted = set(result._genes.names) - facts
        kinds = {name: kind for name, kind in kinds.items() if name not in omitted}
    if label := result.table.label:
        kinds[label] = "category"
    measures = frame[[name for name, kind in kinds.items() if kind in ("number", "date")]]
    means, overall_means = measures.groupby(result.labels).mean().reindex(clusters), measures.mean()
    columns += [
        (f"average {result._get_display_name(name)}", [*means[name], overall_means[name]])
        for name in measures
    ]
    for name, kind in kinds.items():
        # An ignored column of strings has the kind "text", however few its values are.
        if kind == "category" or (
            kind == "text" != result.table.roles[name] and not frame[name].dropna().is_unique
        ):
            modes = frame[name].groupby(result.labels).apply(_find_mode).reindex(clusters)
            columns.append((f"commonest {result._get_display_name(name)}", [*modes, _find_mode(frame[name])]))
    return pd.concat([pd.Series(values, name=name) for name, values in columns], axis=1)


def _find_mode(cells: pd.Series) -> Any:
    return cells.value_counts().idxmax() if cells.count() else None
