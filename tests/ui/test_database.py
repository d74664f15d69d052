import json
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from coterie.api import query as query_module

SELECT = "SELECT * FROM orders"


def append_orders(path):
    with closing(sqlite3.connect(path)) as connection:
        frame = pd.DataFrame({"amount": [1.5, 2.5, 40.0, 41.5], "weight": [3.5, 1.0, 9.0, 8.5]})
        frame.to_sql("orders", connection, index=False, if_exists="append")


def find_button(app, label):
    return next((button for button in app.button if button.label == label), None)


def test_no_connection_is_offered_by_default(open_app):
    app, _ = open_app("payments", "pages/1_Data.py")
    assert find_button(app, "Read these cells")
    assert find_button(app, "Run the query") is None


def test_snapshot_is_refreshed_only_on_request(open_app, tmp_path, monkeypatch):
    append_orders(path := tmp_path / "shop.db")
    monkeypatch.setenv("COTERIE_DATABASES", json.dumps({"Shop": f"sqlite:///{path}"}))
    app, session = open_app("payments", "pages/1_Data.py")
    next(area for area in app.text_area if area.label == "Query").set_value(SELECT)
    find_button(app, "Run the query").click().run()
    first = session.project
    assert first.source.query.sql == SELECT
    assert b"shop.db" not in first.source.content + first.to_json().encode()

    first.preparation["scale"] = "robust"
    append_orders(path)
    with monkeypatch.context() as patch:
        patch.setattr(query_module, "run_query", pytest.fail)
        assert "4 rows" in app.run().markdown[0].value
    find_button(app, "Run again on Shop").click().run()
    assert "8 rows" in app.markdown[0].value
    assert session.project.preparation == {"scale": "robust"}

    monkeypatch.delenv("COTERIE_DATABASES")
    assert find_button(app.run(), "Run again on Shop") is None
