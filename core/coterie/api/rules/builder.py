"""A project's rules.

Besides the basket settings, its `input` holds the "focus" and, for the focus on one cluster, that "cluster".
"""

from dataclasses import dataclass

from coterie.api.basket_builder import BasketInput
from coterie.api.builder import StepBuilder
from coterie.api.rules.result import Rules
from coterie.api.workspace import Workspace
from coterie.engine.recipe import Step
from coterie.methods.association.options import THRESHOLDS

ALL_ROWS, TO_CLUSTER, IN_CLUSTER = "all", "to cluster", "in cluster"
THRESHOLD_NAMES = tuple(param.name for param in THRESHOLDS)


@dataclass(frozen=True)
class RuleBuilder(StepBuilder):
    pins_table = False

    def build_step(self, workspace: Workspace) -> Step:
        """Return the step. Once any threshold is chosen, the others keep their suggested values."""
        stored, search = workspace.project.analyses["rules"].shared, build_search(workspace)
        step = search._step.with_settings(tags=dict(workspace.project.annotations.rule_tags) or None)
        if not stored.keys() & THRESHOLD_NAMES:
            return step
        return step.with_settings(**get_thresholds(workspace, search))

    def restore_step(self, workspace: Workspace, step: Step) -> None:
        stored = workspace.project.analyses["rules"]
        stored.shared = dict(step.with_settings(tags=None, within=None, clusters=None).settings)
        stored.input = dict(step.primary_input.settings)
        workspace.project.annotations.rule_tags.update(step.settings.get("tags", {}))

    def is_configured(self, workspace: Workspace) -> bool:
        return super().is_configured(workspace) or bool(workspace.project.annotations.rule_tags)


def get_basket_input(workspace: Workspace) -> BasketInput:
    return BasketInput(workspace, workspace.project.analyses["rules"].input)


def build_search(workspace: Workspace) -> Rules:
    """Return the project's rules before their thresholds and tags."""
    stored = workspace.project.analyses["rules"]
    settings = {
        name: value for name, value in stored.shared.items() if name not in (*THRESHOLD_NAMES, "consequent")
    }
    inputs, focus = {"baskets": get_basket_input(workspace).step}, stored.input.get("focus", ALL_ROWS)
    if focus != ALL_ROWS:
        inputs["clusters"] = workspace.build_step("clusters")
    if focus == IN_CLUSTER and (names := workspace.get_result("clusters").names):
        settings["within"] = stored.input["cluster"] if stored.input.get("cluster") in names else names[0]
    step = Step("rules", settings, inputs, primary="baskets")
    if consequents := stored.shared.get("consequent"):
        items = Rules(workspace.runner, step).baskets.index_by_name
        step = step.with_settings(consequent=[name for name in consequents if name in items] or None)
    return Rules(workspace.runner, step)


def get_thresholds(workspace: Workspace, search: Rules) -> dict[str, float]:
    """Return each chosen or suggested threshold. None goes below the floor of the search."""
    stored = workspace.project.analyses["rules"].shared
    return {
        name: max(interval.low, stored.get(name, interval.suggested))
        for name, interval in search.ranges.items()
    }


def reset_thresholds(workspace: Workspace) -> None:
    for name in THRESHOLD_NAMES:
        workspace.project.analyses["rules"].shared.pop(name, None)
