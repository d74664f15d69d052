"""Which reshape and which analyses suit a table by default."""

from dataclasses import dataclass

from coterie.api.plans.rows import list_reshapes
from coterie.api.plans.tables import create_reshape_step, list_table_steps, plan_suggestions, plan_table
from coterie.engine.declarations import Settings
from coterie.engine.recipe import Step
from coterie.engine.runner import Runner
from coterie.engine.tasks import Task
from coterie.methods.checks.payments.columns import recognise_columns
from coterie.methods.events.axis import TimeAxis, find_default_time_axis
from coterie.tables.reshaping.base import Suggestion
from coterie.tables.surveys import is_survey
from coterie.tables.text_columns import is_mainly_text

# Order lines are worth clustering only if they have this many measures besides the item.
MIN_MEASURES = 2
# With more columns, the rules of an ordinary table are too many and too similar to be informative.
MAX_RULE_COLUMNS = 40


@dataclass(frozen=True)
class Outline:
    analyses_rows: bool
    """Whether the rows are worth clustering and ranking. The positions in a list of items are not."""
    baskets: Step | None
    """The input for rules, if they are worth mining."""
    has_topics: bool = False
    """Whether the table is mainly text."""
    has_scales: bool = False
    """Whether the table is a survey, whose items can be factored."""
    time_axis: TimeAxis | None = None
    """Set if the rows are readings over time, which have events, and no groups or rules worth a report."""


def find_suggestion(runner: Runner, table_step: Step) -> Suggestion | None:
    """Return the reshape that the table seems to need, unless it already has a new kind of row."""
    if not all(reshape.keeps_columns for reshape in list_reshapes(table_step)):
        return None
    suggestion = next(iter(runner.get(plan_suggestions(table_step))), None)
    # The checks are on single payments, which any suggested reshape would sum up.
    return None if suggestion and _has_payments(runner, table_step) else suggestion


def _has_payments(runner: Runner, table_step: Step) -> bool:
    return bool(runner.get(Task(recognise_columns, plan_table(table_step), {})))


def find_log_step(step: Step) -> Step | None:
    """Return the table step from before the rows were aggregated by customer, if they were."""
    aggregations = (stage for stage in list_table_steps(step) if stage.settings.get("how") == "customers")
    return next((aggregation.primary_input for aggregation in aggregations), None)


def encode_item_lists(runner: Runner, table_step: Step) -> Step:
    """Return a step with one column for each item if the rows are item lists, and else `table_step`."""
    if not runner.get(plan_table(table_step)).baskets:
        return table_step
    return create_reshape_step(runner, table_step, {"how": "items"})


def decode_item_lists(table_step: Step) -> Step:
    """Invert `encode_item_lists`."""
    return table_step.primary_input if table_step.settings.get("how") == "items" else table_step


def outline_table(runner: Runner, table_step: Step, allows_readings: bool = True) -> Outline:
    from coterie.api.plans.baskets import plan_basket_form

    def infer_form(step: Step) -> Settings:
        return runner.get(plan_basket_form(Step("baskets", {}, {"table": step})))

    log_step, table_step = find_log_step(table_step), decode_item_lists(table_step)
    if log_step and infer_form(log_step)["form"] == "orders":
        return Outline(True, Step("baskets", {"form": "orders"}, {"table": log_step}))
    inferred, table = infer_form(table_step), runner.get(plan_table(table_step))
    form = inferred["form"]
    baskets = Step("baskets", {"form": form}, {"table": table_step})
    if is_survey(table):
        return Outline(True, None, has_scales=True)
    has_payments = _has_payments(runner, table_step)
    if form == "table" and is_mainly_text(table):
        return Outline(has_payments, None, has_topics=True)
    if (
        allows_readings
        and not has_payments
        and (axis := runner.get(Task(find_default_time_axis, plan_table(table_step))))
    ):
        return Outline(False, None, time_axis=axis)
    if form == "table":
        # Among numbers alone, a rule only restates a correlation.
        has_rules = (
            table.get_columns("category")
            and 2 <= len(table.get_columns("category", "number")) <= MAX_RULE_COLUMNS
        )
        return Outline(True, baskets if has_rules else None)
    measures = set(table.get_columns("number")) - {inferred.get("item"), *inferred.get("basket", ())}
    has_measures = form != "lines" and len(measures) >= MIN_MEASURES
    return Outline(form == "flags" or has_measures or has_payments, baskets)
