"""A project's reductions: the one on the Reduce page, and the map that all pages share.

Both take each method's settings from the same place. `input["classes"]` is what LDA separates.
"""

from dataclasses import dataclass
from typing import Any

from coterie.api.builder import StepBuilder
from coterie.api.plans.features import replace_preparation
from coterie.api.reduction.column_axes import AXIS_NAMES, ColumnAxes, get_map_methods
from coterie.api.reduction.column_plan import get_default_method, get_default_projection, resolve_axes
from coterie.api.reduction.factor import Factor
from coterie.api.reduction.maps import MapView
from coterie.api.reduction.plan import get_preparation_settings
from coterie.api.reduction.result import Reduction
from coterie.api.workspace import Workspace
from coterie.engine.recipe import Step
from coterie.methods.reduction.base import MAP_DIMS
from coterie.plotting.column_maps import list_axis_columns
from coterie.tables.surveys import is_survey

CURRENT_CLUSTERS = " clusters"
"""The value of `classes` for the project's clusters. No column has this name, since names are stripped."""


@dataclass(frozen=True)
class ReductionBuilder(StepBuilder):
    pins_table = False

    def build_step(self, workspace: Workspace) -> Step:
        return build_reduce_step(workspace, get_page_method(workspace))

    def restore_step(self, workspace: Workspace, step: Step) -> None:
        if step.settings.get("method") == ColumnAxes.id:
            workspace.project.shared_map.update(step.with_settings(seed=None).settings)
            return
        super().restore_step(
            workspace, step.with_settings(method=step.settings.get("method", "pca"), by=None)
        )
        stored = workspace.project.analyses["map"]
        if classes := step.settings.get("by") or ("clusters" in step.inputs and CURRENT_CLUSTERS):
            stored.input["classes"] = classes
        if 2 <= (dims := step.settings.get("dims", 2)) <= MAP_DIMS and stored.shared["method"] != Factor.id:
            workspace.project.shared_map.update(method=stored.shared["method"], dims=dims)


def get_page_method(workspace: Workspace) -> str:
    """Return the method on the Reduce page: the chosen one, or else the one that suits the table."""
    if chosen := workspace.project.analyses["map"].shared.get("method"):
        return str(chosen)
    if is_survey(workspace.table):
        return Factor.id
    return get_default_projection(workspace.table, get_preparation_settings(workspace.prepare_step))


def build_reduce_step(workspace: Workspace, method_id: str, dims: int | None = None) -> Step:
    """Return the step of a method under the project's settings for it. `dims` overrides its size."""
    method = get_map_methods()[method_id]
    settings: dict[str, Any] = {
        "dims": method.default_page_dims,
        **workspace.project.analyses["map"].by_method[method_id],
    }
    sizing_names = [param.name for param in method.params if param.replaces == "dims"]
    if dims:
        settings = {name: value for name, value in settings.items() if name not in sizing_names} | {
            "dims": dims
        }
    elif any(name in settings for name in sizing_names):
        del settings["dims"]
    inputs = {"features": workspace.prepare_step}
    if method.supervised and (classes := get_classes(workspace)) != CURRENT_CLUSTERS:
        settings["by"] = classes
    elif method.supervised:
        inputs["clusters"] = workspace.build_step("clusters")
    return Step("reduce", {"method": method_id}, inputs, primary="features").with_settings(**settings)


def get_classes(workspace: Workspace) -> str:
    """Return the column that LDA separates, or `CURRENT_CLUSTERS`."""
    chosen, table = workspace.project.analyses["map"].input.get("classes", ""), workspace.table
    return chosen if chosen == CURRENT_CLUSTERS or chosen in table.roles else table.label or CURRENT_CLUSTERS


def build_map_view(workspace: Workspace, method_id: str, dims: int | None = None) -> MapView:
    return MapView(workspace.runner, build_reduce_step(workspace, method_id, dims))


def get_shared_method(workspace: Workspace) -> str:
    """Return the method of the shared map: the chosen one, or else the default for the columns in use."""
    chosen = workspace.project.shared_map.get("method")
    if chosen == ColumnAxes.id and len(list_axis_columns(workspace.table)) < 2:
        return "pca"
    return chosen or get_default_shared_method(workspace)


def get_default_shared_method(workspace: Workspace) -> str:
    return workspace.compute_on_table(get_default_method, get_preparation_settings(workspace.prepare_step))


def get_shared_axes(workspace: Workspace) -> list[str]:
    """Return the columns that the shared map has as its axes under the method "columns"."""
    preparation = get_preparation_settings(workspace.prepare_step)
    return workspace.compute_on_table(resolve_axes, preparation, _get_chosen_axes(workspace))


def _get_chosen_axes(workspace: Workspace) -> dict[str, str]:
    chosen, columns = workspace.project.shared_map, list_axis_columns(workspace.table)
    return {name: chosen[name] for name in AXIS_NAMES if chosen.get(name) in columns}


def build_shared_map(workspace: Workspace, with_excluded_rows: bool = False) -> MapView:
    """Return the map that all pages share. By default it lacks the rows left out of the clustering."""
    if (method := get_shared_method(workspace)) == ColumnAxes.id:
        step = Step(
            "reduce", {"method": method, **_get_chosen_axes(workspace)}, {"features": workspace.prepare_step}
        )
    else:
        step = build_reduce_step(workspace, method, workspace.project.shared_map.get("dims", 2))
    if with_excluded_rows:
        step = replace_preparation(step, workspace.prepare_step.with_settings(leave_out=None))
    return MapView(workspace.runner, step)


def is_feature_reduction(workspace: Workspace, result: Reduction) -> bool:
    return workspace.features_step == result._step


def set_feature_reduction(workspace: Workspace, result: Reduction | None) -> None:
    """Run the other analyses on the coordinates of `result` as it is set now, or on the columns again."""
    workspace.project.feature_reduction = None if result is None else result._step
