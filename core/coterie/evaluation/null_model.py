"""A null model: tables with a given table's distribution but no clusters (after Helgeson, Vock and Bair
2021).

Number columns keep their rank correlations and their marginals, except that each marginal is made unimodal.
Discrete columns keep their frequencies exactly, and categories are permuted independently.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from coterie.arrays import Floats, Ints
from coterie.kernels.axes import compute_principal_axes, project_rows

# A column with at most this many values is a scale or a code, whose spacings are not density gaps.
MAX_DISCRETE_VALUES = 12
# Each histogram bin holds about this many rows, which keeps random peaks low.
ROWS_PER_BIN = 40
MAX_NUMBER_COLUMNS = 100


class NullModel:
    """The null model of a table.

    `values` is the table to compare with the samples: the input or its principal components, with ties
    jittered.
    """

    def __init__(self, values: Floats, categories: tuple[Ints, ...]) -> None:
        from scipy.special import ndtri

        numbers = np.delete(values, np.concatenate([np.empty(0, int), *categories]), axis=1)
        if numbers.shape[1] > MAX_NUMBER_COLUMNS:
            axes = compute_principal_axes(numbers, np.ones(len(numbers)), MAX_NUMBER_COLUMNS)
            numbers = project_rows(numbers, axes.centre, axes.directions)
        rng = np.random.default_rng(0)
        for column in numbers.T:
            column += _estimate_rounding_step(column) * rng.uniform(-0.5, 0.5, len(column))
        self._blocks = [values[:, features] for features in categories]
        self.values = np.hstack([numbers, *self._blocks])
        self._marginals = [_fit_unimodal_marginal(column) for column in np.sort(numbers, axis=0).T]
        ranks = pd.DataFrame(numbers).rank().to_numpy(np.float64)
        scores = ndtri(ranks / (len(numbers) + 1))
        scores -= scores.mean(axis=0)
        scores *= np.sqrt(len(scores)) / np.maximum(np.linalg.norm(scores, axis=0), 1e-300)
        _, singular_values, directions = np.linalg.svd(scores, full_matrices=False)
        self._loadings = (singular_values[:, None] * directions)[: len(scores) - 1]

    def draw_sample(self, rng: np.random.Generator) -> Floats:
        """Draw a table of the same shape from the null model."""
        from scipy.special import ndtr

        # A random rotation of the rows' normal scores keeps their correlations exactly (Langsrud 2005).
        # Independent Gaussian rows would add sampling error to that of the table, which looks like structure.
        noise = rng.normal(size=(len(self.values), len(self._loadings)))
        basis, triangle = np.linalg.qr(noise - noise.mean(axis=0))
        ranks = ndtr(basis * np.sign(triangle.diagonal()) @ self._loadings)
        numbers = [marginal(rank) for marginal, rank in zip(self._marginals, ranks.T, strict=True)]
        return np.column_stack([*numbers, *(rng.permutation(block) for block in self._blocks)])


def _is_discrete(distinct: Floats, column: Floats) -> bool:
    """Return whether `column` has few distinct values because they repeat, not because it is short."""
    return len(distinct) <= min(MAX_DISCRETE_VALUES, max(2, len(column) // 2))


def _estimate_rounding_step(column: Floats) -> Floats | float:
    """Return each tied value's distance to the next. Rounding leaves such gaps at any scale."""
    distinct, inverse, ties = np.unique(column, return_inverse=True, return_counts=True)
    if _is_discrete(distinct, column):
        return 0.0
    spacings = np.diff(distinct, prepend=-np.inf, append=np.inf)
    return (np.minimum(spacings[:-1], spacings[1:]) * (ties > 1))[inverse]


def _fit_unimodal_marginal(column: Floats) -> Callable[[Floats], Floats]:
    """Return the quantile function of the sorted column's unimodal density envelope."""
    distinct = np.unique(column)
    if _is_discrete(distinct, column):
        return lambda ranks: column[np.minimum((ranks * len(column)).astype(int), len(column) - 1)]
    # Bins narrow towards both ends, so that a long tail keeps its low density.
    shares = (1 - np.cos(np.linspace(0, np.pi, max(8, len(column) // ROWS_PER_BIN) + 1))) / 2
    edges = np.quantile(column, shares)
    widths = np.diff(edges) + np.diff(distinct).min()
    density = np.diff(shares) / widths
    envelope = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    mass = np.concatenate([[0], np.cumsum(envelope * widths)])
    return lambda ranks: np.interp(ranks * mass[-1], mass, edges)
