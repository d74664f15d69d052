"""From cluster steps to tasks.

A "cluster" step names a method. A "merge", "split" or "name" step edits its `clusters` input.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from coterie.api.clusters.automatic import PINNED, AutomaticPlan, plan_automatic
from coterie.api.clusters.fit import FitPlan, plan_fit
from coterie.api.clusters.points_source import PointsSource, plan_masked_points
from coterie.api.plans.features import get_features_step, plan_features, plan_points
from coterie.api.registry import split_edits
from coterie.arrays import Ints, State
from coterie.engine.declarations import Settings, get_method
from coterie.engine.recipe import Step
from coterie.engine.runner import Runner
from coterie.engine.tasks import Task
from coterie.evaluation.model_selection.auto import FINE, LEVEL, MAIN, get_cluster_methods
from coterie.evaluation.model_selection.selection import Choice
from coterie.features.matrix import Features
from coterie.kernels.points import Points
from coterie.messages import InputError
from coterie.methods.clustering.base import NOISE, Clusterer, Partition
from coterie.methods.clustering.edits import merge_clusters, require_clusters, select_members, split_cluster
from coterie.methods.clustering.nesting import coarsen_partition, refine_partition

LEVEL_TITLES = "level_names"
"""The setting of an automatic step that holds, by level, the `names` for its clusters of these `sizes`."""


@dataclass(frozen=True)
class Edit:
    partition: Task[Partition]
    cluster: int | None = None
    parts: ClusterPlan | None = None
    """For a split: the clustering inside `cluster`."""
    finer: FitPlan | None = None
    """For the fine level: the clustering that splits all clusters."""


@dataclass(frozen=True)
class ClusterPlan:
    fit: FitPlan
    automatic: AutomaticPlan | None = None
    level: str = MAIN
    """At any other level, the first of `edits` leads to it."""
    edits: tuple[Edit, ...] = ()
    names: Mapping[int, str] = field(default_factory=dict)
    """The names that the user gave."""

    @property
    def choice(self) -> Choice | None:
        return self.automatic.choice if self.automatic else None

    @property
    def manual_edits(self) -> tuple[Edit, ...]:
        """The user's merges and splits."""
        return self.edits[self.level != MAIN :]

    @property
    def points(self) -> Task[Points]:
        return self.fit.points

    @property
    def partition(self) -> Task[Partition]:
        return self.edits[-1].partition if self.edits else self.fit.partition

    def build_model(self, runner: Runner) -> State:
        """Return what assigning new rows needs: plain arrays and values, in dictionaries and lists."""
        edits, cluster_count = [], runner.get(self.fit.partition).count
        for edit in self.edits:
            edited = runner.get(edit.partition)
            entry: State = {"numbers": edited.numbers}
            if edit.parts:
                entry |= {
                    "cluster": edit.cluster,
                    "count": cluster_count,
                    "parts": edit.parts.build_model(runner),
                }
            if edit.finer:
                entry["finer"] = edit.finer.build_model(runner)
            edits.append(entry)
            cluster_count = edited.count
        return self.fit.build_model(runner) | {"edits": edits, "columns": runner.get(self.points).columns}


def plan_clusters(runner: Runner, step: Step) -> ClusterPlan:
    fit_step, edit_steps = split_edits(step)
    source = PointsSource(plan_points(fit_step.primary_input))
    if any(map(_may_take_missing, (fit_step, *edit_steps))):
        source = plan_masked_points(runner, source.points, fit_step.primary_input)
    return apply_edits(runner, _plan_method(runner, source, fit_step.settings), edit_steps)


def _may_take_missing(step: Step) -> bool:
    method = get_cluster_methods().get(step.settings.get("method", ""))
    return method is not None and (not isinstance(method, Clusterer) or method.takes_missing)


def plan_aligned_labels(runner: Runner, step: Step, features: Task[Features]) -> Task[Ints]:
    """Return the task for the cluster of each row of `features`, which may have rows that `step` lacks."""
    plan = plan_clusters(runner, step)
    return Task(_align_labels, features, plan_features(get_features_step(step)), plan.points, plan.partition)


def _align_labels(features: Features, clustered: Features, points: Points, partition: Partition) -> Ints:
    labels = np.full(max(features.rows[-1], clustered.rows[-1]) + 1, NOISE)
    labels[clustered.rows] = partition.labels[points.inverse]
    return labels[features.rows]


def apply_edits(runner: Runner, plan: ClusterPlan, edit_steps: list[Step]) -> ClusterPlan:
    for step in edit_steps:
        plan = _apply_edit(runner, plan, step)
    return plan


def _apply_edit(runner: Runner, plan: ClusterPlan, step: Step) -> ClusterPlan:
    settings = dict(step.settings)
    clusters = list(settings.pop("clusters")) if step.kind == "merge" else [settings.pop("cluster")]
    require_clusters(clusters, runner.get(plan.partition))
    if step.kind == "name":
        renamed = {**plan.names, clusters[0]: str(settings["name"])}
        return replace(plan, names={cluster: name for cluster, name in renamed.items() if name})
    if step.kind == "merge":
        if len(set(clusters)) < 2:
            raise InputError("Name at least two clusters to merge.", "bad-setting")
        edit = Edit(Task(merge_clusters, plan.points, plan.partition, clusters))
    else:
        members = PointsSource(Task(select_members, plan.points, plan.partition, clusters[0]))
        parts = _plan_method(runner, members, settings)
        edit = Edit(
            Task(split_cluster, plan.points, plan.partition, clusters[0], parts.partition), clusters[0], parts
        )
    # A name follows its rows. Of merged clusters' names, the largest cluster's stays.
    new_numbers = runner.get(edit.partition).numbers
    names = {
        int(new_numbers[old]): name
        for old, name in sorted(plan.names.items(), reverse=True)
        if new_numbers[old] != NOISE
    }
    return replace(plan, edits=(*plan.edits, edit), names=names)


def _plan_method(runner: Runner, source: PointsSource, step_settings: Settings) -> ClusterPlan:
    settings = dict(step_settings)
    method = get_method(get_cluster_methods(), settings.pop("method"))
    if isinstance(method, Clusterer):
        return ClusterPlan(plan_fit(runner, method, source.get_points(method), settings))
    settings.pop(LEVEL_TITLES, None)
    pins = settings.pop(PINNED, {})
    automatic = plan_automatic(runner, source, settings, pins)
    main, level = automatic.fit, settings.get(LEVEL.name) or MAIN
    if level == MAIN or level not in automatic.level_names:
        return ClusterPlan(main, automatic)
    other = automatic.plan_level(level)
    nest = refine_partition if level == FINE else coarsen_partition
    edit = Edit(
        Task(nest, main.points, main.partition, other.partition), finer=other if level == FINE else None
    )
    return ClusterPlan(main, automatic, level, (edit,))
