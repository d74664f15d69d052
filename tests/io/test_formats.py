"""Workbooks, Parquet, JSON and ARFF."""

import datetime as dt
import io
import json
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

RECORDS = [
    {"town": "Oslo", "size": 1.5, "n": 3},
    {"town": "Rome", "size": 20.25, "n": 8},
    {"town": "Oslo", "size": 7.0, "n": 4},
    {"town": "Oslo", "size": 9.5, "n": 1},
]
FRAME = pd.DataFrame(RECORDS)
ROWS = [list(FRAME), *FRAME.to_numpy().tolist()]
TYPED = FRAME.astype({"town": "category"})


def create_workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


ARFF = """% A comment
@RELATION towns
@attribute town {Oslo, 'Rome'}
@attribute 'size' REAL
@attribute n integer
@data
Oslo,1.5,3
'Rome', 20.25, 8
{1 7.0, 2 4}
% Another
"Oslo",9.5,1
"""
FORMAT_VARIANTS = {
    "xlsx": create_workbook(data=ROWS),
    "xlsx with a cover and a title": create_workbook(
        cover=[["Read me"]], data=[[], [None, "Title"], *([None, *r] for r in ROWS)]
    ),
    "parquet": FRAME.to_parquet(),
    "json lines": FRAME.to_json(orient="records", lines=True),
    "json list": json.dumps(RECORDS, indent=2),
    "json wrapped": json.dumps({"count": 4, "results": RECORDS}),
    "json columns": FRAME.to_json(),
    "json split": FRAME.to_json(orient="split"),
    "arff": ARFF,
}


@pytest.mark.parametrize("name", FORMAT_VARIANTS)
def test_every_format_gives_the_same_table(read, name):
    pd.testing.assert_frame_equal(read(FORMAT_VARIANTS[name]).frame, TYPED)


def test_sheet_is_selected_by_name_or_number(read, refusal):
    content = create_workbook(first=ROWS, second=ROWS[:3])
    assert [notice.code for notice in read(content).notices] == ["sheet"]
    assert [len(read(content, sheet=sheet).frame) for sheet in (None, "Second", "2")] == [4, 2, 2]
    assert refusal(content, sheet="third") == "sheet"


def test_workbook_column_parses_mixed_types(read):
    day = dt.datetime(2024, 1, 31, 8, 30)
    table = read(
        create_workbook(
            data=[["x", "when"], [1.234, day], ["2,5", dt.date(2024, 2, 1)], ["#N/A", "3 Feb 2024"]]
        )
    )
    np.testing.assert_array_equal(table.frame["x"], [1.234, 2.5, np.nan])
    assert table.frame["when"].tolist() == [day, dt.datetime(2024, 2, 1), dt.datetime(2024, 2, 3)]


def test_mixed_dates_and_datetimes_keep_times(read):
    days = [dt.datetime(2024, 1, 31), dt.datetime(2024, 1, 31, 8, 30)]
    assert (
        read(create_workbook(data=[["when", "n"], [days[0], 1], [days[1], 5]])).frame["when"].tolist() == days
    )


def test_parquet_types_determine_roles(read):
    file = io.BytesIO()
    columns = {
        "id": pa.array([2**63 - 1, 2**63 - 2, None]),
        "price": [Decimal("1.50"), Decimal("2.25"), None],
        "day": [dt.date(2024, 1, 1), dt.date(2024, 1, 2), None],
        "tags": [[1], [1], [2, 3]],
        "place": [{"x": 1.5}, {"x": 2.5}, None],
        "nothing": [None] * 3,
    }
    parquet.write_table(pa.table(columns), file)
    table = read(file.getvalue())
    assert list(table.roles.values()) == ["id", "number", "date", "category", "number", "ignored"]
    assert table.frame["id"].tolist()[:2] == [str(2**63 - 1), str(2**63 - 2)]


def test_json_accepts_nested_and_missing_keys(read):
    table = read(
        '{"id": 9007199254740993, "a": {"b": 1}}\n{"a": {"b": 2.5}, "c": "x"}\n{"id": 9007199254740992}'
    )
    assert table.get_cells([0, 1, 2])["id"].tolist() == [9007199254740993, None, 9007199254740992]
    assert table.frame["id"].nunique() == 2
    np.testing.assert_array_equal(table.frame["a.b"], [1, 2.5, np.nan])


def test_arff_declares_categories(read):
    table = read("@relation r\n@attribute grade {1,2}\n@attribute x numeric\n@data\n1,5\n2,?\n?,7\n1,8\n")
    assert table.roles == {"grade": "category", "x": "number"}
    assert table.frame.isna().sum().tolist() == [1, 1]


