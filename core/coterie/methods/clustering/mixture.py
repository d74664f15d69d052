"""Expectation-maximisation for a Gaussian mixture on weighted rows (Dempster, Laird and Rubin 1977).

A Gaussian's log density is linear in the row's products and values, and so are the sums that the
maximisation needs. With those terms laid out once, each step is two matrix products.
"""

from dataclasses import dataclass

import numpy as np

from coterie.arrays import Floats

# The gain in mean log-likelihood under which a fit has converged.
TOLERANCE = 1e-4
MAX_ITERATIONS = 1000


@dataclass(frozen=True)
class Mixture:
    coefficients: Floats
    """One row per component; its product with `expand_terms` is the log of weight x density."""
    log_likelihood: float
    converged: bool


def expand_terms(values: Floats) -> Floats:
    """Return the sufficient statistics, one column per row: 1, its values, and their pairwise products."""
    extended = np.vstack([np.ones(len(values)), values.T])
    return np.vstack([extended[index] * extended[index:] for index in range(len(extended))])


def compute_responsibilities(log_joint: Floats) -> tuple[Floats, Floats]:
    """Return each component's posterior for each row, and each row's log density. Overwrites `log_joint`."""
    maximum = log_joint.max(axis=0)
    log_joint -= maximum
    # The floor keeps exp() off subnormal numbers, which are very slow.
    posteriors = np.exp(np.maximum(log_joint, -100, out=log_joint), out=log_joint)
    total = posteriors.sum(axis=0)
    posteriors /= total
    return posteriors, maximum + np.log(total)


def count_parameters(k: int, dims: int, covariance_type: str) -> int:
    full = dims * (dims + 1) // 2
    return (
        k
        - 1
        + k * dims
        + {"full": k * full, "tied": full, "diagonal": k * dims, "spherical": k}[covariance_type]
    )


def fit_mixture(
    expanded: Floats, weights: Floats, posteriors: Floats, covariance_type: str, floor: Floats
) -> Mixture:
    """Run EM from the initial `posteriors`. `floor` is added to every variance.

    Each component also gets one pseudo-observation with the initial pooled variance, so that none can reach
    an unbounded likelihood by collapsing onto a few rows.
    """
    dims = len(floor)
    upper, identity = np.triu_indices(dims + 1), np.eye(dims)
    # Tied components differ only in the linear terms, and need only the totals of the products.
    tied, totals = covariance_type == "tied", expanded @ weights
    used = expanded[: dims + 1] if tied else expanded
    first, second = upper[0][: len(used)], upper[1][: len(used)]
    moments = np.empty((len(posteriors), dims + 1, dims + 1))
    moments[:, upper[0], upper[1]] = moments[:, upper[1], upper[0]] = totals / len(posteriors)
    prior, previous = None, -np.inf
    for iteration in range(MAX_ITERATIONS):
        moments[:, first, second] = moments[:, second, first] = (posteriors * weights) @ used.T
        mass = np.maximum(moments[:, 0, 0], 1e-12)
        means = moments[:, 0, 1:] / mass[:, None]
        scatter = moments[:, 1:, 1:] - mass[:, None, None] * means[:, :, None] * means[:, None, :]
        pooled = scatter.sum(axis=0) / mass.sum()
        prior = pooled * identity if prior is None else prior
        covariances = pooled[None] if tied else (scatter + prior) / (mass[:, None, None] + 1)
        if covariance_type == "diagonal":
            covariances *= identity
        elif covariance_type == "spherical":
            covariances = np.trace(covariances, axis1=1, axis2=2)[:, None, None] / dims * identity
        coefficients = _build_quadratic_forms(mass / mass.sum(), means, covariances + floor * identity)[
            :, *upper
        ]
        posteriors, log_density = compute_responsibilities(coefficients[:, : len(used)] @ used)
        log_likelihood = float(
            (log_density @ weights + coefficients[0, len(used) :] @ totals[len(used) :]) / totals[0]
        )
        if log_likelihood - previous < TOLERANCE and iteration:
            return Mixture(coefficients, log_likelihood, True)
        previous = log_likelihood
    return Mixture(coefficients, previous, False)


def _build_quadratic_forms(weights: Floats, means: Floats, covariances: Floats) -> Floats:
    """Return each component's coefficients as an upper triangle. A single covariance is broadcast."""
    n_components, dims = means.shape
    precisions = np.linalg.inv(covariances)
    weighted_means = (precisions @ means[:, :, None])[:, :, 0]
    form = np.empty((n_components, dims + 1, dims + 1))
    form[:, 1:, 1:] = -precisions * (1 - np.eye(dims) / 2)
    form[:, 0, 1:] = weighted_means
    log_normaliser = np.linalg.slogdet(covariances)[1] + dims * np.log(2 * np.pi)
    form[:, 0, 0] = np.log(weights) - (log_normaliser + (weighted_means * means).sum(axis=1)) / 2
    return form


def compute_variance_floor(values: Floats) -> Floats:
    """Return each column's minimum variance: s x s / 12 if rounded to steps of s (Sheppard 1897)."""
    steps = np.diff(np.sort(values, axis=0), axis=0)
    resolution = np.where(steps > 0, steps, np.inf).min(axis=0, initial=np.inf)
    return np.where(np.isfinite(resolution), resolution**2 / 12, 0) + 1e-6
