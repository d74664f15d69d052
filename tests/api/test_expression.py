import json

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.metrics import adjusted_rand_score

import coterie
from coterie.cli import main
from coterie.evaluation.expression import Expression
from coterie.evaluation.markers import build_marker_table, compute_marker_effects, rank_genes
from coterie.evaluation.restatement import find_restatements
from coterie.tables.expression.genes_in_rows import find_gene_rows
from coterie.tables.expression.recognition import find_gene_columns

FAMILIES = ("KRT", "ZNF", "RPL", "CD", "IL", "SOX")


def list_symbols(count):
    return [f"{FAMILIES[index % 6]}{index}" for index in range(count)]


def generate_counts(sample_count=12, gene_count=300, level=4, seed=0):
    """Return counts of two alternating types at unequal depths.

    Type t has more of genes 20 t to 20 t + 19.
    """
    rng, types = np.random.default_rng(seed), np.arange(sample_count) % 2
    means = np.random.default_rng(0).lognormal(level, 1.5, gene_count) * rng.lognormal(
        0, 0.25, (sample_count, 1)
    )
    means *= np.where(np.arange(gene_count) // 20 == types[:, None], 12, 1)
    return pd.DataFrame(
        rng.poisson(means * rng.gamma(30, 1 / 30, means.shape)), columns=list_symbols(gene_count)
    ), types


def to_gene_rows(counts, key="ensgene"):
    frame = counts.T.add_prefix("S").rename_axis(key).reset_index()
    frame.insert(1, "Length", np.random.default_rng(1).integers(500, 9000, len(frame)))
    return frame


def get_notice_codes(result):
    return {notice.code for notice in result.notices}


@pytest.fixture
def cells_path(tmp_path):
    counts, types = generate_counts(120, level=0)
    obs = pd.DataFrame({"cluster": pd.Categorical(types.astype(str))}, [f"c{row}" for row in range(120)])
    matrix = sparse.csr_matrix(counts.to_numpy(np.float32))
    anndata.AnnData(matrix, obs, pd.DataFrame(index=counts.columns)).write_h5ad(
        path := tmp_path / "cells.h5ad"
    )
    return path


@pytest.mark.parametrize("key", ["EntrezGeneID", "ensgene", "tag"])
def test_genes_in_rows_are_recognised_without_their_annotations(key):
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(
        rng.poisson(rng.lognormal(2, 3, (2500, 1)) * rng.gamma(20, 1 / 20, (2500, 6)))
    ).add_prefix("S")
    counts.insert(0, "bases", rng.integers(500, 9000, 2500))
    counts.insert(
        0, key, [f"b{7 * row}" for row in range(2500)] if key == "tag" else rng.permutation(10**5)[:2500]
    )
    genes = find_gene_rows(coterie.read(counts))
    assert (genes.key, genes.annotations, len(genes.samples)) == (key, ["bases"], 6)
    assert find_gene_rows(coterie.read(counts.rename(columns={key: "product id"}))) is None


def test_other_wide_tables_are_not_recognised():
    rng = np.random.default_rng(0)
    levels = rng.lognormal(3, 1.5, 1000)
    tables = {
        "genes": rng.poisson(levels, (20, 1000)),
        "spectra": levels * np.exp(np.cumsum(rng.normal(0, 0.05, (20, 1000)), axis=1)),
        "embeddings": rng.normal(size=(20, 1000)),
        "activations": np.maximum(rng.normal(0.5, 1, (20, 1000)), 0),
        "words": rng.poisson(levels / 300, (20, 1000)),
        "ratings": rng.integers(1, 6, (20, 1000)),
    }
    frames = {name: pd.DataFrame(values).add_prefix("x") for name, values in tables.items()}
    frames["products"] = pd.DataFrame(tables["genes"]).add_prefix("product ")
    assert [name for name, frame in frames.items() if find_gene_columns(coterie.read(frame))] == ["genes"]


def test_a_gene_named_cat_is_a_number():
    counts = generate_counts(40)[0].assign(CAT=np.arange(40) % 5, batch=np.arange(40) % 3)
    roles = coterie.read(counts).roles
    assert (roles["CAT"], roles["batch"]) == ("number", "category")


def test_steps_are_said_changed_and_applied_to_one_new_sample(tmp_path):
    counts, types = generate_counts()
    counts["CD999"] = np.arange(12) == 3
    counts = counts.astype(int)
    result = coterie.cluster(to_gene_rows(counts), "kmeans", k=2, reshape="auto", variable_genes=40)
    assert adjusted_rand_score(types, result.labels) == 1
    assert {"expression-matrix", "genes-filtered", "evened-out", "variable-genes"} <= get_notice_codes(result)
    assert set(result.used_columns) == set(counts.columns[:40])
    assert "CD999" not in set(result.markers["gene"])
    assert set(result.names[result.labels[0]].removeprefix("High ").split(", ")) < set(counts.columns[:20])
    assert coterie.run(result.recipe, to_gene_rows(counts)).used_columns == result.used_columns

    result.save(tmp_path / "saved.coterie")
    new_rows = to_gene_rows(generate_counts(seed=1)[0] * 30)
    for name, label in zip(("S0", "S1"), result.labels, strict=False):
        assert coterie.load(tmp_path / "saved.coterie").apply(
            new_rows[["ensgene", name]]
        ).labels.tolist() == [label]
    with pytest.raises(coterie.InputError, match="fitted on counts"):
        result.apply(to_gene_rows(np.log1p(counts)))


def test_a_format_1_recipe_keeps_its_rows_and_columns():
    frame = to_gene_rows(generate_counts()[0])
    recipe = json.loads(coterie.cluster(frame, "kmeans", k=2, reshape="transpose").recipe) | {"format": 1}
    del recipe["steps"][1]["settings"]["annotations"]
    result = coterie.run(json.dumps(recipe), frame)
    assert (result.table.frame["sample"][0], len(result.used_columns), result.markers) == (
        "Length",
        300,
        None,
    )


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_markers_match_scipy(convert):
    rng, labels = np.random.default_rng(0), np.arange(40) % 4 - 1
    values = rng.integers(-2, 5, (40, 30)) * (rng.random((40, 30)) < np.linspace(0.3, 1, 30)) / 2
    genes = list_symbols(30)
    expression = Expression(genes, genes, np.arange(40), convert(values), "", True)
    table = build_marker_table(
        expression, compute_marker_effects(expression, labels, 3), rank_genes(expression), labels
    )
    for cluster, rows in table.groupby("cluster"):
        rows, inside, outside = (
            rows.set_index("gene").loc[genes],
            values[labels == cluster],
            values[labels != cluster],
        )
        test = stats.mannwhitneyu(inside, outside, use_continuity=False, method="asymptotic")
        expected = {
            "log_fold_change": inside.mean(axis=0) - outside.mean(axis=0),
            "share": (inside > 0).mean(axis=0),
            "share_others": (outside > 0).mean(axis=0),
            "auc": test.statistic / 300,
            "p_value": test.pvalue,
            "q_value": stats.false_discovery_control(test.pvalue),
            "t_test_p_value": stats.ttest_ind(inside, outside, equal_var=False).pvalue,
        }
        np.testing.assert_allclose(rows[list(expected)], pd.DataFrame(expected), atol=1e-9)


def test_replicate_pairs_are_merged_into_their_types():
    rng = np.random.default_rng(0)
    values = rng.normal(0, 1.2, (2, 300)).repeat(6, axis=0) + rng.normal(size=(6, 300)).repeat(2, axis=0)
    result = coterie.cluster(
        pd.DataFrame(8 + values + rng.normal(0, 0.1, (12, 300)), columns=list_symbols(300))
    )
    assert adjusted_rand_score(np.arange(12) // 6, result.labels) == 1
    assert "replicates" in result.why


def test_a_sample_sheet_annotates_and_is_never_fitted_on():
    counts, types = generate_counts()
    sheet = pd.DataFrame(
        {"name": [f"S{row}" for row in range(12)], "batch": np.array(["May", "June"])[types]}
    )
    sheet["plate"] = np.repeat(["left", "right"], 6)
    report = coterie.report(
        to_gene_rows(counts), method="kmeans", k=2, reshape={"how": "join", "table": sheet}
    )
    result = report.parts["clusters"]
    assert result.table.supplementary == ("batch", "plate")
    assert [finding.headline for finding in report.findings if finding.topic == "markers"] == [
        "The groups follow batch."
    ]
    heatmap = result.heatmap(pick="telling")
    batch = heatmap.annotations[0]
    assert np.take(batch.levels, batch.codes).tolist() == sheet["batch"][heatmap.rows].tolist()
    assert b"batch: May" in report.draw_chart("marker-heatmap").render("svg")
    assert {"dot-plot", "volcano-1", "map-plate"} <= set(report.chart_names)


def test_poor_and_outlying_samples_are_flagged():
    counts, rng = generate_counts(20)[0], np.random.default_rng(0)
    counts["MT-CO1"] = counts.sum(axis=1) // 30
    counts.iloc[2] //= 10
    counts.iloc[5, :-1] = rng.permutation(counts.iloc[5, :-1])
    counts.loc[7, "MT-CO1"] *= 20
    assert coterie.cluster(counts, "kmeans", k=2).sample_quality["reason"].dropna().index.tolist() == [
        2,
        5,
        7,
    ]
    checks = coterie.anomalies(counts, "knn").checks
    assert dict(zip(checks["row"], checks["check"], strict=True)) == {
        2: "poor_sample",
        5: "outlying_sample",
        7: "poor_sample",
    }


def test_cells_are_written_back_to_a_copy(cells_path, tmp_path):
    original, copy = cells_path.read_bytes(), tmp_path / "copy.h5ad"
    assert not main(["cluster", str(cells_path), "--method", "kmeans", "--k", "2", "-o", str(copy)])
    cells = anndata.read_h5ad(copy)
    added = next(name for name in cells.obs if name != "cluster" and name.startswith("cluster"))
    assert adjusted_rand_score(cells.obs["cluster"], cells.obs[added]) == 1
    assert (cells.X != anndata.read_h5ad(cells_path).X).nnz == 0

    selection = {"how": "filter", "column": "cluster", "test": "is", "values": ["1"]}
    reduction = coterie.reduce(cells_path, "pca", dims=2, reshape=selection)
    reduction.export(copy)
    coordinates = anndata.read_h5ad(copy).obsm["X_pca"]
    np.testing.assert_allclose(coordinates[1::2], reduction.coordinates, rtol=1e-6)
    assert np.isnan(coordinates[::2]).all()
    with pytest.raises(coterie.InputError, match="is the input file"):
        reduction.export(cells_path)
    assert cells_path.read_bytes() == original


def test_sparse_settings_refit_the_components_and_are_saved(cells_path):
    result = coterie.cluster(cells_path, "kmeans", k=2, variable_genes=30)
    assert result._features.values.shape[1] == 30
    assert result.apply(cells_path).labels.tolist() == result.labels.tolist()
    best = result.markers.groupby("cluster").head(3)
    assert set(best["gene"][best["cluster"] == result.labels[0]]) < set(list_symbols(20))


def test_replicate_samples_are_not_offered_as_restating_columns():
    frame = to_gene_rows(generate_counts()[0])
    frame["replicate"] = frame.select_dtypes("number").iloc[:, -1] + 1
    assert find_restatements(coterie.read(frame)) == []
    assert find_restatements(coterie.read(frame.select_dtypes("number").head(100)))