@pytest.mark.parametrize(
    "content",
    [
        FORMAT_VARIANTS["xlsx"][:-200],
        FORMAT_VARIANTS["parquet"][:-20],
        '{"a": 1}\n{"a": \n',
        ARFF + "Oslo,1\n",
    ],
    ids="xpja",
)
def test_damaged_file_raises_error(refusal, content):
    assert refusal(content) == "damaged-file"


def test_nested_fields_are_flattened_at_any_depth(read):
    records = [{"n": n} for n in (3, 8, 4)]
    for _ in range(8):
        records = [{"a": record} for record in records]
    file = io.BytesIO()
    parquet.write_table(pa.Table.from_pylist(records), file)
    for content in (file.getvalue(), json.dumps(records)):
        assert read(content).frame.to_dict("list") == {"a." * 8 + "n": [3, 8, 4]}


def test_arff_applies_declared_date_format(read, load_fixture):
    table = read(load_fixture("declared-date.arff"))
    assert table.frame["day"].tolist() == pd.date_range("2021-01-01", periods=28).tolist()
    assert table.roles == {"day": "date", "kind": "category", "size": "number"}
    assert table.frame["size"].notna().all()
    assert table.get_cells([1])["day"].tolist() == ["21-01-02"]


@pytest.mark.parametrize(
    ("pattern", "cell", "expected"),
    [
        ("dd/MM/yyyy", "03/04/2020", "2020-04-03"),
        ("MM/dd/yy", "03/04/60", "1960-03-04"),
        ("\"yyyy-MM-dd'T'HH:mm\"", "2020-04-03T08:30", "2020-04-03 08:30"),
        ("'d MMM yyyy h:mm a'", "'3 Apr 2020 8:30 PM'", "2020-04-03 20:30"),
        ("yyyy-mm-dd", "2020-04-03", "2020-04-03"),
    ],
)
def test_arff_converts_java_date_patterns(read, pattern, cell, expected):
    table = read(
        f"@relation r\n@attribute day date {pattern}\n@attribute x real\n@data\n{cell},1\n?,2\n{cell},5\n"
    )
    assert table.frame["day"].dropna().tolist() == [pd.Timestamp(expected)] * 2


def test_arff_strips_comments_outside_quotes(read):
    table = read(
        "@relation r % a comment\n@attribute rate {5%,'a % b'} % {x}\n@attribute x real\n@data\n"
        "5%,1 % it's a comment, with a comma\n'a % b',2.5%another\n'5%' 7\n"
    )
    assert table.frame.to_dict("list") == {"rate": ["5%", "a % b", "5%"], "x": [1, 2.5, 7]}


def test_merged_cells_fill_their_rows(read, load_fixture):
    table = read(load_fixture("merged-cells.xlsx"))
    assert table.roles["Region"] == "category"
    assert table.frame["Region"].value_counts().tolist() == [10] * 4


def test_merged_header_and_subtotals_in_offset_table(read):
    book, file = openpyxl.Workbook(), io.BytesIO()
    rows = [
        ["Region", "Shop", "Sales", None],
        [None, None, "Online", "Store"],
        *[["North", "a", 412, 77], [None, "b", 305, 18], [None, "c", 96, 240], [None, None, 813, 335]],
        *[["South", "d", 150, 61], [None, "e", 733, 92], [None, "f", 28, 507], [None, None, 911, 660]],
    ]
    for row in [[], *([None, *row] for row in rows)]:
        book.active.append(row)
    for cell_range in ("B2:B3", "C2:C3", "D2:E2", "B4:B7", "B8:B11"):
        book.active.merge_cells(cell_range)
    book.save(file)
    frame = read(file.getvalue()).frame
    assert list(frame) == ["Region", "Shop", "Sales Online", "Sales Store"]
    assert frame["Region"].tolist() == ["North"] * 3 + ["South"] * 3


@pytest.mark.parametrize("reference", ["XFD5000", "XFD1048576", "XFD2", "A900000"])
def test_stray_cell_is_skipped_and_reported(read, reference):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in ROWS:
        book.active.append(row)
    book.active[reference] = "x"
    book.save(file)
    table = read(file.getvalue())
    pd.testing.assert_frame_equal(table.frame, TYPED)
    assert [(notice.code, reference in notice) for notice in table.notices] == [("outlying-cells", True)]


def test_sparse_sheet_is_rejected_before_loading(refusal):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD5000"] = 1, 2
    book.save(file)
    assert refusal(file.getvalue()) == "too-large"
