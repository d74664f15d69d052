"""From a table to its series, and from a "cluster series" step to its tasks."""

import numpy as np

from coterie.api.clusters.fit import plan_fit
from coterie.api.clusters.plan import ClusterPlan, apply_edits
from coterie.api.plans.features import plan_unsorted_points
from coterie.api.plans.tables import create_reshape_step, plan_table
from coterie.api.registry import split_edits
from coterie.engine.declarations import Settings, get_method, resolve_settings
from coterie.engine.recipe import Step
from coterie.engine.runner import Runner
from coterie.engine.tasks import Task
from coterie.features.matrix import Features
from coterie.kernels.points import Points, sort_points
from coterie.methods.series.base import get_series_methods
from coterie.methods.series.layout import find_numbered_columns
from coterie.methods.series.prepare import SERIES_PARAMS, prepare_series
from coterie.tables.reshaping.panel import Panel
from coterie.tables.table import Table

PANEL_NAMES = tuple(param.name for param in Panel.params)
LAYOUT_NAMES = (*PANEL_NAMES, *(param.name for param in SERIES_PARAMS))


def is_panel(table: Table) -> bool:
    """Return whether `table` looks like one line a reading, rather than one row a series."""
    return not find_numbered_columns(table) and {"id", "time", "value"} <= set(
        Panel().infer_settings(table, {})
    )


def create_series_step(
    runner: Runner, table_step: Step, layout: Settings, as_panel: bool | None = None
) -> Step:
    """Return the series step for `layout`, which holds any of `LAYOUT_NAMES`.

    Unless `as_panel` says whether the table has one line a reading, `layout` or the table decides.
    """
    panel_settings = {name: value for name, value in layout.items() if name in PANEL_NAMES}
    if as_panel is None:
        names_columns = bool({"first", "last"} & set(layout))
        as_panel = bool(panel_settings) or (
            not names_columns and runner.get(Task(is_panel, plan_table(table_step)))
        )
    if as_panel:
        table_step = create_reshape_step(runner, table_step, {"how": Panel.id, **panel_settings})
    settings = {name: value for name, value in layout.items() if name not in PANEL_NAMES}
    return Step("series", settings, {"table": table_step})


def split_series_step(step: Step) -> tuple[Step, dict[str, object], bool]:
    """Invert `create_series_step`: return its `table_step`, `layout` and `as_panel`."""
    table_step = step.primary_input
    if table_step.settings.get("how") != Panel.id:
        return table_step, dict(step.settings), False
    panel_settings = {name: value for name, value in table_step.settings.items() if name != "how"}
    return table_step.primary_input, {**step.settings, **panel_settings}, True


def plan_series_features(step: Step) -> Task[Features]:
    settings = resolve_settings(SERIES_PARAMS, step.settings, "Reading series")
    return Task(prepare_series, plan_table(step.primary_input), settings)


def _plan_series_points(step: Step) -> Task[Points]:
    points = plan_unsorted_points(step)
    return points if step.settings.get("fit_order") == "file" else Task(_sort_series, points)


def _sort_series(points: Points) -> Points:
    """Sort the rows only, since the columns are time steps."""
    return sort_points(points, np.arange(points.values.shape[1]))


def plan_series(runner: Runner, step: Step) -> ClusterPlan:
    fit_step, edit_steps = split_edits(step)
    settings = dict(fit_step.settings)
    method = get_method(get_series_methods(), settings.pop("method"))
    fit = plan_fit(runner, method, _plan_series_points(fit_step.primary_input), settings)
    return apply_edits(runner, ClusterPlan(fit), edit_steps)
