"""`coterie.run`: fit a recipe to any table."""

from typing import Any

from coterie.api.clusters.recovery import list_recorded_sizes, pin_by_sizes
from coterie.api.inputs import Data, create_runner
from coterie.api.joined_tables import Tables, bind_tables
from coterie.api.recipes import describe_edit_target, read_recipe, strip_edits
from coterie.api.results import create_result
from coterie.engine.recipe import Step
from coterie.messages import InputError
from coterie.tables.source import open_source


def run(recipe: Any, data: Data, edits: bool = True, tables: Tables = None) -> Any:
    """Fit a recipe to a table.

    Parameters
    ----------
    recipe : path, str, dict or result
        A recipe's file, its JSON text, or any object with a ``recipe`` attribute.
    data : path, DataFrame, array or Table
        The table to fit.
    edits : bool, default True
        Whether to keep the recipe's names, merges, splits and chosen rows. They belong to the table that
        they were made on, so with them another table is refused.
    tables : dict or list, optional
        The tables that the recipe joins: by their names in it, or a list of files with those names.

    Returns
    -------
    result
        The same kind of result as the analysis that made the recipe.
    """
    return run_step(*read_recipe(recipe), data, edits, tables)


def run_step(step: Step, made_on: Any, data: Data, edits: bool, tables: Tables = None) -> Any:
    """Bind the validated `step` to `data`, and return its computed result."""
    runner, source = create_runner(), open_source(data)
    step = bind_tables(step, source, tables)
    step = pin_by_sizes(runner, step, list_recorded_sizes([made_on])) if edits else strip_edits(step)
    if edits and made_on and describe_edit_target(runner, step) != made_on:
        raise InputError(
            "This recipe edits clusters or rows of the table that it was made on, and the same numbers "
            f"mean other ones in {source.name}. Fit afresh without the edits (edits=False or "
            "--no-edits), or save the analysis and apply it to keep its clusters.",
            "edits-do-not-fit",
        )
    return create_result(runner, step)._compute_eagerly()
