"""From the data and keyword arguments of a public function to the steps that give its features."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from coterie.api.plans.outline import encode_item_lists
from coterie.api.plans.tables import (
    create_read_step,
    create_reshape_step,
    get_source,
    plan_suggestions,
    plan_untyped_table,
)
from coterie.api.reduction.factor import Factor
from coterie.api.reduction.scale_steps import score_scales
from coterie.engine.cache import Cache
from coterie.engine.declarations import get_method
from coterie.engine.recipe import Step
from coterie.engine.runner import Runner
from coterie.features.options import PREPARE_NAMES, validate_settings
from coterie.io.options import READ_PARAMS
from coterie.messages import InputError
from coterie.methods.reduction.base import get_reducers
from coterie.tables.column_patterns import expand_roles, match_names, may_be_pattern
from coterie.tables.reshaping import get_reshapes
from coterie.tables.source import Source, open_source
from coterie.tables.table import Table

type Data = str | os.PathLike[str] | pd.DataFrame | np.ndarray | Sequence[Any] | Table | Source

CACHE = Cache()


def create_runner() -> Runner:
    """Return a runner on the cache that all calls of the Python API share."""
    return Runner(CACHE)


def start_analysis(data: Data, options: Mapping[str, Any]) -> tuple[Runner, Step, dict[str, Any]]:
    """Return a runner, the features step that `options` describe, and the remaining options."""
    runner = create_runner()
    return runner, *build_features_step(runner, open_source(data, share_copy=True), options)


def build_features_step(
    runner: Runner, source: Source, options: Mapping[str, Any]
) -> tuple[Step, dict[str, Any]]:
    """Return the features step that `options` describe, and the remaining options."""
    remaining = {name: value for name, value in options.items() if value is not None}
    prepare_settings = _check_preparation(
        {name: remaining.pop(name) for name in PREPARE_NAMES if name in remaining}
    )
    table_step = build_table_step(runner, source, remaining)
    features = Step("prepare", prepare_settings, {"table": encode_item_lists(runner, table_step)})
    if "reduce" in remaining:
        features = Step("reduce", _check_reduction(remaining.pop("reduce")), {"features": features})
        if features.settings["method"] == Factor.id:
            features = score_scales(runner, features)
    return features, remaining


def build_table_step(runner: Runner, source: Source, options: dict[str, Any]) -> Step:
    """Return the table step that `options` describe, and remove from them those that it takes."""
    reading = {param.name: options.pop(param.name) for param in READ_PARAMS if param.name in options}
    roles = _merge_roles(
        options.pop("roles", {}), options.pop("ignore", []), options.pop("supplementary", [])
    )
    label = str(options.pop("label")) if "label" in options else None
    return _append_reshapes(
        runner, create_read_step(source, reading), _to_list(options.pop("reshape", [])), roles, label
    )


def key_by_position(table: Table, values: Any) -> Any:
    """Return a Series with its labels replaced by their positions in `table`, and any other value as it is.

    pandas aligns a Series by label, so one that comes from a shuffled frame does not hold positions.
    """
    if not isinstance(values, pd.Series) or table.index is None:
        return values
    if values.index.equals(table.index):
        return values.reset_index(drop=True)
    positions = table.index.get_indexer(values.index) if table.index.is_unique else np.array([-1])
    if (positions < 0).any():
        raise InputError(
            "The index of this Series does not identify rows of the table. Give a dict by row position.",
            "bad-setting",
        )
    return values.set_axis(positions)


def _check_preparation(settings: dict[str, Any]) -> dict[str, Any]:
    """Return the given prepare settings as checked JSON values."""
    if isinstance(settings.get("scale"), Mapping):
        settings["scales"] = {**settings.pop("scale"), **settings.get("scales", {})}
    return {name: value for name, value in asdict(validate_settings(settings)).items() if name in settings}


def _check_reduction(option: Any) -> dict[str, Any]:
    """Return the checked settings for a method's name, or for settings that may include one."""
    settings = {"method": "pca", **option} if isinstance(option, Mapping) else {"method": option}
    method = get_method(get_reducers() | {Factor.id: Factor()}, str(settings.pop("method")))
    return {"method": method.id} | {
        name: value
        for name, value in method.resolve_settings(settings).items()
        if settings.get(name) is not None
    }


def _merge_roles(roles: Any, ignore: Any, supplementary: Any) -> dict[str, Any]:
    if not isinstance(roles, Mapping):
        raise InputError(f"roles must give a role under each column's name, not {roles!r}.", "bad-setting")
    ignored = {str(name): "ignored" for name in _to_list(ignore)}
    described = {str(name): "supplementary" for name in _to_list(supplementary)}
    return {str(name): role for name, role in roles.items()} | ignored | described


def _to_list(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | Mapping) or not hasattr(value, "__iter__") else list(value)


def _append_reshapes(
    runner: Runner, step: Step, requested_reshapes: list[Any], roles: dict[str, Any], label: str | None
) -> Step:
    """Append the reshapes to `step`. A role applies wherever its column exists, before or after one."""
    if not requested_reshapes and not any(map(may_be_pattern, roles)):
        return step.with_settings(roles=roles or None, label=label)
    unmatched_names = {*roles, label}
    for request in [*requested_reshapes, None]:
        columns = list(runner.get(plan_untyped_table(step, roles)).roles)
        unmatched_names -= {name for name in unmatched_names if name and match_names(name, columns)}
        # The last table gets the names that matched no column, and raises the error for them.
        kept_names = {*columns, *(filter(None, unmatched_names) if request is None else ())}
        matched_roles = {
            name: role for name, role in expand_roles(roles, columns).items() if name in kept_names
        }
        step = step.with_settings(roles=matched_roles or None, label=label if label in kept_names else None)
        if request is not None:
            step = create_reshape_step(runner, step, _resolve_request(runner, step, request))
    return step


def _resolve_request(runner: Runner, step: Step, request: Any) -> Mapping[str, Any]:
    if request != "auto":
        return request if isinstance(request, Mapping) else {"how": request}
    if suggestions := runner.get(plan_suggestions(step)):
        return suggestions[0].settings
    raise InputError(
        f"{get_source(step).name} does not look like it needs reshaping. Name a reshape: "
        f"{', '.join(get_reshapes())}.",
        "no-suggestion",
    )
