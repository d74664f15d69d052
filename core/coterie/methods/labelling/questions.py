"""Active learning: typical rows first, then uncertain rows mixed with spot checks."""

from dataclasses import dataclass

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.kernels.axes import compute_principal_axes, project_rows
from coterie.methods.labelling.answers import Answers
from coterie.methods.labelling.estimate import draw_check_order
from coterie.methods.labelling.spreading import Propagation, RowGraph

TYPICAL, UNCERTAIN, SPOT_CHECK = "typical", "doubtful", "spot check"
MAX_DIMS, MAX_SAMPLE_ROWS = 48, 6000
RESTARTS, TOLERANCE = 3, 1e-4
# Rows are first averaged with their neighbours, so that a typical row is central in the graph.
SMOOTHING_STEPS = 10
# Uncertain rows are clustered, so a round selects representatives from this many times as many.
SHORTLIST_FACTOR = 5


@dataclass(frozen=True)
class Questions:
    rows: Ints
    """Positions in the table."""
    reasons: tuple[str, ...]


def select_questions(
    rows: RowGraph, answers: Answers, propagation: Propagation, count: int, seed: int
) -> Questions:
    """Return at most `count` rows to ask about, each with the reason for its selection."""
    graph, is_asked = rows.graph, answers.rounds >= 0
    rng = np.random.default_rng([seed, int(is_asked.sum())])
    # Each node is represented by its first duplicate, unless a duplicate has been asked about.
    points, first_rows = np.unique(rows.point_indices, return_index=True)
    is_candidate = (
        (points >= 0)
        & (graph.neighbour_weights[points, 0] == 1)
        & ~np.isin(points, rows.point_indices[is_asked])
    )
    candidates, nodes = first_rows[is_candidate], graph.neighbour_indices[points[is_candidate], 0]
    if len(answers.classes) < 2 or not propagation.scores.size:
        typical = candidates[
            select_representatives(_smooth_features(rows)[nodes], graph.points.counts[nodes], count, rng)
        ]
        return Questions(typical, (TYPICAL,) * len(typical))

    order = draw_check_order(rows, answers, seed)
    checks = order[~is_asked[order]][: (count + 1) // 2]
    others = np.flatnonzero(~np.isin(rows.point_indices[candidates], rows.point_indices[checks]))
    uncertain_count = count - len(checks)
    shortlist = others[
        np.argsort(propagation.confidence[candidates[others]], kind="stable")[
            : SHORTLIST_FACTOR * uncertain_count
        ]
    ]
    values, counts = (
        graph.points.values[nodes[shortlist]],
        graph.points.counts[nodes[shortlist]],
    )
    uncertain = candidates[shortlist[select_representatives(values, counts, uncertain_count, rng)]]
    reasons = (UNCERTAIN,) * len(uncertain) + (SPOT_CHECK,) * len(checks)
    return Questions(np.concatenate([uncertain, checks]), reasons)


def select_representatives(values: Floats, weights: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Return the row nearest to each of `count` k-means centres, by descending cluster size."""
    from coterie.kernels.lloyd import run_restarts
    from coterie.kernels.tiles import TiledRows

    if len(values) <= count:
        return np.argsort(-weights, kind="stable")
    sample = np.sort(rng.permutation(len(values))[:MAX_SAMPLE_ROWS])
    tiled = TiledRows(values[sample], weights[sample])
    best = min(run_restarts(tiled, count, RESTARTS, TOLERANCE, rng), key=lambda solution: solution.cost)
    distances, chosen = tiled.compute_distances(best.centres), list[int]()
    for cluster in np.argsort(-best.assignment.mass, kind="stable"):
        distances[cluster, chosen] = np.inf
        chosen.append(int(distances[cluster].argmin()))
    return sample[chosen]


def _smooth_features(rows: RowGraph) -> Floats:
    """Return the nodes' features, reduced to MAX_DIMS and smoothed over the graph."""
    points, affinities = rows.graph.points, rows.graph.affinities
    values, degrees = points.values, affinities.sum(axis=1)[:, None]
    if values.shape[1] > MAX_DIMS < len(values):
        axes = compute_principal_axes(values, points.counts, MAX_DIMS)
        values = project_rows(values, axes.centre, axes.directions)
    for _ in range(SMOOTHING_STEPS):
        values = (values + affinities @ values / degrees) / 2
    return values
