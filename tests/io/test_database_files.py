import os
import sqlite3
from contextlib import closing

import duckdb
import pytest

import coterie
from coterie.io.formats import isolation

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) AS total FROM n"


def create_database(path, engine, *statements):
    connection = sqlite3.connect(path, autocommit=True) if engine == "sqlite" else duckdb.connect(path)
    with closing(connection):
        for statement in statements:
            connection.execute(statement)
    return path


@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
def test_sheet_selects_a_table_or_view(engine, tmp_path, inline_readers):
    path = create_database(
        tmp_path / "shop.bin",
        engine,
        "CREATE TABLE about (version INTEGER)",
        'CREATE TABLE "the ""orders""" (order_id BIGINT, amount DOUBLE)',
        'INSERT INTO "the ""orders""" VALUES (9007199254740993, 1.5), (NULL, 2.5), (7, NULL)',
        'CREATE VIEW doubled AS SELECT 2 * amount AS amount FROM "the ""orders""" WHERE amount > 0',
    )
    content, table = path.read_bytes(), coterie.read(path)
    assert table.reading["sheets"] == ["about", 'the "orders"', "doubled"]
    assert table.get_cells([0, 1, 2]).order_id.tolist() == [9007199254740993, None, 7]
    assert coterie.read(path, sheet="Doubled").frame.amount.tolist() == [3, 5]
    assert path.read_bytes() == content


def test_sqlite_column_of_mixed_types_loses_no_cell(tmp_path, inline_readers):
    values = "INSERT INTO t VALUES (1, 1), (2.5, 'a'), (3, x'ff'), (NULL, 9007199254740993)"
    table = coterie.read(create_database(tmp_path / "t.db", "sqlite", "CREATE TABLE t (a, b)", values))
    assert table.frame.a.tolist()[:3] == [1, 2.5, 3]
    assert table.get_cells(range(4)).b.tolist() == ["1", "a", "ff", "9007199254740993"]


def test_duckdb_view_cannot_read_a_local_file(tmp_path):
    (private := tmp_path / "private.csv").write_text("word\nconfidential\n")
    path = create_database(tmp_path / "t.db", "duckdb", f"CREATE VIEW v AS FROM read_csv('{private}')")
    with pytest.raises(coterie.InputError, match="disabled by configuration"):
        coterie.read(path)


@pytest.mark.parametrize(("limit", "value"), [("TIMEOUT_SECONDS", 1), ("MAX_MEMORY_BYTES", 2**20)])
def test_endless_view_is_stopped(limit, value, tmp_path, monkeypatch):
    monkeypatch.setattr(isolation, limit, value)
    with pytest.raises(coterie.InputError, match="stopped at the limit"):
        coterie.read(create_database(tmp_path / "t.db", "sqlite", f"CREATE VIEW v AS {ENDLESS}"))


def abort_process(name):
    os._exit(1)


def test_crash_of_a_reader_is_an_input_error():
    with pytest.raises(coterie.InputError, match="its reader crashed"):
        isolation.read_isolated(abort_process, "table", [])


def test_pending_write_ahead_log_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "t.db", autocommit=True)) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (a); INSERT INTO t VALUES (1)")
        with pytest.raises(coterie.InputError, match="write-ahead log"):
            coterie.read(tmp_path / "t.db")
