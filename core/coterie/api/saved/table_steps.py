"""The steps that read and reshape a new file as the fitted one was."""

from collections.abc import Collection, Mapping, Sequence

from coterie.api.plans.tables import create_read_step, get_source, list_table_steps, plan_lookup, plan_table
from coterie.arrays import State
from coterie.engine.declarations import Settings
from coterie.engine.recipe import MAIN_SOURCE, Step, name_sources
from coterie.engine.runner import Runner
from coterie.messages import InputError, Notice
from coterie.tables.fitted import record_reading
from coterie.tables.reshaping import get_reshape, resolve_reshape_settings
from coterie.tables.reshaping.base import parse_iso_date
from coterie.tables.reshaping.filter import COMPARISONS
from coterie.tables.reshaping.join import Join
from coterie.tables.source import Source


def build_table_step(
    runner: Runner, sources: Mapping[str, Source], state: State, reading: Settings, as_of: str | None
) -> tuple[Step, tuple[Notice, ...]]:
    """Return the table step for `sources` under `state`, and a notice for each filter that it skips.

    The fitted file itself keeps its reference date for recency, so that its rows get their own results back.
    """
    source = sources[MAIN_SOURCE]
    step, notices = create_read_step(source, {"fitted": state["reading"], **reading}), []
    if as_of is not None and not any(settings["how"] == "customers" for settings in state["reshapes"]):
        raise InputError(
            "as_of is the date to count recency from, and this analysis has none.", "bad-setting"
        )
    for settings in state["reshapes"]:
        input_table = runner.get(plan_table(step))
        inputs = {"table": step}
        if lookup := settings.get("lookup"):
            inputs["lookup"] = create_read_step(sources[lookup["source"]], {"fitted": lookup["reading"]})
        reshape_step = Step("reshape", settings, inputs, primary="table").with_settings(
            roles=None, lookup=None
        )
        if settings["how"] == "customers" and (as_of or source.content_key != state["fitted_on"]["key"]):
            reshape_step = reshape_step.with_settings(as_of=as_of)
        if settings["how"] == "select" and source.content_key != state["fitted_on"]["key"]:
            reshape_step = reshape_step.with_settings(positions=None, row_count=None)
        if settings["how"] == "transpose":
            present = [name for name in settings.get("annotations", ()) if name in input_table.roles]
            reshape_step = reshape_step.with_settings(annotations=present)
        try:
            columns = runner.get(plan_table(reshape_step)).roles
        except InputError as error:
            if error.code != "no-rows" or not _selects_period(settings, input_table.roles):
                raise
            rule = f"{settings['column']} {settings['test']} {settings['values'][0]}"
            text = f"The filter that picked the fitted period ({rule}) was skipped: no row here passes it."
            notices.append(Notice(text, "period-filter-skipped"))
            continue
        roles = {name: role for name, role in settings.get("roles", {}).items() if name in columns}
        step = reshape_step.with_settings(roles=roles or None)
    return step, tuple(notices)


def _selects_period(settings: Settings, roles: Settings) -> bool:
    is_ordering = settings["how"] == "filter" and settings.get("test") in COMPARISONS
    return is_ordering and roles.get(settings["column"]) == "date"


def count_covered_days(runner: Runner, step: Step) -> int | None:
    """Return the length of the aggregated period, if `step` comes from a dated log of purchases."""
    for reshape_step in list_table_steps(step)[1:]:
        settings = reshape_step.settings
        if settings["how"] == "customers" and settings.get("date"):
            dates = runner.get(plan_table(reshape_step.primary_input)).frame[settings["date"]].dt.normalize()
            last_day = parse_iso_date(settings["as_of"], "as_of") if settings.get("as_of") else dates.max()
            return (min(last_day, dates.max()) - dates.min()).days + 1
    return None


def record_reshapes(
    runner: Runner, steps: Sequence[Step], columns: list[str], known_texts: Collection[str]
) -> tuple[list[State], list[str]]:
    """Return the state of each reshape among `steps`, and the file's columns that give
    `columns`."""
    reshapes: list[State] = []
    source_names = name_sources(steps[-1])
    for step in reversed(steps[1:]):
        before, after, *lookups = map(
            runner.get, (plan_table(step.primary_input), plan_table(step), *plan_lookup(step))
        )
        settings = resolve_reshape_settings(
            before, step.with_settings(roles=None, label=None).settings, *lookups
        )
        reshape = get_reshape(settings["how"])
        added = (
            [name for name in after.roles if name not in before.roles] if reshape.only_adds_columns else []
        )
        # The role of a joined or computed column was inferred from rows that a new file does not have.
        roles = {name: after.roles[name] for name in added if name in columns} | step.settings.get(
            "roles", {}
        )
        state: State = settings | {"roles": roles}
        inputs = reshape.list_input_columns(reshape.resolve_settings(settings | {"how": None}))
        for lookup in lookups:
            keys, names = Join(lookup).list_lookup_columns(settings)
            used = [
                *keys,
                *(name for name, new_name in zip(names, added, strict=False) if new_name in columns),
            ]
            lookup_step = step.inputs["lookup"]
            state["lookup"] = {
                "source": source_names[get_source(lookup_step)],
                "reading": record_reading(
                    lookup, lookup_step.settings, list(dict.fromkeys(used)), used, known_texts
                ),
            }
            # Without a column whose name both tables have, the joined one would get another name.
            inputs += [name for name in used[len(keys) :] if name in before.roles]
        reshapes.insert(0, state)
        columns = [name for name in columns if name in before.roles and reshape.keeps_columns] + inputs
    return reshapes, list(dict.fromkeys(columns))
