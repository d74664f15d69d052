"""Scale scores as formula columns of the table, on which the other analyses then run."""

from typing import Any

from coterie.api.plans.tables import create_reshape_step
from coterie.api.reduction.factor_solution import FactorSolution
from coterie.api.reduction.plan import plan_reduction
from coterie.engine.recipe import Step
from coterie.engine.runner import Runner


def score_scales(runner: Runner, factor_step: Step) -> Step:
    """Return the preparation of the table with the scales of `factor_step` in place of their items."""
    fit, prepare_step = runner.get(plan_reduction(runner, factor_step).fit), factor_step.primary_input
    table_step = prepare_step.primary_input
    for request in FactorSolution(fit).formulas:
        table_step = create_reshape_step(runner, table_step, request)
    weights: dict[str, Any] = dict(prepare_step.settings.get("weights") or {}) | dict.fromkeys(
        fit["items"], 0
    )
    return prepare_step.with_input(table_step).with_settings(weights=weights)
