"""The tasks that describe an expression matrix."""

from coterie.api.plans.features import get_features_step, get_unreduced_step, plan_features
from coterie.api.plans.tables import get_table_step, plan_table
from coterie.engine.recipe import Step
from coterie.engine.tasks import Task
from coterie.evaluation.expression import Expression, build_expression
from coterie.features.options import validate_settings
from coterie.tables.expression.recognition import DISABLED, GeneColumns, find_gene_columns


def plan_gene_columns(step: Step) -> Task[GeneColumns | None]:
    """Return the task for the genes of the table that `step` analyses. Only a prepare step has any."""
    preparation = next((ancestor for ancestor in step.lineage if ancestor.kind == "prepare"), None)
    setting = validate_settings(preparation.settings).expression if preparation else DISABLED
    return Task(find_gene_columns, plan_table(get_table_step(step)), setting)


def plan_expression(step: Step) -> Task[Expression]:
    """Return the task for the normalised genes of an analysis whose `plan_gene_columns` gives some."""
    preparation = get_unreduced_step(get_features_step(step))
    min_count = validate_settings(preparation.settings).min_count
    table = plan_table(get_table_step(step))
    return Task(build_expression, table, plan_gene_columns(step), plan_features(preparation), min_count)
