"""A summary of each column's treatment, for display."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from coterie.arrays import Floats
from coterie.features.matrix import Features
from coterie.features.numbers import read_numbers
from coterie.features.options import SCALES
from coterie.features.scaling import compute_moments
from coterie.messages import format_count
from coterie.tables.table import Table

TREATMENTS = SCALES | {"levels": "Marks by level", "cycles": "Cycles", "words": "Words"}


@dataclass(frozen=True)
class Summary:
    sentence: str
    columns: pd.DataFrame
    """By column of the table: treatment, reason, and its share of all variance before and after."""
    used: list[str]
    first: str
    """The column that shows best what was done."""


def summarize_features(table: Table, features: Features) -> Summary:
    state, values = features.state, features.values
    choices, used = state["choices"], list(state["choices"])
    reasons = {**table.reasons, **state["unused"], table.label: "It is the known label."}
    rows = [
        (TREATMENTS.get(choices[name][0], choices[name][0].capitalize()), choices[name][1])
        if name in choices
        else ("Not used", reasons.get(name, ""))
        for name in table.roles
    ]
    columns = pd.DataFrame(rows, list(table.roles), ["treatment", "reason"])
    raw = read_numbers(table.frame, state["numbers"], [])[0].take(features.rows, axis=1)
    columns["before"] = _sum_variance_shares(compute_moments(raw)[1] ** 2, state["numbers"])
    columns["after"] = _sum_variance_shares(values.var(axis=0), list(features.sources))

    sentence = (
        f"{format_count(len(values), 'row')} are compared on {len(used):,} of "
        f"{format_count(len(table.roles), 'column')}, as {format_count(values.shape[1], 'feature')}."
    )
    logged = [name for name in used if choices[name][0] == "log"]
    return Summary(sentence, columns, used, [*logged, *state["numbers"], *used][0])


def _sum_variance_shares(variances: Floats, sources: list[str]) -> pd.Series:
    return pd.Series(variances / (np.sum(variances) or 1), sources).groupby(level=0).sum()
