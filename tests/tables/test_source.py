"""Sources, their keys, edited tables and limits."""

import gzip
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.api.plans.tables import create_read_step, plan_table
from coterie.engine.cache import Cache
from coterie.engine.runner import Runner
from coterie.io import limits
from coterie.tables import frames
from coterie.tables.source import Source, open_source

CONTENT = "code,x,town\n007,1.50,Oslo\n008,2.50,Rome\n009,9.25,Oslo\n010,4.00,Rome\n"


@pytest.mark.parametrize(("column", "value"), [("x", -1.0), ("word", "b"), ("level", "q"), ("mixed", "two")])
def test_one_edited_cell_changes_the_key(column, value):
    rows = pd.DataFrame({"x": np.arange(60_000.0), "word": "a", "level": pd.Categorical(["p", "q"] * 30_000)})
    rows["mixed"] = pd.Series([1, "one"] * 30_000)
    edited = rows.copy()
    edited.loc[31_234, column] = value
    assert open_source(rows).key == open_source(rows.copy()).key != open_source(edited).key


@pytest.mark.parametrize(
    "edit",
    [
        lambda frame: frame["x"].array.__setitem__(-1, 7.0),
        lambda frame: frame["x"].array.__setitem__(0, -0.0),
        lambda frame: frame["word"].array.__setitem__(5, "b"),
        lambda frame: frame.isetitem(1, frame["count"].astype("uint64")),
        lambda frame: setattr(frame, "columns", ["y", "count", "word"]),
        lambda frame: setattr(frame, "index", frame.index + 1),
    ],
    ids=["last cell", "sign of zero", "text", "dtype", "name", "index"],
)
def test_a_shared_copy_is_reused_only_until_the_frame_is_edited(monkeypatch, edit):
    monkeypatch.setattr(frames, "CHUNK_CELLS", 30)
    frame = pd.DataFrame({"x": np.arange(100.0), "count": np.arange(100), "word": "a"})
    frame.loc[3, "x"] = np.nan
    first, second = (open_source(frame, share_copy=True) for _ in range(2))
    assert second.content is first.content
    assert second.key == first.key == open_source(frame).key
    edit(frame)
    assert first.key != open_source(frame, share_copy=True).key == open_source(frame).key


def test_repeated_calls_see_an_edit_to_the_array_under_a_frame():
    values = np.random.default_rng(0).normal(size=(60, 2))
    values[:20] += 50
    frame = pd.DataFrame(values, copy=False)
    assert np.bincount(coterie.cluster(frame, "kmeans", k=2, max_k=2).labels).tolist() == [40, 20]
    values[20] += 50
    assert np.bincount(coterie.cluster(frame, "kmeans", k=2, max_k=2).labels).tolist() == [39, 21]


def test_a_rewritten_file_has_another_key(tmp_path):
    path, keys = tmp_path / "a.csv", set()
    for content in (CONTENT, CONTENT.replace("9.25", "9.26")):
        path.write_text(content)
        keys.add(open_source(path).key)
    assert len(keys) == 2


def test_any_frame_is_taken_and_left_alone():
    rows = pd.DataFrame(
        {
            0: pd.array([1, None, 3], "Int64"),
            ("a", "b"): pd.to_timedelta([1, 2, 4], "h"),
            None: pd.arrays.SparseArray([0.0, 1.5, 0.0]),
            "period": pd.period_range("2024-01", periods=3, freq="M"),
            "bins": pd.cut([1, 2, 1], 2),
            "things": [{"a": 1}, [2], {"a": 1}],
            "half": np.array([1, 2, 3.5], np.float16),
            "complex": [1j, 2j, 1j],
        }
    ).set_axis(["z", "z", "y"])
    before = rows.copy()
    table = coterie.read(rows)
    assert list(table.roles.values()) == [
        *["number"] * 3,
        "date",
        "category",
        "category",
        "number",
        "category",
    ]
    assert table.frame.index.equals(rows.index)
    assert open_source(rows).key == open_source(before).key
    pd.testing.assert_frame_equal(rows, before)


def test_an_array_is_copied():
    values = np.array([[1.0, 2.0], [3.0, 5.0]])
    table = coterie.read(values)
    values[0, 0] = 9
    assert table.frame.to_dict("list") == {"0": [1, 3], "1": [2, 5]}


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (5, "not-a-table"),
        (np.zeros((2, 2, 2)), "not-a-table"),
        ("no/such.csv", "no-file"),
        (".", "unreadable-file"),
        (pd.DataFrame(), "empty-file"),
    ],
)
def test_what_is_not_a_table(data, code):
    with pytest.raises(coterie.InputError) as caught:
        coterie.read(data)
    assert caught.value.code == code


def test_edits_to_a_table_count_and_other_cells_stay_as_they_came(read):
    table = read(CONTENT)
    key = open_source(table).key
    table.frame.loc[0, "x"] = 100
    table.frame["double"] = table.frame["x"] * 2
    del table.frame["town"]
    edited = coterie.read(table)
    assert open_source(table).key != key
    assert edited.roles == {"code": "id", "x": "number", "double": "number"}
    assert edited.get_cells([0]).iloc[0].tolist() == ["007", 100, 200]


def test_a_filtered_table_keeps_its_cells(read):
    table = read(CONTENT)
    kept = coterie.read(replace(table, frame=table.frame.iloc[[3, 1]]))
    assert kept.get_cells([0, 1])["x"].tolist() == ["4.00", "2.50"]


def test_edited_roles_count(read):
    table = read(CONTENT)
    table.roles["code"] = "number"
    assert coterie.read(table).frame["code"].tolist() == [7, 8, 9, 10]


def test_a_role_change_builds_on_the_same_read():
    source = Source.from_bytes("a.csv", CONTENT.encode())
    changed = plan_table(create_read_step(source, {"roles": {"x": "ignored"}, "label": "town"}))
    runner = Runner(Cache())
    assert runner.get(changed).original is runner.get(plan_table(create_read_step(source))).original


@pytest.mark.parametrize(
    ("limit", "value", "content"),
    [
        ("MAX_BYTES", 50, CONTENT),
        ("MAX_BYTES", 1000, gzip.compress(CONTENT.encode() * 100)),
        ("MAX_ROWS", 3, CONTENT),
        ("MAX_COLUMNS", 2, CONTENT),
        ("MAX_CELLS", 11, CONTENT),
        ("MAX_ROWS", 3, pd.DataFrame({"a": range(4)}).to_parquet()),
        ("MAX_ROWS", 3, '{"a": 1}\n' * 4),
    ],
    ids=range(7),
)
def test_limits(read, refusal, monkeypatch, limit, value, content):
    assert len(read(content).frame) >= 4
    monkeypatch.setattr(limits, limit, value)
    assert refusal(content) == "too-large"


def test_too_many_rows_are_refused_before_they_are_parsed(refusal, monkeypatch):
    monkeypatch.delattr("coterie.io.formats.delimited.split_cells")
    assert refusal(b"a,b\n" + b"1,2\n" * 5_100_000) == "too-large"
