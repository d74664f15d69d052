"""The call that reproduces a set of rules."""

from coterie.api.script import Fragment, ScriptWriter, build_call
from coterie.engine.recipe import Step


def build_rules_call(writer: ScriptWriter, step: Step) -> Fragment:
    fragment = build_call(writer, step)
    # A step spells "no cap" as 0, and the function as None.
    if fragment.keywords.get("max_length") == 0:
        fragment.keywords["max_length"] = None
    return fragment
