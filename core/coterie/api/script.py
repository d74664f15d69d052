"""A result as a short script on the public API."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from textwrap import indent
from typing import Any

from coterie.api.inputs import build_features_step
from coterie.api.plans.outline import decode_item_lists
from coterie.api.plans.tables import get_source, list_row_settings, list_table_steps, plan_table
from coterie.api.recipes import REPORT_KIND, write_recipe
from coterie.api.registry import get_schema, get_step_spec, split_edits
from coterie.engine.recipe import Step, name_sources
from coterie.engine.runner import Runner
from coterie.io.databases.urls import URL_VARIABLE
from coterie.messages import InputError
from coterie.reporting.python import INDENT, Call, Name, format_source
from coterie.tables.source import Source

DATA = Name("data")


class NotExpressibleError(Exception):
    """No keyword arguments give this step, so the script holds its recipe instead."""


@dataclass
class Fragment:
    """The arguments of a public function, and the methods to call on its result."""

    keywords: dict[str, Any]
    arguments: list[Any] = field(default_factory=lambda: [DATA])
    chained_calls: list[Call] = field(default_factory=list)


def write_script(runner: Runner, step: Step) -> str:
    """Return the script for `step`. For a table that was never a file, it is a function of the table."""
    writer, file = ScriptWriter(runner), get_source(step)
    name = writer.define_variable(step)
    body = "\n".join(writer.lines)
    frames = [DATA] * (not file.is_file) + list(writer.joined_frames.values())
    opening = format_source(_describe_files(file), f"{DATA} = ") if file.is_file else ""
    has_query = any(part.query for source in name_sources(step) for part in source.files)
    imports = "import os\n\nimport coterie" if has_query else "import coterie"
    if frames:
        body = indent("\n".join(filter(None, [opening, body, f"return {name}"])), INDENT)
        return f"{imports}\n\n\ndef analyse({', '.join(frames)}):\n{body}\n"
    output_name = f"{file.stem}-{name}.{'html' if step.kind == REPORT_KIND else 'csv'}"
    ending = f"{format_source(Call(f'{name}.export', [output_name]))}\nprint({name}.summary)"
    return "\n\n".join([imports, opening, body, ending]) + "\n"


def _describe_files(source: Source) -> Any:
    if source.query:
        return Call("coterie.query", [Name(f'os.environ["{URL_VARIABLE}"]'), source.query.sql])
    return list(map(_describe_files, source.parts)) or str(source.path or source.name)


def build_call(writer: ScriptWriter, step: Step) -> Fragment:
    """Return the default fragment: the step's settings and those of its inputs, as keywords."""
    keywords = {name: value for name, value in step.settings.items() if value is not None}
    for name in get_schema(step.kind).row_settings:
        if isinstance(keywords.get(name), Mapping):
            keywords[name] = convert_row_keys(keywords[name])
    if clusters := step.inputs.get("clusters"):
        keywords["clusters"] = writer.define_variable(clusters)
    return Fragment(merge_keywords(keywords, writer.describe_input(step.primary_input)))


def merge_keywords(own: Mapping[str, Any], inherited: Mapping[str, Any]) -> dict[str, Any]:
    if own.keys() & inherited.keys() or not all(map(str.isidentifier, {**own, **inherited})):
        raise NotExpressibleError
    return {**own, **inherited}


def convert_row_keys(values: Mapping[str, Any]) -> dict[int, Any]:
    """Return a JSON object that is keyed by row position as the dict that a person would type."""
    return {int(row): value for row, value in values.items()}


