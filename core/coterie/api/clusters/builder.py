"""A project's clustering: the chosen method, then the edits that were made on its clusters."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from coterie.api.builder import StepBuilder
from coterie.api.clusters.automatic import PINNED
from coterie.api.clusters.grouping import Grouping
from coterie.api.clusters.naming import find_sampled_cluster, sample_cluster
from coterie.api.clusters.plan import LEVEL_TITLES
from coterie.api.clusters.recovery import ALL_KS, find_pinned_step, lacks_pin
from coterie.api.plans.features import plan_features
from coterie.api.plans.rows import plan_row_ids
from coterie.api.plans.tables import get_table_step
from coterie.api.registry import get_step_spec, split_edits
from coterie.api.results import create_result
from coterie.api.workspace import Workspace, create_builder
from coterie.engine.recipe import Step
from coterie.engine.runner import Runner
from coterie.engine.tasks import Deferred, Keyed, Task
from coterie.evaluation.model_selection.auto import ALL_LEVELS, Auto
from coterie.features.matrix import Features
from coterie.kernels.points import Points
from coterie.messages import InputError
from coterie.methods.clustering.base import Partition
from coterie.project import ClusterEdit
from coterie.tables.row_ids import RowIds

MADE_UNDER = "made_under"
"""The entry of a stored edit's settings that holds those of the pinned automatic step, or None."""


@dataclass(frozen=True)
class ClusterBuilder(StepBuilder):
    def build_step(self, workspace: Workspace) -> Step:
        step = self.build_unedited_step(workspace)
        return match_edits(workspace, _attach_level_names(workspace, step))[0]

    def build_unedited_step(self, workspace: Workspace) -> Step:
        return super().build_step(workspace)

    def restore_step(self, workspace: Workspace, step: Step) -> None:
        super().restore_step(workspace, _remove_pins(split_edits(step)[0]))

    def pin_inputs(self, workspace: Workspace, step: Step) -> None:
        """Store those defaults of the edited `step` that could change, and would then orphan the edit."""

    def is_configured(self, workspace: Workspace) -> bool:
        return super().is_configured(workspace) or bool(workspace.project.annotations.cluster_edits)


def match_edits(workspace: Workspace, step: Step) -> tuple[Step, list[int]]:
    """Return `step` under the project's edits, and the indices of those made on these very clusters."""
    edits, indices, digest = workspace.project.annotations.cluster_edits, list[int](), None
    step = _apply_stored_pin(workspace, step)
    for index, edit in enumerate(edits):
        digest = digest or compute_digest(create_result(workspace.runner, step))
        is_allowed = edit.kind != "split" or split_edits(step)[0].kind != "cluster series"
        if edit.partition == digest and is_allowed:
            if edit.kind != "name":
                step = _inherit_names(workspace, step, edits[:index])
            settings = {name: value for name, value in edit.settings.items() if name != MADE_UNDER}
            step, digest = Step(edit.kind, settings, {"clusters": step}), None
            step = _recover_pin(workspace, step, edits[index + 1 :])
            indices.append(index)
    return _inherit_names(workspace, step, edits), indices


def pin_frozen_step(workspace: Workspace, step: Step) -> Step:
    """Return the edited `step`, pinned to the choice that the project's edits were made on if it has no
    pin."""
    fit_step, edit_steps = split_edits(step)
    if edit_steps:
        step = _recover_pin(workspace, fit_step, workspace.project.annotations.cluster_edits)
        for edit_step in edit_steps:
            step = edit_step.with_input(step)
    return step


def _apply_stored_pin(workspace: Workspace, step: Step) -> Step:
    """Return the unedited `step`, pinned to an earlier automatic choice if edits were made on that."""
    edits = workspace.project.annotations.cluster_edits
    if not edits or step.kind != "cluster" or step.settings["method"] != Auto.id:
        return step
    step = step.with_settings(**{PINNED: None})
    current = create_result(workspace.runner, step)
    if compute_digest(current) in {edit.partition for edit in edits}:
        return current._pin_step()
    for edit in reversed(edits):
        stored = edit.settings.get(MADE_UNDER) or {}
        if stored.get("method") == Auto.id and all(
            stored.get(name) == step.settings.get(name) for name in ("k", "seed")
        ):
            pinned_step = step.with_settings(**{PINNED: stored[PINNED]})
            with suppress(InputError):
                # The levels of one choice must stay nested, so an edit at any of them pins the main one.
                edited_step = pinned_step.with_settings(level=stored.get("level"))
                if compute_digest(create_result(workspace.runner, edited_step)) == edit.partition:
                    return pinned_step
    return _recover_pin(workspace, step, edits)


