"""SPSS, Stata, SAS, Arrow and polars, each written by its own library."""

import sys
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest

import coterie
from coterie.io import limits
from coterie.tables.overview import list_columns

pytestmark = pytest.mark.usefixtures("inline_readers")
SCALE = {1: "Never", 2: "Sometimes", 3: "Always"}
SURVEY = pd.DataFrame({"q1": [3, 1, 2, 99, 3, 1] * 5, "age": [20, 31, 42, 53, 98, 90] * 5}, dtype=float)


def write_survey(path, frame=SURVEY):
    pyreadstat.write_sav(
        frame,
        path,
        column_labels={"q1": "How often do you cook?"},
        variable_value_labels={"q1": SCALE | {99: "Refused"}, "age": {90: "90 or older"}},
        missing_ranges={"q1": [99], "age": [{"lo": 97, "hi": 99}]},
        variable_measure={"q1": "ordinal", "age": "scale"},
    )
    return path


def test_spss_labels_order_and_declared_missing_values(tmp_path):
    table = coterie.read(write_survey(tmp_path / "survey.csv"))
    assert table.frame.q1.cat.categories.tolist() == ["Never", "Sometimes", "Always"]
    assert table.frame.q1.cat.ordered
    assert table.frame.q1.cat.codes.tolist()[:4] == [2, 0, 1, -1]
    np.testing.assert_equal(table.frame.age.to_numpy()[:6], [20, 31, 42, 53, np.nan, 90])
    assert table.column_labels == {"q1": "How often do you cook?"}
    assert list_columns(table, "cook")[0].label.to_dict() == table.column_labels
    assert [notice.code for notice in table.notices] == ["declared-missing"]


def test_role_converts_between_labels_and_codes(tmp_path):
    table = coterie.read(write_survey(tmp_path / "survey.sav"), roles={"q1": "number", "age": "category"})
    np.testing.assert_equal(table.frame.q1.to_numpy()[:4], [3, 1, 2, np.nan])
    assert table.frame.age.cat.categories.tolist() == ["20", "31", "42", "53", "90 or older"]


@pytest.mark.parametrize("roles", [{}, {"q1": "number"}])
def test_saved_analysis_reads_a_new_wave_with_an_unlabelled_code(roles, tmp_path):
    result = coterie.cluster(write_survey(tmp_path / "first.sav"), k=3, roles=roles)
    result.save(tmp_path / "model.coterie")
    second = write_survey(tmp_path / "second.sav", pd.concat([SURVEY, pd.DataFrame({"q1": [4], "age": [9]})]))
    applied = coterie.load(tmp_path / "model.coterie").apply(second)
    assert applied.table.frame.q1.tolist()[:3] == result.table.frame.q1.tolist()[:3]
    assert applied.labels[:30].tolist() == result.labels.tolist()


def test_appended_waves_keep_labels_and_their_order(tmp_path):
    first = write_survey(tmp_path / "first.sav", SURVEY[SURVEY.q1 != 2])
    second = write_survey(tmp_path / "second.sav", pd.DataFrame({"q1": [4.0, 2.0], "age": [9.0, 8.0]}))
    table = coterie.read([first, second])
    assert table.frame.q1.cat.categories.tolist() == ["Never", "Sometimes", "Always", "4"]
    assert table.frame.q1.tolist()[-2:] == ["4", "Sometimes"]


@pytest.mark.filterwarnings("ignore:.*Feather")
def test_feather_version_1(tmp_path):
    SURVEY.to_feather(tmp_path / "t.feather", version=1)
    assert coterie.read(tmp_path / "t.feather", sentinels="none").frame.equals(SURVEY)


@pytest.mark.parametrize("version", [114, 118])
def test_stata_file_from_pandas(version, tmp_path):
    frame = pd.DataFrame({"q1": pd.Categorical.from_codes([2, 0, 1, -1], SCALE.values())})
    frame["day"] = pd.date_range("2024-02-27", periods=4)
    options = {"variable_labels": {"q1": "Cooks"}, "convert_dates": {"day": "td"}, "write_index": False}
    frame.to_stata(tmp_path / "t.dta", version=version, **options)
    table = coterie.read(tmp_path / "t.dta")
    assert table.frame.q1.cat.codes.tolist() == [2, 0, 1, -1]
    assert table.frame.q1.cat.categories.tolist() == list(SCALE.values())
    assert table.frame.day.tolist() == frame.day.tolist()
    assert table.column_labels == {"q1": "Cooks"}


