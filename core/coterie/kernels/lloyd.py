"""Lloyd's algorithm and its initialisation, for any centre update rule."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from coterie.arrays import Floats
from coterie.engine.threads import parallel_map
from coterie.kernels.sampling import sample_indices
from coterie.kernels.tiles import Assignment, TiledRows

CentreUpdate = Callable[[TiledRows, Assignment], Floats]

MAX_ITERATIONS = 1000
N_RESTARTS = 6
# On fewer cells, a pass is so short that threads would only contend for the GIL.
MIN_THREADED_CELLS = 30_000


@dataclass(frozen=True)
class Solution:
    centres: Floats
    assignment: Assignment
    """The assignment of every row to its nearest centre."""
    converged: bool

    @property
    def cost(self) -> float:
        return self.assignment.cost


def compute_means(rows: TiledRows, assignment: Assignment) -> Floats:
    return assignment.sums / assignment.mass[:, None]


def run_lloyd(
    rows: TiledRows,
    centres: Floats,
    tolerance: float,
    update_centres: CentreUpdate = compute_means,
    max_iterations: int = MAX_ITERATIONS,
) -> Solution:
    """Run Lloyd's algorithm until the relative decrease in cost is at most `tolerance`."""
    previous_cost, assignment = np.inf, rows.assign_rows(centres)
    for _ in range(max_iterations):
        empty = np.flatnonzero(assignment.mass == 0)
        if len(empty):
            if not assignment.cost:
                break
            centres = centres.copy()
            centres[empty] = rows.values[np.argsort(-assignment.raw, kind="stable")[: len(empty)]]
        elif previous_cost - assignment.cost <= tolerance * assignment.cost:
            return Solution(centres, assignment, True)
        else:
            previous_cost, centres = assignment.cost, update_centres(rows, assignment)
        assignment = rows.assign_rows(centres)
    return Solution(centres, assignment, False)


def run_lloyd_batch(
    rows: TiledRows,
    initial_centres: list[Floats],
    tolerance: float,
    update_centres: CentreUpdate = compute_means,
) -> list[Solution]:
    run_from = partial(run_lloyd, rows, tolerance=tolerance, update_centres=update_centres)
    return (
        parallel_map(run_from, initial_centres)
        if rows.values.size >= MIN_THREADED_CELLS
        else list(map(run_from, initial_centres))
    )


def seed_centres(rows: TiledRows, centres: Floats, k: int, rng: np.random.Generator) -> Floats:
    """Extend `centres` to `k` by greedy k-means++ (Arthur and Vassilvitskii 2007)."""
    selected = list(centres if len(centres) else rows.values[sample_indices(rows.weights, 1, rng)])
    raw = rows.find_nearest(np.array(selected))[1]
    while len(selected) < k:
        candidates = rows.values[sample_indices(raw * rows.weights, 2 + int(np.log(k)), rng)]
        candidate_costs = np.minimum(raw, rows.compute_distances(candidates))
        best = np.einsum("ij,j->i", candidate_costs, rows.weights).argmin()
        selected.append(candidates[best])
        raw = candidate_costs[best]
    return np.array(selected)


def run_restarts(
    rows: TiledRows,
    k: int,
    n_restarts: int,
    tolerance: float,
    rng: np.random.Generator,
    update_centres: CentreUpdate = compute_means,
) -> list[Solution]:
    initial_centres = [seed_centres(rows, rows.values[:0], k, rng) for _ in range(n_restarts)]
    return run_lloyd_batch(rows, initial_centres, tolerance, update_centres)


def search_centres(
    rows: TiledRows,
    previous_centres: Floats,
    k: int,
    tolerance: float,
    rng: np.random.Generator,
    update_centres: CentreUpdate = compute_means,
    n_restarts: int = N_RESTARTS,
) -> list[Solution]:
    """Return distinct local optima, by ascending cost.

    Runs start from `previous_centres` (those of a smaller k), from fresh seeds, and from the best solution
    with one centre reseeded, which fixes faults that a restart would fix only by chance.
    """
    solutions = [run_lloyd(rows, seed_centres(rows, previous_centres, k, rng), tolerance, update_centres)]
    if k > 1:
        solutions += run_restarts(rows, k, n_restarts, tolerance, rng, update_centres)
        for removed in rng.integers(k, size=min(k + 2, 2 * n_restarts)):
            remaining = np.delete(min(solutions, key=lambda solution: solution.cost).centres, removed, axis=0)
            solutions.append(
                run_lloyd(rows, seed_centres(rows, remaining, k, rng), tolerance, update_centres)
            )
    return sorted(
        {solution.cost: solution for solution in solutions}.values(), key=lambda solution: solution.cost
    )
