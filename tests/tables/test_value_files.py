"""Whole files whose values are easy to misread, each in three number formats."""

import csv
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import coterie

DIRECTORY = Path(__file__).parent / "misread_values"


@pytest.fixture(params=["original", "decimal comma", "tabs"])
def load_case(request, tmp_path):
    """A function that returns a file's path in one format, and its original cells as text."""

    def load_case(name):
        path = DIRECTORY / name
        separator = "\t" if path.suffix == ".tsv" else ","
        rows = list(csv.reader(io.StringIO(path.read_text("utf-8")), delimiter=separator))
        cells = pd.DataFrame(rows[1:], columns=[column.strip() for column in rows[0]])
        if request.param == "decimal comma":
            rows = [[re.sub(r"(?<=\d)\.(?=\d)", ",", cell) for cell in row] for row in rows]
        if request.param != "original":
            path = tmp_path / name
            with path.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file, delimiter="\t" if request.param == "tabs" else ";").writerows(rows)
        return path, cells

    return load_case


def extract_numbers(cells):
    return cells.str.extract(r"(\d[\d.]*)")[0].astype(float)


def compute_race_hours(cells):
    return pd.to_timedelta(cells.where(cells.str.count(":") == 2, "0:" + cells)) / pd.Timedelta("1h")


@pytest.mark.parametrize(
    ("name", "column", "compute_expected"),
    [
        ("race-times.csv", "finish", compute_race_hours),
        ("survey-98-99.csv", "q1", lambda cells: cells.astype(int).mask(cells.isin(["98", "99"]))),
        ("survey-98-99.csv", "q3", lambda cells: cells.astype(int).mask(cells.isin(["98", "99"]))),
        (
            "percent-and-fraction.csv",
            "rate",
            lambda cells: extract_numbers(cells) / np.where(cells.str.endswith("%"), 100, 1),
        ),
        ("eurostat-flags.tsv", "2022", extract_numbers),
        ("eurostat-flags.tsv", "2023", extract_numbers),
        ("dr-cr.csv", "amount", lambda cells: extract_numbers(cells) * np.where(cells.str[-2] == "D", -1, 1)),
        ("zero-padded-measure.csv", "weight", extract_numbers),
        ("stata-missing.csv", "rating", extract_numbers),
        ("stata-missing.csv", "income", extract_numbers),
        ("below-limit.csv", "lead", lambda cells: cells.replace("<0.5", "0.25").astype(float)),
        (
            "accounting-dash.csv",
            "refunds",
            lambda cells: extract_numbers(cells).fillna(0) * np.where(cells.str.contains(r"\("), -1, 1),
        ),
    ],
)
def test_measures_have_their_true_values(load_case, name, column, compute_expected):
    path, cells = load_case(name)
    table = coterie.read(path)
    assert table.roles[column] == "number"
    np.testing.assert_allclose(table.frame[column], compute_expected(cells[column]))
    result = coterie.cluster(path, "kmeans", k=2)
    np.testing.assert_array_equal(result.apply(path).table.frame[column], table.frame[column])


@pytest.mark.parametrize(
    ("name", "column"), [("multiselect-codes3.csv", "channels"), ("genotypes.csv", "genotype")]
)
def test_categories_keep_their_levels(load_case, name, column):
    path, cells = load_case(name)
    table = coterie.read(path)
    assert table.roles[column] == "category"
    assert table.frame[column].tolist() == cells[column].tolist()


def test_mixed_currencies_are_excluded_and_named(load_case):
    path, cells = load_case("mixed-currency.csv")
    table = coterie.read(path)
    [notice] = table.notices
    assert list(table.unused_columns) == ["price"]
    assert notice.code == "mixed-units"
    assert all(symbol in notice for symbol in "$¥€")
    forced = coterie.read(path, roles={"price": "number"})
    assert (forced.frame["price"].tolist(), forced.notices) == (extract_numbers(cells["price"]).tolist(), ())


def test_two_digit_birth_years_are_in_the_past(load_case):
    dates = coterie.read(load_case("two-digit-birth-year.csv")[0]).frame["birth_date"]
    assert dates[:2].tolist() == [pd.Timestamp("1945-01-13"), pd.Timestamp("1955-02-14")]


def test_google_forms_timestamps_keep_their_local_time(load_case):
    table = coterie.read(load_case("google-forms-timestamp.csv")[0])
    assert (table.roles["Timestamp"], table.frame["Timestamp"][0]) == (
        "date",
        pd.Timestamp("2024-10-01 13:10:07"),
    )


@pytest.mark.parametrize("method", ["auto", "knn", "iforest"])
def test_rare_sentinels_lead_the_anomaly_ranking(load_case, method):
    path, cells = load_case("price-9999.csv")
    expected = np.flatnonzero(cells["price"] == "9999").tolist()
    result = coterie.anomalies(path, method)
    assert sorted(np.argsort(-result.scores)[:3]) == expected
    assert all(reason.startswith("price 9,999") for reason in result.to_frame()["anomaly_reason"][expected])
    np.testing.assert_allclose(result.apply(path).scores, result.scores)
