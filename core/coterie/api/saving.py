"""From results to the plain state of a saved analysis."""

from typing import Any

import numpy as np

from coterie.api.basket_inputs import ListSource
from coterie.api.plans.features import get_unreduced_step
from coterie.api.plans.tables import list_row_settings, list_table_steps, plan_table
from coterie.api.recipes import write_recipe
from coterie.api.registry import get_specs, get_step_spec
from coterie.api.results import FeatureResult, Result
from coterie.api.saved.analysis import Analysis
from coterie.api.saved.applier import Applier, get_applier, get_preparation, iterate_leaves
from coterie.api.saved.table_steps import count_covered_days, record_reshapes
from coterie.arrays import State
from coterie.engine.recipe import name_sources
from coterie.evaluation.drift.baseline import build_column_baseline, build_histograms, subsample_rows
from coterie.evaluation.drift.membership import build_membership, find_id_column
from coterie.evaluation.support_model import fit_support_model
from coterie.messages import InputError
from coterie.methods.association.fitted import record_form
from coterie.tables.fitted import record_reading


def analysis_of(*results: Result) -> Analysis:
    """Combine results on one table into one analysis.

    Parameters
    ----------
    *results : result
        At most one of each kind: clusters, anomalies, a map, labels, ...

    Returns
    -------
    Analysis
    """
    by_name = {get_step_spec(result._step).name: result for result in results}
    row_origins = [(result._source.content_key, list_row_settings(result._step)) for result in results]
    if not results or len(by_name) < len(results) or any(origin != row_origins[0] for origin in row_origins):
        raise InputError(
            "An analysis takes results of different kinds, all from the same rows.", "other-table"
        )
    fitted = {
        name: result
        for name, spec in get_specs().items()
        if isinstance(result := by_name.get(name), FeatureResult) and spec.applier
        if get_applier(name).is_fitted(result)
    }
    # The first part defines the drift baseline, so that is the one with clusters.
    names = sorted(fitted, key=lambda name: not get_applier(name).assigns_clusters)
    first = fitted[names[0]] if names else results[0]
    source = first._source
    joined = {name: other for other, name in name_sources(first._step).items() if other != source}
    state: State = {
        "joined": {name: other.content_key for name, other in joined.items()},
        "fitted_on": {"name": source.name, "rows": len(first.table.frame), "key": source.content_key},
        "recipes": {name: write_recipe(result._runner, result._step) for name, result in by_name.items()},
        "marks": {
            row: mark for result in results for row, mark in result._step.settings.get("marks", {}).items()
        },
        "parts": {name: get_applier(name).build_part(fitted[name]) for name in names},
        "members": None,
    }
    if names:
        state |= _build_baseline(get_applier(names[0]), fitted[names[0]])
        appliers = {name: get_applier(name) for name in names}
        inputs = [column for name in names for column in appliers[name].list_inputs(state["parts"][name])]
        has_fixed_columns = all(applier.has_fixed_columns for applier in appliers.values())
        state |= _describe_reading(first, [state["parts"], state["baseline"]], inputs, has_fixed_columns)
    elif get_step_spec(first._step).applied:
        state |= _describe_baskets(first)
    return Analysis(state, fitted_path=source.path, _input_paths=first._input_paths, _joined_sources=joined)


def _build_baseline(applier: Applier[FeatureResult], result: FeatureResult) -> State:
    """Return the entries of the state that drift is measured against."""
    table, features, clusters = result.table, result._unreduced_features, applier.get_clusters(result)
    labels = np.zeros(len(features.rows), int) if clusters is None else clusters.labels[features.rows]
    # Next month's rows are all later than these, which is no sign of a misfit.
    dates = features.state["dates"] if applier.compares_columns else ()
    is_compared = [name not in dates or len(dates) == len(features.sources) for name in features.sources]
    footprint, held_out_misfits = fit_support_model(features.values, labels, np.flatnonzero(is_compared))
    baseline: State = {"misfit": None, "columns": None, "sizes": None}
    if len(held_out_misfits):
        beyond_count = int((held_out_misfits > footprint["cut"]).sum())
        baseline["misfit"] = build_histograms(held_out_misfits[None]) | {"beyond": beyond_count}
    if applier.compares_columns:
        # Rows that were dropped for missing values count, or the same gaps in a new file would look new.
        excluded_rows = get_unreduced_step(result._features_step).settings.get("leave_out", [])
        rows = np.delete(np.arange(len(table.frame)), excluded_rows)
        baseline["columns"] = build_column_baseline(
            table.frame.take(subsample_rows(rows)), get_preparation(features.state)
        )
    entries: State = {"footprint": footprint, "baseline": baseline}
    if clusters is not None:
        baseline["sizes"] = np.append(clusters.sizes, np.count_nonzero(labels < 0))
        if id_column := find_id_column(table):
            entries["members"] = build_membership(table, id_column, clusters.labels, ~result.left_out)
    return entries


def _describe_baskets(result: Any) -> State:
    """Return the entries of the state for rules or recommendations."""
    spec = get_step_spec(result._step)
    model = spec.load_component("applied")._build_model(result)
    form, columns = record_form(result.table, result._saved_form)
    part = {
        "name": spec.name,
        "form": form,
        "model": model,
        "is_list": isinstance(result._source, ListSource),
    }
    return {"baskets": part} | _describe_reading(result, model["items"], [*columns, *model["columns"]], True)


def _describe_reading(result: Result, stored: Any, inputs: list[str], has_fixed_columns: bool) -> State:
    """Return the entries of the state that say how to read and reshape a new file for the columns `inputs`.

    They name no category that is not already among the `stored` values.
    """
    steps = list_table_steps(result._step)
    table = result._runner.get(plan_table(steps[0]))
    leaves = iterate_leaves([stored, [step.settings for step in steps[1:]]])
    stored_texts = {value for _, value in leaves if isinstance(value, str)}
    reshapes, columns = record_reshapes(result._runner, steps, inputs, stored_texts)
    typed_columns = [*columns, *table.get_columns("id")]
    if any(settings["how"] == "transpose" for settings in reshapes):
        typed_columns += table.get_columns("number", "category")
    if not has_fixed_columns:
        columns = record_reshapes(result._runner, steps, [], stored_texts)[1]
    typed_columns = [name for name in dict.fromkeys(typed_columns) if name in table.roles]
    reading = record_reading(table, steps[0].settings, typed_columns, columns, stored_texts)
    return {
        "reading": reading,
        "reshapes": reshapes,
        "days": count_covered_days(result._runner, result._step),
    }
