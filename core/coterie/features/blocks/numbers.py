"""Number columns, and dates as elapsed days: scaled, imputed and weighted."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import NotRequired, cast

import numpy as np
import pandas as pd

from coterie.arrays import Bools, Floats, Ints
from coterie.features import imputation, scaling, wide
from coterie.features.auto_scale import choose_scales
from coterie.features.blocks.base import NO_VARIATION, FeatureBlock, FitContext
from coterie.features.numbers import MAX_MAGNITUDE, read_numbers, to_dates
from coterie.features.options import Preparation
from coterie.messages import Notice, format_count, format_list
from coterie.tables.table import Table


class NumberState(scaling.ScalingState, imputation.ImputationState):
    numbers: list[str]
    dates: list[str]
    weights: Floats
    wide: bool
    typical_counts: NotRequired[Floats]


@dataclass
class NumberData:
    numbers: list[str]
    dates: list[str]
    values: Floats
    """Numbers, then dates in days; one table column a row."""
    infinite_columns: list[str]
    is_scaled: bool = False
    """Scaling and imputation work in place, and a fit has applied them already."""


class NumberBlock(FeatureBlock[NumberData, NumberState]):
    state_key = "numbers"
    position = 0

    def select_columns(self, table: Table, candidates: list[str], options: Preparation) -> list[str]:
        return [name for role in ("number", "date") for name in candidates if table.roles[name] == role]

    def get_columns(self, state: NumberState) -> list[str]:
        return [*state["numbers"], *state["dates"]]

    def read_columns(self, table: Table, names: list[str]) -> NumberData:
        numbers, dates = ([n for n in names if table.roles[n] == role] for role in ("number", "date"))
        return NumberData(numbers, dates, *read_numbers(table.frame, numbers, dates))

    def read_fitted_columns(self, table: Table, state: NumberState) -> NumberData:
        numbers, dates = state["numbers"], state["dates"]
        return NumberData(numbers, dates, *read_numbers(table.frame, numbers, dates))

    def find_missing(self, data: NumberData) -> list[Bools]:
        return [np.isnan(data.values)]

    def take_rows(self, data: NumberData, rows: Ints) -> NumberData:
        return replace(data, values=data.values.take(rows, axis=1))

    def find_uninformative(self, data: NumberData) -> dict[str, str]:
        low, high = scaling.compute_extremes(data.values)
        return dict.fromkeys(compress([*data.numbers, *data.dates], ~(high > low)), NO_VARIATION)

    def fit(self, data: NumberData, context: FitContext) -> NumberState:
        options, notices = context.options, context.notices
        names, values, numbers = [*data.numbers, *data.dates], data.values, data.values[: len(data.numbers)]
        if data.infinite_columns:
            text = f"Infinite values in {format_list(data.infinite_columns)} count as gaps."
            notices.append(Notice(text, "infinite-values"))
        is_wide = options.scale == "auto" and not options.scales and wide.is_wide(numbers)
        typical_counts = wide.compute_typical_counts(numbers) if is_wide and not context.genes else None
        if typical_counts is not None:
            wide.normalize_depth(typical_counts, numbers)
            text = "The cells look like counts, so each row was brought to one depth."
            notices.append(Notice(text, "evened-out"))
        knees = np.array([name in context.genes for name in names]) * (context.pseudocount or 0.0)
        scales, reasons, damping = _resolve_scales(data, options, knees > 0)
        missing_counts = np.count_nonzero(np.isnan(values), axis=1)
        scaling_state = scaling.fit_scaling(values, scales, damping, knees)
        if is_wide:
            notices += _damp_noise(scaling_state, numbers, reasons, options.fit_order == "content")
        fields = {
            **scaling_state,
            **imputation.fit_imputation(values, options.missing),
            "numbers": data.numbers,
            "dates": data.dates,
            "weights": np.array([options.weights.get(name, 1.0) for name in names]),
            "wide": is_wide,
        }
        state = cast("NumberState", fields)
        if typical_counts is not None:
            state["typical_counts"] = typical_counts
        imputation.impute_missing(state, values)
        state["unit_length"] = scaling.normalize_rows(state, values)
        data.is_scaled = True

        context.choices |= {name: list(choice) for name, *choice in zip(names, scales, reasons, strict=True)}
        context.typical_spread = _compute_typical_spread(values, options)
        notices += _build_notices(names, scales, missing_counts, context)
        return state

    def get_feature_names(self, state: NumberState) -> dict[str, list[str]]:
        return {name: [name] for name in self.get_columns(state)}

    def transform(self, state: NumberState, data: NumberData, out: Floats) -> None:
        values = data.values
        if not data.is_scaled:
            if "typical_counts" in state:
                wide.normalize_depth(state["typical_counts"], values[: len(state["numbers"])])
            scaling.apply_scaling(state, values)
            # New rows can lie any number of spreads away from the fitted ones.
            np.clip(values, -MAX_MAGNITUDE, MAX_MAGNITUDE, out=values)
            imputation.impute_missing(state, values)
            scaling.normalize_rows(state, values)
            data.is_scaled = True
        np.multiply(values.T, state["weights"], out=out)

    def inverse_transform(self, state: NumberState, values: Floats) -> pd.DataFrame:
        columns, count = scaling.invert_scaling(state, (values / state["weights"]).T), len(state["numbers"])
        frame = pd.DataFrame(columns[:count].T, columns=state["numbers"])
        dates = dict(zip(state["dates"], map(to_dates, columns[count:]), strict=True))
        return pd.concat([frame, pd.DataFrame(dates, index=frame.index)], axis=1)


def _resolve_scales(
    data: NumberData, options: Preparation, is_gene: Bools
) -> tuple[list[str], list[str], Floats]:
    """Return each column's scaling, the reason for it, and its damping."""
    scales = [options.scales.get(name, options.scale) for name in (*data.numbers, *data.dates)]
    reasons, damping = ["As chosen."] * len(scales), np.ones(len(scales))
    for index in range(len(data.numbers), len(scales)):
        reasons[index] = "A date counts as elapsed days."
        # These scalings measure from zero, and a date's zero is arbitrary.
        if scales[index] in ("auto", "log", "power", "maxabs", "unit"):
            scales[index] = "standard"
    for index in np.flatnonzero(is_gene).tolist():
        if scales[index] == "auto":
            scales[index], reasons[index] = "log", "A variable gene, at one depth."
    if automatic := [index for index, scale in enumerate(scales) if scale == "auto"]:
        chosen = choose_scales(data.values if len(automatic) == len(scales) else data.values[automatic])
        damping[automatic] = chosen.damping
        for index, scale, reason in zip(automatic, chosen.scales, chosen.reasons, strict=True):
            scales[index], reasons[index] = scale, reason
    return scales, reasons, damping


