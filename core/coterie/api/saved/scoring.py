"""Scoring each row of a table under a saved analysis. A row's result never depends on the other rows."""

from dataclasses import dataclass

import numpy as np

from coterie.api.columns import CLUSTER
from coterie.api.saved.applier import get_applier
from coterie.arrays import Bools, Floats, Ints, State
from coterie.evaluation.support_model import compute_misfits
from coterie.methods.clustering.base import NOISE
from coterie.tables.table import Table


@dataclass(frozen=True)
class ScoredRows:
    """Each array has one entry for each table row."""

    is_scored: Bools
    """False for a row with too many missing values."""
    misfit: Floats
    fits_nowhere: Bools
    columns: dict[str, np.ndarray]
    """By the name that each has in an export."""
    new_groups: tuple[Ints, list[str]] | None
    """Each row's group among those that the fitted rows lack, or -1, and the groups' names."""


def score_rows(state: State, table: Table) -> ScoredRows:
    """Apply every part. The first decides which rows are scored, and which fit nowhere."""
    (first_name, first_part), *other_parts = state["parts"].items()
    values, rows = get_applier(first_name).prepare_rows(first_part, table)
    is_scored, misfits = np.zeros(len(table.frame), bool), np.full(len(table.frame), np.nan)
    is_scored[rows], misfits[rows] = True, compute_misfits(state["footprint"], values)
    columns = get_applier(first_name).apply_part(first_part, table, (values, rows))
    for name, part in other_parts:
        columns |= get_applier(name).apply_part(part, table)
    fits_nowhere = misfits > state["footprint"]["cut"]
    if CLUSTER in columns:
        fits_nowhere |= is_scored & (columns[CLUSTER] == NOISE)
    return ScoredRows(
        is_scored,
        misfits,
        fits_nowhere,
        columns,
        get_applier(first_name).find_new_groups(first_part, table, values, rows),
    )
