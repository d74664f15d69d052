"""A saved model of readings over time, applied to new readings."""

import numpy as np

from coterie.api.saved.applier import iterate_leaves
from coterie.arrays import State
from coterie.methods.anomaly.model import TableScores
from coterie.methods.events.model import score_readings
from coterie.tables.table import Table

VALUE_ARRAYS = ("context_values", "windows")
"""The keys of a model of readings that hold the user's values."""


def apply_readings(model: State, table: Table) -> TableScores:
    readings = score_readings(model["readings"], table)
    reasons = readings.build_reason_column(min(model["cut"], model["explained"]))
    return TableScores(readings.scores, readings.scores > model["cut"], reasons)


def count_stored_values(readings_model: State) -> int:
    return sum(np.size(value) for key, value in iterate_leaves(readings_model) if key in VALUE_ARRAYS)
