"""Propagation of the given labels to a label and a confidence for every row."""

from dataclasses import dataclass

import numpy as np

from coterie.arrays import Floats, Ints, State
from coterie.engine.declarations import Settings
from coterie.features.matrix import Features
from coterie.kernels.points import Points
from coterie.methods.labelling.answers import Answers
from coterie.methods.labelling.base import (
    Spreader,
    SubsampleGraph,
    find_weighted_neighbours,
    interpolate_classes,
)
from coterie.tables.table import Table


@dataclass(frozen=True)
class RowGraph:
    """The subsample graph, and the mapping from table rows to distinct rows."""

    graph: SubsampleGraph
    point_indices: Ints
    """For each table row, its distinct row, or -1 if it was left out."""


@dataclass(frozen=True)
class Propagation:
    scores: Floats
    """By node and class."""
    codes: Ints
    """By table row: the most likely class, or -1 where there is no prediction."""
    confidence: Floats


def build_row_graph(table: Table, features: Features, points: Points, graph: SubsampleGraph) -> RowGraph:
    point_indices = np.full(len(table.frame), -1)
    point_indices[features.rows] = points.inverse
    return RowGraph(graph, point_indices)


def spread_labels(method: Spreader, settings: Settings, rows: RowGraph, answers: Answers) -> Propagation:
    graph, is_included = rows.graph, rows.point_indices >= 0
    codes, confidence = np.full(len(is_included), -1), np.full(len(is_included), np.nan)
    if (scores := compute_class_scores(method, settings, rows, answers.codes, len(answers.classes))) is None:
        return Propagation(np.zeros((len(graph.points), 0)), codes, confidence)
    codes[is_included], confidence[is_included] = (
        by_point[rows.point_indices[is_included]]
        for by_point in interpolate_classes(scores, graph.neighbour_indices, graph.neighbour_weights)
    )
    return Propagation(scores, codes, confidence)


def compute_class_scores(
    method: Spreader, settings: Settings, rows: RowGraph, codes: Ints, class_count: int
) -> Floats | None:
    """Return scores by node and class, or None if no included row has a label."""
    graph, labelled = rows.graph, np.flatnonzero((codes >= 0) & (rows.point_indices >= 0))
    if not len(labelled):
        return None
    points = rows.point_indices[labelled]
    label_counts, exact_counts = np.zeros((2, len(graph.points), class_count))
    np.add.at(label_counts, (graph.neighbour_indices[points, 0], codes[labelled]), 1)
    np.add.at(
        exact_counts,
        (graph.neighbour_indices[points, 0], codes[labelled]),
        graph.neighbour_weights[points, 0] == 1,
    )
    # Duplicates of a row have the total weight of one row.
    scores = method.propagate_labels(
        graph, label_counts / np.maximum(1, label_counts.sum(axis=1, keepdims=True)), settings
    )
    is_labelled = exact_counts.any(axis=1)
    scores[is_labelled] = exact_counts[is_labelled] / exact_counts[is_labelled].sum(axis=1, keepdims=True)
    return scores


def assign_labels(model: State, values: Floats) -> tuple[np.ndarray, Floats]:
    """Return a label and a confidence for each new row of features."""
    codes, confidence = interpolate_classes(
        model["scores"], *find_weighted_neighbours(model["landmarks"], values, model["metric"])
    )
    return np.array(model["classes"], dtype=object)[codes], confidence