@pytest.mark.parametrize("version", [5, 8])
def test_sas_transport_file(version, tmp_path, monkeypatch):
    frame = pd.DataFrame({"DOSE": [1.5, np.nan, 4.0], "ARM": ["a", "b", "a"]})
    pyreadstat.write_xport(
        frame, path := tmp_path / "t.xpt", file_format_version=version, column_labels=["mg", ""]
    )
    table = coterie.read(path)
    np.testing.assert_equal(table.frame.DOSE.to_numpy(), frame.DOSE.to_numpy())
    assert table.column_labels == {"DOSE": "mg"}
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    with pytest.raises(coterie.InputError, match="takes up to 2"):
        coterie.read(path)


def test_sas_data_with_its_format_catalog(load_fixture, tmp_path):
    """The fixture was written by the ReadStat library, with SCALE as the format of q1."""
    (path := tmp_path / "survey.zip").write_bytes(load_fixture("sas_with_catalog.zip"))
    table = coterie.read(path)
    assert table.frame.q1.tolist() == ["Always", "Never", "Sometimes", "Never"]
    assert table.frame.q1.cat.categories.tolist() == list(SCALE.values())
    assert coterie.read(zipfile.ZipFile(path).extract("s.sas7bdat", tmp_path)).frame.q1.tolist() == [
        3,
        1,
        2,
        1,
    ]


def test_truncated_file_and_missing_extra_are_named(tmp_path, monkeypatch):
    path = write_survey(tmp_path / "survey.sav")
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(coterie.InputError, match="cannot be read as a file of SPSS"):
        coterie.read(path)
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(coterie.InputError, match=r'pip install "\.\[stats\]"'):
        coterie.read(path)


POLARS_FRAME = pl.DataFrame(
    {
        "user_id": [2**53 + 1, None, 2**53, 4],
        "size": pl.Series(["small", "large", "large", "small"], dtype=pl.Enum(["small", "large"])),
        "city": ["Oslo", "Oslo", None, "Oslo"],
        "embedding": [[0.5, 1.0, -1.0]] * 3 + [[1.0, 0.25, 0.0]],
    }
)


@pytest.mark.parametrize("form", ["frame", "lazy", "write_ipc", "write_ipc_stream", "pandas"])
def test_polars_frame_and_arrow_files(form, tmp_path):
    data = {"frame": POLARS_FRAME, "lazy": POLARS_FRAME.lazy()}.get(form, tmp_path / "table")
    if form == "pandas":
        POLARS_FRAME.to_pandas(use_pyarrow_extension_array=True).to_feather(data)
    elif form.startswith("write"):
        getattr(POLARS_FRAME, form)(data, compression="zstd")
    table = coterie.read(data)
    assert table.frame.user_id.dropna().tolist() == ["9007199254740993", "9007199254740992", "4"]
    assert table.frame["size"].cat.categories.tolist() == ["small", "large"]
    assert table.frame.city.isna().tolist() == [False, False, True, False]
    assert table.frame.embedding[3] == [1, 0.25, 0]


@pytest.mark.parametrize(("limit", "message"), [("MAX_ROWS", "200,000 rows"), ("MAX_BYTES", "uncompressed")])
def test_arrow_limits_are_checked_before_decompressing(limit, message, tmp_path, monkeypatch):
    cells, path = pa.table({"a": np.zeros(200_000)}), tmp_path / "t.arrow"
    with pa.ipc.new_file(path, cells.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
        writer.write_table(cells, 50_000)
    monkeypatch.setattr(limits, limit, 100_000)
    monkeypatch.setattr(pa.ipc.RecordBatchStreamReader, "read_all", None)
    with pytest.raises(coterie.InputError, match=message):
        coterie.read(path)


def test_truncated_arrow_file_is_refused(tmp_path):
    pd.DataFrame({"a": range(1000)}).to_feather(path := tmp_path / "t.arrow")
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(coterie.InputError, match="truncated"):
        coterie.read(path)
