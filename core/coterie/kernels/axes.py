"""Principal axes of weighted rows."""

from dataclasses import dataclass, replace

import numpy as np

from coterie.arrays import Floats, Ints

# Up to this size, an eigendecomposition of the smaller cross-product is exact and quick.
MAX_DIRECT_SIZE = 1500
# With fewer columns than this, working in the rows' span saves too little.
MIN_SPAN_COLUMNS = 500
BLOCK_CELLS = 2_000_000


@dataclass(frozen=True)
class Axes:
    centre: Floats
    directions: Floats
    """One unit vector per row, by descending variance; all zeros past the rank of the data."""
    variances: Floats
    total_variance: float


def compute_principal_axes(
    values: Floats, weights: Floats | Ints, n_components: int, centred: bool = True
) -> Axes:
    """Compute the leading `n_components` principal axes of weighted rows.

    With `centred=False`, the axes pass through the origin and the variances are mean squares.
    """
    rows, dims = values.shape
    normalised_weights = weights / weights.sum()
    centre, sqrt_weights = (
        normalised_weights @ values if centred else np.zeros(dims),
        np.sqrt(normalised_weights)[:, None],
    )
    n_computed = min(n_components, rows, dims)
    if dims <= min(rows, MAX_DIRECT_SIZE):
        slices = [slice(start, start + BLOCK_CELLS // dims) for start in range(0, rows, BLOCK_CELLS // dims)]
        blocks = ((values[row_slice] - centre) * sqrt_weights[row_slice] for row_slice in slices)
        covariance = sum((block.T @ block for block in blocks), np.zeros((dims, dims)))
        variances, vectors = np.linalg.eigh(covariance)
        variances, directions, total = variances[::-1], vectors.T[::-1], np.trace(covariance)
    else:
        scaled = (values - centre) * sqrt_weights
        total = np.vdot(scaled, scaled)
        if rows <= MAX_DIRECT_SIZE:
            variances, vectors = np.linalg.eigh(scaled @ scaled.T)
            variances, directions = variances[::-1], vectors.T[::-1][:n_computed] @ scaled
        else:
            from sklearn.utils.extmath import randomized_svd

            _, singular, directions = randomized_svd(scaled, n_computed, random_state=0)
            variances = singular**2
    rank = int((variances[:n_computed] > variances[0] * 1e-14).sum())
    directions = directions[:rank] / np.linalg.norm(directions[:rank], axis=1, keepdims=True)
    # Make each axis' largest loading positive, so that signs are reproducible.
    directions *= np.sign(directions[np.arange(rank), np.abs(directions).argmax(axis=1)])[:, None]
    padding = (0, n_components - rank)
    return Axes(
        centre, np.pad(directions, (padding, (0, 0))), np.pad(variances[:rank], padding), float(total)
    )


def compute_row_span(values: Floats) -> Axes | None:
    """Return an orthonormal basis of the centred rows, or None unless the matrix is wide.

    With fewer rows than columns, a model can learn nothing outside this subspace.
    """
    if values.shape[1] <= max(len(values), MIN_SPAN_COLUMNS):
        return None
    axes = compute_principal_axes(values, np.ones(len(values)), len(values))
    rank = max(1, np.count_nonzero(axes.variances))
    return replace(axes, directions=axes.directions[:rank], variances=axes.variances[:rank])


def project_rows(values: Floats, centre: Floats, directions: Floats) -> Floats:
    step = max(1, BLOCK_CELLS // values.shape[1])
    starts = range(0, max(1, len(values)), step)
    return np.concatenate([(values[start : start + step] - centre) @ directions.T for start in starts])
