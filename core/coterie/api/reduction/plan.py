"""From a reduce step to its tasks.

The step's settings name a `method`. Its inputs are the `features` and, for a supervised method, optionally
the `clusters` to take the classes from.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from coterie.api.clusters.plan import plan_aligned_labels, plan_clusters
from coterie.api.plans.features import get_unreduced_step, plan_features, plan_points, plan_unsorted_points
from coterie.api.plans.tables import get_table_step, plan_table
from coterie.api.reduction.column_axes import ColumnAxes, get_map_methods
from coterie.api.reduction.column_plan import (
    get_default_method,
    list_feature_rows,
    read_axes,
    standardize_axes,
)
from coterie.api.reduction.factor import Factor
from coterie.arrays import Floats, Ints, State
from coterie.engine.declarations import Settings, get_method
from coterie.engine.recipe import Step
from coterie.engine.runner import Runner
from coterie.engine.tasks import Deferred, Keyed, Task
from coterie.evaluation.map_quality import Quality, compute_map_quality
from coterie.features.matrix import Features
from coterie.kernels.points import Points
from coterie.messages import InputError, Notice, format_count
from coterie.methods.factors.scales import Items, correlate_items, fit_scales, read_items
from coterie.methods.reduction.base import Reducer
from coterie.methods.reduction.lda import Classes
from coterie.tables.surveys import list_rating_items
from coterie.tables.table import Table


@dataclass(frozen=True)
class ReductionPlan:
    method: Reducer
    settings: Settings
    """The given settings and the defaults."""
    features: Task[Features]
    points: Task[Points]
    fit: Task[State]

    @property
    def quality(self) -> Task[Quality]:
        return Task(compute_map_quality, self.points, self.comparable_coordinates)

    @property
    def comparable_coordinates(self) -> Task[Floats]:
        """The coordinates of each point, in one unit on every axis."""
        return Task(_get_comparable_coordinates, self.method, self.fit)


def plan_reduction(runner: Runner | None, step: Step) -> ReductionPlan:
    """Return the plan of `step`. Whatever needs a result is deferred, so this takes no `runner`."""
    chosen, features_step = dict(step.settings), step.primary_input
    method = get_method(get_map_methods(), chosen.pop("method", "pca"))
    settings = method.resolve_settings(chosen)
    points = (plan_points if method.sorts_points else plan_unsorted_points)(features_step)
    if isinstance(method, ColumnAxes):
        features, table = plan_features(features_step), plan_table(get_table_step(step))
        axes = Task(read_axes, table, features, get_preparation_settings(features_step), settings)
        points = Task(list_feature_rows, features)
        return ReductionPlan(
            method, settings, features, points, Task(_fit_points, method, points, {}, axes=axes)
        )
    if isinstance(method, Factor):
        features, table = plan_features(features_step), plan_table(get_table_step(step))
        items, points = Task(_read_factor_items, table, features), Task(list_feature_rows, features)
        moments = Task(correlate_items, items, settings["correlation"], settings["seed"])
        scales = Task(fit_scales, items, moments, settings["dims"], settings["rotation"])
        return ReductionPlan(
            method, settings, features, points, Task(_fit_points, method, points, settings, scales=scales)
        )
    precomputed: dict[str, Task[Any]] = {}
    if method.supervised:
        precomputed["classes"] = Deferred(_plan_classes, Keyed(step, step.digest))
    if method.takes_levels:
        precomputed["levels"] = Task(_list_levels, plan_features(features_step))
    fit = Deferred(_plan_fit, method, points, settings, **precomputed)
    return ReductionPlan(method, settings, plan_features(features_step), points, fit)


def get_preparation_settings(step: Step) -> Settings:
    """Return the settings of the prepare step in the lineage of `step`, if any, without the excluded rows."""
    first_step = get_unreduced_step(step)
    return first_step.with_settings(leave_out=None).settings if first_step.kind == "prepare" else {}


def create_default_map_step(runner: Runner, step: Step) -> Step:
    """Return the default map of the rows that `step` prepares or analyses."""
    task = Task(get_default_method, plan_table(get_table_step(step)), get_preparation_settings(step))
    features_step = get_unreduced_step(step)
    method = runner.get(task) if features_step.kind == "prepare" else "pca"
    return Step(
        "reduce",
        {"method": method} | ({} if method == ColumnAxes.id else {"dims": 2}),
        {"features": features_step},
    )


def plan_reduced_features(step: Step) -> Task[Features]:
    """Return the task for the coordinates of `step`, as the features of a further analysis."""
    plan = plan_reduction(None, step)
    if isinstance(plan.method, ColumnAxes | Factor):
        raise InputError(
            f"No analysis can run on the coordinates of {plan.method.title.lower()}.", "bad-setting"
        )
    return Task(_build_features, plan.method, plan.features, plan.points, plan.fit, plan.settings)


def _plan_fit(
    runner: Runner, method: Reducer, points_task: Task[Points], settings: Settings, **precomputed: Task[Any]
) -> Task[State]:
    points = runner.get(points_task)
    method.require_metric(points.metric)
    settings = method.resolve_fit_settings(points, settings)
    fit = Task(
        _fit_points,
        method,
        points_task,
        settings,
        **precomputed,
        **method.plan_inputs(points_task, points, settings),
    )
    return fit if method.quick else fit.mark_slow(f"Fitting {method.title}")


def _fit_points(method: Reducer, points: Points, settings: Settings, **precomputed: Any) -> State:
    return method.fit(points, settings, precomputed)


def _read_factor_items(table: Table, features: Features) -> Items:
    """Return a survey's rating items, whatever their weight, or else the number columns that are in use."""
    numbers, used = table.get_columns("number"), set(features.sources)
    ratings = list_rating_items(table)
    return read_items(table, features.rows, ratings or [name for name in numbers if name in used])


