"""Columns of vectors, from their cells to every result."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score

import coterie
from coterie.features.prepare import prepare
from coterie.io.values.vectors import to_matrix

GROUPS = np.arange(60) % 3
_rng = np.random.default_rng(0)
VECTORS = (_rng.normal(size=(3, 12))[GROUPS] + _rng.normal(0, 0.2, (60, 12))) * _rng.uniform(0.1, 10, (60, 1))
FRAME = pd.DataFrame({"key": [f"r{index}" for index in range(60)], "embedding": list(VECTORS)})
WRITERS = {
    "parquet": FRAME.to_parquet,
    "json": lambda path: FRAME.to_json(path, orient="records", lines=True, double_precision=12),
    "numpy text": lambda path: FRAME.to_csv(path, index=False),
    "list text": lambda path: FRAME.assign(embedding=VECTORS.tolist()).to_csv(path, index=False),
    "scalar text": lambda path: FRAME.assign(embedding=list(map(list, VECTORS))).to_csv(path, index=False),
    "only column": lambda path: FRAME[["embedding"]].to_csv(path, index=False),
}


@pytest.mark.parametrize("form", WRITERS)
def test_each_form_gives_the_same_vectors(form, tmp_path):
    WRITERS[form](tmp_path / "table")
    table = coterie.read(tmp_path / "table")
    assert table.roles["embedding"] == "vector"
    np.testing.assert_allclose(to_matrix(table.frame.embedding), VECTORS, atol=1e-6)


def test_long_arrays_are_not_shortened_in_reading_or_export(tmp_path):
    vectors = np.random.default_rng(0).normal(size=(6, 1536))
    coterie.cluster(pd.DataFrame({"embedding": list(vectors)}), "kmeans", k=2).export(tmp_path / "out.csv")
    assert list(map(json.loads, pd.read_csv(tmp_path / "out.csv").embedding)) == vectors.tolist()


def test_feature_distances_are_cosine_distances():
    values = prepare(coterie.read(FRAME), {}).values
    np.testing.assert_allclose(pdist(values, "sqeuclidean") / 2, pdist(VECTORS, "cosine"), atol=1e-12)


@pytest.mark.parametrize(
    ("cells", "role", "reason"),
    [
        ([[1, 5, 9], [2, 3], [4, 7, 8, 6]] * 4, "category", "different values"),
        ([[48.8, 2.3], [51.5, -0.1]] * 4, "category", "different values"),
        ([[0.5] * (index + 2) for index in range(8)], "ignored", "Lists of 2 to 9 numbers"),
        ([str(np.arange(2000) / index) for index in range(3, 9)], "ignored", "shortened"),
    ],
)
def test_other_lists_are_not_vectors(cells, role, reason):
    table = coterie.read(pd.DataFrame({"lists": cells}))
    assert table.roles["lists"] == role
    assert reason in table.reasons["lists"]


def test_ragged_and_missing_vectors_are_gaps():
    cells = [None, [1.5, 2.5], [np.nan] * 12, [], [0.0] * 12, *VECTORS[5:].tolist()]
    result = coterie.cluster(FRAME.assign(embedding=cells), "kmeans", k=3)
    assert np.flatnonzero(result.left_out).tolist() == [0, 1, 2, 3, 4]
    assert "2 other cells became a gap: row 2" in result.table.notices[0]


def test_cards_name_no_dimension_and_saved_analysis_applies(tmp_path):
    WRITERS["list text"](tmp_path / "in.csv")
    result = coterie.cluster(tmp_path / "in.csv", "kmeans", k=3)
    assert adjusted_rand_score(GROUPS, result.labels) == 1
    assert [card.name for card in result.cards] == ["Cluster 0", "Cluster 1", "Cluster 2"]
    result.export(tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").embedding.equals(pd.read_csv(tmp_path / "in.csv").embedding)
    result.save(tmp_path / "model.coterie")
    analysis = coterie.load(tmp_path / "model.coterie")
    assert analysis.apply(FRAME[:7]).labels.tolist() == result.labels[:7].tolist()
    with pytest.raises(coterie.InputError, match=r"vectors of 12 numbers .* they have 11"):
        analysis.apply(FRAME.assign(embedding=list(VECTORS[:, 1:])))


def test_anomaly_is_the_vector_with_another_direction():
    frame = FRAME.assign(embedding=[np.tile([1.0, -1.0], 6), 1000 * VECTORS[1], *VECTORS[2:]])
    queue = coterie.anomalies(frame).queue(1)
    assert (queue.index[0], queue.reason.iloc[0]) == (0, "embedding points in an unusual direction")


def test_vector_column_can_be_hashed():
    column = coterie.read(pd.DataFrame({"v": [[0.5, 1, 2], None, [0.5, 1, 3], [0.5, 1, 2]]})).frame.v
    assert (column.nunique(), column.duplicated().tolist()) == (2, [False, False, False, True])
