"""Sparse matrices from SciPy, Matrix Market and AnnData files."""

import gzip
import tracemalloc
import zipfile

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse
from sklearn.metrics import adjusted_rand_score

import coterie
from coterie.io.values.vectors import to_matrix

pytestmark = pytest.mark.usefixtures("inline_readers")
GROUPS = np.arange(90) % 3
GENES = [f"gene{index}" for index in range(120)]


@pytest.fixture(scope="module")
def counts():
    """Three expression profiles, at depths that vary tenfold."""
    rng = np.random.default_rng(0)
    return sparse.csr_array(rng.poisson(rng.gamma(0.4, 2, (3, 120))[GROUPS] * rng.uniform(0.5, 5, (90, 1))))


def write_h5ad(path, values, genes=GENES):
    obs = pd.DataFrame(
        {
            "batch": pd.Categorical(["b", "a"] * 45),
            "depth": np.arange(90) ** 2 / 7,
            "age": pd.array([None, *range(89)], "Int64"),
        },
        [f"cell{index}" for index in range(90)],
    )
    anndata.AnnData(values, obs, pd.DataFrame(index=genes)).write_h5ad(path)
    return path


def test_components_match_a_dense_svd_of_normalised_counts(counts):
    table, dense = coterie.read(counts), counts.toarray()
    logged = np.log1p(dense / dense.sum(axis=1, keepdims=True) * np.median(dense.sum(axis=1)))
    expected = (logged - logged.mean(axis=0)) @ np.linalg.svd(logged)[2][:3].T
    np.testing.assert_allclose(abs(to_matrix(table.frame.components)[:, :3]), abs(expected), atol=1e-3)
    assert [notice.code for notice in table.notices] == ["matrix-reduced"]
    assert (table.matrix.values != counts).nnz == 0


@pytest.mark.parametrize("convert", [sparse.csr_matrix, sparse.coo_array, sparse.lil_array])
def test_saved_analysis_projects_with_the_fitted_components(convert, counts, tmp_path):
    result = coterie.cluster(convert(counts), k=3)
    assert adjusted_rand_score(GROUPS, result.labels) == 1
    result.save(tmp_path / "model.coterie")
    analysis, rows = coterie.load(tmp_path / "model.coterie"), np.flatnonzero(GROUPS == 1)
    for data in (counts[rows], coterie.read(counts[rows])):
        applied = analysis.apply(data)
        assert applied.labels.tolist() == result.labels[rows].tolist()
        expected = to_matrix(result.table.frame.components)[rows]
        np.testing.assert_allclose(to_matrix(applied.table.frame.components), expected, atol=1e-5)
    for data, message in ((counts[:, 1:], "119 columns"), (counts / 3, "raw counts"), (np.eye(3), "is none")):
        with pytest.raises(coterie.InputError, match=message):
            analysis.apply(data)


def test_appended_matrices_share_one_reduction(counts, tmp_path):
    expected = to_matrix(coterie.read(counts).frame.components)
    for parts in ([counts[:40], counts[40:]], [coterie.read(counts[:40]), coterie.read(counts[40:])]):
        np.testing.assert_allclose(to_matrix(coterie.read(parts).frame.components), expected, atol=1e-4)
    first = write_h5ad(tmp_path / "first.h5ad", counts)
    table = coterie.read([first, write_h5ad(tmp_path / "second.h5ad", counts[:, :0:-1], GENES[:0:-1])])
    assert (table.matrix.values != sparse.vstack([counts[:, 1:]] * 2)).nnz == 0
    assert set(table.roles) - set(table.unused_columns) == {"components"}


def test_sparse_flags_give_the_rules_of_the_dense_table(tmp_path):
    flags = np.random.default_rng(0).random((300, 60)) < 0.1
    flags[:, 1] |= flags[:, 0]
    summaries = []
    for convert in (sparse.csr_array, np.asarray):
        result = coterie.rules(convert(flags))
        result.save(tmp_path / "model.coterie")
        applied = coterie.load(tmp_path / "model.coterie").apply(convert(flags[:200]))
        summaries.append((result.summary, applied.summary))
    assert summaries[0] == summaries[1]
    assert not summaries[0][0].startswith("No rules")


