"""Weighted medians of every cluster in one sweep of each presorted column."""

from numba import njit

from coterie.arrays import Floats, Ints


@njit(cache=True, nogil=True)
def compute_weighted_medians(
    values: Floats, sorted_indices: Ints, weights: Floats, labels: Ints, mass: Floats, out: Floats
) -> None:
    for column in range(values.shape[1]):
        remaining = mass / 2
        for row in sorted_indices[column]:
            cluster = labels[row]
            previous = remaining[cluster]
            remaining[cluster] = previous - weights[row]
            if 0 < previous <= weights[row]:
                out[cluster, column] = values[row, column]
