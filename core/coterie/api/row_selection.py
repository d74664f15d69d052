"""The project's one selection of rows, which every page highlights."""

import hashlib
from dataclasses import dataclass, replace
from typing import Self

from coterie.api.plans.rows import plan_row_ids
from coterie.api.plans.tables import plan_table
from coterie.api.table_edits import append_reshape
from coterie.api.workspace import Workspace
from coterie.arrays import Bools, Ints
from coterie.engine.runner import Runner
from coterie.engine.tasks import Task
from coterie.evaluation.cards import Card
from coterie.plotting.column_maps import map_columns
from coterie.plotting.many_columns import sample_entries
from coterie.tables.row_ids import RowIds
from coterie.tables.row_sets import encode_mask


@dataclass(frozen=True)
class RowSelection:
    workspace: Workspace
    members: Bools
    """By table row. At least one is true. The cache holds it, so it must not be modified."""

    @property
    def fingerprint(self) -> str:
        return plan_table(self.workspace.table_step).key + hashlib.sha256(self.members).hexdigest()

    @property
    def card(self) -> Card:
        return self.workspace.describe_rows(self.members)

    def restrict_table(self, exclude: bool) -> None:
        """Append the step that keeps only these rows, or with `exclude` only the others. Then deselect."""
        annotations = self.workspace.row_annotations
        append_reshape(
            self.workspace, {"how": "select", "positions": encode_mask(self.members), "exclude": exclude}
        )
        annotations.selection = ""

    def _with_runner(self, runner: Runner) -> Self:
        return replace(self, workspace=self.workspace.with_runner(runner))


def get_members(workspace: Workspace) -> Bools | None:
    """Return the mask of the selected rows, or None if the table has none of them."""
    if not (row_set := workspace.row_annotations.selection):
        return None
    members = workspace.runner.get(Task(RowIds.build_mask, plan_row_ids(workspace.table_step), row_set))
    return members if members.any() else None


def select_rows(workspace: Workspace, members: Bools, adds: bool = False) -> None:
    """Make the rows in the mask `members` the selection, or with `adds` a part of it."""
    if adds and (previous := get_members(workspace)) is not None:
        members = members | previous
    workspace.row_annotations.selection = workspace.row_ids.encode_rows(members)


def sample_rows(workspace: Workspace, names: list[str], size: int) -> Ints:
    """Return about `size` rows that stand for all in a chart of the columns `names`, outliers included."""
    return workspace.runner.get(
        Task(sample_entries, Task(map_columns, plan_table(workspace.table_step), names), size)
    )
