"""A fitted anomaly analysis as plain arrays and JSON values, and its application to any table."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from coterie.arrays import Bools, Floats, Ints, State
from coterie.engine.declarations import get_method
from coterie.engine.tasks import report_progress
from coterie.features.encoding import transform
from coterie.io.cells import take_rows
from coterie.kernels.points import build_points
from coterie.messages import InputError
from coterie.methods.anomaly.base import Detector, get_detectors, get_substate, map_blocks, prefix_keys
from coterie.methods.anomaly.reasons import explain_rows
from coterie.methods.anomaly.view import read_view_rows, transform_view
from coterie.methods.reduction.base import get_reducers
from coterie.tables.table import Table

EXPLAINED_ROW_COUNT = 5000
"""This many of the highest-scoring rows get a reason, as does every flagged row."""
UNEXPLAINED_REASON = "not among the oddest rows"
BATCH_CELLS = 500_000


@dataclass(frozen=True)
class TableScores:
    """One entry per table row. A row that could not be scored has NaN, False and an empty reason."""

    scores: Floats
    flagged: Bools
    reasons: np.ndarray


def build_anomaly_model(
    method: Detector,
    fit: State,
    prepared: State,
    view: State,
    shares_graph: bool,
    threshold: float,
    reason_threshold: float,
) -> State:
    """Return the flat state that `score_table` needs. Rows that exceed either threshold get a reason."""
    metadata = {
        "method": method.id,
        "shares_graph": shares_graph,
        "cut": threshold,
        "explained": reason_threshold,
    }
    return (
        metadata
        | prefix_keys("detector", fit)
        | prefix_keys("prepared", prepared)
        | prefix_keys("view", view)
    )


def score_table(model: State, table: Table) -> TableScores:
    """Score any rows from `model` alone. Training rows get their training scores, flags and reasons."""
    method, fit, view = (
        get_method(get_detectors(), model["method"]),
        get_substate(model, "detector"),
        get_substate(model, "view"),
    )
    if view["within"] is not None and view["within"] not in table.frame.columns:
        raise InputError(
            f"{table.name} lacks {view['within']}, which the analysis was fitted on.", "missing-column"
        )
    values, rows = transform(get_substate(model, "prepared"), table)
    scores = np.full(len(table.frame), np.nan)
    if len(rows):
        if "reducer" in model:
            values = get_method(get_reducers(), model["reducer"]).transform(
                get_substate(model, "reduction"), values
            )
        if not model["shares_graph"]:
            values = transform_view(
                view, *read_view_rows(view, get_substate(model, "prepared"), table, rows, values)
            )
        points = build_points(values[:, model.get("columns", slice(None))])
        scores[rows] = map_blocks(lambda block: method.score_rows(fit, block), points.values)[points.inverse]
    return TableScores(scores, scores > model["cut"], build_reason_column(model, table, scores))


def build_reason_column(
    model: State, table: Table, scores: Floats, get_display_name: Callable[[str], str] = str
) -> np.ndarray:
    """Return a reason for each row of `table`: a placeholder for a low score, and "" for NaN."""
    reasons = np.array([UNEXPLAINED_REASON, ""], dtype=object)[np.isnan(scores).astype(np.intp)]
    rows = np.flatnonzero(scores > min(model["cut"], model["explained"]))
    reasons[rows] = compute_reasons(model, table, rows, get_display_name)
    return reasons


def compute_reasons(
    model: State, table: Table, rows: Ints, get_display_name: Callable[[str], str] = str
) -> list[str]:
    """Return the reason for each of `rows`, which are positions of rows that have a score."""
    view, prepared, reasons = get_substate(model, "view"), get_substate(model, "prepared"), []
    batch_size = max(1, BATCH_CELLS // len(view["sources"]))
    for start in range(0, len(rows), batch_size):
        report_progress(start / len(rows))
        reasons += explain_rows(
            view, prepared, *transform_rows(model, table, rows[start : start + batch_size]), get_display_name
        )
    return reasons


def transform_rows(model: State, table: Table, rows: Ints) -> tuple[Floats, pd.DataFrame]:
    """Return the view's features and the table's cells for the scored rows at positions `rows`."""
    view, prepared = get_substate(model, "view"), get_substate(model, "prepared")
    cells = None if table.original is None or "sentinels" not in prepared else take_rows(table.original, rows)
    features = transform(prepared, replace(table, frame=table.frame.take(rows), original=cells))[0]
    features, frame = read_view_rows(view, prepared, table, rows, features)
    return transform_view(view, features, frame), frame.reset_index(drop=True)
