"""Ward, average and complete linkage of weighted points, by nearest-neighbour chain (Müllner 2011)."""

import numpy as np
from numba import njit

from coterie.arrays import Floats, Ints
from coterie.kernels.distances import compute_pairwise_distances
from coterie.kernels.points import Points
from coterie.kernels.tiles import LANES, build_tiles, scan_tile

WARD, AVERAGE, COMPLETE = range(3)
LINKAGE_CODES = {"ward": WARD, "average": AVERAGE, "complete": COMPLETE}


@njit(cache=True, nogil=True, error_model="numpy")
def _run_nn_chain(
    tiles: Floats,
    matrix: Floats,
    mass: Floats,
    linkage_code: int,
    ends: Ints,
    costs: Floats,
    point: Ints,
    chain: Ints,
    tile_costs: Floats,
    centre: Floats,
) -> None:
    """Fill `ends` and `costs` with the merges. Active clusters occupy slots 0 to `n_active`.

    Costs come from the centroids in `tiles` or, if that is empty, from `matrix`. `point` starts as the
    identity, and the arrays after it are scratch.
    """
    size, dims = len(costs) + 1, tiles.shape[1]
    length = 0
    for merge in range(size - 1):
        n_active = size - merge
        if not length:
            chain[0], length = 0, 1
        while True:
            tip, previous = chain[length - 1], chain[length - 2] if length > 1 else -1
            min_cost, nearest, cost_to_previous, tip_mass = np.inf, -1, np.inf, mass[tip]
            for dim in range(dims):
                centre[0, dim] = tiles[tip // LANES, dim, tip % LANES]
            for start in range(0, n_active, LANES):
                lanes, hits = min(LANES, n_active - start), 0
                if dims:
                    scan_tile(tiles, start // LANES, centre, 0, False, tile_costs)
                    masses = mass[start:]
                    for lane in range(lanes):
                        tile_costs[lane] *= 2 * tip_mass * masses[lane] / (tip_mass + masses[lane])
                else:
                    for lane in range(lanes):
                        tile_costs[lane] = matrix[point[tip], point[start + lane]]
                if start <= previous < start + lanes:
                    cost_to_previous = tile_costs[previous - start]
                for lane in range(lanes):
                    hits += tile_costs[lane] < min_cost
                for lane in range(lanes if hits else 0):
                    if tile_costs[lane] < min_cost and start + lane != tip:
                        min_cost, nearest = tile_costs[lane], start + lane
            if cost_to_previous <= min_cost:
                break
            chain[length] = nearest
            length += 1
        length -= 2
        target, source, end = min(tip, previous), max(tip, previous), n_active - 1
        a, b, mass_a, mass_b = point[target], point[source], mass[target], mass[source]
        ends[merge, 0], ends[merge, 1], costs[merge] = a, b, cost_to_previous
        for slot in range(0 if dims else n_active):
            c, mass_c = point[slot], mass[slot]
            if linkage_code == WARD:
                pooled = (
                    (mass_a + mass_c) * matrix[a, c]
                    + (mass_b + mass_c) * matrix[b, c]
                    - mass_c * cost_to_previous
                )
                cost = pooled / (mass_a + mass_b + mass_c)
            elif linkage_code == AVERAGE:
                cost = (mass_a * matrix[a, c] + mass_b * matrix[b, c]) / (mass_a + mass_b)
            else:
                cost = max(matrix[a, c], matrix[b, c])
            matrix[a, c] = matrix[c, a] = cost
        for dim in range(dims):
            step = tiles[source // LANES, dim, source % LANES] - tiles[target // LANES, dim, target % LANES]
            tiles[target // LANES, dim, target % LANES] += step * mass_b / (mass_a + mass_b)
            tiles[source // LANES, dim, source % LANES] = tiles[end // LANES, dim, end % LANES]
        mass[target], mass[source], point[source] = mass_a + mass_b, mass[end], point[end]
        for position in range(length):
            if chain[position] == end:
                chain[position] = source


def compute_linkage(points: Points, linkage: str, by_centroids: bool) -> tuple[Ints, Floats]:
    """Return the merges in ascending order, with SciPy's heights.

    `by_centroids` (Ward only) needs no distance matrix.
    """
    size, mass = len(points), points.counts.astype(np.float64)
    tiles: Floats = np.empty((0, 0, LANES))
    matrix: Floats = np.empty((0, 0))
    if by_centroids:
        tiles = build_tiles(points.values)
    else:
        matrix = compute_pairwise_distances(
            points.values, points.values, "euclidean" if linkage == "ward" else points.metric
        )
        for row in range(size):
            if linkage == "ward":
                matrix[row, row:] **= 2
                matrix[row, row:] *= 2 * mass[row] * mass[row:] / (mass[row] + mass[row:])
            # The chain terminates only if costs are bitwise symmetric.
            matrix[row:, row] = matrix[row, row:]
    ends, costs = np.empty((size - 1, 2), np.int64), np.empty(size - 1)
    scratch = np.empty(size + 1, np.int64), np.empty(LANES), np.empty((1, tiles.shape[1]))
    _run_nn_chain(tiles, matrix, mass, LINKAGE_CODES[linkage], ends, costs, np.arange(size), *scratch)
    order = np.argsort(costs, kind="stable")
    return ends[order], np.sqrt(np.maximum(costs[order], 0)) if linkage == "ward" else costs[order]
