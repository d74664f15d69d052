"""Row identity across reshapes: stable ids, and the link from a result back to the file's rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from coterie.api.plans.tables import list_table_steps, plan_reshape, plan_table, plan_untyped_table
from coterie.arrays import Ints
from coterie.engine.recipe import Step
from coterie.engine.runner import Runner
from coterie.engine.tasks import Task
from coterie.messages import InputError
from coterie.tables.reshaping import get_reshape
from coterie.tables.reshaping.base import Reshape, ReshapeResult
from coterie.tables.row_ids import RowIds, identify_by_key, number_rows
from coterie.tables.table import Table


def list_reshapes(step: Step) -> list[Reshape]:
    """Return the declaration of each reshape in the lineage of `step`."""
    return [get_reshape(table_step.settings["how"]) for table_step in list_table_steps(step)[1:]]


def is_recoded_only(step: Step) -> bool:
    """Return whether the table was reshaped, but only to recode each row."""
    reshapes = list_reshapes(step)
    return bool(reshapes) and all(reshape.keeps_rows for reshape in reshapes)


def is_linked_to_file(step: Step) -> bool:
    """Return whether the table was reshaped, and in a way that links back to the file's rows."""
    reshapes = list_reshapes(step)
    return bool(reshapes) and all(reshape.links_rows for reshape in reshapes)


def has_file_rows(step: Step) -> bool:
    """Return whether the table has the file's own rows, perhaps with more columns."""
    return all(reshape.only_adds_columns for reshape in list_reshapes(step))


def plan_row_ids(table_step: Step) -> Task[RowIds]:
    if table_step.kind == "read":
        return Task(number_rows, plan_untyped_table(table_step, table_step.settings.get("roles", {})))
    reshape = get_reshape(table_step.settings["how"])
    if reshape.only_adds_columns:
        return plan_row_ids(table_step.primary_input)
    if reshape.keeps_ids:
        return Task(_propagate_row_ids, plan_row_ids(table_step.primary_input), plan_reshape(table_step))
    key_count = reshape.count_key_columns(table_step.settings)
    return Task(identify_by_key, plan_untyped_table(table_step, {}), reshape.id, key_count)


def _propagate_row_ids(row_ids: RowIds, reshaped: ReshapeResult) -> RowIds:
    assert reshaped.link is not None
    kept_rows = np.flatnonzero(reshaped.link >= 0)
    return row_ids.take(kept_rows[np.argsort(reshaped.link[kept_rows], kind="stable")])


def link_file_rows(runner: Runner, step: Step) -> tuple[Table, Ints, np.ndarray]:
    """Return the file's rows with any columns that were added to them all, and two arrays by those rows.

    The first holds the row that each became in the table of `step`, or -1. The second holds the reason
    for each -1, and None elsewhere.
    """
    read_step, *reshape_steps = list_table_steps(step)
    while reshape_steps and has_file_rows(reshape_steps[0]):
        read_step = reshape_steps.pop(0)
    table = runner.get(plan_table(read_step))
    link = np.arange(len(table.frame))
    reasons = np.full(len(link), None, dtype=object)
    for reshape_step in reshape_steps:
        if get_reshape(reshape_step.settings["how"]).only_adds_columns:
            continue
        reshaped = runner.get(plan_reshape(reshape_step))
        if reshaped.link is None:
            raise InputError(
                "After transposing, a result describes the file's columns and cannot be joined to its rows.",
                "no-link",
            )
        for reason, rows in reshaped.left_out.items():
            reasons[np.isin(link, rows)] = reason
        link = np.append(reshaped.link, -1)[link]
    return table, link, reasons


def join_to_file(
    runner: Runner, step: Step, columns: Mapping[str, Any], reason_column: str
) -> tuple[Table, dict[str, Any]]:
    """Return the table as read, and `columns` (one value for each reshaped row) mapped to its rows.

    A row that a reshape dropped gets missing values, and the reason in `reason_column`.
    """
    table, link, reasons = link_file_rows(runner, step)
    joined = {
        name: pd.Series(pd.array(values).take(link, allow_fill=True)) for name, values in columns.items()
    }
    if (link < 0).any():
        notes = pd.Series(reasons, dtype="str")
        if reason_column in joined:
            notes = notes.fillna(joined[reason_column].astype("str"))
        joined[reason_column] = notes
    return table, joined
