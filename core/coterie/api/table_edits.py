"""Edits of a project's table: reading options, roles and reshapes. A failed edit changes nothing."""

from contextlib import suppress
from dataclasses import dataclass

from coterie.api.plans.outline import find_suggestion
from coterie.api.plans.rows import is_recoded_only
from coterie.api.plans.tables import (
    create_read_step,
    create_reshape_step,
    describe_request,
    list_table_steps,
    plan_suggestions,
    plan_table,
)
from coterie.api.workspace import Workspace
from coterie.engine.declarations import Settings
from coterie.engine.recipe import Step
from coterie.messages import InputError
from coterie.tables.reshaping import get_reshape
from coterie.tables.reshaping.base import Reshape, Suggestion
from coterie.tables.table import Table
from coterie.tables.variation import require_variation


@dataclass(frozen=True)
class AppliedReshape:
    method: Reshape
    settings: Settings
    account: str
    """Its notices, which say what it did."""


@dataclass(frozen=True)
class ReshapeSwitch:
    """The suggested reshape as something to turn on and off."""

    suggestion: Suggestion
    is_on: bool
    input_step: Step


def get_file_table(workspace: Workspace) -> Table:
    """Return the table as it was read, before any reshape."""
    return workspace.runner.get(plan_table(workspace.table_step.lineage[0]))


def list_added_columns(workspace: Workspace) -> list[str]:
    """Return the columns that joins and formulas have added."""
    names = []
    for step in list_table_steps(workspace.table_step)[1:]:
        if get_reshape(step.settings["how"]).only_adds_columns:
            before, after = (workspace.runner.get(plan_table(one)) for one in (step.primary_input, step))
            names += [name for name in after.roles if name not in before.roles]
    return names


def get_read_settings(workspace: Workspace) -> Settings:
    return workspace.table_step.lineage[0].settings


def reread_file(workspace: Workspace, options: Settings) -> None:
    """Read the file under other `options`. Roles stay with their columns, and reshapes while they apply."""
    read_step, *reshape_steps = list_table_steps(workspace.table_step)
    step = _carry_roles(workspace, create_read_step(workspace.project.source, options), read_step.settings)
    for reshape_step in reshape_steps:
        with suppress(InputError):
            step = _rebase_reshape(workspace, reshape_step, step)
    _set_table(workspace, step)


def change_roles(workspace: Workspace, roles: Settings, label: str | None) -> None:
    step = workspace.table_step if label is not None else _clear_label(workspace.table_step)
    step = step.with_settings(roles={**step.settings.get("roles", {}), **roles} or None, label=label)
    workspace.runner.get(plan_table(step))
    workspace.project.table = step


def _clear_label(step: Step) -> Step:
    """Return `step` without the known label, which it may inherit from the table before it."""
    if step.kind == "reshape" and get_reshape(step.settings["how"]).keeps_columns:
        step = step.with_input(_clear_label(step.primary_input))
    return step.with_settings(label=None)


def _carry_roles(workspace: Workspace, step: Step, previous: Settings) -> Step:
    """Return `step` with the roles and the label in the `previous` settings, where it has their columns."""
    columns = workspace.runner.get(plan_table(step)).roles
    roles = {name: role for name, role in previous.get("roles", {}).items() if name in columns}
    label = previous["label"] if previous.get("label") in columns else step.settings.get("label")
    return step.with_settings(roles=step.settings.get("roles", {}) | roles or None, label=label)


def _rebase_reshape(workspace: Workspace, reshape_step: Step, table_step: Step) -> Step:
    """Return `reshape_step` on another table, or raise an InputError if it does not apply there."""
    step = reshape_step.with_input(table_step).with_settings(roles=None, label=None)
    return _carry_roles(workspace, step, reshape_step.settings)


def list_suggestions(workspace: Workspace) -> list[Suggestion]:
    return workspace.runner.get(plan_suggestions(workspace.table_step))


def list_applied_reshapes(workspace: Workspace) -> list[AppliedReshape]:
    steps = list_table_steps(workspace.table_step)
    notices = [workspace.runner.get(plan_table(step)).notices for step in steps]
    return [
        AppliedReshape(get_reshape(step.settings["how"]), step.settings, " ".join(after[len(before) :]))
        for step, before, after in zip(steps[1:], notices, notices[1:], strict=False)
    ]


def preview_reshape(workspace: Workspace, request: Settings) -> tuple[Table, str]:
    """Return the table that a reshape would give, and what it would say of it."""
    table = workspace.runner.get(
        plan_table(create_reshape_step(workspace.runner, workspace.table_step, request))
    )
    return table, " ".join(table.notices[len(workspace.table.notices) :])


def append_reshape(workspace: Workspace, request: Settings) -> None:
    _set_table(workspace, create_reshape_step(workspace.runner, workspace.table_step, request))


def remove_reshape(workspace: Workspace, index: int = -1) -> Settings:
    """Remove the reshape at `index`, unless a later one needs it, and return the request that made it."""
    reshape_steps = list_table_steps(workspace.table_step)[1:]
    removed, *later_steps = reshape_steps[index:]
    reshape, step = get_reshape(removed.settings["how"]), removed.primary_input
    if reshape.keeps_columns:
        step = _carry_roles(workspace, step, removed.settings)
    for later_step in later_steps:
        try:
            step = _rebase_reshape(workspace, later_step, step)
        except InputError as error:
            title = get_reshape(later_step.settings["how"]).title
            raise InputError(f"The later step “{title}” needs this one. {error}", "reshape-needed") from None
    _set_table(workspace, step)
    if not reshape.keeps_columns:
        # Otherwise a suggested reshape would take its place.
        workspace.project.is_table_pinned = True
    return describe_request(removed)


def find_reshape_switch(workspace: Workspace) -> ReshapeSwitch | None:
    """Return the switch for the suggested reshape, unless there is none or the user chose another."""
    step = workspace.table_step
    is_on = step.kind == "reshape" and not get_reshape(step.settings["how"]).keeps_columns
    input_step = step.primary_input if is_on else step
    suggestion = None if is_recoded_only(step) else find_suggestion(workspace.runner, input_step)
    if suggestion is None or (is_on and step.settings["how"] != suggestion.settings["how"]):
        return None
    return ReshapeSwitch(suggestion, is_on, input_step)


def toggle_reshape(workspace: Workspace, switch: ReshapeSwitch) -> None:
    """Turn the switch. Turning it on again restores the user's own version of the reshape."""
    project = workspace.project
    if switch.is_on:
        _set_table(workspace, switch.input_step)
        project.suspended_reshape = dict(workspace.table_step.settings)
    else:
        settings = project.suspended_reshape
        if not settings or settings["how"] != switch.suggestion.settings["how"]:
            step = create_reshape_step(workspace.runner, switch.input_step, switch.suggestion.settings)
        else:
            step = Step("reshape", settings, {"table": switch.input_step})
        project.suspended_reshape = {}
        _set_table(workspace, step)
    project.is_table_pinned = True


def _set_table(workspace: Workspace, step: Step) -> None:
    require_variation(workspace.runner.get(plan_table(step)))
    workspace.project.table = step
