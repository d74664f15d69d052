import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import coterie

X, Y = make_blobs(300, 4, centers=3, random_state=1)


def test_a_recipe_in_a_pipeline_gives_its_own_labels_and_survives_a_pickle():
    frame = pd.read_csv("datasets/customers.csv")
    result = coterie.cluster(frame, "kmeans", k=4, ignore=["Region"], reduce={"method": "pca", "dims": 3})
    result = result.merge(1, 2).rename(0, "Core")
    pipeline = clone(make_pipeline(coterie.ClusterEstimator(result.recipe)))
    assert pipeline.fit_predict(frame).tolist() == result.labels.tolist()
    assert pipeline[-1].names_[0] == "Core"
    unpickled = pickle.loads(pickle.dumps(pipeline))
    assert unpickled.predict(frame.iloc[::-1, ::-1]).tolist() == result.labels[::-1].tolist()


def test_grid_search_finds_the_planted_number_of_clusters():
    recipe = coterie.cluster(X, "kmeans", k=2).recipe
    pipeline = make_pipeline(StandardScaler(), coterie.ClusterEstimator(recipe), LogisticRegression())
    search = GridSearchCV(pipeline, {"clusterestimator__k": [2, 3]}, cv=2, error_score="raise").fit(X, Y)
    assert (search.best_params_, search.best_score_) == ({"clusterestimator__k": 3}, 1)


def test_new_rows_get_clusters_even_from_dbscan():
    model = coterie.ClusterEstimator(method="dbscan", settings={"eps": 0.6}).fit(X[:200])
    assert adjusted_rand_score(Y[200:], model.predict(X[200:])) > 0.95
    with pytest.raises(ValueError, match="3 features"):
        model.predict(X[:, :3])
    with pytest.raises(NotFittedError):
        clone(model).predict(X)


def test_each_line_of_a_log_gets_its_customers_cluster():
    lines = pd.read_csv("datasets/orders.csv")
    result = coterie.cluster(lines, "kmeans", k=3, reshape="customers")
    by_customer = dict(zip(result.table.frame["Customer ID"], result.labels, strict=True))
    model = coterie.ClusterEstimator(result.recipe).fit(lines)
    expected = lines["Customer ID"].map(by_customer).fillna(-1).tolist()
    assert model.labels_.tolist() == model.predict(lines).tolist() == expected


def test_anomaly_estimator_follows_sklearn_signs():
    model = coterie.AnomalyEstimator(share=0.02).fit(X)
    new = np.array([X[Y == 0].mean(axis=0), [60, 60, 60, 60]])
    assert model.predict(new).tolist() == [1, -1]
    assert np.diff(model.score_samples(new)) < 0
    assert (model.predict(X) == -1).tolist() == coterie.anomalies(X, share=0.02).flagged.tolist()


def test_a_map_matches_scikit_learns_pca():
    estimator = (
        coterie.MapEstimator(dims=2, settings={"scale": "none"}).set_output(transform="pandas").fit(X[:200])
    )
    transformed = estimator.transform(X[200:])
    assert list(transformed) == ["pca_1", "pca_2"]
    np.testing.assert_allclose(transformed.abs(), abs(PCA(2).fit(X[:200]).transform(X[200:])), atol=1e-4)
    with pytest.raises(coterie.InputError, match="cannot run"):
        coterie.MapEstimator(coterie.cluster(X, "kmeans", k=2).recipe).fit(X)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        coterie.ClusterEstimator(method="kmeans", k=3, settings={"max_k": 3}),
        coterie.AnomalyEstimator(),
        coterie.MapEstimator(),
        coterie.ClusterEstimator(),
    ],
    ids=repr,
)
def test_estimator_passes_sklearn_checks(estimator):
    checks = check_estimator(estimator, on_fail=None)
    assert [check["check_name"] for check in checks if check["status"] == "failed"] == []
