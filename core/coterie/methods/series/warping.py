"""Dynamic time warping in a band (Sakoe and Chiba 1978), and averaging under it (Petitjean et al. 2011)."""

import numpy as np
from numba import njit

from coterie.arrays import Floats, Ints
from coterie.engine.threads import map_chunks
from coterie.kernels.tiles import require_width

# DTW is quadratic in the length, so longer series are downsampled to this many steps.
MAX_STEPS = 256
# A search ranks all references at this length, then compares the nearest at full length.
COARSE_STEPS = 32
# One series is compared with this many others at once, one in each SIMD lane.
LANES = 64
INFINITE_COST = np.float32(1e30)


def downsample_series(values: Floats, step_count: int = MAX_STEPS) -> Floats:
    if values.shape[1] <= step_count:
        return values
    edges = np.linspace(0, values.shape[1], step_count + 1).astype(np.intp)
    return np.add.reduceat(values, edges[:-1], axis=1) / np.diff(edges)


def compute_dtw_distances(
    queries: Floats, references: Floats, warp: float, candidates: Ints | None = None
) -> Floats:
    """Return each query's distance from every reference, or from those in its row of `candidates`.

    An index of -1 ends a row. A distance is the square root of the optimal path's sum of squares divided
    by the step count.
    """
    require_width(queries, references)
    if candidates is None:
        candidates = np.broadcast_to(np.arange(len(references)), (len(queries), len(references)))
    # Single precision doubles the lanes, and keeps enough digits once the offset and scale are removed.
    offset, scale = references.mean(), np.ptp(references) or 1.0
    scaled_queries, scaled_references = (
        np.ascontiguousarray((part - offset) / scale, np.float32) for part in (queries, references)
    )
    costs, step_count = np.zeros(candidates.shape), queries.shape[1]

    def compute_chunk(start: int, stop: int) -> None:
        _compute_path_costs(
            scaled_queries[start:stop],
            scaled_references,
            candidates[start:stop].astype(np.int64),
            _compute_band_radius(warp, step_count),
            costs[start:stop],
        )

    map_chunks(compute_chunk, len(queries), max(1, 4096 // candidates.shape[1]))
    return np.sqrt(costs / step_count) * scale


def compute_dtw_matrix(values: Floats, warp: float) -> Floats:
    lower = compute_dtw_distances(
        values, values, warp, np.where(np.tri(len(values), k=-1), np.arange(len(values)), -1)
    )
    return lower + lower.T


def find_dtw_nearest(queries: Floats, references: Floats, warp: float) -> Ints:
    """Return each query's nearest reference, among the `LANES` that are nearest at `COARSE_STEPS`."""
    coarse = downsample_series(references, COARSE_STEPS)

    def search_chunk(start: int, stop: int) -> Ints:
        chunk = queries[start:stop]
        coarse_distances = compute_dtw_distances(downsample_series(chunk, COARSE_STEPS), coarse, warp)
        candidates = np.sort(
            np.argpartition(coarse_distances, min(LANES, len(references)) - 1, axis=1)[:, :LANES]
        )
        return candidates[
            np.arange(len(chunk)), compute_dtw_distances(chunk, references, warp, candidates).argmin(axis=1)
        ]

    return (
        np.concatenate(map_chunks(search_chunk, len(queries), 256)) if len(queries) else np.zeros(0, np.intp)
    )


def accumulate_alignments(values: Floats, centre: Floats, warp: float) -> tuple[Floats, Floats]:
    """Return the sum and the count of each series' values that DTW aligns with each step of `centre`."""
    values, centre = (np.ascontiguousarray(part, np.float64) for part in (values, centre))
    sums, counts = np.zeros(values.shape), np.zeros(values.shape)

    def align_chunk(start: int, stop: int) -> None:
        _backtrack_paths(
            values[start:stop],
            centre,
            _compute_band_radius(warp, len(centre)),
            sums[start:stop],
            counts[start:stop],
        )

    map_chunks(align_chunk, len(values), LANES)
    return sums, counts


def compute_barycentre(
    values: Floats, weights: Floats, centre: Floats, warp: float, iterations: int = 1
) -> Floats:
    for _ in range(iterations):
        sums, counts = accumulate_alignments(values, centre, warp)
        centre = weights @ sums / (weights @ counts)
    return centre


def _compute_band_radius(warp: float, step_count: int) -> int:
    """Return the band's radius in steps, clipped for any saved `warp`, since the kernels check no bounds."""
    return int(np.clip(np.ceil(warp * step_count), 0, step_count))


@njit(cache=True, nogil=True, fastmath=True)
def _compute_path_costs(
    queries: Floats, references: Floats, candidates: Ints, band: int, out: Floats
) -> None:
    step_count = queries.shape[1]
    tile = np.zeros((step_count, LANES), np.float32)
    previous, current = (
        np.empty((step_count + 1, LANES), np.float32),
        np.empty((step_count + 1, LANES), np.float32),
    )
    for query in range(len(queries)):
        for start in range(0, candidates.shape[1], LANES):
            if candidates[query, start] < 0:
                break
            indices = candidates[query, start : start + LANES]
            for lane in range(len(indices)):
                for step in range(step_count):
                    tile[step, lane] = references[indices[lane], step]
            previous.fill(INFINITE_COST)
            current.fill(INFINITE_COST)
            previous[0].fill(0)
            for i in range(step_count):
                low, value = max(0, i - band), queries[query, i]
                current[low].fill(INFINITE_COST)
                for j in range(low, min(step_count, i + band + 1)):
                    reference, diagonal, above, left, cell = (
                        tile[j],
                        previous[j],
                        previous[j + 1],
                        current[j],
                        current[j + 1],
                    )
                    for lane in range(len(cell)):
                        difference = value - reference[lane]
                        cell[lane] = difference * difference + min(diagonal[lane], above[lane], left[lane])
                previous, current = current, previous
            for lane in range(len(indices)):
                if indices[lane] >= 0:
                    out[query, start + lane] = previous[step_count, lane]


@njit(cache=True, nogil=True)
def _backtrack_paths(values: Floats, centre: Floats, band: int, sums: Floats, counts: Floats) -> None:
    step_count = len(centre)
    cost = np.full((step_count + 1, step_count + 1), np.inf)
    cost[0, 0] = 0
    for row in range(len(values)):
        for i in range(step_count):
            for j in range(max(0, i - band), min(step_count, i + band + 1)):
                difference = centre[i] - values[row, j]
                cost[i + 1, j + 1] = difference * difference + min(cost[i, j], cost[i, j + 1], cost[i + 1, j])
        i = j = step_count - 1
        while i >= 0 and j >= 0:
            sums[row, i] += values[row, j]
            counts[row, i] += 1
            if cost[i, j] <= min(cost[i, j + 1], cost[i + 1, j]):
                i, j = i - 1, j - 1
            elif cost[i, j + 1] <= cost[i + 1, j]:
                i -= 1
            else:
                j -= 1
