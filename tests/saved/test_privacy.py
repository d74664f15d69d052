"""Saving an analysis returns a notice when the file holds the user's rows or values."""

import numpy as np
import pytest

import coterie


def list_notice_codes(result, directory):
    return [notice.code for notice in result.save(directory / "saved.coterie", ids=False)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["holds-rows"]),
        ({"method": "ecod"}, ["holds-values"]),
        ({"method": "iforest"}, []),
        ({"method": "iforest", "within": "city"}, ["holds-values"]),
        ({"method": "pca"}, []),
        ({"method": "iforest", "missing": "neighbours"}, ["holds-rows"]),
        ({"method": "iforest", "reduce": "kernel_pca"}, ["holds-rows"]),
    ],
)
def test_detector_notice_matches_the_stored_data(options, expected, make_shoppers, tmp_path):
    assert list_notice_codes(coterie.anomalies(make_shoppers(100), **options), tmp_path) == expected


def test_single_row_reconstruction_model_gives_the_row_notice(tmp_path):
    values = np.vstack([np.ones((300, 3)), np.random.default_rng(0).normal(9, 1, (10, 3))])
    assert list_notice_codes(coterie.anomalies(values, "pca"), tmp_path) == ["holds-rows"]


@pytest.mark.parametrize(("kind", "expected"), [("centres", ["holds-rows"]), ("pca", [])])
def test_learned_features_notice_matches_the_stored_data(kind, expected, make_shoppers, tmp_path):
    result = coterie.label(make_shoppers(100)).learned_features(kind)
    assert list_notice_codes(result, tmp_path) == expected


def test_labelling_gives_the_row_notice(make_shoppers, tmp_path):
    result = coterie.label(make_shoppers(100), given={0: "a", 1: "b"})
    assert list_notice_codes(result, tmp_path) == ["holds-rows"]


@pytest.mark.parametrize(("outlier", "expected"), [(0, []), (1000, ["holds-rows"])])
def test_centre_of_a_single_row_gives_the_row_notice(outlier, expected, tmp_path):
    values = np.random.default_rng(0).normal(size=(100, 2))
    values[0] += outlier
    assert list_notice_codes(coterie.cluster(values, "kmeans", k=3, scale="none"), tmp_path) == expected
