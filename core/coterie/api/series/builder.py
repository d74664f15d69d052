"""A project's clustering of series. Its `input` holds the layout, and under "panel" which kind that is."""

from dataclasses import dataclass
from typing import Any

from coterie.api.clusters.builder import ClusterBuilder
from coterie.api.plans.features import plan_features
from coterie.api.registry import split_edits
from coterie.api.series.plan import LAYOUT_NAMES, PANEL_NAMES, create_series_step, is_panel, split_series_step
from coterie.api.workspace import Workspace
from coterie.engine.recipe import Step
from coterie.methods.series.base import DEFAULT_MAX_K
from coterie.tables.reshaping.panel import Panel
from coterie.tables.table import Table

COLUMN_SETTINGS = ("id", "time", "value", "first", "last")


@dataclass(frozen=True)
class SeriesBuilder(ClusterBuilder):
    table_policy = "file"
    pins_table = False

    def build_unedited_step(self, workspace: Workspace) -> Step:
        settings = self.collect_settings(workspace)
        settings = {"method": settings["method"], "max_k": DEFAULT_MAX_K, **settings}
        return Step(self.spec.kind, settings, {"features": build_series_step(workspace)})

    def restore_step(self, workspace: Workspace, step: Step) -> None:
        super().restore_step(workspace, step)
        _, layout, as_panel = split_series_step(split_edits(step)[0].primary_input)
        workspace.project.analyses["series"].input = {**layout, "panel": as_panel}

    def get_project_table(self, step: Step) -> Step:
        return split_series_step(split_edits(step)[0].primary_input)[0]

    def is_configured(self, workspace: Workspace) -> bool:
        return not workspace.project.analyses["series"].is_default


def has_panel_layout(workspace: Workspace) -> bool:
    stored = workspace.project.analyses["series"].input
    return stored["panel"] if "panel" in stored else workspace.compute_on_table(is_panel)


def get_layout(workspace: Workspace) -> dict[str, Any]:
    """Return the stored layout settings that apply to this table."""
    stored, columns = workspace.project.analyses["series"].input, workspace.table.roles
    inapplicable = ("first", "last") if has_panel_layout(workspace) else PANEL_NAMES
    return {
        name: value
        for name, value in stored.items()
        if name in LAYOUT_NAMES and name not in inapplicable
        if name not in COLUMN_SETTINGS or value in columns
    }


def guess_panel_columns(workspace: Workspace) -> dict[str, Any]:
    chosen = {name: value for name, value in get_layout(workspace).items() if name in PANEL_NAMES}
    return workspace.compute_on_table(_guess_panel, chosen)


def build_series_step(workspace: Workspace) -> Step:
    layout = get_layout(workspace)
    if order := workspace.project.preparation.get("fit_order"):
        layout.setdefault("fit_order", order)
    return create_series_step(workspace.runner, workspace.table_step, layout, has_panel_layout(workspace))


def are_steps_assumed(workspace: Workspace) -> bool:
    """Return whether number columns that are not named like times would be taken for the steps."""
    notices = workspace.runner.get(plan_features(build_series_step(workspace))).notices
    return any(notice.code == "steps-assumed" for notice in notices)


def _guess_panel(table: Table, chosen: dict[str, Any]) -> dict[str, Any]:
    return Panel().infer_settings(table, chosen)
