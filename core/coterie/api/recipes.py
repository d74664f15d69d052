"""Validation of recipes, and their manual edits, which are valid for one table only."""

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from coterie.api.plans.tables import get_source
from coterie.api.registry import get_schema, get_specs, get_step_spec, split_edits
from coterie.engine import recipe as recipe_format
from coterie.engine.recipe import Step, name_sources
from coterie.engine.runner import Runner
from coterie.messages import InputError
from coterie.tables.source import open_source

REPORT_KIND = "report"


def read_recipe(recipe: Any) -> tuple[Step, Any]:
    """Return the validated final step of a path, JSON text or result, and the recipe's `made_on`."""
    text = getattr(recipe, "recipe", recipe)
    if isinstance(text, Mapping):
        text = json.dumps(text)
    if isinstance(text, os.PathLike) or (isinstance(text, str) and not text.lstrip().startswith("{")):
        text = open_source(text).read_bytes()
    step = validate_step(recipe_format.from_json(text))
    get_step_spec(step)
    return step, json.loads(text).get("made_on")


def write_recipe(runner: Runner, step: Step) -> str:
    return recipe_format.to_json(step, describe_edit_target(runner, step))


def validate_step(step: Step) -> Step:
    """Check `step` and its inputs against their schemas, and return it with each primary input named."""

    def build_error(fault: str) -> InputError:
        return InputError(f"This recipe is damaged: its {step.kind!r} step {fault}.", "damaged-recipe")

    schema = get_schema(str(step.kind))
    allowed_inputs = {**schema.inputs, **schema.optional_inputs}
    if step.kind == REPORT_KIND:
        allowed_inputs = _list_report_inputs()
    are_allowed = all(source.kind in allowed_inputs.get(role, ()) for role, source in step.inputs.items())
    if not are_allowed or schema.inputs.keys() - step.inputs.keys() or (allowed_inputs and not step.inputs):
        raise build_error("has the wrong inputs")
    if not step.inputs and "file" not in step.sources:
        raise build_error("names no file")
    present = {name: kind for name, kind in schema.optional_settings.items() if name in step.settings}
    for name, kind in {**present, **schema.settings}.items():
        if name not in step.settings or not isinstance(step.settings[name], kind):
            raise build_error(f"has no usable setting {name!r}")
    primary = next((role for role in allowed_inputs if role in step.inputs), None)
    step = replace(step.map_inputs(validate_step), primary=primary)
    for role, source in step.inputs.items():
        # An edit's kind does not tell which analysis it edits.
        if not schema.is_edit and split_edits(source)[0].kind not in allowed_inputs[role]:
            raise build_error("has the wrong inputs")
    return step


def _list_report_inputs() -> dict[str, tuple[str, ...]]:
    """Return the kinds that a report takes, by role: each analysis with a report section, edited or not."""
    specs = get_specs().values()
    edit_kinds = [kind for spec in specs for kind, schema in spec.other_steps.items() if schema.is_edit]
    return {spec.name: (spec.kind, *edit_kinds) for spec in specs if spec.report}


def describe_edit_target(runner: Runner, final_step: Step) -> dict[str, Any]:
    """Return what must be equal elsewhere for the manual edits to mean the same. Empty without edits."""
    facts: dict[str, Any] = {}
    for step in final_step.iterate_steps():
        schema = get_schema(step.kind)
        if any(step.settings.get(name) for name in schema.row_settings):
            facts["table"] = get_source(step).content_key
        if schema.is_edit and not get_schema((edited := step.primary_input).kind).is_edit:
            plan = get_step_spec(edited).load_component("planner")(runner, edited)
            facts.setdefault("cluster sizes", []).append(runner.get(plan.partition).sizes.tolist())
    if "table" in facts and (joined := list(name_sources(final_step))[1:]):
        facts["joined tables"] = [source.content_key for source in joined]
    return facts


def strip_edits(step: Step) -> Step:
    """Return `step` without its edits of clusters, their pins, and its settings that name rows."""
    step = split_edits(step)[0].map_inputs(strip_edits)
    schema = get_schema(step.kind)
    return step.with_settings(**dict.fromkeys((*schema.row_settings, *schema.pin_settings)))
