import csv
import datetime as dt
import gzip
import io
from dataclasses import replace
from decimal import Decimal
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

import coterie
from coterie.io.files import open_atomic
from coterie.io.formats import delimited
from coterie.io.writers.export_table import build_export_table
from coterie.io.writers.output import to_bytes, write_table
from coterie.tables.export import append_columns

LINES = [
    "zip,id,price,x,note,cluster",
    '02116,9223372036854775807,"$1,200.50",0.30000000000000004,=1+1,a',
    '2116,9007199254740993,-5,-999,"say ""hi"", then go",b',
    "00501,,(3),1.5,<r>x</r>,a",
]
LABELS = pd.array([1, None, 0], "Int64")


@pytest.fixture(params=["small", "scanned"])
def table(request, tmp_path, monkeypatch):
    if request.param == "scanned":
        monkeypatch.setattr(delimited, "_SCANNED_BYTES", 0)
    lines = LINES if request.param == "small" else [line.replace('""', "") for line in LINES]
    (tmp_path / "in.csv").write_text("\n".join(lines))
    return coterie.read(tmp_path / "in.csv")


def test_csv_preserves_lines_and_escapes_formulas(table):
    content, notices = to_bytes(append_columns(table, {"cluster": LABELS}), "csv")
    lines = table.path.read_text().replace("=1+1", "'=1+1").splitlines()
    assert content.decode().splitlines() == list(
        map(",".join, zip(lines, ["cluster_2", "1", "", "0"], strict=True))
    )
    assert [notice.code for notice in notices] == ["formula-guarded"]


def test_xlsx_preserves_values_and_writes_no_formula(table):
    sheet = openpyxl.load_workbook(
        io.BytesIO(to_bytes(append_columns(table, {"k": LABELS}), "xlsx")[0])
    ).active
    rows = list(sheet.values)
    assert rows[1] == ("02116", "9223372036854775807", "$1,200.50", 0.30000000000000004, "=1+1", "a", 1)
    assert (rows[2][-1], rows[3][4], sheet["E2"].data_type) == (None, "<r>x</r>", "s")


def test_parquet_and_frames_preserve_values(table):
    sheet = append_columns(table, {"k": LABELS})
    stored = pd.read_parquet(io.BytesIO(to_bytes(sheet, "parquet")[0]), dtype_backend="numpy_nullable")
    for frame in (stored, sheet.to_frame()):
        assert frame["zip"].tolist() == ["02116", "2116", "00501"]
        assert frame["id"].tolist() == [2**63 - 1, 2**53 + 1, pd.NA]
        assert frame["x"].tolist() == [0.30000000000000004, -999, 1.5]
        assert frame["k"].tolist() == [1, pd.NA, 0]


@pytest.mark.parametrize("labels", [["p", "q", "r"], ["r", "p"]])
def test_a_subset_keeps_labels_on_their_rows(table, labels):
    frame = append_columns(table, {"k": labels}, rows=np.array([2, 0])).to_frame()
    assert frame[["zip", "k"]].to_numpy().tolist() == [["00501", "r"], ["02116", "p"]]
    assert to_bytes(append_columns(table, {}, rows=[]), "csv")[0].decode() == LINES[0] + ",source_row\n"


def test_batched_export_preserves_row_order(table):
    rows = np.arange(2500) % 3
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("coterie.io.writers.delimited._BATCH_CELLS", 0)
        content, _ = to_bytes(append_columns(table, {"k": np.arange(2500)}, rows), "csv")
    frame = pd.read_csv(io.BytesIO(content), dtype={"zip": str})
    assert frame["k"].tolist() == list(range(2500))
    assert frame["zip"].tolist() == np.array(["02116", "2116", "00501"])[rows].tolist()


def test_only_formulas_are_escaped():
    formulas = ["=A1", "+cmd|x", "-2+3", "@SUM(A1)", " =A1", "\t=A1", "-A1"]
    harmless = ["-5", "+1.5e-3", "-1.234,5", "-$5", "-3%", "-", "a=b", "é;=A1"]
    content, _ = to_bytes(build_export_table(pd.DataFrame({"=name": formulas + harmless})), "csv")
    cells = [row[0] for row in csv.reader(io.StringIO(content.decode("utf-8-sig")))]
    assert cells == ["'=name", *("'" + cell for cell in formulas), *harmless]
    assert '"é;=A1"' in content.decode()


def test_typed_cells_keep_their_types(tmp_path):
    rows = pd.DataFrame(
        {
            "when": pd.to_datetime(["2024-01-31 08:30", None]),
            "mixed": [1.5, "n/a"],
            "ok": [True, False],
            "x": [np.inf, 2],
        }
    )
    sheet = append_columns(coterie.read(rows), {"k": [0, 1]})
    pd.testing.assert_frame_equal(sheet.to_frame(), rows.assign(k=[0, 1]))
    write_table(sheet, tmp_path / "out.XLSX")
    assert list(openpyxl.load_workbook(tmp_path / "out.XLSX").active.values)[1:] == [
        (dt.datetime(2024, 1, 31, 8, 30), 1.5, True, "inf", 0),
        (None, "n/a", False, 2, 1),
    ]
    write_table(sheet, tmp_path / "out.tsv.gz")
    assert (
        gzip.decompress((tmp_path / "out.tsv.gz").read_bytes()).split(b"\n")[1]
        == b"2024-01-31 08:30:00\t1.5\tTrue\tinf\t0"
    )


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("in.csv", "overwrites-input"),
        ("link.csv", "overwrites-input"),
        ("no/out.csv", "unwritable"),
        ("out.doc", "unknown-format"),
    ],
)
def test_invalid_output_paths_are_rejected(table, tmp_path, name, code):
    before = table.path.read_bytes()
    (tmp_path / "link.csv").hardlink_to(table.path)
    with pytest.raises(coterie.InputError) as error_info:
        write_table(append_columns(table, {}), tmp_path / name, [table.path])
    assert (error_info.value.code, table.path.read_bytes()) == (code, before)


