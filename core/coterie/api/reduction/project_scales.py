"""A project's scale scores as columns of its table. The map's `input` lists them with their items."""

from dataclasses import replace
from typing import Any

from coterie.api.plans.tables import list_table_steps
from coterie.api.reduction.factor_solution import FactorSolution
from coterie.api.table_edits import append_reshape, remove_reshape
from coterie.api.workspace import Workspace

SCORES = "scores"


def has_scale_columns(workspace: Workspace, factors: FactorSolution) -> bool:
    """Return whether the table has the scores of these very scales."""
    steps = [
        dict(step.with_settings(roles=None, label=None, answers=None).settings)
        for step in list_table_steps(workspace.table_step)
    ]
    return all(request in steps for request in factors.formulas)


def set_scale_columns(workspace: Workspace, factors: FactorSolution | None) -> None:
    """Replace the earlier scores with those of `factors`, whose items then have a weight of 0."""
    project = workspace.project
    stored, earlier = project.analyses["map"].input, project.table
    previous = stored.get(SCORES, {"columns": [], "items": []})
    try:
        for index, step in reversed(list(enumerate(list_table_steps(workspace.table_step)[1:]))):
            if step.settings["how"] == "formula" and step.settings["name"] in previous["columns"]:
                remove_reshape(workspace, index)
                workspace = replace(workspace, table_step=project.table)
        for request in factors.formulas if factors else ():
            append_reshape(workspace, request)
            workspace = replace(workspace, table_step=project.table)
    except BaseException:
        project.table = earlier
        raise
    items = factors.loadings.index.tolist() if factors else []
    weights: dict[str, Any] = project.preparation.pop("weights", None) or {}
    weights = {name: weight for name, weight in weights.items() if name not in previous["items"]}
    project.preparation |= {"weights": weights | dict.fromkeys(items, 0)} if weights or items else {}
    stored.pop(SCORES, None)
    if factors:
        stored[SCORES] = {"columns": [request["name"] for request in factors.formulas], "items": items}


def rename_scale(workspace: Workspace, factors: FactorSolution, scale: int, name: str) -> None:
    """Name a scale by its leading item, so that the name survives another number of factors."""
    settings, members = workspace.project.analyses["map"].by_method["factor"], factors.list_items(scale)
    names = {item: text for item, text in settings.get("names", {}).items() if item not in members}
    leading_item = next(item for item in factors.loadings.index if item in members)
    settings["names"] = names | {leading_item: name.strip()}
    if has_scale_columns(workspace, factors):
        set_scale_columns(workspace, workspace.get_result("map").factors)
