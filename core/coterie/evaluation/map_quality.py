"""How faithful an embedding is: overall, and for each row."""

from dataclasses import dataclass

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.engine.tasks import report_progress
from coterie.kernels.distances import compute_pairwise_distances, from_raw
from coterie.kernels.neighbours import find_nearest
from coterie.kernels.points import Points
from coterie.messages import format_percent

NEIGHBOURS = 10
SAMPLE_ROWS = 2000
PAIRS, SHOWN_PAIRS = 100_000, 1500
# Each row's misplacement is measured against a sample of the others, as large as this budget allows.
MAX_COMPARISONS, MIN_REFERENCE_ROWS = 100_000_000, 200
BLOCK_CELLS = 500_000
# Distances this close are ties, which rounding must not turn into a misplaced row.
TIE_TOLERANCE = 1e-7
# A random layout scores 0.5 on trustworthiness, and 0 on distances.
GOOD_TRUST, FAIR_TRUST, GOOD_DISTANCES, FAIR_DISTANCES = 0.95, 0.85, 0.85, 0.6


@dataclass(frozen=True)
class Quality:
    trustworthiness: float
    """1 when rows that are neighbours on the map are neighbours in the data (Venna and Kaski 2001)."""
    neighbours_kept: float
    """The share of each row's neighbours on the map that are among its true nearest."""
    distances_kept: float
    """Spearman's correlation between distances in the data and on the map, over pairs of rows."""
    rows: int
    """How many distinct rows these were measured on."""
    pairs: Floats
    """For some pairs: one row of distances in the data, and one of those on the map."""

    @property
    def reading(self) -> str:
        trust, distance_score = self.trustworthiness, self.distances_kept
        local_phrase = (
            "are" if trust >= GOOD_TRUST else "are mostly" if trust >= FAIR_TRUST else "are often not"
        )
        global_phrase = (
            "can be"
            if distance_score >= GOOD_DISTANCES
            else "can be roughly"
            if distance_score >= FAIR_DISTANCES
            else "cannot be"
        )
        return f"Rows that lie close {local_phrase} alike, and large distances {global_phrase} compared."

    def __str__(self) -> str:
        return (
            f"Trustworthiness {self.trustworthiness:.3f}, nearest neighbours kept "
            f"{format_percent(self.neighbours_kept)}, large distances {self.distances_kept:.2f}. "
            f"{self.reading}"
        )


def compute_map_quality(points: Points, coordinates: Floats) -> Quality:
    """Score `coordinates`, which has one row a point. Every map of a table is scored on the same sample."""
    rng = np.random.default_rng(0)
    sample = np.sort(rng.choice(len(points), min(len(points), SAMPLE_ROWS), replace=False))
    size = len(sample)
    original = compute_pairwise_distances(points.values[sample], points.values[sample], points.metric)
    mapped = compute_pairwise_distances(
        coordinates[sample].astype(np.float64), coordinates[sample].astype(np.float64), "euclidean"
    )
    first, second = np.triu_indices(size, 1)
    pair_indices = rng.choice(len(first), min(len(first), PAIRS), replace=False)
    pairs = np.array(
        [
            original[first[pair_indices], second[pair_indices]],
            mapped[first[pair_indices], second[pair_indices]],
        ]
    )

    np.fill_diagonal(original, np.inf)
    np.fill_diagonal(mapped, np.inf)
    k = max(1, min(NEIGHBOURS, (size - 1) // 2))
    neighbour_distances = np.take_along_axis(original, np.argpartition(mapped, k - 1)[:, :k], axis=1) * (
        1 - TIE_TOLERANCE
    )
    ranks = 1 + np.array([(original < column[:, None]).sum(axis=1) for column in neighbour_distances.T])
    trust = 1 - 2 * np.maximum(ranks - k, 0).sum() / max(1, size * k * (2 * size - 3 * k - 1))
    return Quality(
        float(trust),
        float((ranks <= k).mean()),
        _compute_spearman(pairs),
        size,
        pairs[:, :SHOWN_PAIRS].copy(),
    )


def compute_misplacement(points: Points, coordinates: Floats) -> Floats:
    """Return for each point the share of all points that are nearer to it than its median map neighbour.

    Near 0 it is well embedded; at 0.5 its neighbours on the map are no better than random rows.
    """
    size, values = len(points), points.values
    coordinates = np.ascontiguousarray(coordinates, dtype=np.float64)
    neighbour_indices = find_nearest(
        coordinates, coordinates, min(NEIGHBOURS, max(1, size // 4)) + 1, "euclidean"
    )[0]
    reference_count = min(size, SAMPLE_ROWS, max(MIN_REFERENCE_ROWS, MAX_COMPARISONS // size))
    reference_rows = values[np.random.default_rng(0).choice(size, reference_count, replace=False)]
    shares, step = (
        np.empty(size),
        max(16, BLOCK_CELLS // max(reference_count, neighbour_indices.shape[1] * values.shape[1])),
    )
    for start in range(0, size, step):
        report_progress(start / size)
        rows = slice(start, start + step)
        median_distance = _compute_median_distance(points, rows, neighbour_indices[rows])
        closer = compute_pairwise_distances(values[rows], reference_rows, points.metric) < median_distance[
            :, None
        ] * (1 - TIE_TOLERANCE)
        shares[rows] = np.count_nonzero(closer, axis=1) / reference_count
    # Even on a perfect map, the row itself and half of its neighbours are closer than the median one.
    return np.maximum(0, shares - neighbour_indices.shape[1] // 2 / size)


def _compute_median_distance(points: Points, rows: slice, neighbour_indices: Ints) -> Floats:
    differences = points.values[neighbour_indices] - points.values[rows, None]
    raw = (
        np.abs(differences).sum(axis=2)
        if points.metric == "manhattan"
        else np.einsum("ijk,ijk->ij", differences, differences)
    )
    return from_raw(np.sort(raw, axis=1)[:, neighbour_indices.shape[1] // 2], points.metric)


def _compute_spearman(pairs: Floats) -> float:
    from scipy.stats import rankdata

    ranks = rankdata(np.round(pairs / np.maximum(pairs.max(axis=1, keepdims=True), 1e-300), 6), axis=1)
    varies = np.ptp(ranks, axis=1) > 0
    return float(np.corrcoef(ranks)[0, 1]) if varies.all() else float(not varies.any())
