"""Detectors compared with independent implementations."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal, rankdata, skew, spearmanr
from sklearn.covariance import MinCovDet
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.neighbors import LocalOutlierFactor
from sklearn.svm import OneClassSVM

import coterie
from coterie.methods.anomaly.gaussians import (
    compute_conditionals,
    compute_mahalanobis_distances,
    fit_gaussians,
)

VALUES = np.random.default_rng(0).normal(size=(600, 3)) @ [[1, 0.6, 0], [0, 1, 0.5], [0, 0, 1]]


def compute_scores(method, values=VALUES, **options):
    return coterie.anomalies(values, method, scale="none", **options).scores


def test_lof_matches_sklearn():
    expected = -LocalOutlierFactor(20).fit(VALUES).negative_outlier_factor_
    np.testing.assert_allclose(compute_scores("lof"), expected, rtol=1e-7)


def test_isolation_forest_matches_sklearn():
    expected = -IsolationForest(n_estimators=300, random_state=0).fit(VALUES).score_samples(VALUES)
    np.testing.assert_allclose(compute_scores("iforest", trees=1000), expected, atol=0.03)


def test_ecod_matches_rank_formula():
    left, right = (-np.log(rankdata(side, "max", axis=0) / 600) for side in (VALUES, -VALUES))
    expected = np.max([left.sum(1), right.sum(1), np.where(skew(VALUES) < 0, left, right).sum(1)], axis=0)
    np.testing.assert_allclose(compute_scores("ecod"), expected)


def test_glosh_matches_hdbscan_library():
    from hdbscan import HDBSCAN

    # The library's min_samples leaves the row itself out.
    expected = HDBSCAN(24, 5, approx_min_span_tree=False).fit(VALUES).outlier_scores_
    # Edges of equal length may merge in either order.
    assert np.isclose(compute_scores("hdbscan", min_samples=6), expected).mean() > 0.99


def test_mahalanobis_matches_min_cov_det_under_contamination():
    values = VALUES + np.outer(np.arange(600) < 90, [4, -4, 4])
    expected = MinCovDet(random_state=0).fit(values).mahalanobis(values)
    assert spearmanr(compute_scores("mahalanobis", values), expected)[0] > 0.98


def test_one_class_svm_matches_sklearn():
    expected = -OneClassSVM(gamma=1 / VALUES.var(axis=0).sum()).fit(VALUES).score_samples(VALUES)
    assert spearmanr(compute_scores("ocsvm"), expected)[0] > 0.99


def test_mixture_density_and_contours_match_scipy():
    values = VALUES[:, :2] * [1, 50] + [10, 1000]
    result = coterie.anomalies(pd.DataFrame(values, columns=["length", "mass"]), "gmm")
    expected = -multivariate_normal(values.mean(axis=0), np.cov(values.T)).logpdf(values)
    assert spearmanr(result.scores, expected)[0] > 0.999
    contours = result.contours()
    y_index, x_index = np.unravel_index(contours.log_density.argmax(), contours.log_density.shape)
    assert (contours.x_title, contours.y_title) == ("length", "mass")
    np.testing.assert_allclose([contours.x[x_index], contours.y[y_index]], values.mean(axis=0), rtol=0.02)


def test_gaussian_gives_mahalanobis_distances_and_regression_residuals():
    gaussian = fit_gaussians(VALUES, np.zeros(600, int), np.full(3, 1e-6))
    offsets = VALUES - VALUES.mean(axis=0)
    squares = np.einsum("ij,jk,ik->i", offsets, np.linalg.inv(np.cov(VALUES.T)), offsets)
    np.testing.assert_allclose(compute_mahalanobis_distances(gaussian, VALUES), squares**0.5, rtol=0.02)
    residuals = offsets[:, 0] - offsets[:, 1:] @ np.linalg.lstsq(offsets[:, 1:], offsets[:, 0])[0]
    expected, deviations = compute_conditionals(gaussian, VALUES)
    np.testing.assert_allclose(VALUES[:, 0] - expected[:, 0], residuals, atol=0.03)
    np.testing.assert_allclose(deviations[:, 0], np.abs(residuals) / residuals.std(), atol=0.06)


def test_auc_and_average_precision_match_sklearn():
    frame = pd.DataFrame(VALUES, columns=list("abc")).assign(fraud=(VALUES[:, 0] > 1.5).astype(int))
    result = coterie.anomalies(frame, label="fraud")
    assert result.evaluate().auc == pytest.approx(roc_auc_score(frame["fraud"], result.scores))
    assert result.evaluate().average_precision == pytest.approx(
        average_precision_score(frame["fraud"], result.scores)
    )
    assert result.evaluate(0).auc == pytest.approx(1 - result.evaluate(1).auc)
