"""The drift verdict as blocks of a document, and as a standalone HTML page."""

from collections.abc import Iterator, Sequence

from coterie.arrays import Ints
from coterie.evaluation.drift.membership import Moves
from coterie.evaluation.drift.verdict import MIN_SHIFT, Drift
from coterie.messages import format_percent
from coterie.plotting.drift import DRIFTED
from coterie.plotting.palette import ACCENT, NOISE, get_colour
from coterie.reporting.document import (
    METHOD_ANCHOR,
    Block,
    Bullets,
    Cell,
    Document,
    Grid,
    Heading,
    Paragraph,
    Section,
)
from coterie.reporting.html_page import render_page

MAX_TABLE_ROWS, MAX_MATRIX_CLUSTERS = 30, 10


def render_drift_page(
    name: str, description: str, drift: Drift, palette_indices: Ints, notices: Sequence[str]
) -> str:
    sections = [Section("drift", drift.headline, list(build_drift_blocks(drift, palette_indices)))]
    if notices:
        sections.append(Section(METHOD_ANCHOR, "How the new file was read", [Bullets(notices)]))
    return render_page(Document(f"Does the analysis still fit {name}?", description, sections))


def build_drift_blocks(drift: Drift, palette_indices: Ints) -> Iterator[Block]:
    """Yield all that supports the verdict's headline."""
    yield from map(Paragraph, drift.reasons)
    yield Bullets(drift.evidence)
    if len(drift.shares):
        rows = [
            (
                Cell(f"{number}. {title}", colour),
                *(Cell(format_percent(fraction), colour, fraction) for fraction in fractions),
            )
            for number, title, *fractions in drift.shares.head(MAX_TABLE_ROWS).itertuples()
            for colour in [NOISE if number < 0 else get_colour(palette_indices[number])]
        ]
        yield from (Heading("Cluster shares"), Grid(["Cluster", "Before", "Now"], rows))
    if drift.moves and len(drift.moves.counts) <= MAX_MATRIX_CLUSTERS + 1:
        yield from (Heading("Who moved"), _build_moves_grid(drift.moves, drift))
    if len(drift.columns):
        rows = [
            (column, before, now, Cell(format_percent(shift), DRIFTED if drifted else ACCENT, shift))
            for column, before, now, shift, drifted in drift.columns.head(MAX_TABLE_ROWS).itertuples()
        ]
        caption = (
            "Numbers show their median and middle half. The shift is the share of rows that would have to "
            f"move for the two files to match. It counts from {format_percent(MIN_SHIFT)}, if it is beyond "
            "chance."
        )
        yield from (Heading("Columns"), Grid(["Column", "Before", "Now", "Shift"], rows, caption=caption))


def _build_moves_grid(moves: Moves, drift: Drift) -> Grid:
    numbers, names = list(drift.shares.index), drift.shares["name"]
    header = ["Was in", *("Now noise" if number < 0 else f"Now in {number}" for number in numbers)]
    rows = [
        (f"{start}. {names[start]}", *(f"{moves.counts[start, end]:,}" for end in numbers))
        for start in numbers
    ]
    return Grid(header, rows)
