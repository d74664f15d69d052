import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_samples

from coterie.kernels.axes import compute_principal_axes
from coterie.kernels.points import build_points
from coterie.kernels.sampling import build_coresets
from coterie.kernels.silhouette import compute_silhouettes


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_silhouettes_equal_scikit_learns_with_copies_and_lone_rows(metric):
    values = np.random.default_rng(0).normal(size=(600, 2)).round(1)
    values[0] = 9
    points = build_points(values, metric)
    labellings = [(points.values[:, 0] > 0) + 1 * (points.values[:, 0] > 8), 1 * (points.values[:, 1] > 1)]
    (full_sample,) = build_coresets(points, [1000], 0)
    for labels, scores in zip(labellings, compute_silhouettes(points, full_sample, labellings), strict=True):
        expected = silhouette_samples(values, labels[points.inverse], metric=metric)
        np.testing.assert_allclose(scores[points.inverse], expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_a_coreset_keeps_a_small_distant_group_and_its_weight(seed):
    values = np.random.default_rng(seed).normal(size=(60_000, 4))
    values[:9] += 150
    (sample,) = build_coresets(build_points(values), [1000], seed)
    assert sample.weights[sample.indices < 9].sum() == pytest.approx(9, rel=0.2)
    assert sample.weights.sum() == pytest.approx(60_000, rel=0.1)


@pytest.mark.parametrize("shape", [(200, 6), (12, 90)])
def test_weighted_axes_equal_the_pca_of_repeated_rows(shape):
    rng = np.random.default_rng(0)
    values, counts = rng.normal(size=shape) * rng.uniform(1, 5, shape[1]), rng.integers(1, 4, shape[0])
    axes, reference = compute_principal_axes(values, counts, 3), PCA(3).fit(np.repeat(values, counts, axis=0))
    np.testing.assert_allclose(np.abs(axes.directions @ reference.components_.T), np.eye(3), atol=1e-6)
    np.testing.assert_allclose(axes.variances / axes.total_variance, reference.explained_variance_ratio_)