def test_interrupted_write_keeps_old_file_and_removes_temporary_file(tmp_path):
    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt), open_atomic(tmp_path / "out.csv") as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.csv": "old"}


def test_xlsx_round_trips_every_cell_type(monkeypatch):
    monkeypatch.setattr("coterie.io.writers.workbook._BATCH_ROWS", 1000)
    old, zoned = dt.date(1850, 1, 2), dt.datetime(2024, 1, 2, tzinfo=dt.UTC)
    columns = {
        "text": [" a&<b> ", "\x01_x0041_\r\n", None],
        "date": [dt.date(2024, 2, 29), old, None],
        "stamp": pd.to_datetime([None, "1960-05-06 07:08:09", "2024-01-31 00:00:01"]),
        "exact": [Decimal("1.25"), None, Decimal("0.12345678901234567891")],
        "mixed": [dt.time(8, 30), zoned, 2**70],
        "whole": [-(10**15), 10**15 - 1, 0],
    }
    frame = pd.DataFrame(columns).iloc[np.arange(2400) % 3].assign(row=np.arange(2400) / 7)
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(to_bytes(build_export_table(frame), "xlsx")[0]))
    names, *rows = workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert names == list(frame)
    assert [row.pop() for row in rows] == frame["row"].tolist()
    assert rows == 800 * [
        [" a&<b> ", dt.date(2024, 2, 29), "", 1.25, dt.time(8, 30), str(-(10**15))],
        ["\x01_x0041_\r\n", str(old), dt.datetime(1960, 5, 6, 7, 8, 9), "", str(zoned), 10**15 - 1],
        ["", "", dt.datetime(2024, 1, 31, 0, 0, 1), "0.12345678901234567891", str(2**70), 0],
    ]


@pytest.mark.parametrize("text", ["x" * 32_768, "😀" * 16_384, f"<r>{'😀' * 16_381}</r>"], ids=len)
def test_xlsx_rejects_text_over_the_utf16_limit(text):
    with pytest.raises(coterie.InputError, match=r"Cell B3 .* CSV or Parquet") as error_info:
        to_bytes(build_export_table(pd.DataFrame({"n": [1, 2], "text": ["short", text]})), "xlsx")
    assert error_info.value.code == "too-large-for-xlsx"


def test_xlsx_preserves_text_at_the_utf16_limit():
    text = "😀" * 16_383 + "x"
    content, _ = to_bytes(build_export_table(pd.DataFrame({"text": [text]})), "xlsx")
    assert openpyxl.load_workbook(io.BytesIO(content)).active["A2"].value == text


def test_thousands_point_is_not_exported_as_a_decimal_point(tmp_path):
    (tmp_path / "in.csv").write_text("price;weight\n1.234;0,5\n2.500;1,25\n13.750;2,5\n")
    table = coterie.read(tmp_path / "in.csv")
    assert table.frame["price"].tolist() == [1234, 2500, 13750]
    assert append_columns(table, {}).to_frame()["price"].tolist() == ["1.234", "2.500", "13.750"]


@pytest.mark.parametrize(
    ("row_ids", "rows", "expected"),
    [
        (None, [2, 0], [3, 1]),
        (None, [2, 0, 1], [3, 1, 2]),
        (None, [False, True, True], [2, 3]),
        (np.array([4, 7, 9]), [2, 0], [10, 5]),
    ],
)
def test_selected_rows_have_source_row_numbers(table, row_ids, rows, expected):
    table = replace(table, row_ids=row_ids)
    assert append_columns(table, {}, rows).to_frame()["source_row"].tolist() == expected
    assert "source_row" not in append_columns(table, {}).names


def test_source_row_does_not_replace_an_input_column():
    table = coterie.read(pd.DataFrame({"Source_Row": [8, 9]}))
    assert append_columns(table, {}, [1]).to_frame().to_dict("list") == {
        "Source_Row": [9],
        "source_row_2": [2],
    }


def test_frames_keep_the_index_and_files_omit_an_unnamed_one(table):
    table = replace(table, index=pd.Index([7, 7, 3]))
    export = append_columns(table, {"k": ["p", "q", "r"]})
    assert list(export.to_frame()["k"].items()) == [(7, "p"), (7, "q"), (3, "r")]
    assert export.names == list(export.to_frame())
    assert append_columns(table, {}, [2, 0]).to_frame().index.tolist() == [3, 7]


@pytest.mark.parametrize(
    ("format", "read_export"),
    [("csv", pd.read_csv), ("xlsx", partial(pd.read_excel, engine="calamine")), ("parquet", pd.read_parquet)],
)
def test_named_index_levels_are_leading_columns(format, read_export, monkeypatch):
    monkeypatch.setattr("coterie.io.writers.delimited._BATCH_CELLS", 0)
    numbers = np.arange(1200)
    frame = pd.DataFrame({"size": numbers / 2, "mixed": [1.5, "none"] * 600})
    index = pd.MultiIndex.from_arrays([["é", "b"] * 600, numbers, -numbers], names=["shop", None, "Size"])
    export = append_columns(replace(coterie.read(frame), index=index), {"k": numbers})
    written = read_export(io.BytesIO(to_bytes(export, format)[0]))
    assert list(written) == ["shop", "Size_2", "size", "mixed", "k"]
    assert written[["shop", "Size_2", "size"]].to_numpy().tolist() == [
        [shop, negated, number / 2] for shop, number, negated in index
    ]
    pd.testing.assert_frame_equal(export.to_frame(), frame.assign(k=numbers).set_axis(index))
