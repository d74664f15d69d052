"""Python source for calls and plain values. User text appears only inside string literals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from textwrap import wrap
from typing import Any

MAX_LINE_LENGTH = 100
INDENT = "    "


class Name(str):
    """A variable of the script."""


@dataclass(frozen=True)
class Call:
    function: str
    arguments: Sequence[Any] = ()
    keywords: Mapping[str, Any] = field(default_factory=dict)


def format_source(value: Any, prefix: str = "", indent: str = "") -> str:
    """Format `value` after `prefix`: on one line if it fits, else with one item per line."""
    single_line, container = prefix + _format_single_line(value), _split_container(value)
    if len(indent + single_line) < MAX_LINE_LENGTH or container is None:
        return indent + single_line
    opening, items, closing = container
    inner_indent = indent + INDENT
    if all(not item_prefix and type(item) is int for item_prefix, item in items):
        numbers = " ".join(f"{item}," for _, item in items)
        lines = wrap(numbers, MAX_LINE_LENGTH, initial_indent=inner_indent, subsequent_indent=inner_indent)
    else:
        lines = [f"{format_source(item, item_prefix, inner_indent)}," for item_prefix, item in items]
    return "\n".join([indent + prefix + opening, *lines, indent + closing])


def _split_container(value: Any) -> tuple[str, list[tuple[str, Any]], str] | None:
    """Return the opening text, prefixed items and closing bracket of `value`, or None for a scalar."""
    if isinstance(value, Call):
        items = [("", item) for item in value.arguments]
        return f"{value.function}(", items + [(f"{key}=", item) for key, item in value.keywords.items()], ")"
    if isinstance(value, Mapping):
        return "{", [(f"{_format_single_line(key)}: ", item) for key, item in value.items()], "}"
    return ("[", [("", item) for item in value], "]") if isinstance(value, list | tuple) else None


def _format_single_line(value: Any) -> str:
    value = value.tolist() if hasattr(value, "tolist") else value
    if container := _split_container(value):
        opening, items, closing = container
        return (
            opening
            + ", ".join(item_prefix + _format_single_line(item) for item_prefix, item in items)
            + closing
        )
    if isinstance(value, str) and not isinstance(value, Name):
        text = repr(str(value))
        return text if '"' in value else f'"{text[1:-1]}"'
    return str(value)
