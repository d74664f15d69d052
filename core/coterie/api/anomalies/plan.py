"""From an anomalies step to its tasks: one slow fit that ranks the rows. A cut is then a comparison."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from coterie.api.anomalies.checked_rows import fit_checks
from coterie.api.anomalies.events_plan import plan_readings
from coterie.api.clusters.plan import plan_aligned_labels
from coterie.api.plans.features import plan_features, plan_points, plan_unsorted_points, replace_preparation
from coterie.api.plans.tables import plan_table
from coterie.arrays import Floats, Ints, State
from coterie.engine.declarations import SEED, Settings, get_method, resolve_settings
from coterie.engine.recipe import Step
from coterie.engine.runner import Runner
from coterie.engine.tasks import Task
from coterie.engine.threads import limit_blas_threads
from coterie.evaluation.similar import find_similar_rows
from coterie.features.categories import BLANK, encode_column
from coterie.features.matrix import Features
from coterie.kernels.points import Points
from coterie.messages import InputError, Notice
from coterie.methods.anomaly.base import COMMON_PARAMS, TIME_PARAMS, Detector, get_detectors
from coterie.methods.anomaly.currencies import fit_currencies
from coterie.methods.anomaly.evaluation import Evaluation, evaluate_scores
from coterie.methods.anomaly.view import View, fit_view, get_group_indices, get_missing_mask
from coterie.methods.checks.parameters import CHECK_PARAMS, RANK_BY, select_column_settings
from coterie.methods.events.limits import CUT
from coterie.methods.events.model import Readings
from coterie.tables.table import Table

RANK_SCALINGS = ("quantile", "unit")
"""Scalings under which an extreme value looks like any other high one."""
SPARE_NEIGHBOURS = 200

SCALING_REPLACED = Notice(
    "Ranks, unit lengths and cosine distance hide extreme values, so standard scaling is used here.",
    "scaling-replaced",
)


@dataclass(frozen=True)
class Ranking:
    fit: State
    scores: Floats
    """By feature row."""
    order: Ints
    """Feature rows, the most anomalous first. Ties go by position."""
    sorted_scores: Floats
    """In ascending order."""
    suggested_cut: float
    columns: Ints | None
    """The order in which `fit` takes the features, if it is not their own."""


@dataclass(frozen=True)
class AnomalyPlan:
    method: Detector
    settings: Settings
    prepare_step: Step
    shares_graph: bool
    """Whether the detector sees the same features as other analyses, and not the view."""
    table: Task[Table]
    features: Task[Features]
    view: Task[View]
    ranking: Task[Ranking]
    notices: tuple[Notice, ...]
    reduce_step: Step | None = None
    """The reduction whose coordinates the detector sees. Reasons still come from the columns."""
    readings: Task[Readings] | None = None
    """The scores in context, if the rows are readings over time. `ranking` then derives from them."""

    @property
    def check_states(self) -> Task[dict[str, State]]:
        settings = {param.name: self.settings[param.name] for param in CHECK_PARAMS if param is not RANK_BY}
        return Task(fit_checks, self.table, settings)

    @property
    def label_levels(self) -> Task[list[str]]:
        return Task(_sort_levels, Task(_extract_labels, self.table, self.features))

    def plan_evaluation(self, level: str) -> Task[Evaluation]:
        return Task(_evaluate_ranking, self.ranking, Task(_extract_labels, self.table, self.features), level)

    def plan_neighbours(self, row: int, ignored_columns: list[str], count: int) -> Task[Ints]:
        """Return the task for more than `count` normal neighbours, so that one search serves any cut."""
        inputs = (self.table, self.features, self.view, self.ranking)
        return Task(_find_normal_neighbours, *inputs, row, ignored_columns, count + SPARE_NEIGHBOURS)


def plan_anomalies(runner: Runner, step: Step) -> AnomalyPlan:
    chosen, input_step = dict(step.with_settings(marks=None).settings), step.primary_input
    method = get_method(get_detectors(), chosen.pop("method"))
    settings = resolve_settings(
        (*COMMON_PARAMS, *CHECK_PARAMS, *TIME_PARAMS, *method.params, SEED), chosen, method.title
    )
    reduce_step = input_step if input_step.kind == "reduce" else None
    if reduce_step:
        input_step = reduce_step.primary_input
        if settings["within"] is not None:
            raise InputError(
                "Groups are compared in the table's own columns, not a reduction.", "bad-setting"
            )
    table = plan_table(input_step.inputs["table"])
    # Rows that were left out of the clustering for being anomalous must still be ranked here.
    all_rows_step = input_step.with_settings(leave_out=None)
    prepare_step = _preserve_extremes(all_rows_step)
    notices = () if prepare_step == all_rows_step else (SCALING_REPLACED,)
    if runner.get(table).sentinels:
        # A row whose only value is a sentinel is what a user looks for here, not an empty row.
        prepare_step = prepare_step.with_settings(keep_sentinel_rows=True)
    currencies = runner.get(Task(fit_currencies, table, select_column_settings(settings)))
    mixes_currencies = bool(currencies and (currencies["is_mixed"] or currencies["foreign"]))
    shares_graph = method.uses_graph and settings["within"] is None and not mixes_currencies
    shares_graph = shares_graph and runner.get(Task(_can_share_features, table, plan_features(prepare_step)))
    if reduce_step:
        reduce_step, shares_graph = replace_preparation(reduce_step, prepare_step), True
    if not shares_graph:
        prepare_step = _standardise_scalings(prepare_step, ("auto",))
    features = plan_features(prepare_step)
    view = Task(fit_view, table, features, settings["within"], currencies)
    if readings := plan_readings(runner, table, features, settings, method.id == "auto" and not reduce_step):
        ranking = Task(_rank_readings, readings, features)
        return AnomalyPlan(
            method, settings, prepare_step, False, table, features, view, ranking, (), None, readings
        )
    points = Task(_get_view_points, view)
    if shares_graph:
        points = plan_unsorted_points(reduce_step) if reduce_step else plan_points(prepare_step)
    common_names = [param.name for param in (*COMMON_PARAMS, *CHECK_PARAMS, *TIME_PARAMS)]
    fit_settings = {name: value for name, value in settings.items() if name not in common_names}
    precomputed = method.plan_inputs(points, runner.get(points), fit_settings) if method.uses_graph else {}
    if method.needs_clusters:
        if "clusters" not in step.inputs:
            raise InputError(
                "This recipe is damaged: its detector needs a 'clusters' input.", "damaged-recipe"
            )
        precomputed["clusters"] = plan_aligned_labels(runner, step.inputs["clusters"], features)
    ranking = Task(_rank_rows, method, points, fit_settings, **precomputed).mark_slow(
        f"Scoring rows: {method.title}"
    )
    return AnomalyPlan(
        method, settings, prepare_step, shares_graph, table, features, view, ranking, notices, reduce_step
    )


def _preserve_extremes(prepare_step: Step) -> Step:
    is_cosine = prepare_step.settings.get("metric") == "cosine"
    return _standardise_scalings(
        prepare_step.with_settings(metric=None) if is_cosine else prepare_step, RANK_SCALINGS
    )


def _standardise_scalings(prepare_step: Step, scalings: tuple[str, ...]) -> Step:
    """Return `prepare_step` with standard scaling in place of each of `scalings`."""
    changes: dict[str, Any] = {}
    if prepare_step.settings.get("scale", "auto") in scalings:
        changes["scale"] = "standard"
    if by_column := prepare_step.settings.get("scales"):
        changes["scales"] = {
            name: "standard" if scale in scalings else scale for name, scale in by_column.items()
        }
    return prepare_step.with_settings(**changes)


def _can_share_features(table: Table, features: Features) -> bool:
    """Return whether the clustering's features hide no anomaly from a density ratio.

    A logarithm does not. The damping of a mostly constant column or of a wide table's noise does, and a
    missing value that is filled with the median looks like an anomalous combination.
    """
    state = features.state
    numbers = features.values[:, : len(state["weights"])]
    is_damped = (np.mean(numbers == state["medians"] * state["weights"], axis=0) > 0.5).any()
    return not (is_damped or state["wide"] or get_missing_mask(state, table.frame).any())


def _get_view_points(view: View) -> Points:
    return view.points


def _rank_rows(method: Detector, points: Points, settings: Settings, **precomputed: Any) -> Ranking:
    if len(points) < 2:
        raise InputError(
            "Nothing varies: no row differs from those that it is compared with.", "nothing-varies"
        )
    with limit_blas_threads():
        fit = method.fit(points, settings, precomputed)
        point_scores, suggested_cut = method.score_training_points(fit, points)
    return _build_ranking(fit, point_scores[points.inverse], suggested_cut, points.columns)


def _rank_readings(readings: Readings, features: Features) -> Ranking:
    return _build_ranking({}, readings.scores[features.rows], CUT, None)


def _build_ranking(fit: State, scores: Floats, suggested_cut: float, columns: Ints | None) -> Ranking:
    order = np.argsort(-scores, kind="stable")
    return Ranking(fit, scores, order, scores[order[::-1]], suggested_cut, columns)


def _find_normal_neighbours(
    table: Table,
    features: Features,
    view: View,
    ranking: Ranking,
    row: int,
    ignored_columns: list[str],
    count: int,
) -> Ints:
    is_compared = [source not in ignored_columns for source in view.state["sources"]]
    values = view.points.values[:, is_compared if any(is_compared) else slice(None)][view.points.inverse]
    groups = get_group_indices(view.state, table.frame)
    is_candidate = groups == groups[row]
    is_candidate[features.rows] &= ranking.scores <= ranking.suggested_cut
    return find_similar_rows(replace(features, values=values), row, count, is_candidate).rows


def _extract_labels(table: Table, features: Features) -> pd.Series:
    column = encode_column(table.frame[table.label])
    return pd.Series(column.levels, dtype="str").replace(BLANK, None).take(column.codes[features.rows])


def _sort_levels(labels: pd.Series) -> list[str]:
    return labels.value_counts().sort_index(ascending=False).sort_values(kind="stable").index.tolist()


def _evaluate_ranking(ranking: Ranking, labels: pd.Series, level: str) -> Evaluation:
    is_known = labels.notna().to_numpy()
    return evaluate_scores(ranking.scores[is_known], (labels[is_known] == level).to_numpy())
