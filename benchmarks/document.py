"""docs/performance.md: prose around marked sections, which the cases generate."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from benchmarks.harness import Row

LOSSES_SECTION = "losses"
MAX_GROWTH = 15
"""The largest acceptable factor in time or memory for ten times the rows."""
TARGET_SPEEDUP = 2
"""The speed-up over a peer that Coterie aims for."""

_SECTION = re.compile(r"<!-- (?P<name>[\w.]+) -->\n(?P<body>.*?)<!-- end -->", re.DOTALL)


def parse_sections(text: str) -> dict[str, str]:
    return {match["name"]: match["body"] for match in _SECTION.finditer(text)}


def update_section(text: str, name: str, parts: Iterable[Row | str]) -> str:
    """Return `text` with the section `name` replaced and the losses section regenerated."""
    text = _replace_section(text, name, parts)
    return _replace_section(text, LOSSES_SECTION, list_losses(text))


def _replace_section(text: str, name: str, parts: Iterable[Row | str]) -> str:
    match = {candidate["name"]: candidate for candidate in _SECTION.finditer(text)}[name]
    return f"{text[: match.start('body')]}\n{format_markdown(parts)}\n\n{text[match.end('body') :]}"


def format_markdown(parts: Iterable[Row | str]) -> str:
    """Format `parts`. Consecutive rows with the same headings form one table, without empty columns."""
    blocks = []
    for headings, consecutive_parts in groupby(
        parts, lambda part: None if isinstance(part, str) else list(part)
    ):
        if headings is None:
            blocks += consecutive_parts
            continue
        rows = list(consecutive_parts)
        used_headings = [heading for heading in headings if any(row[heading] for row in rows)]
        lines = [
            f"| {' | '.join(cells)} |"
            for cells in [used_headings, *([row[heading] for heading in used_headings] for row in rows)]
        ]
        blocks.append("\n".join([lines[0], "|---" * len(used_headings) + "|", *lines[1:]]))
    return "\n\n".join(blocks)


def parse_rows(body: str) -> Iterator[Row]:
    for block in body.strip().split("\n\n"):
        if block.startswith("|"):
            headings, _, *rows = (
                [cell.strip() for cell in line[1:-1].split("|")] for line in block.splitlines()
            )
            yield from (dict(zip(headings, cells, strict=True)) for cells in rows)


def list_losses(text: str) -> Iterator[Row | str]:
    """Derive the losses from the other sections' rows, so that none can be omitted."""
    rows = [
        (name, row)
        for name, body in parse_sections(text).items()
        if name != LOSSES_SECTION
        for row in parse_rows(body)
    ]
    comparisons = sorted(
        ((_parse_ratio(row["Ratio"]), name, row) for name, row in rows if "Ratio" in row), key=itemgetter(0)
    )
    for title, low, high in (
        ("Behind its peer", 0, 1),
        (f"Ahead, but by less than {TARGET_SPEEDUP}x", 1, TARGET_SPEEDUP),
    ):
        yield from _build_titled_table(
            title,
            [
                {"Work": row["Work"], "Peer": row["Peer"].rpartition(":")[0], "Ratio": row["Ratio"]}
                | {"Case": f"`{name}`"}
                for ratio, name, row in comparisons
                if low <= ratio < high
            ],
        )
    yield from _build_titled_table(
        f"Ten times the rows costs over {MAX_GROWTH}x, or a run did not finish",
        [
            {"Work": next(iter(row.values())), "Where": heading, "Found": cell, "Case": f"`{name}`"}
            for name, row in rows
            for heading, cell in row.items()
            if cell.startswith("**")
        ],
    )


def flag_cell(cell: str) -> str:
    """Return `cell` in bold, which makes `list_losses` report it."""
    return f"**{cell}**"


def _build_titled_table(title: str, rows: list[Row]) -> list[Row | str]:
    return [f"{title}:", *rows] if rows else [f"{title}: nowhere."]


def _parse_ratio(cell: str) -> float:
    return float(cell.removesuffix("x").replace(",", ""))
