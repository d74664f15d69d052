"""Naming many columns at once, by a pattern such as `q*` or a range such as `q1:q10`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import translate


def may_be_pattern(text: str) -> bool:
    return not set("*?:").isdisjoint(text)


def match_names(pattern: str, names: Sequence[str]) -> list[str]:
    """Return the `names` that `pattern` stands for, in their order. A name stands for itself alone."""
    if pattern in names:
        return [pattern]
    if not may_be_pattern(pattern):
        return []
    # Either end may itself contain a colon.
    for colon in re.finditer(":", pattern):
        first, last = pattern[: colon.start()].strip(), pattern[colon.end() :].strip()
        if first in names and last in names:
            start, stop = sorted((names.index(first), names.index(last)))
            return list(names[start : stop + 1])
    if "*" not in pattern and "?" not in pattern:
        return []
    # Brackets are common in names, as in "mass [kg]", so they are not wildcards.
    expression = re.compile(translate(pattern.replace("[", "[[]")), re.IGNORECASE)
    return [name for name in names if expression.match(name)]


def match_pattern_list(text: str, names: Sequence[str]) -> list[str]:
    """Return the `names` that any of the comma-separated patterns in `text` stands for."""
    return [name for pattern in text.split(",") for name in match_names(pattern.strip(), names)]


def expand_patterns(patterns: Iterable[str], names: Sequence[str]) -> list[str]:
    """Return the names that `patterns` stand for. One that matches none stays, for the caller to refuse."""
    return list(
        dict.fromkeys(
            name
            for pattern in patterns
            for name in (may_be_pattern(pattern) and match_names(pattern, names)) or [pattern]
        )
    )


def expand_roles[T](roles: Mapping[str, T], names: Sequence[str]) -> dict[str, T]:
    """Return `roles` by column. A column's own entry outranks a pattern, and a later pattern an earlier."""
    expanded = {name: role for pattern, role in roles.items() for name in expand_patterns([pattern], names)}
    return expanded | {name: roles[name] for name in names if name in roles}
