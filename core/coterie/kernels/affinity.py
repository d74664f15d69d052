"""The affinity matrix of a neighbour graph, and its spectral embedding."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.kernels.neighbours import Neighbours

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_DENSE_SIZE = 400
# Factorising costs about rows x bandwidth x bandwidth. That is about 5 x rows x rows for points in a plane,
# where Lanczos is slowest, and far more in higher dimensions, where it is quick.
MAX_FACTORISATION_COST, MAX_COST_PER_ROW_PAIR = 4e9, 12
# Weakly joined parts give nearly equal eigenvalues, which Lanczos separates slowly. Where factorising is
# affordable, it takes over after MAX_RESTARTS.
STRICT_TOLERANCE, LOOSE_TOLERANCE, MAX_RESTARTS = 1e-11, 1e-9, 40


def compute_affinities(graph: Neighbours, k: int) -> csr_array:
    """Return symmetric Gaussian edge weights with local scaling (Zelnik-Manor and Perona 2004).

    An edge that only one endpoint lists has half weight.
    """
    from scipy.sparse import csr_array

    neighbour_indices, distances = graph.indices[:, :k], graph.get_distances(k)
    size, k = neighbour_indices.shape
    local_scale = np.maximum(distances.mean(axis=1), 1e-150)
    weights = np.exp(
        -np.minimum(distances / local_scale[:, None] * distances / local_scale[neighbour_indices], 12)
    )
    directed = csr_array(
        (weights.ravel(), neighbour_indices.flatten(), np.arange(size + 1) * k), (size, size)
    )
    return (directed + directed.T) / 2


def compute_laplacian_eigenpairs(weights: csr_array, n_components: int) -> tuple[Floats, Floats]:
    """Return the normalised Laplacian's lowest eigenvalues, and its eigenvectors as columns."""
    from scipy.sparse import diags_array, eye_array
    from scipy.sparse.csgraph import reverse_cuthill_mckee
    from scipy.sparse.linalg import LinearOperator, eigsh, splu

    size = weights.shape[0]
    degrees = weights.sum(axis=1)
    scale = diags_array(degrees**-0.5)
    laplacian = (eye_array(size) - scale @ weights @ scale).tocsr()
    if size <= max(MAX_DENSE_SIZE, 4 * n_components):
        eigenvalues, eigenvectors = np.linalg.eigh(laplacian.toarray())
        return eigenvalues[:n_components], eigenvectors[:, :n_components]
    permutation = np.argsort(reverse_cuthill_mckee(laplacian, symmetric_mode=True))
    bandwidths = permutation - np.minimum.reduceat(permutation[laplacian.indices], laplacian.indptr[:-1])
    initial_vector = np.random.default_rng(0).normal(size=size)
    cost = (bandwidths.astype(np.float64) ** 2).sum()
    run_lanczos = partial(_run_lanczos, laplacian, degrees, n_components, initial_vector)
    eigenpairs = None
    if cost > MAX_FACTORISATION_COST:
        eigenpairs = run_lanczos(LOOSE_TOLERANCE, None)
    elif cost > MAX_COST_PER_ROW_PAIR * size**2:
        eigenpairs = run_lanczos(STRICT_TOLERANCE, MAX_RESTARTS)
    if eigenpairs is None:
        shift = 1e-6
        shifted = (laplacian + shift * eye_array(size)).tocsc()
        factors = splu(shifted, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
        inverse = LinearOperator((size, size), factors.solve, dtype=np.float64)
        eigenpairs = eigsh(laplacian, n_components, sigma=-shift, OPinv=inverse, v0=initial_vector, tol=1e-8)
    eigenvalues, eigenvectors = eigenpairs
    order = np.argsort(eigenvalues)
    return eigenvalues[order], eigenvectors[:, order]


def _run_lanczos(
    laplacian: csr_array,
    degrees: Floats,
    n_components: int,
    initial_vector: Floats,
    tolerance: float,
    max_restarts: int | None,
) -> tuple[Floats, Floats] | None:
    """Return the lowest eigenpairs, in any order, or None if they do not converge.

    Lanczos finds a repeated eigenvalue only once. So the null space, which has one known vector for each
    connected component, is deflated.
    """
    from scipy.sparse.csgraph import connected_components
    from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, eigsh

    component_count, components = connected_components(laplacian, directed=False)
    null_entries = np.sqrt(degrees / np.bincount(components, degrees)[components])
    null_count = min(component_count, n_components)
    # Any basis will do. With too many components, a random one still tells them all apart.
    basis = np.linalg.qr(np.random.default_rng(0).normal(size=(component_count, null_count)))[0]
    null_vectors = null_entries[:, None] * basis[components]
    if null_count == n_components:
        return np.zeros(null_count), null_vectors

    def multiply_mirrored(vector: Floats) -> Floats:
        null_part = null_entries * np.bincount(components, null_entries * vector)[components]
        return 2 * (vector - null_part) - laplacian @ vector

    try:
        mirrored_values, vectors = eigsh(
            LinearOperator(laplacian.shape, multiply_mirrored, dtype=np.float64),
            n_components - null_count,
            which="LA",
            v0=initial_vector,
            ncv=3 * n_components + 20,
            maxiter=max_restarts,
            tol=tolerance,
        )
    except ArpackNoConvergence:
        return None
    return np.r_[np.zeros(null_count), 2 - mirrored_values], np.hstack([null_vectors, vectors])


def discretise_embedding(vectors: Floats) -> Ints:
    """Label the normalised rows by k-means, initialised by pivoted QR (Damle and others 2019)."""
    from scipy.linalg import qr

    from coterie.kernels.lloyd import run_lloyd
    from coterie.kernels.tiles import TiledRows

    directions = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300)
    pivots = qr(vectors.T, mode="r", pivoting=True)[1][: vectors.shape[1]]
    return run_lloyd(TiledRows(directions), directions[pivots], 1e-4).assignment.labels
