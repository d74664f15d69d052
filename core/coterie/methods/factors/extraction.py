"""Factor loadings by minimum residuals (Harman and Jones 1966), and their rotation."""

import numpy as np
import scipy

from coterie.arrays import Floats

MIN_UNIQUENESS = 0.005
MAX_ITERATIONS, TOLERANCE = 1000, 1e-6


def extract_loadings(correlations: Floats, count: int) -> Floats:
    """Return unrotated loadings of shape (items, count)."""

    def compute_loadings(uniquenesses: Floats) -> Floats:
        eigenvalues, vectors = np.linalg.eigh(correlations - np.diag(uniquenesses))
        return vectors[:, : -count - 1 : -1] * np.sqrt(eigenvalues[: -count - 1 : -1].clip(0))

    def compute_loss(uniquenesses: Floats) -> tuple[float, Floats]:
        loadings = compute_loadings(uniquenesses)
        residuals = correlations - np.diag(uniquenesses) - loadings @ loadings.T
        return float(np.square(residuals).sum()), -2 * np.diag(residuals)

    start = (1 / np.diag(np.linalg.inv(correlations))).clip(MIN_UNIQUENESS, 1)
    bounds, options = [(MIN_UNIQUENESS, 1)] * len(start), {"ftol": 1e-13, "gtol": 1e-8}
    return compute_loadings(
        scipy.optimize.minimize(compute_loss, start, jac=True, bounds=bounds, options=options).x
    )


def rotate_varimax(loadings: Floats) -> Floats:
    """Return the varimax rotation, with Kaiser's normalisation."""
    normalised = loadings / np.linalg.norm(loadings, axis=1, keepdims=True).clip(1e-12)
    rotation = np.eye(loadings.shape[1])
    for _ in range(MAX_ITERATIONS):
        rotated = normalised @ rotation
        left, _, right = np.linalg.svd(
            normalised.T @ (rotated**3 - rotated * np.square(rotated).mean(axis=0))
        )
        rotation, previous = left @ right, rotation
        if np.abs(rotation - previous).max() < TOLERANCE:
            break
    return loadings @ rotation


def rotate_oblimin(loadings: Floats) -> tuple[Floats, Floats]:
    """Return the pattern loadings and the factors' correlations under direct quartimin, from varimax."""
    start, count = rotate_varimax(loadings), loadings.shape[1]

    def compute_loss(flat: Floats) -> tuple[float, Floats]:
        lengths = np.linalg.norm(axes := flat.reshape(count, count), axis=0)
        inverse = np.linalg.inv(axes := axes / lengths)
        squares = np.square(pattern := start @ inverse.T)
        others = squares.sum(axis=1, keepdims=True) - squares
        gradient = -(pattern.T @ (pattern * others) @ inverse).T
        return float((squares * others).sum() / 4), (
            (gradient - axes * (axes * gradient).sum(axis=0)) / lengths
        ).ravel()

    options = {"ftol": 1e-14, "gtol": 1e-9}
    axes = scipy.optimize.minimize(
        compute_loss, np.eye(count).ravel(), jac=True, method="L-BFGS-B", options=options
    ).x
    axes = axes.reshape(count, count) / np.linalg.norm(axes.reshape(count, count), axis=0)
    return start @ np.linalg.inv(axes).T, axes.T @ axes


def fit_factors(correlations: Floats, count: int, rotation: str) -> tuple[Floats, Floats]:
    """Return loadings and factor correlations. The largest factor comes first, and most of its items rise."""
    loadings = extract_loadings(correlations, count)
    between: Floats = np.eye(count)
    if rotation == "oblimin":
        loadings, between = rotate_oblimin(loadings)
    elif rotation == "varimax":
        loadings = rotate_varimax(loadings)
    is_main = np.abs(loadings) == np.abs(loadings).max(axis=1, keepdims=True)
    balance = (np.sign(loadings) * is_main).sum(axis=0) + loadings.sum(axis=0) / (2 * len(loadings))
    signs, order = (
        np.where(balance < 0, -1, 1),
        np.argsort(-compute_variances(loadings, between), kind="stable"),
    )
    return (loadings * signs)[:, order], (between * np.outer(signs, signs))[np.ix_(order, order)]


def compute_variances(loadings: Floats, between: Floats) -> Floats:
    """Return the variance that each factor accounts for, in items."""
    return np.diag(between @ loadings.T @ loadings)