def _damp_noise(
    state: scaling.ScalingState, numbers: Floats, reasons: list[str], is_canonical: bool
) -> list[Notice]:
    damping = wide.compute_noise_damping(wide.find_signal_columns(numbers, is_canonical))
    numbers *= damping[:, None]
    state["spread"][: len(numbers)] /= damping
    if not len(damped := np.flatnonzero(damping < 1)):
        return []
    for index in damped:
        reasons[index] += " It follows none of the table's patterns, so it is damped."
    text = (
        f"{format_count(len(numbers) - len(damped), 'column')} of {len(numbers):,} share patterns beyond "
        "chance."
    )
    return [Notice(f"{text} The others were damped, or their noise would drown them.", "noise-damped")]


def _compute_typical_spread(scaled: Floats, options: Preparation) -> float:
    if options.scale not in ("minmax", "maxabs", "robust", "unit"):
        return 1.0
    spreads = scaling.compute_moments(scaling.sample_rows(scaled))[1]
    return float(np.median(spreads[spreads > 0])) if spreads.any() else 1.0


def _build_notices(
    names: list[str], scales: list[str], missing_counts: Ints, context: FitContext
) -> list[Notice]:
    options, notices = context.options, []
    if missing_counts.any():
        filler = "values from similar rows" if options.missing == "neighbours" else "the median"
        count, columns = (
            format_count(int(missing_counts.sum()), "gap"),
            format_list(compress(names, missing_counts)),
        )
        notices.append(Notice(f"Filled {count} in {columns} with {filler}.", "gaps-filled"))
    logged = [
        name
        for name, scale in zip(names, scales, strict=True)
        if scale == "log" and options.scales.get(name, options.scale) == "auto" and name not in context.genes
    ]
    if logged:
        notices.append(
            Notice(f"Put {format_list(logged)} on a log scale, to draw in a long tail.", "log-scaled")
        )
    return notices
