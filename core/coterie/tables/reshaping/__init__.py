"""Reshapes, which change the unit of a row before any analysis. Each file declares one."""

from typing import TYPE_CHECKING

from coterie.engine.declarations import Settings, discover_methods
from coterie.messages import InputError
from coterie.tables.reshaping.base import Reshape, ReshapeResult, Suggestion

if TYPE_CHECKING:
    from coterie.tables.table import Table


def get_reshapes() -> dict[str, Reshape]:
    """Return the reshapes by id."""
    return discover_methods(__name__, Reshape)


def get_reshape(how: object) -> Reshape:
    """Return the reshape with the id `how`, or raise an InputError that lists the ids."""
    if not isinstance(how, str) or how not in get_reshapes():
        raise InputError(
            f"There is no reshape {how!r}. Choose from {', '.join(get_reshapes())}.", "unknown-reshape"
        )
    return get_reshapes()[how]


def resolve_reshape_settings(
    table: Table, settings: Settings, lookup: Table | None = None
) -> dict[str, object]:
    """Return `settings` with omitted values inferred from `table`, for storing in a recipe."""
    parameters = dict(settings)
    method = get_reshape(parameters.pop("how", None)).with_lookup(lookup)
    return {"how": method.id, **method.complete_settings(table, parameters)}


def reshape_table(table: Table, settings: Settings, lookup: Table | None = None) -> ReshapeResult:
    """Apply the reshape that `settings` names under "how". Its other keys are that reshape's parameters.

    `lookup` is the second table of a join.
    """
    parameters = resolve_reshape_settings(table, settings, lookup)
    method = get_reshape(parameters.pop("how")).with_lookup(lookup)
    return method.apply(table, method.resolve_settings(parameters))


def suggest_reshapes(table: Table) -> list[Suggestion]:
    """Return the reshapes that `table` appears to need, the most likely first."""
    if table.baskets:
        return []
    return [
        suggestion for method in get_reshapes().values() if (suggestion := method.suggest_settings(table))
    ]
