"""The call that reproduces a reduction."""

from coterie.api.script import Fragment, NotExpressibleError, ScriptWriter, merge_keywords
from coterie.engine.recipe import Step


def build_reduction_call(writer: ScriptWriter, step: Step) -> Fragment:
    keywords = dict(step.with_settings().settings)
    if clusters := step.inputs.get("clusters"):
        if clusters.kind != "cluster" or clusters.primary_input != step.primary_input:
            raise NotExpressibleError
        keywords["clusters"] = clusters.settings
    return Fragment(merge_keywords(keywords, writer.describe_input(step.primary_input)))
