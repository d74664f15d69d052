"""A model of the fitted rows' support, as a few dozen balls that store no row, and distances from it."""

import numpy as np

from coterie.arrays import Floats, Ints, State
from coterie.methods.anomaly.threshold import estimate_threshold

MAX_BALLS, ROWS_PER_BALL = 48, 20
MIN_BALL_ROWS = 5
"""A smaller ball would describe single rows, and would let outliers support each other."""
SAMPLE_ROWS, SAMPLE_CELLS = 10_000, 2_000_000
MIN_CLUSTER_SAMPLE = 50
"""A small cluster in a long table gives at least this many rows, so that it gets a ball."""
MIN_THRESHOLD = 1.5
"""In radii. Where rows hardly differ, the tail of their distances says too little."""
MAX_ITERATIONS = 10


def fit_support_model(values: Floats, groups: Ints, feature_indices: Ints) -> tuple[State, Floats]:
    """Fit balls on `feature_indices`, and return them with the misfits of held-out rows.

    A row lies nearer to balls that were fitted on it, so only held-out misfits are comparable with a new
    file's.
    """
    rng = np.random.default_rng(0)
    size = min(SAMPLE_ROWS, max(10 * ROWS_PER_BALL, SAMPLE_CELLS // len(feature_indices)))
    order = rng.permutation(len(values))
    held_out = order[: min(size, len(order) // 2)] if len(order) >= 2 * ROWS_PER_BALL else order[:0]
    training = order[len(held_out) :]
    rate, centres, squares, masses = min(1.0, size / len(training)), [], [], []
    for group in np.unique(groups):
        rows = training[groups[training] == group]
        count = min(round(MAX_BALLS * len(rows) / len(training)), int(rate * len(rows)) // ROWS_PER_BALL)
        rows = rows[: max(MIN_CLUSTER_SAMPLE, int(rate * len(rows)))]
        if group >= 0 and len(rows) >= MIN_BALL_ROWS:
            for centre, square, mass in _fit_balls(values[np.ix_(rows, feature_indices)], max(1, count), rng):
                centres.append(centre)
                squares.append(square)
                masses.append(mass)
    if not centres:
        rows = values[np.ix_(training[:size], feature_indices)]
        centres, squares, masses = [rows.mean(axis=0)], [rows.var(axis=0).sum()], [len(rows)]
    # Each radius is shrunk towards the mean, since a ball of duplicate rows has radius zero.
    mean_square = (
        np.average(squares, weights=masses)
        or values[np.ix_(order[:size], feature_indices)].var(axis=0).sum()
        or 1.0
    )
    radii = np.sqrt(0.75 * np.array(squares) + 0.25 * mean_square)
    state: State = {"kept": feature_indices, "centres": np.array(centres), "radii": radii}
    held_out_misfits = compute_misfits(state, values[held_out])
    calibration_misfits = held_out_misfits if len(held_out) else compute_misfits(state, values)
    return state | {"cut": max(MIN_THRESHOLD, estimate_threshold(calibration_misfits))}, held_out_misfits


def compute_misfits(state: State, values: Floats) -> Floats:
    """Return each row's distance to the nearest ball's centre, in radii of that ball."""
    from coterie.kernels.tiles import TiledRows

    uses_all_features, min_squares = len(state["kept"]) == values.shape[1], np.empty(len(values))
    step = max(1, SAMPLE_CELLS // (4 * max(values.shape[1], len(state["radii"]))))
    for start in range(0, len(values), step):
        block = values[start : start + step]
        squares = TiledRows(block if uses_all_features else block[:, state["kept"]]).compute_distances(
            state["centres"]
        )
        squares /= state["radii"][:, None] ** 2
        min_squares[start : start + step] = squares.min(axis=0)
    return np.sqrt(min_squares)


def _fit_balls(rows: Floats, count: int, rng: np.random.Generator) -> list[tuple[Floats, float, float]]:
    """Run k-means, and return each ball's centre, mean squared distance and row count."""
    from coterie.kernels.lloyd import run_lloyd, seed_centres
    from coterie.kernels.tiles import TiledRows

    tiled = TiledRows(rows)
    count = min(count, len(np.unique(rows, axis=0)))
    kmeans = run_lloyd(tiled, seed_centres(tiled, rows[:0], count, rng), 1e-3, max_iterations=MAX_ITERATIONS)
    squares, mass = (
        np.bincount(kmeans.assignment.labels, kmeans.assignment.raw, count),
        kmeans.assignment.mass,
    )
    return [
        (kmeans.centres[index], squares[index] / mass[index], mass[index])
        for index in np.flatnonzero(mass >= MIN_BALL_ROWS)
    ]
