"""Coordinates from the leading eigenvectors of a matrix of similarities."""

import numpy as np

from coterie.arrays import Floats


def compute_leading_eigenpairs(matrix: Floats, n_components: int) -> tuple[Floats, Floats]:
    """Return up to `n_components` positive eigenvalues, largest first, and their vectors as columns."""
    from scipy.linalg import eigh

    size = len(matrix)
    eigenvalues, vectors = eigh(matrix, subset_by_index=[max(0, size - n_components), size - 1])
    if len(eigenvalues) < min(n_components, size):
        # LAPACK's search for a subset can come back short where many eigenvalues are equal.
        eigenvalues, vectors = (part[..., -n_components:] for part in np.linalg.eigh(matrix))
    positive = np.flatnonzero(eigenvalues > max(0, eigenvalues[-1]) * 1e-10)[::-1]
    return eigenvalues[positive], normalise_signs(vectors[:, positive])


def normalise_signs(vectors: Floats) -> Floats:
    """Flip each column so that its largest entry is positive, which makes signs reproducible."""
    return vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])])


def compute_classical_scaling(squared_distances: Floats, pivots: slice | np.ndarray, dims: int) -> Floats:
    """Return coordinates from each row's squared distances to the `pivots` (de Silva and Tenenbaum 2003).

    With every row a pivot, this is Torgerson's method.
    """
    inner = squared_distances[pivots]
    means = inner.mean(axis=0)
    eigenvalues, vectors = compute_leading_eigenpairs(
        (means + means[:, None] - inner - means.mean()) / 2, dims
    )
    return (means - squared_distances) @ (vectors / (2 * np.sqrt(eigenvalues)))
