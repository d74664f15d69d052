"""Units, durations, limits, centuries and case, in a fresh reading and under a saved analysis."""

import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.io.options import READ_PARAMS
from coterie.tables.fitted import read_as_fitted, record_reading
from coterie.tables.source import open_source

NAN = np.nan


def build_frame(cells, name="x"):
    return pd.DataFrame({name: cells, "other": [f"{row % 7}.25" for row in range(len(cells))]})


def read_as_fitted_on(fitted_cells, new_cells, stores_notation=True, name="x"):
    reading = record_reading(coterie.read(build_frame(fitted_cells, name)), {}, [name], [name], fitted_cells)
    if not stores_notation:
        del reading["columns"][name]["notation"]
    options = dict.fromkeys(param.name for param in READ_PARAMS)
    return read_as_fitted(open_source(build_frame(new_cells, name)), reading, options).frame[name]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["5 kg", "300 g", "2 kg", "1 lb"], [5, 0.3, 2, 0.45359237]),
        (["70 kg", "80 kg", "100 lbs", "68"], [70, 80, 45.359237, NAN]),
        (["1 year", "2 years", "6 months"], [1, 2, 0.5]),
        (["170 cm", "1.8 m", "165cm"], [170, 180, 165]),
        (["5'11\"", "6' 0", "5 ft 4 in"], [71, 72, 64]),
        (["72 bpm", "80 bpm", "101bpm"], [72, 80, 101]),
        (["5.5 mmol/L", "4.1 mmol/L", "7"] * 2 + ["6.2 mmol/L"], [5.5, 4.1, 7] * 2 + [6.2]),
        (["12 µg/m³", "30 µg/m³"], [12, 30]),
        (["8.5 l/100km", "6 l/100km"], [8.5, 6]),
        (["1 star", "4 stars", "5 stars"], [1, 4, 5]),
        (["$1.2M", "$300K", "$950"], [1.2e6, 3e5, 950]),
        (["950", "1.2k", "15k"], [950, 1200, 15000]),
        (["70 m", "82 m", "65"], [70, 82, 65]),
        (["12 €/m²", "9.5 €/m²"], [12, 9.5]),
        (["$.05", "$1.29"], [0.05, 1.29]),
        (["86 dB", "19 dB(A)"], [86, 19]),
        (["37.10 D", "36.20 C"], [-37.1, 36.2]),
        (["58.10 S", "11.20 H"], [-58.1, 11.2]),
        (["Rp 19.000", "Rp 21.500", "Rp 95.000"], [19000, 21500, 95000]),
        (["58 mL/min/1.73m2", "34 mL/min/1.73m2"], [58, 34]),
        (["1.008", "4.0026", "[247]"], [1.008, 4.0026, 247]),
        (["4.1/5", "3.9 /5"], [4.1, 3.9]),
        (["55.1", "45.2p", "67.3e"], [55.1, 45.2, 67.3]),
        (["11.1", "84.2 E", "16.3 A"], [11.1, 84.2, 16.3]),
        (["26", "<1", "ND", "30", "41"], [26, 0.5, 0, 30, 41]),
        (["SEK 100", "250 SEK"], [100, 250]),
        (["RM 12.50", "RM 7.00"], [12.5, 7]),
        (["CHF 12.-", "CHF 7.50"], [12, 7.5]),
        (["23%", "0.57", "120%", "1.1"], [0.23, 0.57, 1.2, 1.1]),
        (["23%", "45", "0", "12.5%"], [23, 45, 0, 12.5]),
        (["12.50", "3.00 CR", "8.25"], [12.5, -3, 8.25]),
        (["$12.50 Dr", "$3.00 Cr", "DR 8.25"], [-12.5, 3, -8.25]),
        (["1.5", "2.5 p", "3.5 be", ": c", ":", "4.5*"], [1.5, 2.5, 3.5, NAN, NAN, 4.5]),
        (["< 0.5", "2", "3.5", "7", "8", ">100", "<LOD"], [0.25, 2, 3.5, 7, 8, 100, 0]),
        (["<1990", "1995", "2001", "2010"], [1990, 1995, 2001, 2010]),
        ([" -   ", " 12.50 ", " (3.00)", "-"], [0, 12.5, -3, NAN]),
        ([" -   € ", "12.50 €", "-3.00 €"], [0, 12.5, -3]),
        (["3:00", "1:02:24", "45:00"], [0.05, 1.04, 0.75]),
        (["18:30", "07:15:36", "09:00"], [18.5, 7.26, 9]),
        (["120:30:00", "26:15:00", "-1:30:00"], [120.5, 26.25, -1.5]),
        (["51:30", "102:15"], [51.5, 102.25]),
        (["58.12", "1:02.50", "59.90"], [58.12, 62.5, 59.9]),
        (["1h 30m", "45m", "2h", "1h15"], [1.5, 0.75, 2, 1.25]),
        (["2 days 03:00:00", "1 day, 0:30:00", "PT1H30M"], [51, 24.5, 1.5]),
    ],
    ids=str,
)
def test_values_share_one_unit(cells, expected):
    table = coterie.read(build_frame(cells))
    assert table.roles["x"] == "number"
    np.testing.assert_allclose(table.frame["x"], expected)
    np.testing.assert_allclose(read_as_fitted_on(cells, cells), expected)


