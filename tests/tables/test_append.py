import numpy as np
import pandas as pd
import pytest

import coterie


@pytest.fixture
def write_files(tmp_path):
    def write_texts(*texts):
        paths = [tmp_path / f"part{number}.csv" for number in range(1, len(texts) + 1)]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text)
        return paths

    return write_texts


def test_columns_match_by_name_and_absent_ones_are_named(write_files):
    table = coterie.read(
        write_files("id,Total spend,age\n007,1.5,30\n008,2,40\n", "total_spend,id\n3,009\n", "id,age\n")
    )
    assert list(table.frame) == ["id", "Total spend", "age", "source_file"]
    assert table.frame["id"].tolist() == ["007", "008", "009"]
    np.testing.assert_array_equal(table.frame[["Total spend", "age"]], [[1.5, 30], [2, 40], [3, np.nan]])
    assert table.frame["source_file"].tolist() == ["part1.csv", "part1.csv", "part2.csv"]
    assert table.roles["source_file"] == "ignored"
    notices = {notice.code: notice for notice in table.notices}
    assert notices["columns-absent"].startswith("part2.csv lacks age")
    assert "part3.csv" in notices["parts-skipped"]


def test_one_file_settles_the_date_order_of_another(write_files):
    table = coterie.read(write_files("day,n\n01/02/2024,1\n03/02/2024,2\n", "day,n\n25/02/2024,3\n"))
    assert table.frame["day"].dt.strftime("%m-%d").tolist() == ["02-01", "02-03", "02-25"]


def test_each_file_keeps_its_own_conventions(write_files):
    paths = write_files(
        "day;x\n13/01/2024;1.234,5\n02/01/2024;1.250\n", "day,x\n01/13/2024,2.5\n01/02/2024,1.250\n"
    )
    frame = coterie.read(paths).frame
    assert frame["day"].dt.strftime("%m-%d").tolist() == ["01-13", "01-02"] * 2
    assert frame["x"].tolist() == [1234.5, 1250, 2.5, 1.25]


def test_formats_and_frames_can_be_mixed(write_files, tmp_path):
    frame = pd.DataFrame({"id": [2**53 + 1, 5], "x": [1.234, 2.0], "day": pd.to_datetime(["2024-01-02"] * 2)})
    frame.to_parquet(path := tmp_path / "typed.parquet")
    table = coterie.read([*write_files("id,x,day\n1,0.5,2024-01-01\n"), path, frame])
    assert table.frame["id"].astype(str).tolist() == ["1", *[str(2**53 + 1), "5"] * 2]
    assert table.frame["x"].tolist() == [0.5, 1.234, 2, 1.234, 2]
    assert table.frame["day"].dt.day.tolist() == [1, 2, 2, 2, 2]


def test_unlike_files_are_refused(write_files):
    with pytest.raises(coterie.InputError, match="join it instead"):
        coterie.read(write_files("id,age\n1,30\n", "id,total\n1,5\n"))


@pytest.mark.parametrize(
    ("sheet", "expected"), [("*", [1, 2, 3, 4, 5]), ("Mar/jan", [5, 1, 2]), ("?eb", [3, 4])]
)
def test_sheets_are_appended_by_pattern(tmp_path, sheet, expected):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as writer:
        pd.DataFrame({"about": ["sales"]}).to_excel(writer, sheet_name="Notes", index=False)
        for title, values in {"Jan": [1, 2], "Feb": [3, 4], "Mar": [5]}.items():
            pd.DataFrame({"x": values, "y": 0.5}).to_excel(writer, sheet_name=title, index=False)
    frame = coterie.read(path, sheet=sheet).frame
    assert frame["x"].tolist() == expected
    assert frame["source_file"].iloc[-1] in ("book.xlsx: Jan", "book.xlsx: Feb", "book.xlsx: Mar")


def test_no_part_is_overwritten(write_files):
    paths = write_files("x,y\n1,2\n2,5\n", "x,y\n8,9\n9,7\n")
    for data in (paths, coterie.read(paths)):
        with pytest.raises(coterie.InputError, match="is the input file"):
            coterie.cluster(data, "kmeans", k=2).export(paths[1])
