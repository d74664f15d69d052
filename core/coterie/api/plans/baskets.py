"""The tasks that give a table's baskets."""

from typing import Any

from coterie.api.plans.tables import plan_table
from coterie.engine.recipe import Step
from coterie.engine.tasks import Task
from coterie.methods.association.baskets import Baskets
from coterie.methods.association.extraction import extract_baskets
from coterie.methods.association.forms import resolve_basket_settings


def plan_basket_form(step: Step, by_user: bool = False) -> Task[dict[str, Any]]:
    """Return the task for a baskets step's settings, with each absent one inferred from the table."""
    return Task(resolve_basket_settings, plan_table(step.primary_input), dict(step.settings), by_user)


def plan_baskets(step: Step, by_user: bool = False) -> Task[Baskets]:
    return Task(extract_baskets, plan_table(step.primary_input), plan_basket_form(step, by_user))
