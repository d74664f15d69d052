"""The document model. It holds plain text and figures, which each renderer escapes for its own format."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from coterie.evaluation.cards import Card
from coterie.reporting.chart import Chart

FINDINGS_ANCHOR, NOTES_ANCHOR, METHOD_ANCHOR = "findings", "notes", "method"
TABLE_TOPIC = "table"
"""The topic of a finding about the table itself, which the method supports."""


@dataclass(frozen=True)
class Finding:
    """A result in a few plain sentences, for a reader who has not seen the table."""

    topic: str
    """The anchor of the section that supports it: "clusters", "verdict", "anomalies", ..., or "table"."""
    headline: str
    detail: str = ""
    is_leading: bool = False
    """Whether it comes before all others."""

    def __str__(self) -> str:
        return f"{self.headline} {self.detail}".strip()


@dataclass(frozen=True)
class Paragraph:
    text: str
    lead: str = ""
    """A bold opening sentence."""


@dataclass(frozen=True)
class Note:
    """Small print."""

    text: str


@dataclass(frozen=True)
class Heading:
    """The start of a subsection, and of a new slide."""

    text: str


@dataclass(frozen=True)
class Bullets:
    lines: Sequence[str]


@dataclass(frozen=True)
class Findings:
    findings: Sequence[Finding]


@dataclass(frozen=True)
class Cell:
    """A table cell with decoration. Colours are "#rrggbb"."""

    text: str
    colour: str | None = None
    """That of its bar or, without a `fraction`, of a swatch before the text."""
    fraction: float | None = None
    """The length of a bar beside the text, from 0 to 1."""
    fill: str | None = None


type Rows = Sequence[Sequence[str | Cell]]


@dataclass(frozen=True)
class Grid:
    """A table whose first `text_column_count` columns are text, and the rest numeric."""

    header: Sequence[str | Cell]
    rows: Rows
    text_column_count: int = 1
    caption: str = ""

    def list_cells(self) -> list[list[Cell]]:
        """Return the header, then each row."""
        return [
            [cell if isinstance(cell, Cell) else Cell(cell) for cell in row]
            for row in (self.header, *self.rows)
        ]


@dataclass(frozen=True)
class Cards:
    cards: Sequence[Card]
    palette_indices: Sequence[int]


type Block = Paragraph | Note | Heading | Bullets | Findings | Grid | Cards | Chart


@dataclass(frozen=True)
class Section:
    anchor: str
    """Its name in links, in findings' topics and in the user's choice of sections."""
    title: str
    blocks: Iterable[Block]
    """Iterated once, and only if the section is chosen, so a generator defers its work."""
    is_leading: bool = False
    """Whether it comes straight after the findings by default."""


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    sections: Sequence[Section]
    """Their blocks are lists."""
    findings: Sequence[Finding] = ()


def list_card_lines(card: Card) -> list[str]:
    return [*card.findings, *card.quotes, *([f"Rule: {card.rule}"] if card.rule else [])]
