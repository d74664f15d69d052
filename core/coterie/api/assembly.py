"""A project's other files and sheets: which to append, which to join, and what a join would do."""

from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from coterie.api.plans.rows import plan_row_ids
from coterie.api.plans.tables import (
    create_read_step,
    create_unresolved_step,
    get_source,
    list_table_steps,
    orient_for_join,
    plan_lookup,
    plan_table,
)
from coterie.api.table_edits import get_file_table, get_read_settings, reread_file
from coterie.api.workspace import Workspace
from coterie.engine.declarations import Settings, resolve_settings
from coterie.engine.recipe import name_sources, replace_sources
from coterie.engine.tasks import Task
from coterie.io.cells import get_column_names
from coterie.io.options import READ_PARAMS
from coterie.messages import InputError, format_list
from coterie.project import Project
from coterie.tables.append import has_like_columns
from coterie.tables.parts import names_several_sheets
from coterie.tables.reader import read_raw_table
from coterie.tables.reshaping.join import Join, JoinPreview
from coterie.tables.source import Source
from coterie.tables.table import Table

MAX_OFFERED_SHEETS = 6
MIN_OFFERED_MATCH = 0.5
"""A sheet is offered for joining only if this share of the rows match it."""


@dataclass(frozen=True)
class OtherTable:
    """A file or sheet of the project that is not the main table."""

    source: Source
    sheet: str | None = None

    @property
    def title(self) -> str:
        return self.source.name if self.sheet is None else f"{self.sheet} ({self.source.stem})"

    @property
    def request(self) -> dict[str, Any]:
        return {"how": "join", "table": self.source, "sheet": self.sheet}


@dataclass(frozen=True)
class Offer:
    """A table to join, or sheets to append."""

    account: str
    table: OtherTable | None = None
    is_ready: bool = True
    """Whether a join needs no decision from the user."""


def create_project(sources: Sequence[Source], reading: Settings | None = None) -> Project:
    """Return a project on the longest of `sources` and those like it. The others are kept, to be joined."""
    options, shapes = resolve_settings(READ_PARAMS, reading or {}, "Reading"), {}
    for source in sources:
        # An error in a file comes again when it is appended, where an empty one is passed over.
        with suppress(InputError):
            cells = read_raw_table(source, options).cells
            shapes[source] = len(cells), get_column_names(cells)
    main_names = max(shapes.values(), default=(0, []))[1]
    others = [source for source, (_, names) in shapes.items() if not has_like_columns(main_names, names)]
    parts = [source for source in sources if source not in others]
    project = Project.from_source(parts[0] if len(parts) == 1 else Source.from_parts(parts), reading)
    for source in others:
        project.add_source(source)
    return project


def append_files(workspace: Workspace, sources: Sequence[Source]) -> None:
    """Add the rows of `sources` to the main table. Its steps stay, and so do the annotations of its rows."""
    project, runner = workspace.project, workspace.runner
    known_keys = {file.content_key: file.name for file in project.source.files}
    if repeated := [known_keys[source.content_key] for source in sources if source.content_key in known_keys]:
        raise InputError(f"The rows of {format_list(repeated)} are in the table already.", "repeated-file")
    source = Source.from_parts([project.source, *sources])
    step = replace_sources(project.table, {project.source: source})
    runner.get(plan_table(step))
    before, after = (runner.get(plan_row_ids(table.lineage[0])).namespace for table in (project.table, step))
    project.annotations.rows[after] = deepcopy(project.annotations.rows[before])
    project.replace_source(source)


def discard_file(project: Project, source: Source) -> None:
    """Remove a file that was added for joining, unless a step reads it."""
    steps = [project.table, *filter(None, [project.feature_reduction]), *project.kept_clusterings.values()]
    if any(source in name_sources(step) for step in steps):
        raise InputError(f"{source.name} is joined in a kept result, so it stays.", "source-in-use")
    project.sources = {name: other for name, other in project.sources.items() if other != source}