def test_large_matrix_is_never_dense():
    rng = np.random.default_rng(0)
    indices = rng.integers(20_000, size=(2, 60_000))
    values = sparse.coo_array((rng.random(60_000, np.float32), tuple(indices)), (20_000, 20_000))
    tracemalloc.start()
    try:
        table = coterie.read(values)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak_bytes < 20_000**2 * 4 / 10
    assert table.frame.components.notna().sum() == len(set(indices[0]))


def test_narrow_matrix_keeps_its_columns(counts):
    np.testing.assert_equal(coterie.read(counts[:, :4]).frame.to_numpy(float), counts[:, :4].toarray())


def test_non_finite_entry_is_refused():
    with pytest.raises(coterie.InputError, match="NaN or infinity in 1 "):
        coterie.read(sparse.csr_array([[np.nan, 1.0]]))


@pytest.mark.parametrize("convert", [sparse.csr_matrix, sparse.csc_matrix, sparse.csr_array.toarray])
def test_h5ad_obs_describe_and_genes_match_by_name(convert, counts, tmp_path):
    result = coterie.cluster(write_h5ad(tmp_path / "cells.h5ad", convert(counts)), k=3)
    assert result.used_columns == ["components"]
    assert result.table.supplementary == ("batch", "depth", "age")
    assert result.table.frame.iloc[1, :4].tolist() == ["cell1", "a", 1 / 7, 0]
    assert result.table.matrix.column_names == tuple(GENES)
    assert adjusted_rand_score(GROUPS, result.labels) == 1
    result.save(tmp_path / "model.coterie")
    reordered = write_h5ad(tmp_path / "next.h5ad", counts[:, ::-1], GENES[::-1])
    assert coterie.load(tmp_path / "model.coterie").apply(reordered).labels.tolist() == result.labels.tolist()


@pytest.mark.parametrize("kind", ["link", "storage", "virtual"])
def test_h5ad_reference_to_another_file_is_refused(kind, counts, tmp_path):
    other, path = (write_h5ad(tmp_path / name, counts) for name in ("other.h5ad", "cells.h5ad"))
    with h5py.File(path, "r+") as file:
        del file["obs/depth"]
        if kind == "link":
            file["obs/depth"] = h5py.ExternalLink(other, "obs/depth")
        elif kind == "storage":
            file.create_dataset("obs/depth", (90,), "u1", external=[(str(other), 0, 90)])
        else:
            layout = h5py.VirtualLayout((90,), "f8")
            layout[:] = h5py.VirtualSource(other, "obs/depth", (90,))
            file.create_virtual_dataset("obs/depth", layout)
    with pytest.raises(coterie.InputError, match="does not follow"):
        coterie.read(path)


def test_matrix_market_alone_and_with_10x_names(counts, tmp_path):
    io.mmwrite(path := tmp_path / "matrix.mtx", counts.T)
    assert (coterie.read(path).matrix.values != counts.T).nnz == 0
    with zipfile.ZipFile(tmp_path / "10x.zip", "w") as archive:
        archive.writestr("run/matrix.mtx.gz", gzip.compress(path.read_bytes()))
        archive.writestr("run/features.tsv", "".join(f"E{gene}\t{gene}\tGene Expression\n" for gene in GENES))
        archive.writestr("run/barcodes.tsv", "".join(f"AC-{index}\n" for index in range(90)))
    table = coterie.read(tmp_path / "10x.zip")
    assert (table.matrix.values != counts).nnz == 0
    assert (table.matrix.column_names, table.frame.barcode[89]) == (tuple(GENES), "AC-89")


@pytest.mark.parametrize(
    ("body", "message"), [("9000000 9 1\n1 1 1", "9,000,000 rows"), ("2 2 2\n1 1 1", "damaged Matrix Market")]
)
def test_bad_matrix_market_file_is_refused(body, message, tmp_path):
    (path := tmp_path / "t.mtx").write_text(f"%%MatrixMarket matrix coordinate real general\n{body}\n")
    with pytest.raises(coterie.InputError, match=message):
        coterie.read(path)