@pytest.mark.parametrize(
    "cells",
    [
        ["<=50K", ">50K"],
        ["0", "1", "2", "3+"],
        ["<18", "18-25", "26-40", ">40"],
        ["1st", "2nd", "3rd", "4th", "5th", "6th"],
        ["12A", "12B", "13C", "14D", "15F"],
        ["INV 1001", "INV 1002"],
        ["1 Low", "2 Medium", "3 High"],
        ["1", "2", "1,3", "2,4"],
        ["1", "2", "1, 3", "2;4"],
        ["$5", "€5"],
        ["20 C", "68 F"],
    ],
    ids=str,
)
def test_labels_with_digits_stay_categories(cells):
    table = coterie.read(build_frame(cells * 5))
    assert (table.roles["x"], table.frame["x"].tolist()) == ("category", cells * 5)


def test_half_points_with_a_decimal_comma_are_numbers(read):
    assert read("x;y\n1,5;1.200\n2;950\n3,5;3.100\n").frame.to_numpy().T.tolist() == [
        [1.5, 2, 3.5],
        [1200, 950, 3100],
    ]


def test_inconvertible_units_exclude_the_column():
    table = coterie.read(build_frame([f"{value} {('mg/dL', 'mmol/L')[value % 2]}" for value in range(1, 30)]))
    assert (table.roles["x"], [notice.code for notice in table.notices]) == ("ignored", ["mixed-units"])


def test_one_foreign_amount_is_an_invalid_cell():
    table = coterie.read(build_frame(["¥5000", *(f"${value}" for value in range(1, 100))]))
    assert table.frame["x"].isna().tolist() == [True] + [False] * 99
    assert [notice.code for notice in table.notices] == ["stray-cells"]


@pytest.mark.parametrize(("name", "padded", "role"), [("x", "095", "number"), ("store_code", "095", "id")])
def test_one_padded_cell_is_a_code_only_under_such_a_name(name, padded, role):
    assert coterie.read(build_frame([padded, *map(str, range(100, 180, 2))], name)).roles[name] == role


def test_rare_padded_levels_are_codes():
    assert coterie.read(build_frame(["040", *["140", "150", "500"] * 20])).frame["x"][0] == "040"


@pytest.mark.parametrize(
    ("name", "years"),
    [
        ("dob", [1931, 1945, 1948]),
        ("Date of Birth", [1922, 1926, 1929, 1935, 1960, 1988, 2004]),
        ("opened", [1938, 1945, 1952, 1970, 1999]),
        ("opened", list(range(1932, 2025))),
        ("dob", list(range(1930, 2027))),
        ("opened", [1962, 1998, 2024]),
        ("maturity", [2025, 2035, 2045, 2055]),
    ],
)
def test_two_digit_years_form_one_range(name, years):
    table = coterie.read(build_frame([f"13/01/{year % 100:02}" for year in years], name))
    assert table.frame[name].dt.year.tolist() == years


