"""The contract that every detector satisfies."""

import json

import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.methods.anomaly.base import get_detectors
from coterie.methods.anomaly.model import score_table
from tests.methods.user_data import assert_user_data_declared

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
RANK_BASED = ("iforest", "ecod")


@pytest.fixture(params=list(get_detectors()))
def detect(request):
    def fit_detector(data, **options):
        if request.param == "clusters":
            options["clusters"] = coterie.cluster(data, "kmeans", k=2)
        if request.param == "autoencoder":
            options["steps"] = 60
        return coterie.anomalies(data, request.param, **options)

    fit_detector.id = request.param
    return fit_detector


def make_blobs(row_count=200):
    return np.random.default_rng(0).normal(size=(row_count, 3)) + 8 * (np.arange(row_count) % 2)[:, None]


def make_mixed_frame(has_missing):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(make_blobs(), columns=["height", "width", "depth"])
    frame["shop"] = rng.choice(["north", "south", "east"], 200)
    frame["at"] = pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(10**7, size=200), "s")
    frame.loc[7, "width"] = 60
    if has_missing:
        frame.loc[::9, "height"] = frame.loc[::6, "depth"] = np.nan
    return frame


def test_single_outlier_among_many_zeros_ranks_first(detect):
    values = np.r_[np.zeros(25), np.linspace(0.02, 1, 50), 50]
    assert detect(pd.DataFrame({"amount": values})).scores.argmax() == 75


def test_duplicate_rows_share_score_flag_and_rank(detect):
    result = detect(np.vstack([make_blobs(), np.full((20, 3), 4.0)]), top=10)
    assert np.isfinite(result.scores).all()
    assert (
        len(set(result.scores[200:])) == len(set(result.flagged[200:])) == len(set(result.ranks[200:])) == 1
    )


@pytest.mark.parametrize("top", [None, 50])
def test_majority_duplicate_row_is_never_flagged(detect, top):
    result = detect(np.vstack([np.ones((1500, 3)), 9 + make_blobs(10)]), top=top)
    assert np.isfinite(result.scores).all()
    assert result.scores[0] < result.scores[1500:].min()
    assert not result.flagged[:1500].any()


@pytest.mark.parametrize("options", [{}, {"scale": "quantile", "metric": "cosine"}])
def test_no_scaling_hides_an_extreme_value(detect, options):
    rng = np.random.default_rng(2)
    frame = pd.DataFrame({"refund": np.where(rng.random(300) < 0.3, rng.uniform(1, 9, 300), 0)})
    frame["weight"] = rng.normal(50, 5, 300)
    frame.loc[11, "refund"] = 1e9
    result = detect(frame, **options)
    assert result.ranks[11] <= (30 if detect.id in RANK_BASED else 1)
    assert result.reasons[11].startswith("refund 1,000,000,000")


@pytest.mark.parametrize(("has_missing", "within"), [(False, None), (True, "shop")])
def test_serialised_model_reproduces_scores_flags_and_reasons(detect, has_missing, within):
    frame = make_mixed_frame(has_missing)
    result = detect(frame, top=12, within=within)
    arrays = {name: value for name, value in result._model.items() if isinstance(value, np.ndarray)}
    assert all(array.dtype.kind in "biuf" for array in arrays.values())
    model = (
        json.loads(json.dumps({name: v for name, v in result._model.items() if name not in arrays})) | arrays
    )
    rows = np.r_[np.arange(150, 20, -3), 7]
    rescored = score_table(model, coterie.read(frame.iloc[rows, ::-1]))
    np.testing.assert_allclose(rescored.scores, result.scores[rows], rtol=1e-4, atol=1e-5)
    assert rescored.flagged.tolist() == result.flagged[rows].tolist()
    assert rescored.reasons.tolist() == result.reasons[rows].tolist()

    new_frame = frame.iloc[1:6].assign(
        width=[500, *frame["width"][2:6] + 0.01], shop=["west", *frame["shop"][2:6]]
    )
    scores = score_table(model, coterie.read(new_frame)).scores
    assert np.isfinite(scores).all()
    assert scores[0] > (np.median(result.scores) if detect.id in RANK_BASED else scores[1:].max())


def test_false_positive_rate_is_low_on_gaussian_data(detect):
    assert detect(np.random.default_rng(3).normal(size=(1500, 4))).flagged.mean() <= 0.005


@pytest.mark.parametrize(("probability", "shape"), [(0.5, (500, 2)), (0.7, (1500, 3))])
def test_false_positive_rate_is_low_on_tied_ratings(detect, probability, shape):
    ratings = np.random.default_rng(0).binomial(4, probability, shape)
    ratings[0] = 40
    flagged = detect(ratings).flagged
    assert flagged.mean() <= (0.05 if detect.id == "hdbscan" else 0.02)
    assert flagged[0] or detect.id in RANK_BASED


def test_rank_is_scale_invariant_without_scaling(detect):
    values = make_blobs(60)
    values[7, 1] = 40
    assert detect(values * 1e30, scale="none").ranks[7] == detect(values, scale="none").ranks[7]


@pytest.mark.parametrize("seed", range(2))
def test_model_arrays_with_user_data_are_declared(detect, seed):
    values = np.random.default_rng(seed).random((120, 2))
    model = detect(values, scale="none")._model
    # An isolation tree's unused splits hold the float64 maximum, which the search casts to float32.
    with np.errstate(over="ignore"):
        assert_user_data_declared(
            get_detectors()[detect.id], model, values[:, model.get("columns", slice(None))]
        )


def test_declared_arrays_exist_in_the_model(detect):
    method = get_detectors()[detect.id]
    # A dominant duplicate row gives the reconstruction detectors their single-row model.
    model = detect(np.vstack([np.ones((300, 3)), 9 + make_blobs(10)]))._model
    assert all(model[f"detector/{key}"].ndim == 2 for key in method.row_arrays)
    assert all(model[f"detector/{key}"].size for key in method.value_arrays)
    assert ("detector/only" in model) == ("only" in method.row_arrays)


def test_ecod_flags_rows_in_the_tails_of_every_column():
    values = np.random.default_rng(0).normal(size=(1000, 3))
    values[:10] = np.random.default_rng(1).uniform(2.5, 4, (10, 3))
    assert coterie.anomalies(values, "ecod").flagged[:10].all()