def _list_levels(features: Features) -> list[tuple[str, list[str], int]]:
    entries = features.state.get("categories", ())
    return [(entry["column"], entry["levels"], features.sources.index(entry["column"])) for entry in entries]


def _plan_classes(runner: Runner, keyed_step: Keyed[Step]) -> Task[Classes]:
    """Return the classes to separate: a named column, else given clusters, else the label, else k-means'."""
    step = keyed_step.value
    table, features = plan_table(get_table_step(step)), plan_features(step.primary_input)
    clusters = step.inputs.get("clusters")
    if column := step.settings.get("by") or (None if clusters else runner.get(table).label):
        return Task(_encode_column, table, features, column)
    clusters = clusters or Step("cluster", {"method": "kmeans"}, {"features": step.primary_input})
    method_title = plan_clusters(runner, clusters).fit.method.title
    return Task(_encode_clusters, features, plan_aligned_labels(runner, clusters, features), method_title)


def _encode_column(table: Table, features: Features, column: str) -> Classes:
    table.require_columns([column])
    codes = table.frame[column].factorize()[0][features.rows]
    return Classes(codes, np.array([source != column for source in features.sources]), column)


def _encode_clusters(features: Features, labels: Ints, method_title: str) -> Classes:
    return Classes(labels, np.ones(len(features.names), bool), f"the {method_title} clusters")


def _get_comparable_coordinates(method: Reducer, fit: State) -> Floats:
    return standardize_axes(fit["coordinates"]) if isinstance(method, ColumnAxes) else fit["coordinates"]


def _build_features(
    method: Reducer, features: Features, points: Points, fit: State, settings: Settings
) -> Features:
    values: Floats = np.ascontiguousarray(fit["coordinates"][points.inverse], dtype=np.float64)
    dims = values.shape[1]
    names = tuple(f"{method.title} {axis + 1}" for axis in range(dims))
    state = {"method": method.id, "model": method.build_model(fit), "before": features.state}
    notice = Notice(
        f"The columns were first reduced to {format_count(dims, 'dimension')} by {method.title}.", "reduced"
    )
    notices = (*features.notices, *method.list_notices(fit, settings), notice)
    return Features(values, features.rows, names, names, np.zeros(dims, bool), "euclidean", state, notices)
