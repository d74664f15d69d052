"""The tasks that give a table: read or reshape, then apply the user's roles."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from coterie.api.joined_tables import open_joined_source
from coterie.api.spec import TABLE_KINDS
from coterie.arrays import State
from coterie.engine.declarations import Settings, resolve_settings
from coterie.engine.recipe import Step
from coterie.engine.runner import Runner
from coterie.engine.tasks import Deferred, Task
from coterie.io.options import READ_PARAMS
from coterie.messages import InputError
from coterie.tables.build import apply_roles, get_unparsed_columns
from coterie.tables.expression.genes_in_rows import find_gene_rows
from coterie.tables.fitted import VALUE_OPTIONS, read_as_fitted
from coterie.tables.reader import read_table
from coterie.tables.reshaping import reshape_table, resolve_reshape_settings, suggest_reshapes
from coterie.tables.reshaping.base import ReshapeResult, Suggestion
from coterie.tables.reshaping.select import POSITIONS
from coterie.tables.source import Source
from coterie.tables.table import Table


def create_read_step(source: Source, settings: Settings | None = None) -> Step:
    return Step("read", settings or {}, sources={"file": source})


def create_reshape_step(runner: Runner, table_step: Step, request: Settings) -> Step:
    """Return a reshape of `table_step`, with each setting that is not given resolved from the table."""
    step = create_unresolved_step(orient_for_join(runner, table_step, request), request)
    return replace(step, settings=runner.get(_plan_settings(step)))


def orient_for_join(runner: Runner, table_step: Step, request: Settings) -> Step:
    """Return `table_step`, transposed if it has genes in rows and `request` joins a sample sheet to it.

    The keys of such a sheet are the names of the columns, so no column holds them.
    """
    if request.get("how") != "join" or not runner.get(Task(find_gene_rows, plan_table(table_step))):
        return table_step
    step = create_unresolved_step(table_step, request)
    try:
        settings = runner.get(_plan_settings(step))
    except InputError as error:
        if error.code != "unknown-column":
            raise
        settings = {}
    has_key = settings.get("on") or settings.get("left_on")
    return table_step if has_key else create_reshape_step(runner, table_step, {"how": "transpose"})


def _plan_settings(step: Step) -> Task[dict[str, object]]:
    return Task(resolve_reshape_settings, plan_table(step.primary_input), step.settings, *plan_lookup(step))


def create_unresolved_step(table_step: Step, request: Settings) -> Step:
    """Return the step of a request. That of a join also holds its "table", and how to read it."""
    settings, inputs = dict(request), {"table": table_step}
    if settings.get("how") == "select" and settings.get("positions") is not None:
        # A range or an array is no JSON value, which a step's settings must be.
        settings["positions"] = POSITIONS.check_value(settings["positions"])
    if settings.get("how") == "join":
        data, names = settings.pop("table", None), [param.name for param in READ_PARAMS]
        reading = {name: value for name in names if (value := settings.pop(name, None)) is not None}
        if data is not None or "sheet" in reading:
            source = get_source(table_step) if data is None else open_joined_source(data)
            inputs["lookup"] = create_read_step(source, reading)
    return Step("reshape", settings, inputs, primary="table")


def plan_lookup(step: Step) -> list[Task[Table]]:
    """Return the task for the second table of a join. Other steps have none."""
    return [plan_table(step.inputs["lookup"])] if "lookup" in step.inputs else []


def get_source(step: Step) -> Source:
    """Return the source at the root of the lineage of `step`."""
    return step.lineage[0].sources["file"]


def list_table_steps(step: Step) -> list[Step]:
    """Return the read step, then each reshape, in the lineage of `step`."""
    return [ancestor for ancestor in step.lineage if ancestor.kind in TABLE_KINDS]


def get_table_step(step: Step) -> Step:
    """Return the last table step in the lineage of `step`."""
    return list_table_steps(step)[-1]


def list_row_settings(step: Step) -> list[Settings]:
    """Return the settings of the table steps without roles, which do not change the rows."""
    return list(map(describe_request, list_table_steps(step)))


def describe_request(table_step: Step) -> Settings:
    """Return the request from which `create_unresolved_step` makes `table_step`, without its roles."""
    settings = _strip_roles(table_step)
    if not (lookup := table_step.inputs.get("lookup")):
        return settings
    source = get_source(lookup)
    is_implicit = source == get_source(table_step) and "sheet" in lookup.settings
    return {
        "how": settings["how"],
        **({} if is_implicit else {"table": source}),
        **_strip_roles(lookup),
        **settings,
    }


def plan_table(step: Step) -> Task[Table]:
    """Return the task for a table step. Roles are a task of their own, so a change never reads again."""
    roles, label = dict(step.settings.get("roles") or {}), step.settings.get("label")
    task = plan_untyped_table(step, roles)
    return Task(apply_roles, task, roles, label) if roles or label else task


def plan_untyped_table(step: Step, roles: Settings) -> Task[Table]:
    """Return the task for the table before `roles` apply. Here they only avoid errors in unused columns."""
    if step.kind == "reshape":
        return Task(_extract_table, plan_reshape(step))
    if step.kind != "read":
        raise InputError(f"A {step.kind!r} step does not give a table.", "damaged-recipe")
    settings = dict(_strip_roles(step))
    if "fitted" in settings:
        fitted = settings.pop("fitted")
        return Task(
            _read_fitted_source, get_source(step), fitted, resolve_settings(READ_PARAMS, settings, "Reading")
        )
    task = Task(read_source, get_source(step), **resolve_settings(READ_PARAMS, settings, "Reading"))
    return Deferred(_plan_lenient_read, task, unread) if (unread := get_unparsed_columns(roles)) else task


def plan_reshape(step: Step) -> Task[ReshapeResult]:
    return Task(reshape_table, plan_table(step.primary_input), _strip_roles(step), *plan_lookup(step))


def plan_suggestions(step: Step) -> Task[list[Suggestion]]:
    return Task(suggest_reshapes, plan_table(step))


def read_source(source: Source, unread: Collection[str] = (), **options: Any) -> Table:
    return _attach_index(read_table(source, unread, **options), source)


def _read_fitted_source(source: Source, fitted: State, options: Settings) -> Table:
    return _attach_index(read_as_fitted(source, fitted, options), source)


def _attach_index(table: Table, source: Source) -> Table:
    if isinstance(source.content, Table):
        return replace(table, index=source.content.index, row_ids=source.content.row_ids)
    return table if source.index is None else replace(table, index=source.index)


def _plan_lenient_read(runner: Runner, strict_read: Task[Table], unread: list[str]) -> Task[Table]:
    """Return `strict_read`, unless it fails on an ambiguous value: then a read that skips `unread`."""
    try:
        runner.get(strict_read)
    except InputError as error:
        if error.code not in VALUE_OPTIONS:
            raise
        return Task(read_source, *strict_read.args, unread, **strict_read.kwargs)
    return strict_read


def _strip_roles(step: Step) -> Settings:
    return step.with_settings(roles=None, label=None).settings


def _extract_table(reshaped: ReshapeResult) -> Table:
    return reshaped.table
