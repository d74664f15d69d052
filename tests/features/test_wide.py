import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import coterie


def generate_counts(seed, kinds, samples=36, genes=1500):
    """Generate read counts at uneven depths. Each sample type changes its own 50 genes, from the first."""
    rng = np.random.default_rng(seed)
    kind, fold = np.arange(samples) % kinds, np.ones((kinds, genes))
    for one in range(kinds * (kinds > 1)):
        fold[one, 50 * one : 50 * one + 50] = 2 ** rng.normal(0, 2, 50)
    means = rng.lognormal(3, 2, genes) * fold[kind] * rng.lognormal(0, 0.4, (samples, 1))
    return pd.DataFrame(rng.poisson(means * rng.gamma(8, 1 / 8, means.shape))).add_prefix("g"), kind


def get_notice_codes(result):
    return {notice.code for notice in result.notices} & {"evened-out", "noise-damped"}


@pytest.mark.parametrize("seed", range(3))
def test_clusters_follow_sample_types_and_not_depths(seed):
    table, kind = generate_counts(seed, 3)
    automatic, standard = (
        coterie.cluster(table, "kmeans", k=3, scale=scale) for scale in ("auto", "standard")
    )
    assert adjusted_rand_score(kind, automatic.labels) == 1
    assert adjusted_rand_score(kind, standard.labels) < 0.3
    assert (get_notice_codes(automatic), get_notice_codes(standard)) == (
        {"evened-out", "noise-damped"},
        set(),
    )
    undamped = np.array(automatic._features.names)[automatic._features.values.std(axis=0) > 0.5]
    assert np.mean([int(name[1:]) < 150 for name in undamped]) > 0.8


@pytest.mark.parametrize("seed", range(10))
def test_pure_noise_is_not_damped(seed):
    noise = pd.DataFrame(np.random.default_rng(seed).normal(size=(30, 400)))
    assert get_notice_codes(coterie.reduce(noise)) == set()


def test_ratings_are_not_counts():
    ratings = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (30, 200)))
    assert get_notice_codes(coterie.reduce(ratings.assign(income=np.arange(30) * 3001))) == set()


def test_depth_normalization_applies_to_new_incomplete_rows():
    table, _ = generate_counts(5, 3)
    fitted = coterie.cluster(table, "kmeans", k=3)
    deeper = (table * 20).mask(np.random.default_rng(0).random(table.shape) < 0.05)
    assert fitted.apply(deeper).labels.tolist() == fitted.labels.tolist()


def test_an_outlier_in_a_noise_column_ranks_first():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(60, 150))
    values[:, :20] += 3 * (np.arange(60) % 2)[:, None]
    values[7, 90] = 60
    table = pd.DataFrame(values).add_prefix("g")
    assert get_notice_codes(coterie.reduce(table)) == {"noise-damped"}
    assert coterie.anomalies(table).scores.argmax() == 7


def test_a_count_matrix_is_transposed_automatically(tmp_path):
    table, _ = generate_counts(0, 3, genes=400)
    table.iloc[0, 0] = 10**7
    table.T.add_prefix("s").rename_axis("gene_id").to_csv(tmp_path / "counts.csv")
    assert len(coterie.reduce(tmp_path / "counts.csv", reshape="auto").coordinates) == 36
