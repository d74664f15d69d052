"""The call that reproduces topics."""

from coterie.api.script import Fragment, ScriptWriter, merge_keywords
from coterie.engine.recipe import Step


def build_topics_call(writer: ScriptWriter, step: Step) -> Fragment:
    texts_step = step.primary_input
    inherited = writer.describe_table(texts_step.primary_input) | dict(texts_step.settings)
    return Fragment(merge_keywords(step.with_settings().settings, inherited))
