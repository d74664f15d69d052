from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import ndcg_score

import coterie
from coterie.methods.recommendation import ease
from coterie.methods.recommendation.base import get_recommenders
from coterie.methods.recommendation.evaluation import evaluate_model, split_interactions

ORDERS = Path(__file__).parents[3] / "datasets" / "orders.csv"
EASE = get_recommenders()["ease"]


def make_random_interactions(users, items):
    return csr_array((np.random.default_rng(0).random((users, items)) < 0.3).astype(np.float32))


@pytest.fixture(scope="module")
def ratings():
    """Three kinds of user, each fond of its own twenty items."""
    rng = np.random.default_rng(0)
    is_preferred = np.arange(300)[:, None] % 3 == np.arange(60) // 20
    user, item = np.nonzero(rng.random(is_preferred.shape) < np.where(is_preferred, 0.5, 0.03))
    return pd.DataFrame(
        {"userId": user, "movieId": item, "rating": np.where(is_preferred[user, item], 4.5, 1)}
    )


@pytest.mark.parametrize("shape", [(60, 15), (15, 60)])
def test_ease_equals_one_ridge_regression_an_item(shape):
    interactions = make_random_interactions(*shape)
    dense, weights = interactions.toarray().astype(float), np.zeros((shape[1], shape[1]))
    for item in range(shape[1]):
        others = np.arange(shape[1]) != item
        inputs = dense[:, others]
        weights[others, item] = np.linalg.solve(
            inputs.T @ inputs + 5 * np.eye(shape[1] - 1), inputs.T @ dense[:, item]
        )
    state = EASE.fit(interactions, {"ridge": 5.0})
    np.testing.assert_allclose(
        EASE.score_items(state, interactions)[dense == 0], (dense @ weights)[dense == 0], atol=1e-4
    )
    np.testing.assert_allclose(
        EASE.compute_influence(state, np.arange(5), np.arange(5, 9)), weights[:5, 5:9], atol=1e-4
    )


def test_ndcg_equals_scikit_learn():
    interactions = make_random_interactions(80, 40)
    train, test = split_interactions(interactions, 0)
    assert (
        test.nnz == interactions.nnz // 5
        and not (train * test).nnz
        and not (train + test != interactions).nnz
    )
    order = np.where(train.toarray(), -99, train.sum(axis=0) - np.arange(40) / 100)
    users = test.sum(axis=1) > 0
    score = evaluate_model(get_recommenders()["popularity"], {"width": 0}, train, test, 0)
    assert score.ndcg == pytest.approx(ndcg_score(test.toarray()[users], order[users], k=10))


@pytest.mark.parametrize("method", get_recommenders())
def test_lists_are_full_and_exclude_duplicates_and_seen_items(method, ratings):
    result = coterie.recommend(ratings, method, top=7)
    lists = result.frame.astype({"user": int})
    assert (lists.groupby("user")["item"].nunique() == 7).all() and len(lists) == 300 * 7
    assert lists.merge(ratings, left_on=["user", "item"], right_on=["userId", "movieId"]).empty
    causes = lists.dropna(subset="because")
    assert len(causes.merge(ratings, left_on=["user", "because"], right_on=["userId", "movieId"])) == len(
        causes
    )
    assert result.for_user(5)["item"].tolist() == lists[lists["user"] == 5]["item"].tolist()
    assert result.for_basket(result.list_history(5))["item"].tolist() == result.for_user(5)["item"].tolist()
    popular = ratings["movieId"].value_counts()
    assert popular[result.for_user("stranger")["item"]].tolist() == popular[:7].tolist()


@pytest.mark.parametrize("method", ["ease", "rbm"])
def test_personalised_models_outperform_popularity(method, ratings):
    result = coterie.recommend(ratings, method)
    model_ndcg, popular = result.scores["ndcg"]
    assert model_ndcg > 2 * popular
    suggested = result.for_basket([21, 22, 23, 24, 25, 26])
    assert suggested["item"].between(20, 39).all() and suggested["because"].between(21, 26).all()


def test_no_model_beats_popularity_on_noise_as_it_would_if_hidden_items_leaked():
    scores = coterie.recommend(pd.DataFrame(make_random_interactions(400, 50).toarray() > 0)).compare()
    assert np.ptp(scores["ndcg"]) < 0.05


@pytest.mark.parametrize("method", get_recommenders())
@pytest.mark.parametrize("baskets", [[["a"]], [["a", "b"]] * 3, [["a", "b"], ["a"], []]])
def test_tiny_inputs_recommend_every_unseen_item(method, baskets):
    result = coterie.recommend(baskets, method, **({"steps": 5} if method == "rbm" else {}))
    assert len(result.frame) == len(baskets) * len(baskets[0]) - sum(map(len, baskets))
    assert result.verdict


def test_items_below_min_rating_are_neither_used_nor_recommended(ratings):
    lists = coterie.recommend(ratings, min_rating=3, top=50).frame.astype({"user": int})
    disliked = ratings[ratings["rating"] < 3]
    for column in ("item", "because"):
        assert lists.merge(disliked, left_on=["user", column], right_on=["userId", "movieId"]).empty


def test_ease_keeps_the_commonest_items_within_its_memory(ratings, monkeypatch):
    monkeypatch.setattr(ease, "MAX_WEIGHTS", 900)
    result = coterie.recommend(ratings, seed=9)
    assert result._model["weights"].size == 900 and len(result.frame) == 3000
    assert "items-capped" in {notice.code for notice in result.notices}


def test_orders_are_grouped_by_customer():
    result = coterie.recommend(ORDERS)
    lines = pd.read_csv(ORDERS).query("Quantity > 0")
    assert set(result.list_history("C001")) == set(lines[lines["Customer ID"] == "C001"]["Item"])
    assert set(result.similar("gin", 2)["item"]) == {"tonic", "limes"}


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"method": "magic"}, "unknown-method"),
        ({"top": 0}, "bad-setting"),
        ({"user": "nobody"}, "unknown-column"),
        ({"min_rating": 3}, "no-ratings"),
    ],
)
def test_invalid_settings_raise_specific_error_codes(options, code):
    with pytest.raises(coterie.InputError) as error:
        coterie.recommend(ORDERS, **options)
    assert error.value.code == code
