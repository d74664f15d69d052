"""The task that scores an anomalies step's rows as readings over time, if that is what they are."""

from coterie.engine.declarations import Settings
from coterie.engine.runner import Runner
from coterie.engine.tasks import Task
from coterie.features.matrix import Features
from coterie.messages import InputError
from coterie.methods.checks.parameters import select_column_settings
from coterie.methods.checks.payments.columns import recognise_columns
from coterie.methods.events.axis import TimeAxis, find_time_axis
from coterie.methods.events.model import Readings, fit_readings
from coterie.tables.table import Table


def plan_readings(
    runner: Runner, table: Task[Table], features: Task[Features], settings: Settings, is_supported: bool
) -> Task[Readings] | None:
    """Return None if each row is to be judged by itself, as it is unless time `is_supported`."""
    if settings["top_events"] is not None and (settings["top"], settings["share"]) != (None, None):
        raise InputError("Give one of top_events, top and share, not two.", "bad-setting")
    is_forced = settings["time"] is not None if settings["over_time"] is None else settings["over_time"]
    if is_forced and not is_supported:
        raise InputError('Readings over time need method="auto", and no reduction.', "bad-setting")
    if settings["over_time"] is False or not is_supported:
        return None
    if not is_forced and runner.get(Task(recognise_columns, table, select_column_settings(settings))):
        return None
    axis = Task(_find_axis, table, features, settings["time"], settings["within"], is_forced)
    if runner.get(axis):
        return Task(fit_readings, table, axis).mark_slow("Looking for events")
    return None


def _find_axis(
    table: Table, features: Features, time: str | None, within: str | None, is_forced: bool
) -> TimeAxis | None:
    return find_time_axis(table, features.state["numbers"], time, within, is_forced)
