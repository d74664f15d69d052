"""A report step and its parts."""

from collections.abc import Mapping
from typing import Any

from coterie.api.registry import get_specs
from coterie.api.report.composition import check_settings
from coterie.api.results import create_result
from coterie.api.script import Fragment, ScriptWriter
from coterie.engine.recipe import Step
from coterie.engine.runner import Runner


def create_report_step(parts: Mapping[str, Step]) -> Step:
    """Return the report on `parts`, which are in the order of their specs whatever order they come in."""
    ordered = {name: parts[name] for name in get_specs() if name in parts}
    return Step("report", {}, ordered, primary=next(iter(ordered)))


def list_part_steps(step: Step) -> dict[str, Step]:
    parts = {name: step.inputs[name] for name in get_specs() if name in step.inputs}
    if "marks" in step.settings and "anomalies" in parts:
        # A format 1 recipe may hold the marks in its report step.
        parts["anomalies"] = parts["anomalies"].with_settings(marks=step.settings["marks"])
    return parts


def plan_parts(runner: Runner, step: Step) -> dict[str, Any]:
    return {name: create_result(runner, part_step) for name, part_step in list_part_steps(step).items()}


def build_report_call(writer: ScriptWriter, step: Step) -> Fragment:
    return Fragment(
        check_settings(step.settings),
        [writer.define_variable(part_step) for part_step in list_part_steps(step).values()],
    )
