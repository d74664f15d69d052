"""A report's parts and the user's choices, assembled into a document."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

from coterie.api.plans.tables import plan_table
from coterie.api.presentation import resolve_presentation
from coterie.api.registry import get_specs
from coterie.api.report.composition import Composition
from coterie.api.report.findings import describe_drift, describe_reshapes
from coterie.api.report.method import collect_method, write_methods_paragraph
from coterie.api.report.pinned import build_pin_sections
from coterie.api.results import Result
from coterie.api.saved.applied import Applied
from coterie.api.section import ChartFactories, Parts, get_row_noun, get_section
from coterie.messages import Notice, format_count, format_list
from coterie.reporting.document import (
    FINDINGS_ANCHOR,
    METHOD_ANCHOR,
    NOTES_ANCHOR,
    Block,
    Bullets,
    Document,
    Finding,
    Findings,
    Note,
    Paragraph,
    Section,
)
from coterie.reporting.drift_page import build_drift_blocks

DRIFT_ANCHOR = "drift"


@dataclass
class Contents:
    report: Result
    fitted_parts: Parts
    composition: Composition
    remarks: Sequence[Notice]
    applied: Applied | None

    @cached_property
    def parts(self) -> Parts:
        """The same fits, under the display names and the chosen id columns."""
        choices = self.composition.display_names, self.composition.id_columns
        return {
            name: result._with_presentation(resolve_presentation(result.table, *choices))
            for name, result in self.fitted_parts.items()
        }

    @cached_property
    def title(self) -> str:
        parts = self.chosen_parts or self.parts
        names = [name for name in parts if not get_section(name).is_illustration] or list(parts)
        subjects = {
            subject: is_leading
            for name, result in parts.items()
            for subject, is_leading in get_section(name).list_subjects(result).items()
        }
        words = sorted(subjects, key=lambda subject: not subjects[subject]) or [get_specs()[names[0]].title]
        title, result = format_list(words, len(words)).capitalize(), parts[names[0]]
        if get_section(names[0]).describes_rows and (noun := get_row_noun(result)) != "row":
            title += f" among {format_count(len(result.table.frame), noun)}"
        return self.composition.title or title

    @cached_property
    def scope(self) -> str:
        table = self.report._runner.get(plan_table(self.report._step.lineage[0]))
        size = format_count(len(table.frame), "line" if table.baskets else "row")
        size += "" if table.baskets else f" and {format_count(len(table.roles), 'column')}"
        if len(columns := table.get_columns("date")) == 1 and (dates := table.frame[columns[0]]).count():
            names = resolve_presentation(table, self.composition.display_names, ()).display_names
            period = f"from {dates.min():%Y-%m-%d} to {dates.max():%Y-%m-%d}"
            return f"{size}, with {names.get(columns[0], columns[0])} {period}."
        return f"{size}."

    @cached_property
    def findings(self) -> list[Finding]:
        """All findings but those whose section the user has left out."""
        findings = [describe_reshapes(self.report._runner, self.report._step)]
        for name, result in self.parts.items():
            findings += get_section(name).list_findings(result, self.parts)
        findings.append(describe_drift(self.applied) if self.applied else None)
        omitted = self._omitted_anchors
        kept = [finding for finding in findings if finding and finding.topic not in omitted]
        return sorted(kept, key=lambda finding: not finding.is_leading)

    @cached_property
    def method(self) -> dict[str, list[str]]:
        saved_lines = [self.applied.analysis.summary, *self.applied.notices] if self.applied else []
        return collect_method(self.report, self.chosen_parts, self.remarks, saved_lines)

    @cached_property
    def methods_paragraph(self) -> str:
        return write_methods_paragraph(self.chosen_parts)

    @cached_property
    def chart_factories(self) -> ChartFactories:
        return {
            chart_name: draw_chart
            for name, result in self.parts.items()
            for chart_name, draw_chart in get_section(name).list_charts(result, self.parts).items()
        }

    @cached_property
    def chosen_parts(self) -> Parts:
        """The parts of which the user has kept a section."""
        if not (omitted := self._omitted_anchors):
            return self.parts
        return {
            name: result
            for name, result in self.parts.items()
            if {section.anchor for section in self._sections_by_part[name]} - omitted
        }

    @cached_property
    def all_sections(self) -> list[Section]:
        """Every section, in the default order. Their blocks are not built yet."""
        names = sorted(self.parts, key=lambda name: not get_section(name).is_illustration)
        sections = [section for name in names for section in self._sections_by_part[name]]
        sections.sort(key=lambda section: not section.is_leading)
        pins = [
            pin for pin in self.composition.pins if not isinstance(pin, str) or pin in self.chart_factories
        ]
        sections += build_pin_sections(
            self.report._runner,
            pins,
            self.report._source.content_key,
            lambda name: self.chart_factories[name](),
        )
        if self.applied:
            sections.append(
                Section(DRIFT_ANCHOR, "Does the saved analysis still fit?", _build_drift(self.applied))
            )
        if notes := self.composition.notes:
            sections.append(Section(NOTES_ANCHOR, "Notes", _split_paragraphs(notes)))
        return [
            Section(FINDINGS_ANCHOR, "In short", self._build_opening()),
            *sections,
            Section(METHOD_ANCHOR, "How this was done", self._build_method()),
        ]

    @cached_property
    def document(self) -> Document:
        by_anchor = {section.anchor: section for section in self.all_sections}
        sections = [
            replace(section, blocks=list(section.blocks))
            for anchor in self.composition.sections or by_anchor
            if (section := by_anchor.get(anchor))
        ]
        source = self.report._source
        subtitle = f"{f'{source.name}: ' * source.is_file}{self.scope} Made with Coterie on {date.today()}."
        return Document(self.title, subtitle, sections, self.findings)

    @cached_property
    def _omitted_anchors(self) -> set[str]:
        """The parts' sections that the user has left out. A report with none of them summarises them all."""
        if (chosen := self.composition.sections) is None:
            return set()
        anchors = {section.anchor for sections in self._sections_by_part.values() for section in sections}
        anchors |= {DRIFT_ANCHOR} if self.applied else set()
        return anchors - set(chosen) if anchors & set(chosen) else set()

    @cached_property
    def _sections_by_part(self) -> dict[str, list[Section]]:
        return {
            name: list(get_section(name).build_sections(result, self.parts))
            for name, result in self.parts.items()
        }

    def _build_opening(self) -> Iterator[Block]:
        yield from _split_paragraphs(self.composition.summary)
        yield Findings(self.findings)

    def _build_method(self) -> Iterator[Block]:
        yield Paragraph(self.methods_paragraph)
        for heading, lines in self.method.items():
            yield from (Paragraph("", heading), Bullets(lines))


def _split_paragraphs(text: str) -> list[Block]:
    return [Paragraph(part.strip()) for part in text.split("\n\n") if part.strip()]


def _build_drift(applied: Applied) -> Iterator[Block]:
    yield Note(f"{applied.analysis.summary} Clusters in this section are its own, with its numbers.")
    yield Paragraph("", applied.drift.headline)
    yield from build_drift_blocks(applied.drift, applied.colours)
