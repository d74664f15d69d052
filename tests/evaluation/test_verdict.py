import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import make_blobs, make_moons

import coterie
from benchmarks.verdicts import CLEAR_GROUPS, NO_GROUPS, NO_GROUPS_LOW_POWER
from coterie.evaluation.agreement import compute_pairwise_rand
from coterie.evaluation.null_model import NullModel
from coterie.evaluation.separation import Separation
from coterie.evaluation.stability import Stability
from coterie.evaluation.verdict import assess_clusters


@pytest.mark.parametrize("kind", NO_GROUPS)
def test_table_without_groups_is_reported_as_segmentation(kind):
    result = coterie.cluster(NO_GROUPS[kind](np.random.default_rng(1), 200, 3))
    assert result.k > 1
    assert result.verdict == "none"
    assert "segmentation" in result.assessment.headline


@pytest.mark.parametrize("kind", NO_GROUPS_LOW_POWER)
def test_short_wide_and_mixed_tables_without_groups_get_none(kind):
    table = NO_GROUPS_LOW_POWER[kind](np.random.default_rng(1), 200, 3)
    assert coterie.cluster(table, "kmeans", max_k=5).verdict == "none"


@pytest.mark.parametrize("kind", CLEAR_GROUPS)
def test_clear_groups_of_any_shape_are_strong(kind):
    assert coterie.cluster(CLEAR_GROUPS[kind](np.random.default_rng(1), 200, 3)).verdict == "strong"


def test_the_wrong_number_of_clusters_is_not_strong():
    values = make_blobs(300, centers=[[0, 0], [12, 0], [0, 12]], random_state=0)[0]
    assert [coterie.cluster(values, "kmeans", k=k).verdict == "strong" for k in (1, 3, 7)] == [
        False,
        True,
        False,
    ]


def test_dbscan_verdict_accepts_moons_and_rejects_uniform_noise():
    rng = np.random.default_rng(0)
    assert coterie.cluster(make_moons(400, noise=0.05, random_state=0)[0], "dbscan").verdict == "strong"
    assert coterie.cluster(rng.random((400, 2)), "dbscan", eps=0.17, min_samples=5).verdict == "none"


def test_split_that_restates_a_category_is_reported():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"a": rng.normal(size=300), "b": rng.normal(size=300), "coin": rng.choice(["h", "t"], 300)}
    )
    assessment = coterie.cluster(table, "kmeans", k=2, weights={"coin": 5}).assessment
    assert (assessment.verdict, assessment.restates) == ("none", "coin")


def test_merged_distant_groups_are_reported_as_separate_parts():
    values = make_blobs(300, centers=[[0, 0], [40, 0], [20, 0], [20, 20]], random_state=0)[0]
    result = coterie.cluster(values, "kmeans", k=4, scale="none")
    assert [cluster.verdict for cluster in result.assessment.clusters] == ["strong"] * 4
    merged = result.merge(*result.labels[[values[:, 0].argmin(), values[:, 0].argmax()]])
    assert [cluster.status for cluster in merged.assessment.clusters] == ["fragmented", "apart", "apart"]
    assert merged.assessment.headline == (
        "Weak groups: more than chance gives, but 1 of the 3 is made of separate parts."
    )


def test_split_of_one_group_weakens_only_its_parts():
    values = make_blobs([150, 90, 80], centers=[[0, 0], [20, 0], [0, 20]], random_state=0)[0]
    split = coterie.cluster(values, "kmeans", k=3).split(0, "kmeans", k=2)
    verdicts = np.array([cluster.verdict for cluster in split.assessment.clusters])[split.labels]
    assert split.verdict == "weak"
    assert ((verdicts == "weak") == (np.abs(values).max(axis=1) < 10)).all()


def test_cluster_scores_equal_scikit_learns():
    values = make_blobs(200, centers=[[0, 0], [4, 0], [0, 12]], random_state=0)[0]
    result = coterie.cluster(values, "kmeans", k=3, scale="none")
    expected = pd.Series(metrics.silhouette_samples(values, result.labels)).groupby(result.labels).mean()
    assert [one.silhouette for one in result.assessment.clusters] == pytest.approx(list(expected), abs=1e-4)


@pytest.mark.parametrize(("conductance", "verdict"), [(0.06, "weak"), (0.005, "strong")])
def test_clusters_with_a_silhouette_at_chance_stand_apart_only_with_a_gap(conductance, verdict):
    noise = np.linspace(-0.002, 0.002, 12)
    separation = Separation(
        *(0.13, conductance, 0.12 + noise, 0.17 + noise, 1500, False, np.arange(4)),
        *(np.full(4, 0.13), np.full(4, conductance), np.zeros(4, bool)),
    )
    assessment = assess_clusters(separation, Stability(np.full(4, 0.93), 0.93, None, None), None)
    assert assessment.verdict == verdict
    assert "not clearly higher" in assessment.evidence[0]
    assert assessment.evidence[1].endswith(": clearly fewer.")


