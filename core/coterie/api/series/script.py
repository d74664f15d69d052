"""The call that reproduces a clustering of series."""

from coterie.api.script import Fragment, NotExpressibleError, ScriptWriter, merge_keywords
from coterie.api.series.plan import create_series_step, split_series_step
from coterie.engine.recipe import Step


def build_series_call(writer: ScriptWriter, step: Step) -> Fragment:
    table_step, layout, _ = split_series_step(step.primary_input)
    if create_series_step(writer.runner, table_step, layout) != step.primary_input:
        raise NotExpressibleError
    inherited = writer.describe_table(table_step) | {
        name: value for name, value in layout.items() if value is not None
    }
    return Fragment(merge_keywords(step.with_settings().settings, inherited))
