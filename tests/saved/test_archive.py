import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.api.saved.applier import iterate_leaves
from coterie.io import archive

TEST_DIRECTORY = Path(__file__).parent


def get_error_code(content):
    with pytest.raises(coterie.InputError) as error_info:
        archive.unpack_state("file", content)
    return error_info.value.code


def make_zip(members, checksum=True):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as zip_file:
        for name, content in members.items():
            zip_file.writestr(name, content)
        zip_file.comment = archive._compute_checksum(members) if checksum else b""
    return file.getvalue()


def test_format_1_file_reproduces_its_results():
    expected = pd.read_csv(TEST_DIRECTORY / "format-1.csv")
    applied = coterie.load(TEST_DIRECTORY / "format-1.coterie").apply(expected)
    assert applied.labels.tolist() == expected["cluster"].tolist()
    assert applied.names[0] == "Regulars"
    np.testing.assert_allclose(applied.scores, expected["anomaly_score"], atol=1e-5)
    np.testing.assert_allclose(applied.coordinates, expected[["pca_1", "pca_2"]], atol=1e-5)
    assert (applied.drift.verdict, applied.moves.stayed) == ("still fits", len(expected))


def test_corruption_is_rejected_or_has_no_effect():
    content, rng = archive.pack_state({"a": [np.arange(50.0), {"b": None}]}), np.random.default_rng(0)
    for offset in rng.integers(len(content), size=300):
        assert get_error_code(content[:offset]) in ("damaged-analysis", "not-an-analysis")
        flipped = content[:offset] + bytes([content[offset] ^ 0x55]) + content[offset + 1 :]
        try:
            assert archive.pack_state(archive.unpack_state("file", flipped)) == content
        except coterie.InputError as error:
            assert error.code in ("damaged-analysis", "not-an-analysis", "too-large")


def test_newer_oversized_edited_and_pickled_files_are_rejected(monkeypatch):
    def make_document(**changes):
        return json.dumps({"format": 1, "analysis": {"a": None}, "arrays": []} | changes).encode()

    objects = io.BytesIO()
    np.save(objects, np.array([{}], dtype=object))
    assert (
        get_error_code(make_zip({"analysis.json": make_document(format=2)}, checksum=False)) == "newer-format"
    )
    assert get_error_code(make_zip({"analysis.json": make_document()}, checksum=False)) == "damaged-analysis"
    assert (
        get_error_code(make_zip({"analysis.json": make_document(), "a.npy": objects.getvalue()}))
        == "damaged-analysis"
    )
    assert get_error_code(b"a,b\n1,2\n") == "not-an-analysis"
    monkeypatch.setattr(archive, "MAX_BYTES", 10_000)
    assert get_error_code(make_zip({"analysis.json": make_document(), "a.npy": bytes(20_000)})) == "too-large"


@pytest.mark.parametrize(
    ("options", "holds_rows"),
    [
        ({"method": "kmeans"}, False),
        ({"method": "gmm"}, False),
        ({"method": "kmeans", "missing": "neighbours"}, True),
        ({"method": "hdbscan"}, True),
    ],
)
def test_notice_appears_only_when_archive_holds_rows(options, holds_rows, make_shoppers, tmp_path):
    result = coterie.cluster(make_shoppers(), **options)
    codes = [notice.code for notice in result.save(tmp_path / "m.coterie")]
    state = coterie.load(tmp_path / "m.coterie").state
    rows = {tuple(row[:3]) for row in (*result._features.values, *result._points.values)}
    arrays = [
        value for _, value in iterate_leaves(state) if isinstance(value, np.ndarray) and value.ndim == 2
    ]
    assert any(tuple(row[:3]) in rows for array in arrays for row in array) == holds_rows
    assert codes == ["holds-rows"] * holds_rows + ["holds-ids"]
    assert "C00007" not in repr(state)
    assert len(result.save(tmp_path / "m.coterie", ids=False)) == holds_rows