def test_text_and_parquet_give_the_same_local_time(read):
    frame = pd.DataFrame({"at": pd.date_range("2024-03-30", periods=40, freq="3h", tz="Europe/Oslo"), "n": 1})
    expected = frame["at"].dt.tz_localize(None).tolist()
    assert read(frame.to_csv(index=False)).frame["at"].tolist() == expected
    assert read(frame.to_parquet()).frame["at"].tolist() == expected


@pytest.mark.parametrize(
    "spelling",
    [
        "2024/10/13 1:10:07 p. m. GMT-5",
        "2024/10/13 1:10:07 PM GMT+5:30",
        "Sun Oct 13 2024 13:10:07 GMT+0200 (Central European Summer Time)",
        "2024/10/13 1:10:07 午後 GMT+9",
        "2024/10/13 下午 1:10:07 GMT+8",
        "Sun Oct 13 13:10:07 +0000 2024",
        "2024-10-13T13:10:07+02:00[Europe/Oslo]",
    ],
)
def test_timestamp_spellings(spelling):
    assert coterie.read(build_frame([spelling] * 2)).frame["x"][0] == pd.Timestamp("2024-10-13 13:10:07")


@pytest.mark.parametrize(
    ("cells", "level_count"),
    [
        (["RrYy", "rryy", "RRYY"], 3),
        (["AbCd", "aBcD", "abcd"], 3),
        (["McDonald", "MCDONALD", "Mcdonald", "Oslo"], 2),
        (["iPhone", "IPhone", "iphone", "Pixel"], 2),
    ],
)
def test_case_separates_levels_only_where_it_is_a_code(cells, level_count):
    assert coterie.read(build_frame(cells * 4)).frame["x"].nunique() == level_count


@pytest.mark.parametrize(
    ("fitted_cells", "new_cells", "expected"),
    [
        (["5 kg", "7 kg"], ["300 g", "500 g"], [0.3, 0.5]),
        (["23%", "0.45"], ["50%", "70%"], [0.5, 0.7]),
        (["1:02:39", "1:10:05"], ["45:00", "30:00"], [0.75, 0.5]),
        (["51:10", "48:00"], ["45:30", "1:30:00"], [45.5, 90]),
        (["1.00 DR", "2.00 CR"], ["5.00 CR", "0.00"], [5, 0]),
        (["1.5", "2.5 p"], ["3.5 b", "4.5 e"], [3.5, 4.5]),
        (["AAbb", "aaBB"] * 3, ["aaBB", "AAbb", "aabb"], ["aaBB", "AAbb", "aabb"]),
        (["13/01/45", "13/01/55"], ["13/01/33"], [pd.Timestamp("1933-01-13")]),
    ],
    ids=str,
)
def test_new_cells_follow_the_fitted_notation(fitted_cells, new_cells, expected):
    assert read_as_fitted_on(fitted_cells, new_cells).tolist() == expected


def test_another_currency_than_the_fitted_one_is_rejected():
    with pytest.raises(coterie.InputError, match=r"\$ and €") as caught:
        read_as_fitted_on(["$5", "$7"], ["€5", "€9"])
    assert caught.value.code == "mixed-units"


@pytest.mark.parametrize(
    ("fitted_cells", "new_cells", "expected"),
    [
        (["1", "5"], ["51:30", "1:02:24", "120:00:00"], [51.5, 1.04, NAN]),
        (
            ["1", "5"],
            ["$35", "¥5646", "23%", "0.45", "<0.5", "$-", "1,3"],
            [35, 5646, 23, 0.45, NAN, NAN, 1.3],
        ),
        (["Paris", "AAbb"] * 3, ["aaBB", "AAbb"], ["AAbb", "AAbb"]),
        (
            ["2024-01-01", "2024-02-01"],
            ["13/01/45", "13/01/55", "2024-03-31T01:30:00+01:00"],
            pd.to_datetime(["2045-01-13 00:00", "1955-01-13 00:00", "2024-03-31 00:30"]),
        ),
    ],
)
def test_an_analysis_without_a_notation_uses_the_basic_rules(fitted_cells, new_cells, expected):
    values = read_as_fitted_on(fitted_cells, new_cells, stores_notation=False)
    pd.testing.assert_series_equal(pd.Series(values.tolist()), pd.Series(list(expected)))
