"""The calls that reproduce a labelling: the function, then one `answer` for each round."""

from coterie.api.script import Fragment, ScriptWriter, build_call, convert_row_keys
from coterie.engine.recipe import Step
from coterie.reporting.python import Call


def build_label_call(writer: ScriptWriter, step: Step) -> Fragment:
    fragment = build_call(writer, step.with_settings(rounds=None))
    fragment.chained_calls += [
        Call("answer", [convert_row_keys(labels)]) for labels in step.settings.get("rounds", ())
    ]
    return fragment
