"""Fitting the conversion of a table to features. `transform` and `restore` use the fitted state."""

from collections import defaultdict
from contextlib import nullcontext
from dataclasses import replace
from typing import NotRequired, TypedDict

import numpy as np

from coterie.arrays import State
from coterie.engine.declarations import Settings
from coterie.features.blocks.base import FitContext
from coterie.features.blocks.coordinates import OTHER_COLUMN_REASON
from coterie.features.blocks.numbers import NumberData
from coterie.features.columns import NON_TEXT_ROLES, select_inputs
from coterie.features.encoding import build_matrix
from coterie.features.encoding import restore as restore
from coterie.features.encoding import transform as transform
from coterie.features.expression import FILTERED_REASON, STEADY_REASON, ExpressionFit, fit_expression
from coterie.features.fitted_expression import apply_expression
from coterie.features.matrix import Features
from coterie.features.numbers import MAX_MAGNITUDE
from coterie.features.options import Preparation, validate_settings
from coterie.features.ordering import sort_rows_temporarily
from coterie.features.selection import find_unselected_columns
from coterie.messages import InputError, Notice, format_list
from coterie.tables.coordinates import require_coordinates
from coterie.tables.table import Table

MAX_NOTICES = 4


class CommonState(TypedDict):
    """The keys of a preparation's state that belong to no block."""

    metric: str
    missing: str
    choices: dict[str, list[str]]
    """By used column, its treatment and the reason."""
    unused: dict[str, str]
    """Why any other column with a usable role was excluded."""
    row_length: float
    sentinels: NotRequired[dict[str, list[float]]]
    """By column, the sentinels whose rows are kept."""


def prepare(table: Table, settings: Settings) -> Features:
    """Fit a preparation, and return the table's features.

    `state["choices"]` holds each column's treatment with the reason, and `state["unused"]` why any other
    column with a usable role was excluded.
    """
    options = validate_settings(settings)
    if options.metric == "haversine":
        coordinates = require_coordinates(table, options.latitude, options.longitude)
        others = [name for name in table.get_columns(*NON_TEXT_ROLES, "text") if name not in coordinates]
        return _fit_blocks(table, options, dict.fromkeys(others, OTHER_COLUMN_REASON), ExpressionFit())
    expression = fit_expression(table, options)
    table = apply_expression(expression.state, table, list(expression.genes))
    features = _fit_blocks(table, options, expression.unused, expression)
    if options.select == "all":
        return features
    if options.metric == "cosine":
        features = _fit_blocks(table, replace(options, metric="euclidean"), expression.unused, expression)
    unused = features.state["unused"] | find_unselected_columns(features, options)
    return _fit_blocks(table, options, unused, expression)


def _fit_blocks(
    table: Table, options: Preparation, unused: dict[str, str], expression: ExpressionFit
) -> Features:
    inputs = select_inputs(table, options, unused)
    context = FitContext(
        options, expression.genes, expression.pseudocount, notices=[*inputs.notices, *expression.notices]
    )
    state: State = dict(expression.state)
    for block, data in inputs.data.items():
        is_sorted = isinstance(data, NumberData) and options.fit_order == "content"
        with sort_rows_temporarily(data.values, data.numbers + data.dates) if is_sorted else nullcontext():
            state |= block.fit(data, context)
    if context.rejected:
        return _fit_blocks(table, options, inputs.unused | context.rejected, expression)
    choices = {name: context.choices[name] for name in table.roles if name in context.choices}
    state |= CommonState(
        metric=options.metric, missing=options.missing, choices=choices, unused=inputs.unused, row_length=1.0
    )
    if inputs.sentinels:
        state["sentinels"] = inputs.sentinels

    values, state["row_length"] = build_matrix(state, inputs.data, len(inputs.rows))
    # Differences whose squares underflow count as none. The second row nearly always decides.
    if all(np.abs(rows - values[0]).max() < 1 / MAX_MAGNITUDE for rows in (values[1], values)):
        raise InputError(
            "Nothing varies once the rows are prepared. Try another scaling or distance.", "nothing-varies"
        )
    descriptions = [
        (name, source, block.is_categorical)
        for block in inputs.data
        for source, feature_names in block.get_feature_names(state).items()
        for name in feature_names
    ]
    names, sources, categorical = zip(*descriptions, strict=True)
    notices = (*context.notices, *_build_unused_notices(inputs.unused))
    return Features(
        values, inputs.rows, names, sources, np.array(categorical), options.metric, state, notices
    )


def _build_unused_notices(unused: dict[str, str]) -> list[Notice]:
    names_by_reason = defaultdict(list)
    # The expression matrix's own notices count these genes.
    unused = {
        name: reason for name, reason in unused.items() if reason not in (FILTERED_REASON, STEADY_REASON)
    }
    for name, reason in unused.items():
        names_by_reason[reason].append(name)
    if len(names_by_reason) > MAX_NOTICES:
        return [Notice(f"Not used: {format_list(unused)}.", "columns-unused")]
    return [
        Notice(f"Not used: {format_list(names)}. {reason}", "columns-unused")
        for reason, names in names_by_reason.items()
    ]
