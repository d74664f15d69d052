"""A project's recommendations."""

from dataclasses import dataclass

from coterie.api.basket_builder import BasketInput
from coterie.api.builder import StepBuilder
from coterie.api.workspace import Workspace
from coterie.engine.recipe import Step
from coterie.messages import InputError
from coterie.methods.association.forms import find_rating_column


@dataclass(frozen=True)
class RecommendationBuilder(StepBuilder):
    pins_table = False

    def build_step(self, workspace: Workspace) -> Step:
        baskets = get_basket_input(workspace)
        if baskets.step.settings["form"] == "table" and "form" not in baskets.stored:
            raise InputError(
                "This table does not look like purchases or ratings. If it is, say how under Change.",
                "no-purchases",
            )
        step = Step("recommend", self.collect_settings(workspace), {"baskets": baskets.step})
        return step if has_ratings(baskets) else step.with_settings(min_rating=None)

    def restore_step(self, workspace: Workspace, step: Step) -> None:
        super().restore_step(workspace, step)
        workspace.project.analyses["recommend"].input = dict(step.primary_input.settings)


def get_basket_input(workspace: Workspace) -> BasketInput:
    return BasketInput(workspace, workspace.project.analyses["recommend"].input, by_user=True)


def has_ratings(baskets: BasketInput) -> bool:
    """Return whether the table has ratings for `min_rating` to apply to."""
    chosen = baskets.workspace.project.analyses["recommend"].shared.get("rating")
    return baskets.step.settings["form"] == "orders" and bool(chosen or find_rating_column(baskets.table))
