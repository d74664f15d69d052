"""User-facing errors and notices, and the formatting of numbers and lists in them."""

import math
from collections.abc import Iterable
from typing import Self


class InputError(ValueError):
    """Bad input that the user can correct.

    Attributes
    ----------
    code : str
        The kind of error, such as ``"unknown-column"``. The message names the cause.
    """

    def __init__(self, message: str, code: str = "input") -> None:
        super().__init__(message)
        self.code = code


class Cancelled(Exception):
    """The job was cancelled, by the user or by a newer request."""


class Notice(str):
    """A sentence about an automatic decision. Code branches on its `code`, never on its text."""

    code: str

    def __new__(cls, text: str, code: str = "notice") -> Self:
        notice = super().__new__(cls, text)
        notice.code = code
        return notice


def format_number(value: float) -> str:
    """Format `value` to about three significant digits, with thousands in full: 0.0123, 4.57, 12,346."""
    if not math.isfinite(value) or value == 0:
        return f"{value + 0:g}"
    if 100 <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value:.3g}"


def format_percent(fraction: float) -> str:
    """Format `fraction` as a percentage. Only 0 and 1 give "0%" and "100%"."""
    if 0 < fraction < 0.001:
        return "<0.1%"
    if 0.999 < fraction < 1:
        return ">99.9%"
    return f"{fraction:.1%}" if 0 < fraction < 0.01 or 0.99 < fraction < 1 else f"{fraction:.0%}"


def format_count(count: int, noun: str, plural: str | None = None) -> str:
    """Format `count` with its noun: "1 row", "1,200 rows"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def format_list(names: Iterable[str], max_count: int = 5) -> str:
    """Join at most `max_count` names: "a", "a and b", "a, b, c and 4 more"."""
    parts = list(names)
    if len(parts) > max_count:
        parts = [*parts[:max_count], f"{len(parts) - max_count:,} more"]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
