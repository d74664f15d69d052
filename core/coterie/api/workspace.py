"""A project with a runner: the steps and results that follow from the user's choices."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from coterie.api.plans.features import plan_features, replace_preparation
from coterie.api.plans.outline import encode_item_lists, find_suggestion
from coterie.api.plans.rows import plan_row_ids
from coterie.api.plans.tables import create_reshape_step, plan_table
from coterie.api.recipes import validate_step
from coterie.api.registry import get_specs
from coterie.api.results import create_result
from coterie.arrays import Bools
from coterie.engine.recipe import Step
from coterie.engine.runner import Runner
from coterie.engine.tasks import Keyed, Task
from coterie.evaluation.cards import Card, describe_rows
from coterie.features.matrix import Features
from coterie.features.summary import Summary, summarize_features
from coterie.messages import InputError
from coterie.project import Project, RowAnnotations
from coterie.tables.reshaping.base import Suggestion
from coterie.tables.row_ids import RowIds
from coterie.tables.table import Table

TablePolicy = Literal["file", "suggested", "unaggregated"]
"""The rows that an analysis takes until the user decides: the project's table as it is, after the suggested
reshape, or after any suggested reshape but the one that aggregates a log by customer."""


@dataclass(frozen=True)
class Workspace:
    project: Project
    runner: Runner
    table_step: Step
    """The project's table, after the reshapes that its `TablePolicy` adds."""
    taken_suggestion: Suggestion | None = None
    """The suggested reshape that `table_step` includes and the project does not."""

    @property
    def table(self) -> Table:
        return self.runner.get(plan_table(self.table_step))

    @property
    def row_ids(self) -> RowIds:
        return self.runner.get(plan_row_ids(self.table_step))

    @property
    def rows_key(self) -> str:
        """A hash that changes whenever a position may mean another row."""
        return plan_row_ids(self.table_step).key

    @property
    def row_annotations(self) -> RowAnnotations:
        """The project's annotations on this kind of row, those that a filter hides included."""
        return self.project.annotations.rows[self.row_ids.namespace]

    @property
    def excluded_rows(self) -> list[int]:
        """The positions of the rows that the user left out of the clustering."""
        positions = self.row_ids.find_positions(self.row_annotations.excluded)
        return sorted(positions[positions >= 0].tolist())

    @property
    def prepare_step(self) -> Step:
        """The preparation, without the settings for columns that this table lacks."""
        settings, columns = dict(self.project.preparation), self.table.roles
        for name in settings.keys() & {"scales", "weights"}:
            settings[name] = {
                column: value for column, value in settings[name].items() if column in columns
            } or None
        return Step("prepare", {}, {"table": self.table_step}).with_settings(
            **settings, leave_out=self.excluded_rows or None
        )

    @property
    def features_step(self) -> Step:
        """What analyses run on: the prepared columns, or the project's reduction of them."""
        reduction = self.project.feature_reduction
        return (
            replace_preparation(validate_step(reduction), self.prepare_step)
            if reduction
            else self.prepare_step
        )

    @property
    def prepared_features(self) -> Features:
        return self.runner.get(plan_features(self.prepare_step))

    @property
    def preparation_summary(self) -> Summary:
        return self.runner.get(
            Task(summarize_features, plan_table(self.table_step), plan_features(self.prepare_step))
        )

    def compute_on_table[T](self, function: Callable[..., T], *args: Any) -> T:
        """Return `function(table, *args)` through the cache. `args` are JSON values."""
        return self.runner.get(Task(function, plan_table(self.table_step), *args))

    def describe_rows(self, members: Bools) -> Card:
        """Return the card of the rows in the mask `members`."""
        mask = Keyed(members, hashlib.sha256(np.ascontiguousarray(members)).hexdigest())
        return self.runner.get(Task(_describe_rows, plan_table(self.table_step), mask))

    def build_step(self, name: str) -> Step:
        """Return the step of the analysis `name` under the project's settings and annotations."""
        return create_builder(name).build_step(self)

    def get_result(self, name: str) -> Any:
        """Return the result of the analysis `name`, which is computed on first use."""
        return create_result(self.runner, self.build_step(name))

    def with_runner(self, runner: Runner) -> Workspace:
        return replace(self, runner=runner)

    def pin_table(self) -> None:
        """Make these rows the project's, so that every analysis takes them."""
        if self.taken_suggestion:
            self.project.table = self.table_step
        self.project.is_table_pinned = True


def _describe_rows(table: Table, members: Keyed[Bools]) -> Card:
    return describe_rows(table, members.value)


def create_builder(name: str) -> Any:
    """Return the `StepBuilder` of the analysis `name`."""
    spec = get_specs()[name]
    return spec.load_component("builder")(spec)


def open_workspace(project: Project, runner: Runner, policy: TablePolicy = "suggested") -> Workspace:
    if policy == "file":
        return Workspace(project, runner, project.table)
    suggestion = None if project.is_table_pinned else find_suggestion(runner, project.table)
    if suggestion and (policy == "suggested" or suggestion.settings["how"] != "customers"):
        # A suggestion that fails is left to the switch, which shows the error.
        with suppress(InputError):
            step = create_reshape_step(runner, project.table, suggestion.settings)
            runner.get(plan_table(step))
            return Workspace(project, runner, step, suggestion)
    return Workspace(project, runner, encode_item_lists(runner, project.table))


def has_row_dependent_edits(project: Project) -> bool:
    """Return whether the project has settings or annotations that were made for particular rows."""
    names = [
        name for name, spec in get_specs().items() if spec.builder and not project.analyses[name].is_default
    ]
    has_settings = any(create_builder(name).pins_table for name in names)
    has_preparation = any(project.preparation.values()) or project.feature_reduction is not None
    return has_settings or has_preparation or not project.annotations.is_empty
