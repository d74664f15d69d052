"""Choosing among columns without labels: by variance, by redundancy, or by the Laplacian score."""

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.engine.tasks import report_progress
from coterie.features.matrix import Features
from coterie.features.options import Preparation
from coterie.features.ordering import compute_column_order, compute_row_order
from coterie.messages import format_number

SAMPLE_ROWS = 5_000
NEIGHBOUR_COUNT = 10
BATCH_COLUMNS = 512
"""Columns compared at once, so that a wide table never needs its whole correlation matrix."""


def find_unselected_columns(features: Features, options: Preparation) -> dict[str, str]:
    """Return the columns to exclude, with the reasons. A column's features are selected together."""
    index_by_name = {name: index for index, name in enumerate(features.state["choices"])}
    names = list(index_by_name)
    source_indices = np.array([index_by_name[source] for source in features.sources])
    values = features.values
    if options.fit_order == "content":
        values = values[compute_row_order(values, compute_column_order(values, features.names))[:SAMPLE_ROWS]]
    elif len(values) > SAMPLE_ROWS:
        values = values[np.random.default_rng(0).choice(len(values), SAMPLE_ROWS, replace=False)]
    if options.select == "redundancy":
        return _find_redundant_columns(values, source_indices, names, options.max_correlation)
    scores: Floats
    if options.select == "variance":
        # Standard scaling makes all variances equal; the share of a column's own range is free of units.
        ranges = 1 if options.scale == "none" else np.maximum(np.ptp(features.values, axis=0), 1e-150)
        scores = np.bincount(source_indices, (features.values.std(axis=0) / ranges) ** 2) / np.bincount(
            source_indices
        )
        order, measure = np.argsort(-scores, kind="stable"), "variance"
    else:
        scores = compute_laplacian_scores(values, source_indices)
        order, measure = np.argsort(scores, kind="stable"), "Laplacian score"
    keep = options.keep or (len(names) + 1) // 2
    return {
        names[column]: f"It ranks {rank:,} of {len(names):,} by {measure} ({format_number(scores[column])})."
        for rank, column in enumerate(order[keep:], keep + 1)
    }


def compute_laplacian_scores(values: Floats, source_indices: Ints) -> Floats:
    """Compute the scores of He, Cai and Niyogi (2005): low where neighbours agree on a varying column."""
    from sklearn.neighbors import kneighbors_graph

    graph = kneighbors_graph(values, min(NEIGHBOUR_COUNT, len(values) - 1))
    graph = graph.maximum(graph.T)
    degrees = np.asarray(graph.sum(axis=1)).ravel()
    centred = values - degrees @ values / degrees.sum()
    spread = np.bincount(source_indices, degrees @ centred**2)
    agreement = np.bincount(source_indices, np.einsum("ij,ij->j", centred, graph @ centred))
    return 1 - agreement / np.where(spread > 0, spread, np.inf)


def _find_redundant_columns(
    values: Floats, source_indices: Ints, names: list[str], limit: float
) -> dict[str, str]:
    """Find the single-feature columns that correlate above `limit` with an earlier one that is kept."""
    single = np.flatnonzero(np.bincount(source_indices)[source_indices] == 1)
    single = single[np.argsort(source_indices[single])]
    unit = (values[:, single] - values[:, single].mean(axis=0)).T
    unit = (unit / np.maximum(np.linalg.norm(unit, axis=1, keepdims=True), 1e-150)).astype(np.float32)
    kept = np.ones(len(single), dtype=bool)
    dropped = {}
    for start in range(0, len(single), BATCH_COLUMNS):
        report_progress(start / len(single))
        correlations = np.minimum(
            np.abs(unit[start : start + BATCH_COLUMNS] @ unit[: start + BATCH_COLUMNS].T), 1
        )
        for index, row in enumerate(correlations, start):
            if len(duplicates := np.flatnonzero((row[:index] > limit) & kept[:index])):
                kept[index] = False
                original = names[source_indices[single[duplicates[0]]]]
                dropped[names[source_indices[single[index]]]] = (
                    f"It repeats {original} (correlation {row[duplicates[0]]:.2f})."
                )
    return dropped
