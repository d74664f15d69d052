"""Candidates that repeat each group once for every level of an unrelated category.

A category's levels lie apart by construction, so neighbour graphs divide along them, and agree in doing so.
"""

from collections.abc import Sequence

import numpy as np

from coterie.arrays import Bools, Ints
from coterie.evaluation.agreement import build_contingency_table, compute_entropy
from coterie.kernels.points import Points, build_points

# A category is unrelated if it explains less than this many times the variance that chance would.
MAX_CHANCE_RATIO = 3
# A candidate follows a category if it holds more than this share of the category's entropy.
MAX_EXPLAINED_ENTROPY = 0.5
MIN_NUMBER_FEATURES = 2


def find_crossed_candidates(points: Points, labellings: Sequence[Ints]) -> Bools:
    """Return which of `labellings` follow a category that is unrelated to the number features."""
    is_crossed, rows = np.zeros(len(labellings), bool), points.list_rows()
    numbers = np.delete(points.values, np.concatenate([np.empty(0, int), *points.categories]), axis=1)
    if not points.categories or numbers.shape[1] < MIN_NUMBER_FEATURES:
        return is_crossed
    centred = numbers[rows] - numbers[rows].mean(axis=0)
    for features in points.categories:
        codes = build_points(points.values[:, features]).inverse[rows]
        sizes = np.bincount(codes)
        sums = (codes == np.arange(len(sizes))[:, None]) @ centred
        chance = (len(sizes) - 1) / len(rows) * np.vdot(centred, centred)
        if (sums**2 / sizes[:, None]).sum() >= MAX_CHANCE_RATIO * chance:
            continue
        limit = (1 - MAX_EXPLAINED_ENTROPY) * compute_entropy(sizes)
        for index, labels in enumerate(labellings):
            table = build_contingency_table(labels[rows], codes)
            is_crossed[index] |= compute_entropy(table.ravel()) - compute_entropy(table.sum(axis=1)) < limit
    return is_crossed
