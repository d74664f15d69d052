"""The reducers that scikit-learn also has, each against scikit-learn's, on generated data."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from sklearn import datasets, decomposition, manifold, random_projection
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import calinski_harabasz_score
from sklearn.neural_network import BernoulliRBM

import coterie
from benchmarks.harness import Rows, build_comparison_row, generate_mixture, measure_time

WARM_UP_ROWS, SCORED_ROWS = 150, 2000


@dataclass(frozen=True)
class Comparison:
    method: str
    values: np.ndarray
    estimator: Any
    """scikit-learn's, whose `n_components` Coterie gets as `dims`."""
    metric_name: str
    score: Callable[[np.ndarray, np.ndarray], float]
    """Takes the values and their coordinates."""
    options: dict[str, Any] = field(default_factory=dict)
    classes: np.ndarray | None = None

    def run_coterie(self, row_count: int) -> np.ndarray:
        table, options = self.values[:row_count], self.options
        if self.classes is not None:
            table = pd.DataFrame(table).add_prefix("x").assign(kind=self.classes[:row_count])
            options = options | {"label": "kind"}
        dims = self.estimator.n_components
        return coterie.reduce(table, self.method, dims, scale="none", **options).coordinates

    def run_peer(self, row_count: int) -> np.ndarray:
        classes = None if self.classes is None else self.classes[:row_count]
        with warnings.catch_warnings(action="ignore"):
            return self.estimator.fit_transform(self.values[:row_count], classes)


def compute_explained_variance(values: np.ndarray, coordinates: np.ndarray) -> float:
    """Return the share of variance that the best linear map from `coordinates` recovers."""
    centred, inputs = values - values.mean(axis=0), coordinates - coordinates.mean(axis=0)
    residuals = centred - inputs @ np.linalg.lstsq(inputs, centred)[0]
    return float(1 - np.square(residuals).sum() / np.square(centred).sum())


def compute_stress(values: np.ndarray, coordinates: np.ndarray) -> float:
    """Return the root mean square error of pairwise distances, relative to the distances themselves."""
    original, mapped = pdist(values[:SCORED_ROWS]), pdist(coordinates[:SCORED_ROWS])
    return float(np.linalg.norm(original - mapped) / np.linalg.norm(original))


def compute_trustworthiness(values: np.ndarray, coordinates: np.ndarray) -> float:
    return manifold.trustworthiness(values[:SCORED_ROWS], coordinates[:SCORED_ROWS], n_neighbors=10)


def compute_source_correlation(sources: np.ndarray, values: np.ndarray, coordinates: np.ndarray) -> float:
    """Return each true source's highest absolute correlation with a component, averaged."""
    count = sources.shape[1]
    return float(np.abs(np.corrcoef(sources.T, coordinates.T)[:count, count:]).max(axis=1).mean())


def build_comparisons(size_factor: float) -> Iterator[Comparison]:
    """Yield each pair with equal settings. The row counts are what scikit-learn fits in seconds."""
    rng = np.random.default_rng(0)

    def scale_rows(row_count: int) -> int:
        return max(2 * WARM_UP_ROWS, int(row_count * size_factor))

    variance = ("explained variance", compute_explained_variance)
    stress = ("stress (lower is better)", compute_stress)
    trust = ("trustworthiness", compute_trustworthiness)

    wide = generate_mixture(scale_rows(50_000), 200)
    yield Comparison("pca", wide, decomposition.PCA(10, random_state=0), *variance)
    yield Comparison("svd", wide, decomposition.TruncatedSVD(10, random_state=0), *variance)
    gaussian = random_projection.GaussianRandomProjection(50, random_state=0)
    yield Comparison("gaussian_projection", wide, gaussian, *stress)
    sparse = random_projection.SparseRandomProjection(50, random_state=0)
    yield Comparison("sparse_projection", wide, sparse, *stress)

    sources = rng.laplace(size=(scale_rows(200_000), 10))
    recovery = ("source correlation", partial(compute_source_correlation, sources))
    mixed = sources @ rng.normal(size=(10, 20)) + rng.normal(0, 0.1, (len(sources), 20))
    yield Comparison("ica", mixed, decomposition.FastICA(10, random_state=0), *recovery)

    blobs, classes = datasets.make_blobs(scale_rows(100_000), 50, centers=8, cluster_std=12, random_state=0)
    separation = ("Calinski-Harabasz", lambda _, coordinates: calinski_harabasz_score(coordinates, classes))
    yield Comparison("lda", blobs, LinearDiscriminantAnalysis(n_components=2), *separation, classes=classes)

    roll = datasets.make_swiss_roll(scale_rows(5000), noise=0.05, random_state=0)[0]
    yield Comparison("isomap", roll, manifold.Isomap(n_neighbors=10), *trust, {"n_neighbors": 10})
    lle = manifold.LocallyLinearEmbedding(n_neighbors=12, random_state=0)
    yield Comparison("lle", roll, lle, *trust, {"n_neighbors": 12})

    clusters = generate_mixture(scale_rows(5000))
    kernel = {"kernel": "rbf", "gamma": 0.005}
    kernel_pca = decomposition.KernelPCA(2, eigen_solver="arpack", random_state=0, **kernel)
    yield Comparison("kernel_pca", clusters, kernel_pca, *trust, kernel)
    mds = manifold.MDS(2, init="classical_mds", n_init=1, random_state=0)
    yield Comparison("mds", clusters[: scale_rows(2000)], mds, *stress)

    # Both sides encode by orthogonal matching pursuit; scikit-learn's does not centre the rows itself.
    codes = rng.normal(size=(scale_rows(20_000), 32))
    codes *= rng.permuted(np.broadcast_to(np.arange(32) < 4, codes.shape), axis=1)
    signals = codes @ rng.normal(size=(32, 64)) / 8 + rng.normal(0, 0.02, (len(codes), 64))
    dictionary = decomposition.MiniBatchDictionaryLearning(32, transform_n_nonzero_coefs=4, random_state=0)
    yield Comparison("dictionary", signals - signals.mean(axis=0), dictionary, *variance, {"atoms_a_row": 4})

    # scikit-learn's visible units are Bernoulli and Coterie's Gaussian, so the values lie between 0 and 1.
    pixels = 1 / (1 + np.exp(-generate_mixture(scale_rows(20_000), 64)))
    yield Comparison("rbm", pixels, BernoulliRBM(16, random_state=0), *variance)


def compare_library_reducers(data_directory: Path | None, size_factor: float = 1.0) -> Rows:
    """Time each pair warm. Coterie's time includes preparing the table."""
    for pair in build_comparisons(size_factor):
        row_count, column_count = pair.values.shape
        pair.run_coterie(WARM_UP_ROWS)
        pair.run_peer(WARM_UP_ROWS)
        seconds, coordinates = measure_time(partial(pair.run_coterie, row_count))
        peer_seconds, peer_coordinates = measure_time(partial(pair.run_peer, row_count))
        score, peer_score = (pair.score(pair.values, result) for result in (coordinates, peer_coordinates))
        yield build_comparison_row(
            f"{pair.method}, {row_count:,} x {column_count} to {pair.estimator.n_components}",
            seconds,
            type(pair.estimator).__name__,
            peer_seconds,
            note=f"{pair.metric_name} {score:.4g} against {peer_score:.4g}",
        )
