import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

import coterie
from coterie.cli import main
from coterie.engine.recipe import Step
from coterie.methods.anomaly.model import score_table


@pytest.fixture
def shops(tmp_path):
    table = pd.DataFrame(make_blobs(90, 5, random_state=0)[0].round(3), columns=list("abcde"))
    table.insert(0, "shop_id", [f"{number:04}" for number in range(90)])
    table.to_csv(tmp_path / "shops.csv", index=False)
    return tmp_path / "shops.csv"


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--dims 3", {"dims": 3}),
        ("--variance 0.99", {"variance": 0.99}),
        ("--method isomap --n-neighbors 6", {"method": "isomap", "n_neighbors": 6}),
        ("--method lda --clusters 4", {"method": "lda", "clusters": {"k": 4}}),
    ],
)
def test_cli_writes_input_rows_with_the_python_api_coordinates(shops, flags, options):
    output_path = shops.with_name("out.csv")
    assert main(["reduce", str(shops), "-o", str(output_path), *flags.split()]) == 0
    assert pd.read_csv(output_path, dtype=str).iloc[:, :6].equals(pd.read_csv(shops, dtype=str))
    np.testing.assert_allclose(
        pd.read_csv(output_path).iloc[:, 6:], coterie.reduce(shops, **options).coordinates
    )


def test_denoised_and_sampled_rows_are_both_written_or_neither_is(shops, capsys):
    denoised, sampled = shops.with_name("denoised.csv"), shops.with_name("sampled.csv")
    arguments = ["reduce", str(shops), "--denoised", str(denoised), "--sampled", str(sampled)]
    assert main(arguments) == 2
    assert "rbm" in capsys.readouterr().err
    assert not denoised.exists()
    assert main([*arguments, "--method", "rbm", "--steps", "50"]) == 0
    assert pd.read_csv(denoised, dtype=str)["shop_id"][1] == "0001"
    assert pd.read_csv(sampled).shape == (1000, 5)


def test_a_reduction_can_be_the_input_to_clustering_and_is_in_its_recipe(shops):
    output_path = shops.with_name("out.csv")
    flags = ["--method", "kmeans", "--k", "5", "--reduce", "pca", "dims=1"]
    assert main(["cluster", str(shops), "-o", str(output_path), *flags]) == 0
    result = coterie.cluster(shops, "kmeans", k=5, reduce={"method": "pca", "dims": 1})
    expected = coterie.cluster(coterie.reduce(shops, dims=1).coordinates, "kmeans", k=5, scale="none")
    assert pd.read_csv(output_path)["cluster"].tolist() == result.labels.tolist() == expected.labels.tolist()
    assert [step["kind"] for step in json.loads(result.recipe)["steps"]] == [
        "read",
        "prepare",
        "reduce",
        "cluster",
    ]
    assert main(["cluster", str(shops), "--reduce", "pca", "dims=many"]) == 2


@pytest.mark.parametrize("method", ["auto", "lof"])
def test_anomalies_are_scored_in_the_reduced_space_and_the_model_reproduces_the_scores(method):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 1)) * [1, 1, 1], columns=list("abc"))
    table += np.random.default_rng(1).normal(0, 0.05, table.shape)
    table.loc[5], table.loc[9] = [6, 6, 6], [2, -2, 0]
    result = coterie.anomalies(table, method, top=2, reduce={"method": "pca", "dims": 1})
    assert result.ranks[5] == 1
    assert not result.flagged[9]
    assert coterie.anomalies(table, method, top=2).flagged[9]
    np.testing.assert_allclose(score_table(result._model, result.table).scores, result.scores, atol=1e-6)
    assert "reduced" in [notice.code for notice in result.notices]


def test_lda_uses_merged_clusters_as_classes(shops):
    clusters = coterie.cluster(shops, "kmeans", k=4)
    merged = Step("merge", {"clusters": [0, 1]}, {"clusters": clusters._step})
    step = Step(
        "reduce",
        {"method": "lda"},
        {"features": clusters._step.inputs["features"], "clusters": merged},
        primary="features",
    )
    assert coterie.Reduction(clusters._runner, step)._fit["classes"] == 3
