"""Discovery of the analyses' specs, and look-ups in them."""

import pkgutil
from functools import cache
from importlib import import_module
from importlib.util import find_spec

from coterie.api.spec import TABLE_KINDS, AnalysisSpec, StepSchema
from coterie.engine.recipe import Step
from coterie.messages import InputError

PACKAGE = "coterie.api"

_TABLE_SETTINGS: dict[str, type] = {"roles": dict, "label": str}
SHARED_SCHEMAS = {
    "read": StepSchema(optional_settings=_TABLE_SETTINGS),
    "reshape": StepSchema(
        {"table": TABLE_KINDS},
        {"lookup": ("read",)},
        settings={"how": str},
        optional_settings=_TABLE_SETTINGS,
        row_settings=("positions", "row_count"),
    ),
    "prepare": StepSchema({"table": TABLE_KINDS}, row_settings=("leave_out",)),
    "baskets": StepSchema({"table": TABLE_KINDS}),
}
"""The step kinds that belong to no single analysis."""


@cache
def get_specs() -> dict[str, AnalysisSpec]:
    """Return the `SPEC` of each subpackage that has a `spec` module, by name and in order of position."""
    modules = pkgutil.iter_modules(import_module(PACKAGE).__path__)
    names = [f"{PACKAGE}.{module.name}.spec" for module in modules if module.ispkg]
    specs: list[AnalysisSpec] = [import_module(name).SPEC for name in names if find_spec(name)]
    return {spec.name: spec for spec in sorted(specs, key=lambda spec: (spec.position, spec.name))}


@cache
def _index_step_kinds() -> dict[str, AnalysisSpec]:
    return {kind: spec for spec in get_specs().values() for kind in (spec.kind, *spec.other_steps)}


def get_declaring_spec(kind: str) -> AnalysisSpec:
    """Return the spec that declares the step kind `kind`."""
    if kind not in _index_step_kinds():
        raise InputError(f"This recipe is damaged: its {kind!r} step is of no known kind.", "damaged-recipe")
    return _index_step_kinds()[kind]


def get_schema(kind: str) -> StepSchema:
    if kind in SHARED_SCHEMAS:
        return SHARED_SCHEMAS[kind]
    spec = get_declaring_spec(kind)
    return spec.schema if kind == spec.kind else spec.other_steps[kind]


def split_edits(step: Step) -> tuple[Step, list[Step]]:
    """Return the step under the manual edits that end in `step`, and those edits in the order made."""
    edits: list[Step] = []
    while get_schema(step.kind).is_edit:
        edits.insert(0, step)
        step = step.primary_input
    return step, edits


def get_step_spec(step: Step) -> AnalysisSpec:
    """Return the spec of the analysis whose result `step` gives."""
    kind = split_edits(step)[0].kind
    if kind in SHARED_SCHEMAS or (spec := get_declaring_spec(kind)).kind != kind:
        raise InputError(f"This recipe ends in {kind!r}, which is no analysis.", "damaged-recipe")
    return spec
