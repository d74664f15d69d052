"""What the user has chosen about a report, apart from its analyses: the settings of its step."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from coterie.messages import InputError
from coterie.reporting.chart import Chart
from coterie.reporting.pins import pack_chart

MAX_PINS = 40

type Pin = str | Mapping[str, Any]
"""The name of one of the report's charts, or a chart as `pack_chart` gives it. The latter may also have
"name", from which its anchor is made, "source", the digest of the file that it was drawn from, and
"is_stale"."""


@dataclass(frozen=True)
class Composition:
    title: str = ""
    summary: str = ""
    notes: str = ""
    sections: Sequence[str] | None = None
    """The anchors of the chosen sections, in order. None for all."""
    display_names: Mapping[str, str] = field(default_factory=dict)
    id_columns: Sequence[str] = ()
    pins: Sequence[Pin] = ()


def check_settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings of a `Composition` among `given` as JSON values, without the empty ones."""
    names = [entry.name for entry in fields(Composition)]
    return {
        name: checked
        for name in names
        if given.get(name) is not None and (checked := _check_setting(name, given[name]))
    }


def _check_setting(name: str, value: Any) -> Any:
    if name in ("title", "summary", "notes"):
        _require(isinstance(value, str), name, "a string")
        return value.strip()
    if name == "display_names":
        is_valid = isinstance(value, Mapping) and all(isinstance(text, str) for text in value.values())
        _require(is_valid, name, "a dict from column names to strings")
        return {str(column): text for column, text in value.items()}
    items = [value] if isinstance(value, str | Chart) else value
    _require(isinstance(items, list | tuple), name, "a list")
    if name != "pins":
        _require(bool(items) or name != "sections", name, "a list of at least one name")
        return list(dict.fromkeys(map(str, items)))
    is_valid = len(items) <= MAX_PINS and all(isinstance(pin, str | Chart | Mapping) for pin in items)
    _require(is_valid, name, f"a list of at most {MAX_PINS} charts or names of charts")
    return [pack_chart(pin) if isinstance(pin, Chart) else pin for pin in items]


def _require(is_valid: bool, name: str, expected: str) -> None:
    if not is_valid:
        raise InputError(f"A report's {name} must be {expected}.", "bad-setting")