def test_twelve_samples_of_two_cell_types_are_strong():
    rng = np.random.default_rng(0)
    log_means = rng.normal(4, 1.5, 600) + rng.normal(0, 0.7, (2, 600)).repeat(6, axis=0)
    counts = rng.poisson(np.exp(log_means + rng.normal(0, 0.5, (6, 600)).repeat(2, axis=0)))
    result = coterie.cluster(counts, "kmeans", k=2)
    assert (result.verdict, result.sizes.tolist()) == ("strong", [6, 6])


def test_groups_in_a_few_of_many_categories_are_found():
    rng = np.random.default_rng(0)
    levels = rng.integers(4, size=(500, 50))
    levels[:250, :4] *= rng.random((250, 4)) < 0.1
    result = coterie.cluster(pd.DataFrame(np.array([*"acgt"])[levels]), "kmeans", k=2, max_k=2)
    assert result.quality["silhouette"] < 0.03
    assert result.verdict == "weak"


@pytest.mark.parametrize(("row_count", "title"), [(12, "Cannot tell"), (400, "No natural groups")])
def test_only_a_test_with_power_denies_groups(row_count, title):
    result = coterie.cluster(np.random.default_rng(0).normal(size=(row_count, 3)), "kmeans", k=2)
    assert (result.verdict, result.assessment.title) == ("none", title)
    assert result.assessment.is_conclusive == (row_count == 400)


def test_rows_between_clusters_are_the_unstable_ones():
    line = np.r_[np.random.default_rng(0).normal(np.repeat([-3, 3], 100)), np.linspace(-0.3, 0.3, 15)]
    result = coterie.cluster(line[:, None], "kmeans", k=2)
    assert (result.row_stability[np.abs(line) > 1] == 1).all()
    assert result.row_stability[200:].min() < 0.9
    assert (result.stability.by_cluster > 0.9).all()


def test_null_sample_keeps_correlation_and_fills_density_gap():
    rng = np.random.default_rng(0)
    bimodal = rng.normal(np.repeat([-4, 4], 400))
    values = np.column_stack(
        [bimodal, bimodal + rng.normal(0, 3, 800), rng.choice([1, 5], 800, p=[0.8, 0.2])]
    )
    null_sample = NullModel(values, ()).draw_sample(rng)
    assert (np.abs(values[:, 0]) < 1).mean() < 0.01 < 0.1 < (np.abs(null_sample[:, 0]) < 1).mean()
    assert np.corrcoef(null_sample.T)[0, 1] == pytest.approx(np.corrcoef(values.T)[0, 1], abs=0.1)
    assert set(null_sample[:, 2]) == {1, 5}
    assert (null_sample[:, 2] == 5).mean() == pytest.approx(0.2, abs=0.05)


def test_scores_equal_scikit_learns():
    values, truth = make_blobs(400, 3, centers=4, cluster_std=2.5, random_state=1)
    rows = np.random.default_rng(0).integers(400, size=500)
    table = pd.DataFrame(values[rows]).assign(kind=truth[rows])
    result = coterie.cluster(table, "kmeans", k=3, label="kind", scale="none")
    for name, score in result.quality.items():
        if name != "density":
            assert score == pytest.approx(getattr(metrics, f"{name}_score")(values[rows], result.labels))
    comparison = result.compare()
    assert comparison.adjusted_rand == pytest.approx(metrics.adjusted_rand_score(truth[rows], result.labels))
    assert comparison.mutual_information == pytest.approx(
        metrics.normalized_mutual_info_score(truth[rows], result.labels)
    )
    assert comparison.counts.tolist() == pd.crosstab(result.labels, truth[rows]).to_numpy().tolist()


def test_the_density_score_prefers_the_moons_to_a_straight_cut():
    values = make_moons(400, noise=0.05, random_state=0)[0]
    curved, straight = (
        coterie.cluster(values, method, k=2).quality["density"] for method in ("genie", "kmeans")
    )
    assert curved > 0.2 > 0 > straight


def test_pairwise_agreement_equals_scikit_learns():
    labellings = [np.random.default_rng(k % 3).integers(-1, k, 80) for k in range(1, 7)]
    expected = [[metrics.adjusted_rand_score(a, b) for a in labellings] for b in labellings]
    np.testing.assert_allclose(compute_pairwise_rand(labellings), expected, atol=1e-9)


def test_identical_resamples_are_reported_as_100_percent_stable():
    values = make_blobs(200, centers=[[0, 0], [30, 0]], random_state=0)[0]
    assert "come back 100% the same" in str(coterie.cluster(values, "kmeans", k=2).assessment)
