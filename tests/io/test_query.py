"""Queries against SQLite and, where COTERIE_TEST_POSTGRES_URL names one, against PostgreSQL."""

import json
import os
import traceback
import zipfile

import pandas as pd
import pytest
from sqlalchemy import NullPool, create_engine, make_url

import coterie
from coterie.cli import main
from coterie.io import limits
from coterie.io.databases import query as query_module

POSTGRES_URL = os.environ.get("COTERIE_TEST_POSTGRES_URL")
needs_postgres = pytest.mark.skipif(not POSTGRES_URL, reason="COTERIE_TEST_POSTGRES_URL is not set")
ORDERS = pd.DataFrame(
    {
        "order_id": range(2**53, 2**53 + 40),
        "amount": [index % 2 * 50 + index / 8 for index in range(40)],
        "note": ["50%; off", "plain"] * 20,
    }
)
SELECT = "SELECT * FROM orders ORDER BY order_id"
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"


def connect_writable(url):
    return create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=NullPool).begin()


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=needs_postgres)])
def url(request, tmp_path):
    url = POSTGRES_URL if request.param == "postgresql" else f"sqlite:///{tmp_path / 'shop.db'}"
    with connect_writable(url) as connection:
        ORDERS.to_sql("orders", connection, index=False, if_exists="replace")
    return url


def test_result_equals_the_stored_rows(url):
    table = coterie.read(coterie.query(url, f"{SELECT};"))
    assert table.get_cells(range(40)).to_dict("list") == ORDERS.to_dict("list")
    filtered = coterie.query(
        url, "SELECT amount, amount FROM orders WHERE note LIKE '50%;%' AND note <> ':x'"
    )
    assert coterie.read(filtered).frame.to_dict("list") == dict.fromkeys(
        ["amount", "amount_2"], ORDERS.amount[::2].tolist()
    )


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM orders",
        "DELETE FROM orders RETURNING *",
        "DROP TABLE orders",
        "SELECT 1; DELETE FROM orders",
        "SELECT 1; COMMIT; BEGIN READ WRITE; DELETE FROM orders; COMMIT",
        "COMMIT; BEGIN READ WRITE; DELETE FROM orders; COMMIT; SELECT 1",
        "WITH deleted AS (DELETE FROM orders RETURNING *) SELECT * FROM deleted",
        "SELECT * INTO copied FROM orders",
        "VACUUM INTO '{path}'",
        "ATTACH '{path}' AS other",
        "COPY orders TO '{path}'",
    ],
)
def test_writing_statement_is_refused(url, sql, tmp_path):
    with pytest.raises(coterie.InputError, match="read-only"):
        coterie.query(url, sql.format(path=tmp_path / "written"))
    assert len(coterie.read(coterie.query(url, SELECT)).frame) == 40
    assert not (tmp_path / "written").exists()


@needs_postgres
def test_postgresql_function_cannot_write():
    with connect_writable(POSTGRES_URL) as connection:
        connection.exec_driver_sql("CREATE SEQUENCE IF NOT EXISTS counter")
    with pytest.raises(coterie.InputError, match="read-only transaction"):
        coterie.query(POSTGRES_URL, "SELECT nextval('counter')")
    with pytest.raises(coterie.InputError, match="before any query"):
        coterie.query(POSTGRES_URL, "SELECT set_config('transaction_read_only', 'off', true)")


@needs_postgres
def test_postgresql_types_get_their_roles():
    sql = """SELECT (i * 1.25)::numeric AS price, DATE '2024-01-01' + i AS day, md5(i::text)::uuid AS key,
        ARRAY[i / 2.0, 1.5, -1]::float8[] AS embedding, json_build_object('a', mod(i, 2)) AS extra,
        CASE WHEN i > 20 THEN i END AS late FROM generate_series(1, 30) AS i"""
    table = coterie.read(coterie.query(POSTGRES_URL, sql))
    assert list(table.roles.values()) == ["number", "date", "id", "vector", "category", "number"]
    assert table.frame.price.tolist() == [1.25 * index for index in range(1, 31)]


def test_endless_query_stops_at_the_row_limit_or_the_timeout(url, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    with pytest.raises(coterie.InputError, match="more than 100 rows"):
        coterie.query(url, ENDLESS.format("i"))
    monkeypatch.setattr(query_module, "TIMEOUT_SECONDS", 0.2)
    with pytest.raises(coterie.InputError, match=r"interrupted|timeout"):
        coterie.query(url, ENDLESS.format("count(*)"))


@pytest.mark.parametrize(
    "template",
    [
        "postgresql://user:s3cret@/shop?host={directory}",
        "postgresql://user:s3cret%2F1@/shop?host={directory}&sslmode=s3cret/1",
        "postgresql://user@/shop?host={directory}&password=s3cret&sslmode=s3cret",
        "postgresql://user:a@s3cret@/shop?host={directory}",
        "mssql+pyodbc:///?odbc_connect=DSN%3Dnone%3BPWD%3Ds3cret",
        "DSN=none;PWD=s3cret",
    ],
)
def test_error_never_holds_the_password(template, tmp_path, capsys):
    url = template.format(directory=tmp_path)
    for call in (lambda: coterie.query(url, SELECT), lambda: coterie.read(url)):
        with pytest.raises(coterie.InputError) as caught:
            call()
        assert "s3cret" not in "".join(traceback.format_exception(caught.value))
        assert caught.value.__context__ is None
    for words in (["inspect", url, "--query", SELECT], ["inspect", url], [url], ["cluster", "a", "-k", url]):
        assert main(words) == 2
        assert "s3cret" not in "".join(capsys.readouterr())


def test_outputs_hold_the_query_and_not_the_url(url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = coterie.cluster(coterie.query(url, SELECT), k=2)
    result.save("model.coterie")
    archive = zipfile.ZipFile("model.coterie")
    outputs = [result.script, result.recipe, *(str(archive.read(name)) for name in archive.namelist())]
    assert not any((make_url(url).password or "shop.db") in output for output in outputs)
    assert json.loads(result.recipe)["queries"] == {"data": SELECT}

    monkeypatch.setenv("COTERIE_DATABASE_URL", url)
    exec(result.script, {})
    assert pd.read_csv("query-clusters.csv").cluster.tolist() == result.labels.tolist()
    assert main(["apply", "model.coterie", url, "--query", f"{SELECT} LIMIT 9", "-o", "new.csv"]) == 0
    assert pd.read_csv("new.csv").cluster.tolist() == result.labels[:9].tolist()


def test_missing_sqlite_file_is_not_created(tmp_path):
    with pytest.raises(coterie.InputError, match="names no SQLite file"):
        coterie.query(f"sqlite:///{tmp_path / 'absent.db'}", SELECT)
    assert not list(tmp_path.iterdir())
