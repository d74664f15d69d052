"""Which files are parts, and how their types are reconciled."""

import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import coterie
from coterie.distributed.parts import find_parts

OPTIONS = {"k": 2, "ignore": "value"}


def make_rows(start, count=20):
    rng = np.random.default_rng(start)
    return pd.DataFrame({"value": start + np.arange(count), "a": rng.normal(size=count).round(3)}).assign(
        b=rng.normal(size=count).round(3)
    )


def create_files(directory, *names):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).touch()


def list_parts(data, root):
    return [path.relative_to(root).as_posix() for path in find_parts(data)]


def write_commit(root, version, *actions):
    (root / "_delta_log").mkdir(exist_ok=True)
    (root / "_delta_log" / f"{version:020}.json").write_text("\n".join(map(json.dumps, actions)))


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


@pytest.fixture
def cluster_directory(client, directory):
    def run_clustering():
        coterie.cluster_parts(directory, directory.with_name("out"), "kmeans", scheduler=client, **OPTIONS)
        return parquet.read_table(directory.with_name("out"))

    return run_clustering


def test_every_readable_format_is_a_part(directory, cluster_directory):
    make_rows(0).to_csv(directory / "0.csv.bz2", index=False)
    make_rows(20).to_csv(directory / "1.txt", index=False, sep="\t")
    make_rows(40).to_parquet(directory / "2")
    make_rows(60).to_json(directory / "3.jsonl", orient="records", lines=True)
    make_rows(80).to_excel(directory / "4.xlsx", index=False, engine="xlsxwriter")
    make_rows(100).to_csv(directory / "_5.csv", index=False)
    written = cluster_directory()
    assert written["value"].to_pylist() == list(range(120))
    assert written["cluster"].null_count == 0


def test_only_side_files_are_skipped(tmp_path, directory):
    create_files(
        directory, "_SUCCESS", "_metadata", ".p.crc", "_temporary/0/p", "_committed_1", "a.parquet/p"
    )
    create_files(tmp_path, "elsewhere/p", "in/_day=1/p", "in/p10", "in/p2")
    (directory / "link").symlink_to(tmp_path / "elsewhere")
    expected = ["_day=1/p", "a.parquet/p", "link/p", "p2", "p10"]
    for data in (directory, directory / "*", directory / "**"):
        assert list_parts(data, directory) == expected
    (directory / "broken").symlink_to(tmp_path / "absent")
    with pytest.raises(coterie.InputError, match="broken"):
        find_parts(directory)


@pytest.mark.parametrize("content", [b"%PDF-1.7", b"About\nThese are the sales\nof last year\n"])
def test_a_foreign_file_is_rejected_by_name(content, directory, cluster_directory):
    make_rows(0).to_csv(directory / "0.csv", index=False)
    (directory / "README").write_bytes(content)
    with pytest.raises(coterie.InputError, match="README"):
        cluster_directory()


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (pa.scalar(7), pa.scalar(0.5), [7.0, 0.5]),
        (pa.scalar(7, pa.int8()), pa.scalar(2**62), [7, 2**62]),
        (pa.scalar(2**53 + 1), pa.scalar(0.5), ["9007199254740993", "0.5"]),
        (pa.scalar(2**64 - 1, pa.uint64()), pa.scalar(-1), ["18446744073709551615", "-1"]),
        (pa.scalar(Decimal("0.12345678901234567891")), pa.scalar(0.5), ["0.12345678901234567891", "0.5"]),
        (pa.scalar(7), pa.scalar("007"), ["7", "007"]),
        ("9007199254740993", "0.5", ["9007199254740993", "0.5"]),
        ("9007199254740993", pa.scalar(0.5), ["9007199254740993", "0.5"]),
    ],
)
def test_differing_types_keep_every_digit(first, second, expected, directory, cluster_directory):
    for index, value in enumerate([first, second]):
        rows = make_rows(index)
        if isinstance(value, str):
            rows.assign(value=value).to_csv(directory / str(index), index=False)
        else:
            cells = pa.table(rows).set_column(0, "value", pa.repeat(value, len(rows)))
            parquet.write_table(cells.replace_schema_metadata(), directory / str(index))
    assert cluster_directory()["value"].to_pylist() == [expected[0]] * 20 + [expected[1]] * 20


