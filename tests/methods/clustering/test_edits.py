import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import coterie
from coterie.api.clusters.apply import predict_clusters

VALUES, TRUTH = make_blobs([70, 60, 50, 30], centers=[[0, 0], [40, 0], [0, 40], [8, 40]], random_state=0)


@pytest.fixture(scope="module")
def three_clusters():
    return coterie.cluster(VALUES, "kmeans", k=3, scale="none")


def test_merging_renumbers_by_size_and_names_follow_their_rows(three_clusters):
    merged = three_clusters.rename(0, "North").rename(1, "Home").merge(1, 2)
    assert merged.sizes.tolist() == [130, 80]
    assert merged.names == ["Home", "North"]
    assert merged._partition.colours.tolist() == three_clusters._partition.colours[[1, 0]].tolist()
    assert three_clusters.sizes.tolist() == [80, 70, 60]


def test_splitting_one_cluster_preserves_the_others(three_clusters):
    split = three_clusters.rename(2, "East").split(0)
    assert adjusted_rand_score(TRUTH, split.labels) == 1
    assert split.names[1] == "East"
    assert len(set(split._partition.colours)) == 4


def test_edits_reach_the_recipe_the_model_and_the_export(three_clusters):
    edited = three_clusters.split(np.int64(0), "kmeans", k=2).merge(0, 3).rename(0, "=Mixed")
    restored = coterie.run(edited.recipe, edited._source)
    assert (restored.labels == edited.labels).all()
    assert (predict_clusters(edited._model, VALUES) == edited.labels).all()
    exported = restored.to_frame()
    assert set(exported["cluster_name"][edited.labels == 0]) == {"=Mixed"}
    assert exported["cluster_confidence"].between(0, 1).all()


@pytest.mark.parametrize(("clusters", "code"), [((0, 7), "unknown-cluster"), ((1, 1), "bad-setting")])
def test_an_invalid_merge_raises(three_clusters, clusters, code):
    with pytest.raises(coterie.InputError) as error:
        three_clusters.merge(*clusters)
    assert error.value.code == code
