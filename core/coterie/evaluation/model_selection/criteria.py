"""The criteria by which candidate clusterings are compared. Higher is better; docs/auto.md explains each."""

from collections.abc import Sequence

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.kernels.axes import compute_principal_axes, project_rows
from coterie.kernels.points import Points
from coterie.kernels.sampling import Sample
from coterie.methods.clustering.k_path import compute_mean_silhouettes

# A boundary this dense has no density gap, and denser ones are no worse: small clusters are all boundary.
MAX_BOUNDARY_DENSITY = 0.6
# Boundaries with a lower mean density than this are clear enough to score on the detail criterion.
CLEAR_BOUNDARY_DENSITY = 0.2
# Cubing the adjusted Rand index makes only near-matches count towards the consensus.
CONSENSUS_POWER = 3
SILHOUETTE_ROWS, MIN_SILHOUETTE = 600, 0.01
# Cutting an even cloud or curve into parts gives a mean silhouette of up to about this.
CLEAR_SILHOUETTE = 0.5
GAUSSIAN_DIMS, ROWS_PER_GAUSSIAN_DIM, GAUSSIAN_RIDGE = 20, 10, 1e-3
# In nats a row. Candidates that are further behind the best are all equally unlikely.
MAX_LIKELIHOOD_DEFICIT = 3
# In standard deviations. Clusters that are farther apart are no better separated.
MAX_CENTRE_DISTANCE = 10


def compute_density_criteria(
    boundaries: Sequence[Floats], counts: Ints, entropies: Floats
) -> dict[str, Floats]:
    """Return the criteria that follow from the boundary density of each candidate's clusters."""
    highest = np.minimum([densities.max() for densities in boundaries], MAX_BOUNDARY_DENSITY)
    means = np.array([densities.mean() for densities in boundaries])
    return {
        "density_gap": -_find_best_finer(-highest, counts) - highest,
        "detail": np.maximum(0, 1 - means / CLEAR_BOUNDARY_DENSITY) * entropies,
    }


def compute_support_criteria(agreement: Floats, methods: Sequence[str], counts: Ints) -> dict[str, Floats]:
    """Return the criteria that follow from each candidate's agreement with those of the other methods."""
    names, codes = np.unique(methods, return_inverse=True)
    best_matches = np.column_stack([agreement[:, codes == code].max(axis=1) for code in range(len(names))])
    best_matches[np.arange(len(codes)), codes] = 0
    support = best_matches.sum(axis=1) / max(1, len(names) - 1)
    # Fine partitions of any cloud resemble each other, so their votes count for less.
    votes = (codes[:, None] != codes) / (counts * np.bincount(codes)[codes])
    consensus = (np.maximum(agreement, 0) ** CONSENSUS_POWER * votes).sum(axis=1) / votes.sum(axis=1)
    return {
        "support": support,
        "best_support": best_matches.max(axis=1),
        "consensus": consensus / max(consensus.max(), 1e-9),
    }


def compute_silhouette_scores(points: Points, labellings: Sequence[Ints]) -> Floats:
    """Return the mean silhouette of each labelling on a sample."""
    indices, weights = np.unique(points.sample_rows(SILHOUETTE_ROWS, 0), return_counts=True)
    sample_points = Points(
        points.values[indices], weights, np.repeat(np.arange(len(indices)), weights), points.metric
    )
    sample = Sample(np.arange(len(indices)), weights.astype(np.float64))
    return np.nan_to_num(
        compute_mean_silhouettes(sample_points, sample, [one[indices] for one in labellings])
    )


def compute_compactness_criteria(silhouettes: Floats, entropies: Floats) -> dict[str, Floats]:
    """Return the criteria that follow from each candidate's mean silhouette."""
    return {
        "silhouette": silhouettes / max(float(silhouettes.max()), MIN_SILHOUETTE),
        "compact_detail": np.maximum(0, silhouettes - CLEAR_SILHOUETTE) * entropies,
    }


def compute_gaussian_criteria(points: Points, labellings: Sequence[Ints]) -> dict[str, Floats]:
    """Return two criteria under a model of Gaussians with one covariance, which no rescaling changes."""
    size, weights = len(points), points.counts / points.rows
    axes = compute_principal_axes(
        points.values, weights, min(GAUSSIAN_DIMS, max(2, size // ROWS_PER_GAUSSIAN_DIM))
    )
    is_used = axes.variances > 1e-8 * axes.variances[0]
    values = project_rows(points.values, axes.centre, axes.directions[is_used]) / np.sqrt(
        axes.variances[is_used]
    )
    dims, likelihoods, separations = values.shape[1], [], []
    weighted_values, total = (values * weights[:, None]).ravel(), (1 + GAUSSIAN_RIDGE) * np.eye(dims)
    for labels in labellings:
        shares = np.bincount(labels, weights)
        sums = np.bincount((labels[:, None] * dims + np.arange(dims)).ravel(), weighted_values).reshape(
            -1, dims
        )
        centres = sums / shares[:, None]
        within = total - sums.T @ centres
        penalty = (len(shares) - 1) * dims / size
        likelihoods.append(-np.linalg.slogdet(within)[1] / 2 + shares @ np.log(shares) - penalty)
        products = centres @ np.linalg.solve(within, centres.T)
        squares = products.diagonal()[:, None] + products.diagonal() - 2 * products
        np.fill_diagonal(squares, np.inf)
        separations.append(shares @ np.log(np.sqrt(np.abs(squares.min(axis=1))) + 0.1))
    return {
        "likelihood": np.maximum(np.array(likelihoods) - max(likelihoods), -MAX_LIKELIHOOD_DEFICIT),
        "separation": np.minimum(separations, np.log(MAX_CENTRE_DISTANCE)),
    }


def _find_best_finer(scores: Floats, counts: Ints) -> Floats:
    """Return the best of `scores` among candidates with more clusters. The finest get their own score."""
    finer = np.where(counts[:, None] < counts, scores, -np.inf).max(axis=1)
    return np.where(np.isfinite(finer), finer, scores)
