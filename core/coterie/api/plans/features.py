"""The tasks that give a table's features, and their distinct rows."""

from dataclasses import asdict

from coterie.api.plans.tables import plan_table
from coterie.api.registry import get_declaring_spec, get_schema
from coterie.engine.declarations import Settings
from coterie.engine.recipe import Step
from coterie.engine.runner import Runner
from coterie.engine.tasks import Deferred, Task
from coterie.features.columns import uses_text
from coterie.features.matrix import Features
from coterie.features.options import validate_settings
from coterie.features.prepare import prepare
from coterie.kernels.points import Points, find_canonical_points, find_distinct_rows
from coterie.tables.table import Table


def plan_features(step: Step) -> Task[Features]:
    """Return the task for a prepare step, or for any step whose schema says that it yields features."""
    if planner := get_schema(step.kind).features:
        return get_declaring_spec(step.kind).resolve_reference(planner)(step)
    # Defaults are filled in first, so that naming one gives the same key as omitting it.
    return Deferred(
        _plan_preparation, plan_table(step.primary_input), asdict(validate_settings(step.settings))
    )


def plan_unsorted_points(features_step: Step) -> Task[Points]:
    """Return the task for points in the features' own order, for models that keep no column order."""
    return Task(find_distinct_rows, plan_features(features_step))


def plan_points(features_step: Step) -> Task[Points]:
    """Return the task for points in canonical order, unless the preparation asks for the file's order."""
    if get_unreduced_step(features_step).settings.get("fit_order") == "file":
        return plan_unsorted_points(features_step)
    return Task(find_canonical_points, plan_features(features_step))


def get_features_step(step: Step) -> Step:
    """Return the input that holds the features which the analysis `step` was fitted on."""
    return next(
        ancestor.primary_input for ancestor in reversed(step.lineage) if "features" in ancestor.inputs
    )


def get_unreduced_step(step: Step) -> Step:
    """Return the first step after the table in the lineage of `step`: its prepare or series step."""
    return next(ancestor for ancestor in reversed(step.lineage) if "table" in ancestor.inputs)


def replace_preparation(step: Step, prepare_step: Step) -> Step:
    """Return the same analysis as `step`, on `prepare_step`."""
    if step.kind == "prepare":
        return prepare_step
    return step.map_inputs(lambda input_step: replace_preparation(input_step, prepare_step))


def _plan_preparation(runner: Runner, table: Task[Table], settings: Settings) -> Task[Features]:
    options, task = validate_settings(settings), Task(prepare, table, settings)
    is_slow = options.missing == "neighbours" or options.select in ("laplacian", "redundancy")
    return (
        task.mark_slow("Preparing the columns") if is_slow or uses_text(runner.get(table), options) else task
    )
