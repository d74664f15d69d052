"""Markdown tables for the generated pages."""

from collections.abc import Iterable


def format_table(header: list[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [
        "| " + " | ".join(str(cell).replace("|", "\\|") for cell in row) + " |" for row in [header, *rows]
    ]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:], ""])
