"""From a saved analysis back to a project, and from a project to an analysis to save."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from coterie.api.clusters.automatic import PINNED
from coterie.api.clusters.builder import record_edit
from coterie.api.clusters.recovery import list_recorded_sizes, pin_by_sizes, pin_last_split
from coterie.api.plans.features import get_unreduced_step
from coterie.api.recipes import REPORT_KIND, strip_edits
from coterie.api.reduction.builder import build_shared_map
from coterie.api.registry import get_specs, split_edits
from coterie.api.report.plan import list_part_steps
from coterie.api.results import create_result
from coterie.api.saved.analysis import Analysis
from coterie.api.saved.contents import AnalysisContents
from coterie.api.saving import analysis_of
from coterie.api.spec import FEATURE_KINDS
from coterie.api.workspace import Workspace, create_builder
from coterie.engine.recipe import MAIN_SOURCE, Step, bind_sources
from coterie.io.archive import guard_untrusted_content
from coterie.project import Project
from coterie.tables.row_sets import encode_ids
from coterie.tables.source import Source


@dataclass(frozen=True)
class Reopening:
    """A saved analysis on a table.

    Edits, marks and labels name numbers, so only the fitted file gets them.
    """

    analysis: AnalysisContents
    source: Source
    tables: Mapping[str, Source] = field(default_factory=dict)
    """The tables that it joins, by name."""

    @property
    def is_fitted_file(self) -> bool:
        state, keys = self.analysis.state, {name: table.content_key for name, table in self.tables.items()}
        return self.source.content_key == state["fitted_on"]["key"] and keys == state.get("joined", {})

    @property
    def steps(self) -> dict[str, Step]:
        """The step of each part that a project can hold, the first part first."""
        saved = self.analysis.steps
        steps = {
            name: bind_sources(saved[name], {**self.tables, MAIN_SOURCE: self.source})
            for name in (*self.analysis.state["parts"], *saved)
        }
        steps = list_part_steps(steps.pop(REPORT_KIND)) | steps if REPORT_KIND in steps else steps
        return {name: step if self.is_fitted_file else strip_edits(step) for name, step in steps.items()}

    def create_project(self) -> Project:
        """Return a project on the saved table steps, which `restore_settings` then fills."""
        name, step = next(iter(self.steps.items()))
        table_step = (
            create_builder(name).get_project_table(step) if get_specs()[name].builder else step.lineage[0]
        )
        project = Project({MAIN_SOURCE: self.source}, table_step, is_table_pinned=True)
        for source in self.tables.values():
            project.add_source(source)
        return project

    def restore_settings(self, workspace: Workspace) -> bool:
        """Put the saved settings and annotations into the project. Return whether every edit was restored."""
        project, steps = workspace.project, self.steps
        first_name, first_step = next(iter(steps.items()))
        if (prepare_step := get_unreduced_step(first_step)).kind == "prepare":
            project.preparation = dict(prepare_step.with_settings(leave_out=None).settings)
            workspace.row_annotations.excluded = workspace.row_ids.get_ids(
                prepare_step.settings.get("leave_out", [])
            )
            features_step = [step for step in first_step.lineage if step.kind in FEATURE_KINDS][-1]
            if features_step.kind == "reduce" and first_name != "map":
                project.feature_reduction = features_step
        for name, step in steps.items():
            if get_specs()[name].builder:
                create_builder(name).restore_step(workspace, step)
        if self.is_fitted_file:
            with guard_untrusted_content(self.analysis.file_name):
                for group, rows in self.analysis.state.get("groups", {}).items():
                    workspace.row_annotations.groups[group] = encode_ids(workspace.row_ids.get_ids(rows))
        return not split_edits(first_step)[1] or self._restore_edits(workspace, first_name, first_step)

    def _restore_edits(self, workspace: Workspace, name: str, saved_step: Step) -> bool:
        """Record the edits of `saved_step`, if the clusters come out with the saved sizes."""
        runner, state, (fit_step, edits) = workspace.runner, self.analysis.state, split_edits(saved_step)
        step = workspace.build_step(name).with_settings(**{PINNED: fit_step.settings.get(PINNED)})
        for edit in edits:
            step = edit.with_input(step)
        sizes = list_recorded_sizes(json.loads(text).get("made_on") for text in state["recipes"].values())
        step = pin_last_split(
            runner, pin_by_sizes(runner, step, sizes), state["baseline"]["sizes"][:-1].tolist()
        )
        results = [create_result(runner, edit) for edit in split_edits(step)[1]]
        if not np.array_equal(results[-1].sizes, state["baseline"]["sizes"][:-1]):
            return False
        for result in results:
            record_edit(workspace, result)
        return True


def list_savable_parts(workspace: Workspace, name: str) -> dict[str, bool]:
    """Return the other analyses that can be saved with `name`, and whether each is by default.

    They are those of the same rows. The map and whatever the user has configured are saved by default.
    """
    if create_builder(name).table_policy == "file" or get_specs()[name].applied:
        return {}
    builders = {
        other: create_builder(other) for other, spec in get_specs().items() if spec.applier and spec.builder
    }
    return {
        other: other == "map" or builder.is_configured(workspace)
        for other, builder in builders.items()
        if other != name and builder.table_policy != "file"
    }


def collect_analysis(workspace: Workspace, name: str, other_names: Iterable[str]) -> Analysis:
    """Return the analysis `name` with `other_names`. Among the latter, the map is the shared one."""
    others = [
        build_shared_map(workspace).reduction if other == "map" else workspace.get_result(other)
        for other in other_names
    ]
    analysis, row_ids = analysis_of(workspace.get_result(name), *others), workspace.row_ids
    groups = {
        group: np.flatnonzero(row_ids.build_mask(ids))
        for group, ids in workspace.row_annotations.groups.items()
    }
    return replace(analysis, state=analysis.state | {"groups": groups}) if groups else analysis
