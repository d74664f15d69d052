"""Gaussians fitted to groups of rows, and a row's distance to the nearest.

Each keeps its principal axes and one residual variance for all other directions (Tipping and Bishop 1999), so
it is cheap for any number of columns and can be fitted on fewer rows than columns.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from coterie.arrays import Floats, Ints, State
from coterie.kernels.axes import compute_principal_axes
from coterie.kernels.points import Points, build_points
from coterie.methods.anomaly.reference import compute_typical_variance, get_indicator_mask

MAX_AXES = 128
ROWS_PER_AXIS = 5
"""With fewer, a Gaussian overfits its training rows, and all other rows get large distances."""
VARIANCE_FLOOR, INDICATOR_FLOOR = 0.02, 0.1
"""The minimum variance in any direction, as a fraction of a typical column's. The second puts a level that is
absent from a group about three standard deviations away.
"""
POINT_MASS_FLOOR = 0.25
MIN_GROUP_ROWS = 3
REFIT_COUNT, MAX_REFIT_DIMS = 5, 32
MIN_COMPONENT_FRACTION = 0.02
"""k-means gives a tight group of anomalies its own cluster, which must not become a component."""


def compute_variance_floors(
    rows: Floats,
    points: Points,
    floor: float = VARIANCE_FLOOR,
    indicator_floor: float = INDICATOR_FLOOR,
    point_mass_floor: float = POINT_MASS_FLOOR,
) -> Floats:
    """Return the variance floor of each feature."""
    is_indicator = get_indicator_mask(points)
    floors = compute_typical_variance(rows, points) * np.where(is_indicator, indicator_floor, floor)
    # A column with a point mass, such as a discount, has zero variance in most groups.
    has_point_mass = ~is_indicator & (np.mean(rows == np.median(rows, axis=0), axis=0) > 0.5)
    # A group may have a single value of a count or a rating, and the adjacent value is no outlier.
    differences = np.diff(np.sort(rows, axis=0), axis=0)
    resolution = np.where(differences > 0, differences, np.inf).min(axis=0, initial=np.inf)
    resolution_floors = np.where(is_indicator | has_point_mass | np.isinf(resolution), 0, resolution / 2) ** 2
    return np.maximum(floors, resolution_floors) + has_point_mass * rows.var(axis=0) * point_mass_floor


def partition_rows(rows: Floats, max_count: int, seed: int) -> Ints:
    """Return k-means labels for at most `max_count` clusters, fewer if `rows` cannot support that many."""
    from coterie.kernels.lloyd import run_restarts
    from coterie.kernels.tiles import TiledRows

    k = min(max_count, len(rows) // (3 * rows.shape[1] + 20), len(build_points(rows)))
    if k < 2:
        return np.zeros(len(rows), np.int64)
    return run_restarts(TiledRows(rows), k, 1, 1e-3, np.random.default_rng([seed, max_count]))[
        0
    ].assignment.labels


def select_gaussians(rows: Floats, floors: Floats, max_count: int, seed: int) -> State:
    """Fit 1, 2, 4, ... Gaussians, and return those with the best integrated classification likelihood.

    See Biernacki, Celeux and Govaert (2000). Splitting one Gaussian would make its own tails anomalous.
    """
    candidates = {}
    for count in 2 ** np.arange(max_count.bit_length()):
        labels = partition_rows(rows, int(count), seed)
        # Assigning each row to its most likely Gaussian moves the boundaries to where clusters end.
        for _ in range(REFIT_COUNT if labels.any() and rows.shape[1] <= MAX_REFIT_DIMS else 1):
            is_kept = np.bincount(labels)[labels] >= MIN_COMPONENT_FRACTION * len(rows)
            gaussians = fit_gaussians(rows[is_kept], labels[is_kept], floors)
            log_densities = (
                gaussians["log_weights"][:, None]
                - np.array(
                    [
                        _compute_squared_distances(*component)
                        for component in _iterate_components(gaussians, rows)
                    ]
                )
                / 2
            )
            labels = log_densities.argmax(axis=0)
        # The lowest likelihoods are clipped, or one group of anomalies would decide the count.
        per_row = log_densities.max(axis=0)
        likelihood = np.maximum(per_row, np.quantile(per_row, MIN_COMPONENT_FRACTION)).sum()
        parameter_count = gaussians["centres"].size + np.count_nonzero(gaussians["pulls"]) / 2
        candidates[likelihood - parameter_count * np.log(len(rows)) / 2] = gaussians
        if len(candidates) > 2 and max(candidates) > max(list(candidates)[-2:]):
            break
    return candidates[max(candidates)]


def fit_gaussians(rows: Floats, labels: Ints, floors: Floats) -> State:
    """Fit one Gaussian per label. `floors` are added to the variances, feature by feature."""
    unit, dims = np.sqrt(floors), rows.shape[1]
    distinct_labels, sizes = np.unique(labels, return_counts=True)
    groups = [
        rows[labels == label] / unit
        for label in distinct_labels[sizes >= min(MIN_GROUP_ROWS, int(sizes.max()))]
    ]
    axis_counts = [min(dims, MAX_AXES, max(1, len(group) // ROWS_PER_AXIS)) for group in groups]
    centres, residual_variances = np.empty((len(groups), dims)), np.empty(len(groups))
    factors, log_weights = np.zeros((len(groups), max(axis_counts), dims)), np.empty(len(groups))
    for index, (group, axis_count) in enumerate(zip(groups, axis_counts, strict=True)):
        axes = compute_principal_axes(group, np.ones(len(group)), axis_count)
        residual_variance = 1 + max(0, float(axes.total_variance - axes.variances.sum())) / max(
            1, dims - axis_count
        )
        # A small sample underestimates the smallest eigenvalues (Marchenko and Pastur 1967).
        correction = np.median(axes.variances) * dims / len(group) if axis_count == dims else 0
        residual_variance += correction
        variances = np.maximum(axes.variances + 1 + correction, residual_variance)
        centres[index], residual_variances[index] = axes.centre, residual_variance
        factors[index, :axis_count] = axes.directions * np.sqrt(1 - residual_variance / variances)[:, None]
        log_determinant = np.log(variances).sum() + (dims - axis_count) * np.log(residual_variance)
        log_weights[index] = np.log(len(group) / len(rows)) - log_determinant / 2
    # A Gaussian's precision matrix is (I - factors.T @ factors) / residual_variance.
    return {
        "unit": unit,
        "centres": centres,
        "pulls": factors,
        "rests": residual_variances,
        "log_weights": log_weights,
    }


def compute_mahalanobis_distances(gaussians: State, values: Floats) -> Floats:
    """Return the Mahalanobis distance to the nearest Gaussian."""
    min_squares = np.full(len(values), np.inf)
    for component in _iterate_components(gaussians, values):
        np.minimum(min_squares, _compute_squared_distances(*component), out=min_squares)
    return np.sqrt(np.maximum(min_squares, 0))


def compute_conditionals(
    gaussians: State, values: Floats, blocks: Sequence[Ints] = ()
) -> tuple[Floats, Floats]:
    """Return each cell's expected value given the rest of its row, and its conditional deviation.

    Deviations are in standard deviations. The features of each of `blocks` are scored jointly.
    """
    log_total, log_total_at_mode = np.full(len(values), -np.inf), np.full(values.shape, -np.inf)
    best, expected = log_total_at_mode.copy(), values.copy()
    for (offsets, factors, residual_variance), log_weight in zip(
        _iterate_components(gaussians, values), gaussians["log_weights"], strict=True
    ):
        gradients = (offsets - offsets @ factors.T @ factors) / residual_variance
        precisions = np.maximum(1 - (factors**2).sum(axis=0), 1e-12) / residual_variance
        gains = gradients**2 / precisions
        for block in blocks:
            block_precision = (
                np.eye(len(block)) - factors[:, block].T @ factors[:, block]
            ) / residual_variance
            gains[:, block] = (
                gradients[:, block] @ np.linalg.inv(block_precision) * gradients[:, block]
            ).sum(1, keepdims=True)
        log_density = log_weight - np.einsum("ij,ij->i", offsets, gradients) / 2
        # The log density that the row would have with this cell at its conditional mode.
        log_density_at_mode = log_density[:, None] + gains / 2
        np.copyto(
            expected, values - gradients / precisions * gaussians["unit"], where=log_density_at_mode > best
        )
        best = np.maximum(best, log_density_at_mode)
        log_total, log_total_at_mode = (
            np.logaddexp(log_total, log_density),
            np.logaddexp(log_total_at_mode, log_density_at_mode),
        )
    return expected, np.sqrt(2 * np.maximum(log_total_at_mode - log_total[:, None], 0))


def _compute_squared_distances(offsets: Floats, factors: Floats, residual_variance: float) -> Floats:
    projections = offsets @ factors.T
    return (
        np.einsum("ij,ij->i", offsets, offsets) - np.einsum("ij,ij->i", projections, projections)
    ) / residual_variance


def _iterate_components(gaussians: State, values: Floats) -> Iterator[tuple[Floats, Floats, float]]:
    scaled = values / gaussians["unit"]
    for centre, factors, residual_variance in zip(
        gaussians["centres"], gaussians["pulls"], gaussians["rests"], strict=True
    ):
        yield scaled - centre, factors, residual_variance