class ScriptWriter:
    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self.lines: list[str] = []
        self._variables: list[tuple[Step, Name]] = []
        self.joined_frames: dict[Source, Name] = {}
        """The parameter for each joined table that was never a file."""

    def define_variable(self, final_step: Step) -> Name:
        """Return the variable that holds the result of `final_step`, after writing the lines that set it."""
        if names := [name for step, name in self._variables if step == final_step]:
            return names[0]
        step, edits = split_edits(final_step)
        spec = get_step_spec(step)
        try:
            if not (function := spec.function_name):
                raise NotExpressibleError
            fragment: Fragment = spec.load_component("script")(self, step)
        except NotExpressibleError:
            _, *joined = name_sources(step).items()
            tables = {name: self._describe_joined(source) for source, name in joined}
            recipe = json.loads(write_recipe(self.runner, step))
            function, fragment = "run", Fragment({"tables": tables} if tables else {}, [recipe, DATA])
        stem = spec.variable or spec.name
        same_stem_count = sum(name.startswith(stem) for _, name in self._variables)
        name = Name(f"{stem}_{same_stem_count + 1}" if same_stem_count else stem)
        self._variables.append((final_step, name))
        self.lines.append(
            format_source(Call(f"coterie.{function}", fragment.arguments, fragment.keywords), f"{name} = ")
        )
        if edits:
            self.lines.append("# These numbers are those of the clusters in this very table, largest first.")
        calls = [*map(_build_edit_call, edits), *fragment.chained_calls]
        self.lines += [format_source(call, f"{name} = {name}.") for call in calls]
        return name

    def describe_input(self, step: Step) -> dict[str, Any]:
        """Return the keywords that give the features or baskets step `step`."""
        if step.kind == "reduce":
            if step.inputs.keys() != {"features"} or step.primary_input.kind != "prepare":
                raise NotExpressibleError
            return self.describe_input(step.primary_input) | {"reduce": step.settings}
        if step.kind not in ("prepare", "baskets"):
            raise NotExpressibleError
        settings = {name: value for name, value in step.settings.items() if value not in (None, {})}
        return self.describe_table(step.primary_input, step.kind == "baskets") | settings

    def describe_table(self, table_step: Step, as_baskets: bool = False) -> dict[str, Any]:
        """Return the keywords that give the table of `table_step`."""
        steps = list_table_steps(table_step)
        roles = {name: role for step in steps for name, role in step.settings.get("roles", {}).items()}
        reading, *reshapes = list_row_settings(table_step)
        keywords = {
            "reshape": reshapes[0] if len(reshapes) == 1 else reshapes,
            "roles": {name: role for name, role in roles.items() if role not in ("ignored", "supplementary")},
            "supplementary": [name for name, role in roles.items() if role == "supplementary"],
            "ignore": [name for name, role in roles.items() if role == "ignored"],
            "label": next(filter(None, (step.settings.get("label") for step in reversed(steps))), None),
        }
        keywords = {**reading, **{name: value for name, value in keywords.items() if value}}
        # A keyword sets a role before and after every reshape, where the dashboard may have set it once.
        try:
            rebuilt_step = build_features_step(self.runner, get_source(table_step), keywords)[0].primary_input
            rebuilt_step = decode_item_lists(rebuilt_step) if as_baskets else rebuilt_step
            expected, actual = (self.runner.get(plan_table(step)) for step in (table_step, rebuilt_step))
        except InputError:
            raise NotExpressibleError from None
        if (expected.roles, expected.label) != (actual.roles, actual.label) or not expected.frame.equals(
            actual.frame
        ):
            raise NotExpressibleError
        if reshapes:
            reshapes = [
                {**request, "table": self._describe_joined(request["table"])}
                if "table" in request
                else request
                for request in reshapes
            ]
            keywords["reshape"] = reshapes[0] if len(reshapes) == 1 else reshapes
        return keywords

    def _describe_joined(self, source: Source) -> Any:
        if source.is_file:
            return _describe_files(source)
        return self.joined_frames.setdefault(source, Name(f"table_{len(self.joined_frames) + 1}"))


def _build_edit_call(step: Step) -> Call:
    settings = dict(step.settings)
    if step.kind == "merge":
        return Call("merge", settings["clusters"])
    if step.kind == "name":
        return Call("rename", [settings["cluster"], settings["name"]])
    return Call("split", [settings.pop("cluster")], settings)
