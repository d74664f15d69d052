"""A rough clustering to show while the automatic choice runs. It calls no numba kernel."""

import warnings
from importlib import import_module

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.evaluation.agreement import compute_entropy
from coterie.kernels.points import Points
from coterie.kernels.sampling import Sample
from coterie.methods.clustering.k_path import compute_mean_silhouettes

MAX_K = 10
# The silhouette alone prefers a few outliers against all other rows, whose entropy is near 0.
ENTROPY_POWER = 0.25


def import_libraries() -> None:
    """Import what `find_provisional_labels` needs, for a caller that has idle time before it."""
    for name in ("scipy.cluster.vq", "scipy.sparse"):
        import_module(name)


def find_provisional_labels(values: Floats, sample: Ints, k: int | None = None) -> Ints:
    """Return k-means labels for `values`, by descending cluster size, from centres fitted on `sample`.

    Without `k`, the count up to `MAX_K` is chosen by silhouette and entropy on `sample`.
    """
    from scipy.cluster.vq import kmeans2, vq

    sample_values, rng = values[sample], np.random.default_rng(0)
    distinct_count = len(np.unique(sample_values, axis=0))
    ks = sorted({min(count, distinct_count) for count in ([k] if k else range(2, MAX_K + 1))})
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        fits = [kmeans2(sample_values, count, minit="++", rng=rng) for count in ks]
    indices, ones = np.arange(len(sample)), np.ones(len(sample), int)
    silhouettes = compute_mean_silhouettes(
        Points(sample_values, ones, indices), Sample(indices, ones * 1.0), [labels for _, labels in fits]
    )
    entropies = np.array([compute_entropy(np.bincount(labels)) for _, labels in fits])
    labels = vq(values, fits[np.nan_to_num(silhouettes * entropies**ENTROPY_POWER, nan=-1).argmax()][0])[0]
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