def _recover_pin(workspace: Workspace, step: Step, edits: list[ClusterEdit]) -> Step:
    """Pin `step` to the choice that one of `edits` was made on, if those were stored without a record of
    it."""
    digests = [edit.partition for edit in edits if MADE_UNDER not in edit.settings]
    if not digests or not lacks_pin(step):
        return step
    unleveled = step.with_settings(level=None)
    settings = workspace.runner.get(Deferred(_search_by_digest, Keyed(unleveled, unleveled.digest), digests))
    return replace(step, settings=settings).with_settings(level=step.settings.get("level"))


def _search_by_digest(runner: Runner, step: Keyed[Step], digests: list[str]) -> Task[dict[str, Any]]:
    """Return the task for the settings of the pinned `step`. Being deferred, the search is cached."""
    pinned_step = find_pinned_step(
        runner, step.value, ALL_KS, lambda named: compute_digest(create_result(runner, named)) in digests
    )
    return Task(dict, pinned_step.settings)


def _attach_level_names(workspace: Workspace, step: Step) -> Step:
    """Return `step` with the names that were given at each level, if it exports all of them."""
    if not step.settings.get(ALL_LEVELS.name) or not workspace.project.annotations.cluster_edits:
        return step
    entries = {}
    for name in create_result(workspace.runner, _apply_stored_pin(workspace, step)).levels:
        result = create_result(workspace.runner, match_edits(workspace, step.with_settings(level=name))[0])
        if result._plan.names and not result._plan.manual_edits:
            entries[name] = {"sizes": result.sizes.tolist(), "names": result.names}
    return step.with_settings(**{LEVEL_TITLES: entries or None})


def _remove_pins(step: Step) -> Step:
    return step.with_settings(**dict.fromkeys((PINNED, LEVEL_TITLES)))


def _inherit_names(workspace: Workspace, step: Step, edits: list[ClusterEdit]) -> Step:
    """Give each cluster of `step` the latest name that `edits` gave to nearly the same rows."""
    if not (samples := [(edit.sample, edit.settings["name"]) for edit in edits if edit.sample]):
        return step
    result = create_result(workspace.runner, step)
    names = {find_sampled_cluster(result, sample): name for sample, name in samples}
    for cluster, name in names.items():
        if cluster is not None and name != result._plan.names.get(cluster, ""):
            step = Step("name", {"cluster": cluster, "name": name}, {"clusters": step})
    return step


def record_edit(workspace: Workspace, edited: Grouping) -> None:
    """Store the last edit of `edited` in the project, attached to the clusters that it was made on."""
    step = edited._step
    cast(ClusterBuilder, create_builder(get_step_spec(step).name)).pin_inputs(workspace, step)
    digest = compute_digest(create_result(edited._runner, step.primary_input))
    sample = sample_cluster(edited, step.settings["cluster"]) if step.kind == "name" else None
    fit_settings = split_edits(step)[0].settings
    made_under = (
        {name: value for name, value in fit_settings.items() if name != LEVEL_TITLES}
        if PINNED in fit_settings
        else None
    )
    workspace.project.annotations.cluster_edits.append(
        ClusterEdit(digest, step.kind, {**step.settings, MADE_UNDER: made_under}, sample)
    )


def has_edits(workspace: Workspace, result: Grouping) -> bool:
    """Return whether `undo_edit` has an edit to remove. A name from another partition is none."""
    return bool(match_edits(workspace, split_edits(result._step)[0])[1])


def undo_edit(workspace: Workspace, result: Grouping) -> None:
    """Remove the last edit that is in force on the clusters of `result`."""
    if indices := match_edits(workspace, split_edits(result._step)[0])[1]:
        del workspace.project.annotations.cluster_edits[indices[-1]]


def adopt_method(workspace: Workspace, method: str, settings: dict[str, Any]) -> None:
    """Make a candidate of automatic choice the project's method."""
    stored = workspace.project.analyses["clusters"]
    stored.shared["method"] = stored.input["adopted"] = method
    stored.by_method[method] = settings


def compute_digest(result: Grouping) -> str:
    """Return a hash of which row ids are in which cluster."""
    row_ids, features = plan_row_ids(get_table_step(result._step)), plan_features(result._features_step)
    return result._runner.get(
        Task(_hash_partition, row_ids, features, result._plan.points, result._plan.partition)
    )


def _hash_partition(row_ids: RowIds, features: Features, points: Points, partition: Partition) -> str:
    hasher = hashlib.sha256(row_ids.namespace.encode())
    ids = row_ids.values.take(features.rows)
    hasher.update(ids.to_numpy("<i8") if ids.dtype.kind == "i" else repr(ids.tolist()).encode())
    hasher.update(np.ascontiguousarray(partition.labels[points.inverse], "<i4"))
    return hasher.hexdigest()