def test_a_feature_with_differing_types_is_scored_as_numbers(client, directory, tmp_path):
    frames = [make_rows(0).assign(a=np.arange(20) % 7), make_rows(20), make_rows(40)]
    for index, frame in enumerate([*frames[:2], frames[2].astype({"a": "str"})]):
        frame.to_parquet(directory / str(index))
    run = coterie.cluster_parts(directory, tmp_path / "out", "kmeans", scheduler=client, **OPTIONS)
    table = pd.concat(frames, ignore_index=True)
    np.testing.assert_array_equal(run.fitted.table.frame["a"], table["a"])
    assert pd.read_parquet(tmp_path / "out")["cluster"].tolist() == run.analysis.apply(table).labels.tolist()


def test_a_last_row_with_missing_values_is_kept_in_every_part(directory, cluster_directory):
    for start in (0, 21, 42):
        rows = make_rows(start)
        lines = rows.assign(value="Member" + rows["value"].astype("str")).to_csv(index=False)
        (directory / f"{start}.csv").write_text(f"{lines}Member van Oranje {start},,\n")
    names = cluster_directory()["value"].to_pylist()
    assert (len(names), names[20::21]) == (63, [f"Member van Oranje {start}" for start in (0, 21, 42)])


def test_delta_table_gives_only_its_current_rows(directory, cluster_directory):
    for start, name in (
        (0, "old.parquet"),
        (20, "kept.parquet"),
        (40, "new 1.parquet"),
        (60, "aborted.parquet"),
    ):
        make_rows(start).to_parquet(directory / name)
    old, kept, new = (
        {"path": path, "partitionValues": {"shop": shop}}
        for path, shop in (("old.parquet", "x"), ("kept.parquet", "x"), ("new%201.parquet", None))
    )
    write_commit(directory, 0, {"protocol": {"minReaderVersion": 1}}, {"add": old}, {"add": kept})
    write_commit(directory, 1, {"add": new}, {"remove": old})
    written = cluster_directory()
    assert written["value"].to_pylist() == list(range(20, 60))
    assert written["shop"].to_pylist() == ["x"] * 20 + [None] * 20
    assert list_parts(directory / "*.parquet", directory) == ["kept.parquet", "new 1.parquet"]


def test_delta_log_is_replayed_from_its_checkpoint(directory):
    create_files(directory, "a", "b", "c", "d")
    write_commit(directory, 11, {"remove": {"path": "a"}}, {"add": {"path": "c"}})
    add_type = pa.struct({"path": pa.string(), "partitionValues": pa.map_(pa.string(), pa.string())})
    adds = pa.array([{"path": path, "partitionValues": [("day", path)]} for path in "ab"], add_type)
    parquet.write_table(pa.table({"add": adds}), directory / "_delta_log" / f"{10:020}.checkpoint.parquet")
    assert find_parts(directory) == {directory / "b": {"day": "b"}, directory / "c": {}}


@pytest.mark.parametrize(
    ("version", "action", "cause"),
    [
        (2, {"commitInfo": {}}, "version 1 is missing"),
        (1, {"add": {"path": "absent"}}, "absent is not in"),
        (1, {"add": {"path": "a", "deletionVector": {"cardinality": 1}}}, "deletion vectors"),
        (1, {"metaData": {"configuration": {"delta.columnMapping.mode": "name"}}}, "column mapping"),
        (1, {"protocol": {"readerFeatures": ["v2Checkpoint"]}}, "v2Checkpoint"),
        (1, "no action", "damaged"),
    ],
)
def test_delta_table_with_unknown_rows_is_rejected(version, action, cause, directory):
    create_files(directory, "a")
    write_commit(directory, 0, {"add": {"path": "a"}})
    write_commit(directory, version, action)
    with pytest.raises(coterie.InputError, match=cause):
        find_parts(directory)


@pytest.mark.parametrize(
    ("marker", "name"), [(".hoodie/x", "Hudi"), ("metadata/v1.metadata.json", "Iceberg")]
)
def test_other_versioned_tables_are_rejected(marker, name, directory):
    create_files(directory, marker, "data/a.parquet")
    with pytest.raises(coterie.InputError, match=name):
        find_parts(directory / "data")


def test_nested_parquet_fields_are_flattened_as_in_one_file(directory, cluster_directory):
    nested = pa.array([{"address": {"floor": row % 3}} for row in range(20)])
    parquet.write_table(pa.table(make_rows(0)).append_column("home", nested), directory / "0")
    assert "home.address.floor" in coterie.read(directory / "0").roles
    assert cluster_directory()["home.address.floor"].to_pylist() == [row % 3 for row in range(20)]
