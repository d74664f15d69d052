"""The tables that a recipe or a saved analysis joins. It holds their names only, so the caller gives them."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from coterie.engine.recipe import MAIN_SOURCE, Step, bind_sources, list_source_names
from coterie.messages import InputError, format_list
from coterie.tables.source import Source, open_source

type Tables = Mapping[str, Any] | Sequence[Any] | str | os.PathLike[str] | None

UNNAMED_TABLE = "the joined table"


def open_joined_source(data: Any) -> Source:
    source = open_source(data)
    return (
        source
        if source is data or source.is_file or source.path or source.parts
        else replace(source, name=UNNAMED_TABLE)
    )


def list_joined_names(step: Step) -> list[str]:
    """Return the names of the other files that the unbound `step` reads."""
    return [name for name in list_source_names(step) if name != MAIN_SOURCE]


def match_tables(
    names: Collection[str], tables: Tables, defaults: Mapping[str, Source] | None = None
) -> dict[str, Source]:
    """Return a source for each of `names`, from `tables` or else from `defaults`.

    A table in a list is matched by its file name, or takes the one name that is left.
    """
    matched, unmatched = dict(defaults or {}), []
    if isinstance(tables, Mapping):
        if unknown := [repr(name) for name in tables if name not in names]:
            joined = format_list(names) or "none"
            raise InputError(
                f"No table {format_list(unknown)} is joined. Joined are: {joined}.", "bad-setting"
            )
        matched |= {name: open_joined_source(data) for name, data in tables.items()}
    elif tables is not None:
        sources = [
            open_joined_source(data) for data in (tables if isinstance(tables, list | tuple) else [tables])
        ]
        by_name = {source.name: source for source in reversed(sources) if source.name in names}
        unmatched = [source for source in sources if by_name.get(source.name) is not source]
        if len(unmatched) == len(open_names := [name for name in names if name not in by_name]) == 1:
            by_name[open_names[0]] = unmatched.pop()
        matched |= by_name
    if unmatched and not names:
        raise InputError(f"No table is joined, so {unmatched[0].name} has no use.", "bad-setting")
    if absent := open_names if unmatched else [name for name in names if name not in matched]:
        raise InputError(
            f"This analysis joins {format_list(absent)}. Give that, or its newer version: "
            f'tables={{"{absent[0]}": FILE}} or --with "{absent[0]}=FILE".',
            "missing-source",
        )
    if unmatched:
        raise InputError(f"No table is left for {unmatched[0].name} to stand for.", "bad-setting")
    return matched


def bind_tables(
    step: Step, source: Source, tables: Tables, defaults: Mapping[str, Source] | None = None
) -> Step:
    """Return the unbound `step` on the main `source` and the joined `tables`."""
    return bind_sources(step, match_tables(list_joined_names(step), tables, defaults) | {MAIN_SOURCE: source})