def append_sheets(workspace: Workspace) -> None:
    """Read every sheet that is like the main one."""
    options = {param.name: get_read_settings(workspace).get(param.name) for param in READ_PARAMS}
    reread_file(
        workspace, {name: value for name, value in options.items() if value is not None} | {"sheet": "*"}
    )


def list_other_tables(workspace: Workspace) -> list[OtherTable]:
    """Return the files that were added to the project, and the other sheets of its workbooks."""
    project, main_reading = workspace.project, get_file_table(workspace).reading
    tables = []
    for source in project.sources.values():
        if source == project.source:
            sheets = [sheet for sheet in main_reading.get("sheets", ()) if sheet != main_reading["sheet"]]
            tables += [OtherTable(source, sheet) for sheet in sheets]
        elif len(sheets := workspace.runner.get(Task(_list_sheets, source))) > 1:
            tables += [OtherTable(source, sheet) for sheet in sheets]
        else:
            tables.append(OtherTable(source))
    return tables


def _list_sheets(source: Source) -> list[str]:
    with suppress(InputError):
        return list(
            read_raw_table(source, resolve_settings(READ_PARAMS, {}, "Reading")).reading.get("sheets", ())
        )
    return []


def read_lookup(workspace: Workspace, request: Settings) -> Table:
    """Return the table that the join `request` names."""
    return workspace.runner.get(plan_lookup(create_unresolved_step(workspace.table_step, request))[0])


def preview_join(workspace: Workspace, request: Settings) -> JoinPreview:
    step = create_unresolved_step(orient_for_join(workspace.runner, workspace.table_step, request), request)
    settings = step.with_settings(how=None).settings
    return workspace.runner.get(
        Task(_preview_join, plan_table(step.primary_input), settings, *plan_lookup(step))
    )


def _preview_join(table: Table, settings: Settings, lookup: Table) -> JoinPreview:
    return Join(lookup).preview_join(table, settings)


def list_offers(workspace: Workspace) -> list[Offer]:
    """Return each file that waits to be joined, and the sheets that belong with the main one."""
    lookups = [
        step.inputs["lookup"] for step in list_table_steps(workspace.table_step) if "lookup" in step.inputs
    ]
    joined = {(get_source(step), step.settings.get("sheet")) for step in lookups}
    waiting = [table for table in list_other_tables(workspace) if (table.source, table.sheet) not in joined]
    files = [table for table in waiting if table.sheet is None]
    sheets = [table for table in waiting if table.sheet is not None][:MAX_OFFERED_SHEETS]
    like_sheets = [table for table in sheets if _is_like_main_sheet(workspace, table)]
    offers = [_offer_join(workspace, table) for table in (*files, *sheets) if table not in like_sheets]
    if like_sheets and not names_several_sheets(get_read_settings(workspace).get("sheet")):
        offers.insert(0, Offer(f"Other sheets have the same columns, such as {like_sheets[0].sheet}."))
    return [offer for offer in offers if offer]


def _is_like_main_sheet(workspace: Workspace, table: OtherTable) -> bool:
    with suppress(InputError):
        if table.source == workspace.project.source:
            sheet = workspace.runner.get(plan_table(create_read_step(table.source, {"sheet": table.sheet})))
            return has_like_columns(list(get_file_table(workspace).roles), list(sheet.roles))
    return False


def _offer_join(workspace: Workspace, table: OtherTable) -> Offer | None:
    """Return the offer to join a file, or a sheet if it matches well."""
    try:
        preview = preview_join(workspace, table.request)
    except InputError:
        return None if table.sheet else Offer(f"{table.title} has not been joined.", table, is_ready=False)
    if table.sheet and (preview.matched_share < MIN_OFFERED_MATCH or preview.conflicts):
        return None
    is_ready = preview.matched_share == 1 and not preview.conflicts and not preview.loose_matches
    return Offer(preview.matches, table, is_ready)
