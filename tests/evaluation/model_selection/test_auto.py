import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import adjusted_rand_score

import coterie
from benchmarks import generated_groups

BLOBS, TRUTH = make_blobs([120, 80, 60, 40], centers=[[0, 0], [9, 0], [0, 9], [9, 9]], random_state=0)


@pytest.mark.parametrize("kind", ["round_2d", "uneven", "stretched", "mixed", "arcs"])
def test_auto_recovers_groups_of_many_shapes(kind):
    table, truth = generated_groups.GENERATORS[kind](np.random.default_rng(11))
    assert adjusted_rand_score(truth, coterie.cluster(table).labels) > 0.85


@pytest.mark.parametrize(("groups", "group_size"), [(6, 10), (5, 15), (4, 22)])
def test_auto_separates_small_clear_groups(groups, group_size):
    centres = [[0, 0], [10, 1], [4, 11], [24, 4], [33, 12], [21, 17]][:groups]
    values, truth = make_blobs(groups * group_size, centers=centres, random_state=0)
    assert adjusted_rand_score(truth, coterie.cluster(values).labels) == 1


def test_auto_extends_search_past_twenty_clusters():
    centres = [[10 * column + row, 10 * row] for column in range(6) for row in range(5)]
    values, truth = make_blobs(900, centers=centres, random_state=0)
    assert adjusted_rand_score(truth, coterie.cluster(values).labels) > 0.95


def test_selected_method_and_runners_up_are_reproducible():
    result = coterie.cluster(BLOBS)
    assert "Chosen from" in result.why
    assert (coterie.cluster(BLOBS, result.method, **result.settings).labels == result.labels).all()
    assert len(result.runners_up) == 3
    for other in result.runners_up:
        labels = coterie.cluster(BLOBS, other.candidate.method, **other.candidate.settings).labels
        assert adjusted_rand_score(labels, result.labels) == pytest.approx(other.agreement)
        assert other.agreement < 0.85


@pytest.mark.parametrize("k", [1, 2, 15, 25])
def test_explicit_k_fixes_cluster_count_but_not_method(k):
    values, truth = make_circles(300, noise=0.03, factor=0.4, random_state=0)
    result = coterie.cluster(values, k=k)
    assert result.k == k
    assert (adjusted_rand_score(truth, result.labels) == 1) == (k == 2)


@pytest.mark.parametrize("metric", ["manhattan", "cosine"])
def test_auto_respects_metric(metric):
    assert adjusted_rand_score(TRUTH, coterie.cluster(BLOBS, metric=metric).labels) > 0.95


@pytest.mark.parametrize("shape", [(2, 1), (3, 2), (5, 3), (8, 300), (21, 2)])
def test_tiny_tables_get_clusters_with_verdict_none(shape):
    result = coterie.cluster(np.random.default_rng(0).normal(size=shape))
    assert 2 <= result.k <= shape[0]
    assert result.verdict == "none"
    assert np.isfinite(result.to_frame()["cluster_confidence"]).all()


def test_sampled_selection_keeps_distant_rows_separate(monkeypatch):
    monkeypatch.setattr("coterie.api.clusters.selection.DENSITY_SAMPLE_ROWS", 500)
    values, truth = make_blobs(6000, centers=[[0, 0], [12, 0], [0, 12]], random_state=0)
    values[:2] += 9000
    result = coterie.cluster(values, scale="none")
    assert adjusted_rand_score(truth, result.labels) > 0.99
    assert not {0, 1} & set(result._plan.choice.sample)
    assert result.labels[0] not in result.labels[2:]


def test_method_specific_parameter_is_rejected_by_name():
    with pytest.raises(coterie.InputError, match="eps"):
        coterie.cluster(BLOBS, eps=0.5)


def test_a_table_without_groups_gets_more_segments_than_two_halves():
    rng = np.random.default_rng(0)
    cloud = rng.normal(size=(600, 1)) + rng.normal(0, 0.8, (600, 3))
    result = coterie.cluster(cloud)
    assert (result.method, result.verdict) == ("kmeans", "none")
    assert 3 <= result.k <= 6


@pytest.mark.parametrize(("dims", "group_size"), [(2, 8), (8, 6)])
def test_auto_returns_forty_small_groups(dims, group_size):
    rng = np.random.default_rng(0)
    grid = 10 * np.indices((8, 5)).reshape(2, -1).T + rng.uniform(-1, 1, (40, 2))
    centres = grid if dims == 2 else rng.normal(0, 8, (40, dims))
    values, truth = make_blobs(40 * group_size, centers=centres, random_state=0)
    result = coterie.cluster(values)
    assert result.k == 40
    assert adjusted_rand_score(truth, result.labels) == 1


def test_segmentation_is_steady_across_seeds():
    rng = np.random.default_rng(1)
    cloud = rng.normal(size=(250, 6)) * [3, 2, 1.5, 1, 1, 1] @ rng.normal(size=(6, 6))
    first, *others = (coterie.cluster(cloud, seed=seed) for seed in range(3))
    assert first.verdict == "none"
    for other in others:
        assert other.k == first.k
        assert adjusted_rand_score(first.labels, other.labels) > 0.9


def test_auto_tries_leiden_and_latent_classes_on_a_survey():
    table, _ = generated_groups.generate_categorical(np.random.default_rng(0))
    candidates = coterie.cluster(table[:100])._plan.automatic.ranking.candidates
    assert {"leiden", "latent_class"} <= {candidate.method for candidate in candidates}


def test_an_unrelated_category_does_not_double_the_groups():
    values, truth = make_blobs(
        240, centers=4 * np.vstack([np.eye(3), np.ones(3)]), cluster_std=0.8, random_state=0
    )
    table = pd.DataFrame(values, columns=[*"abc"]).assign(coin=np.random.default_rng(0).choice([*"xy"], 240))
    assert adjusted_rand_score(truth, coterie.cluster(table).labels) > 0.9
