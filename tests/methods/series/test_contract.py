"""The contract of every series method."""

import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.methods.series.base import get_series_methods
from tests.methods.series.samples import make_series
from tests.methods.user_data import assert_user_data_declared, find_user_data


def fit_model_state(values, method_id, k):
    """Return the saved model's state, and the series as the method compares them."""
    result = coterie.cluster_series(pd.DataFrame(values).add_prefix("t"), method_id, k=k)
    prepared = np.array([result.get_series(row) for row in range(len(values))])
    return result.analysis.state["parts"]["series"]["model"]["state"], prepared


@pytest.mark.parametrize("method", get_series_methods().values(), ids=lambda method: method.id)
@pytest.mark.parametrize(("series_count", "k"), [(60, 3), (12, 10)], ids=["large", "singletons"])
def test_model_arrays_with_user_data_are_declared(method, series_count, k):
    values = np.random.default_rng(0).random((series_count, 16))
    assert_user_data_declared(method, *fit_model_state(values, method.id, k))


@pytest.mark.parametrize("method_id", get_series_methods())
def test_row_order_does_not_matter(method_id):
    frame = pd.DataFrame(np.random.default_rng(0).random((30, 12))).add_prefix("t")
    result, reversed_result = (
        coterie.cluster_series(one, method_id, k=3, max_k=3) for one in (frame, frame[::-1])
    )
    assert (result.labels == reversed_result.labels[::-1]).all()
    assert result.names == reversed_result.names
    assert result.assessment == reversed_result.assessment


def test_default_method_stores_series_as_landmarks():
    assert "landmarks" in find_user_data(*fit_model_state(make_series().to_numpy(), "auto", 3))


def test_saving_the_default_clustering_returns_the_privacy_notice(tmp_path):
    notices = coterie.cluster_series(make_series(), k=3).save(path := tmp_path / "shapes.coterie")
    (notice,) = [notice for notice in notices if notice.code == "holds-rows"]
    assert "45 of your 45" in notice
    assert notice in coterie.load(path).notices
