"""Expectation-maximisation for a mixture of independent items (Lazarsfeld and Henry 1968; Goodman 1974).

A discrete item has a probability for each level, and a continuous one is Gaussian. Values are NaN where
they are missing, and then add nothing to a row's likelihood. The log density is linear in the terms of
`expand_items`, so each step is two matrix products.
"""

from typing import TypedDict

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.methods.clustering.mixture import (
    MAX_ITERATIONS,
    Mixture,
    compute_responsibilities,
    compute_variance_floor,
)

# A number column with at most this many values is ordinal, if its rows are this many times more.
MAX_ORDINAL_LEVELS, MIN_ROWS_PER_LEVEL = 11, 3
# The gain in mean log-likelihood under which a fit has converged.
TOLERANCE = 1e-5


class Items(TypedDict):
    """A level is the interval (`lows`, `highs`] of one feature.

    The arrays up to `highs` have one entry per level.
    """

    level_items: Ints
    level_features: Ints
    level_values: Floats
    lows: Floats
    highs: Floats
    continuous: Ints
    """The features that are Gaussian."""
    centres: Floats
    spreads: Floats


def find_items(values: Floats, counts: Ints, categories: tuple[Ints, ...]) -> Items:
    """Classify the features of `values`. `categories` lists the one-hot features of each category."""
    one_hot = {int(feature): int(group[0]) for group in categories if len(group) > 1 for feature in group}
    binary = {int(group[0]) for group in categories if len(group) == 1}
    levels: list[tuple[float, ...]] = []
    continuous = []
    for feature, column in enumerate(values.T):
        distinct = np.unique(column[~np.isnan(column)])
        if feature in one_hot:
            levels += [(one_hot[feature], feature, top, top / 2, np.inf) for top in distinct[-1:] if top > 0]
        elif feature in binary or len(distinct) <= min(MAX_ORDINAL_LEVELS, counts.sum() / MIN_ROWS_PER_LEVEL):
            edges = [-np.inf, *(distinct[1:] + distinct[:-1]) / 2, np.inf]
            levels += [(feature, feature, value, *edges[i : i + 2]) for i, value in enumerate(distinct)]
        else:
            continuous.append(feature)
    items, features, level_values, lows, highs = np.array(levels).reshape(-1, 5).T
    centres, spreads = np.nanmean(values[:, continuous], axis=0), np.nanstd(values[:, continuous], axis=0)
    return Items(
        level_items=np.unique(items, return_inverse=True)[1],
        level_features=features.astype(np.intp),
        level_values=level_values.copy(),
        lows=lows.copy(),
        highs=highs.copy(),
        continuous=np.array(continuous, np.intp),
        centres=centres,
        spreads=np.where(spreads > 0, spreads, 1),
    )


def expand_items(items: Items, values: Floats) -> Floats:
    """Return the sufficient statistics, one column per row.

    They are 1, an indicator for each level, and for the continuous items: whether each is observed, its
    standard score, and the square of that.
    """
    discrete = values[:, items["level_features"]]
    scores = (values[:, items["continuous"]] - items["centres"]) / items["spreads"]
    is_observed, scores = ~np.isnan(scores), np.clip(np.nan_to_num(scores), -1e100, 1e100)
    indicators = (discrete > items["lows"]) & (discrete <= items["highs"])
    return np.vstack([np.ones(len(values)), indicators.T, is_observed.T, scores.T, scores.T**2])


def count_class_parameters(items: Items) -> int:
    """Return the number of free parameters of one class, without its weight."""
    return len(items["level_items"]) - len(np.unique(items["level_items"])) + 2 * len(items["continuous"])


class ItemMixtureFitter:
    """Fits mixtures to one set of weighted rows.

    Each item gets one pseudo-observation, shared among the classes for a discrete item, so that no
    probability or variance reaches zero.
    """

    def __init__(self, items: Items, values: Floats, weights: Floats) -> None:
        self.terms, self._weights, self._level_items = (
            expand_items(items, values),
            weights,
            items["level_items"],
        )
        self._splits = np.cumsum([1, len(self._level_items), *[len(items["continuous"])] * 2])
        self._marginals = self._normalise_levels((self.terms[1 : self._splits[1]] @ weights)[None] + 1e-9)
        self._floor = compute_variance_floor(self.terms[self._splits[2] : self._splits[3]].T)

    def fit_best(self, starts: list[Floats], short_run_iterations: int) -> Mixture:
        """Run EM briefly from each of `starts`, and to convergence from the best."""
        if len(starts) > 1:
            starts = [max(starts, key=lambda start: self._run_em(start, short_run_iterations).log_likelihood)]
        return self._run_em(starts[0], MAX_ITERATIONS)

    def _run_em(self, posteriors: Floats, max_iterations: int) -> Mixture:
        """Run EM from the initial `posteriors`, which have one row per class."""
        prior_variances, previous = None, -np.inf
        for _ in range(max_iterations):
            mass, level_mass, observed, sums, squares = np.split(
                (posteriors * self._weights) @ self.terms.T, self._splits, axis=1
            )
            means = sums / np.maximum(observed, 1e-12)
            scatter = np.maximum(squares - sums * means, 0)
            if prior_variances is None:
                prior_variances = scatter.sum(axis=0) / np.maximum(observed.sum(axis=0), 1e-12)
            variances = (scatter + prior_variances) / (observed + 1) + self._floor
            coefficients = np.hstack(
                [
                    np.log(np.maximum(mass, 1e-12) / mass.sum()),
                    np.log(self._normalise_levels(level_mass + self._marginals / len(mass))),
                    -(np.log(2 * np.pi * variances) + means**2 / variances) / 2,
                    means / variances,
                    -0.5 / variances,
                ]
            )
            posteriors, log_density = compute_responsibilities(coefficients @ self.terms)
            log_likelihood = float(np.average(log_density, weights=self._weights))
            if converged := log_likelihood - previous < TOLERANCE:
                break
            previous = log_likelihood
        return Mixture(coefficients, log_likelihood, converged)

    def _normalise_levels(self, level_mass: Floats) -> Floats:
        indices = self._level_items + len(self._level_items) * np.arange(len(level_mass))[:, None]
        return level_mass / np.bincount(indices.ravel(), level_mass.ravel())[indices]
