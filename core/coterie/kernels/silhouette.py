"""Silhouettes (Rousseeuw 1987) for many labellings at once, from one pass over a sample's distances."""

from collections.abc import Sequence

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.engine.threads import limit_blas_threads, map_chunks
from coterie.kernels.distances import compute_pairwise_distances
from coterie.kernels.points import Points
from coterie.kernels.sampling import Sample

# The mean of this many rows is within about 0.005 of the exact one.
SAMPLE_SIZE = 4096
# A small block of distances stays in the CPU cache, but each block centres all rows again.
MIN_BLOCK_SIZE, MAX_BLOCK_SIZE = 64, 256


def compute_silhouettes(points: Points, sample: Sample, labellings: Sequence[Ints]) -> list[Floats]:
    """Return the silhouettes of `sample` under each of `labellings`, which are indexed like the sample.

    Noise gets NaN, as do all rows if there is only one cluster.
    """
    # `coterie --help` imports this module.
    from scipy.sparse import csr_array

    values, row_indices = points.values[sample.indices], np.arange(len(sample.indices))
    labels = np.array(labellings, np.intp)
    # Every cluster of every labelling gets a column. Each labelling's first column is for its noise.
    widths = labels.max(axis=1, initial=-1) + 2
    starts = np.cumsum(widths) - widths
    columns = np.maximum(labels, -1) + 1 + starts[:, None]
    masses = np.bincount(columns.ravel(), np.tile(sample.weights, len(labels)), widths.sum())
    is_cluster = masses > 0
    is_cluster[starts] = False
    # A cell is the rows that share every label. Labellings mostly agree, so summing by cell first saves work.
    row_keys = np.ascontiguousarray(columns.T, np.int32).view(f"V{4 * len(labels)}").ravel()
    _, first_rows, cells = np.unique(row_keys, return_index=True, return_inverse=True)
    cell_weights = csr_array((sample.weights, (cells, row_indices)))
    cell_shares = np.zeros((len(first_rows), len(masses)))
    cell_columns = columns[:, first_rows]
    cell_shares[np.arange(len(first_rows)), cell_columns] = 1 / masses[cell_columns]
    within, between = np.empty((2, *labels.shape))

    def average_distances(start: int, stop: int) -> None:
        distances = compute_pairwise_distances(values, values[start:stop], points.metric)
        np.fill_diagonal(distances[start:], 0)
        means = (cell_weights @ distances).T @ cell_shares
        own_cells = np.arange(stop - start), columns[:, start:stop]
        within[:, start:stop] = means[own_cells]
        means[own_cells] = means[:, ~is_cluster] = np.inf
        between[:, start:stop] = np.minimum.reduceat(means, starts, axis=1).T

    with limit_blas_threads():
        map_chunks(
            average_distances, len(values), max(MIN_BLOCK_SIZE, min(MAX_BLOCK_SIZE, 4 * values.shape[1]))
        )
    # A row is not its own neighbour, but its copies are.
    other_shares = 1 - sample.weights / points.counts[sample.indices] / masses[columns]
    is_singleton, is_scored = other_shares < 1e-9, (labels >= 0) & np.isfinite(between)
    within /= np.where(is_singleton, 1, other_shares)
    denominators = np.maximum(within, between)
    scores = np.where(is_scored, 0.0, np.nan)
    np.divide(
        between - within, denominators, out=scores, where=is_scored & ~is_singleton & (denominators > 0)
    )
    return list(scores)


def compute_mean_silhouette(scores: Floats, weights: Floats) -> float:
    """Return the weighted mean of `scores`, ignoring NaN; NaN if no row has a score."""
    known = ~np.isnan(scores)
    return float(np.average(scores[known], weights=weights[known])) if known.any() else np.nan
