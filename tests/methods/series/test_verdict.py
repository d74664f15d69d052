"""The verdict on series clusters: "none" for one random process, and not for planted shapes."""

import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.methods.series.base import get_series_methods
from tests.methods.series.samples import make_series


def draw_noise(series_count, step_count, seed):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(series_count, step_count))).add_prefix("t")


@pytest.mark.parametrize("method", get_series_methods())
@pytest.mark.parametrize("integration_order", range(3), ids=["white noise", "random walk", "integrated walk"])
@pytest.mark.parametrize(("series_count", "step_count", "seed"), [(60, 60, 1), (200, 24, 2)])
def test_one_random_process_has_no_groups(method, integration_order, series_count, step_count, seed):
    frame = draw_noise(series_count, step_count, seed)
    for _ in range(integration_order):
        frame = frame.cumsum(axis=1)
    assert coterie.cluster_series(frame, method, k=2).verdict == "none"


@pytest.mark.parametrize("scale", ["minmax", "centre", "none"])
@pytest.mark.parametrize("method", ["auto", "kshape"])
def test_random_walks_have_no_groups_under_any_scale(method, scale):
    walks = draw_noise(120, 30, 0).cumsum(axis=1)
    assert coterie.cluster_series(walks, method, k=2, scale=scale).verdict == "none"


@pytest.mark.parametrize("method", get_series_methods())
@pytest.mark.parametrize(("step_count", "seed"), [(15, 0), (80, 1)])
def test_planted_shapes_are_strong_groups(method, step_count, seed):
    assert coterie.cluster_series(make_series(step_count, seed), method, k=3).verdict == "strong"


@pytest.mark.parametrize("method", get_series_methods())
def test_opposite_trends_are_distinguished_from_random_walks(method):
    trends = np.outer(np.tile([1, -1], 40), np.linspace(0, 7, 40))
    assert coterie.cluster_series(draw_noise(80, 40, 0) + trends, method, k=2).verdict == "strong"


def test_store_sales_have_strong_groups(pytestconfig):
    assert coterie.cluster_series(pytestconfig.rootpath / "datasets/store_sales.csv").verdict == "strong"
