"""The report's section on spread labels."""

from collections.abc import Iterator

import numpy as np

from coterie.api.labels.result import Labelling
from coterie.api.section import MAX_GROUPS, Parts, ReportSection
from coterie.messages import format_percent
from coterie.plotting.palette import ACCENT
from coterie.reporting.document import Block, Cell, Finding, Grid, Note, Paragraph, Rows, Section


class LabelSection(ReportSection[Labelling]):
    def list_findings(self, result: Labelling, parts: Parts) -> list[Finding]:
        return [_describe_labels(result)]

    def build_sections(self, result: Labelling, parts: Parts) -> list[Section]:
        return [Section("labels", "The labels", _build_blocks(result))]

    def describe_method(self, result: Labelling) -> list[str]:
        return [result._plan.method.summary, *result.notices]


def _describe_labels(result: Labelling) -> Finding:
    unchecked = (
        "How many of the inferred labels are right has not been checked." if result.inferred.any() else ""
    )
    return Finding("labels", result.summary, str(result.estimate or unchecked))


def _build_blocks(result: Labelling) -> Iterator[Block]:
    yield Paragraph(str(_describe_labels(result)))
    if not (class_count := len(result.classes)):
        return
    given, inferred = (
        np.bincount(result.codes[mask], minlength=class_count) for mask in (result.given, result.inferred)
    )
    fractions = (given + inferred) / (given + inferred).sum()
    rows: Rows = [
        [
            str(result.classes[code]),
            f"{given[code]:,}",
            f"{inferred[code]:,}",
            Cell(format_percent(fractions[code]), ACCENT, fractions[code]),
        ]
        for code in np.argsort(-fractions, kind="stable")[:MAX_GROUPS]
    ]
    yield Grid(["Label", "Given", "Inferred", "Share"], rows)
    if class_count > MAX_GROUPS:
        yield Note(f"These are the {MAX_GROUPS} commonest of {class_count:,} labels.")
    yield Note("An inferred label comes from similar rows whose label was given.")
