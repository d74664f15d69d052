"""Spellings of numbers, dates and words."""

import numpy as np
import pandas as pd
import pytest

import coterie

NAN = np.nan


def format_column(cells, separator="\t"):
    return f"x{separator}other\n" + "".join(
        f"{cell}{separator}{'ab'[index % 2]}\n" for index, cell in enumerate(cells)
    )


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "12", "1,000,000"], [1234.5, 12, 1e6]),
        (["1.234,5", "1.200", "0,5"], [1234.5, 1200, 0.5]),
        (["1\u202f234,5", "2 000", "1'500"], [1234.5, 2000, 1500]),
        (["12,34,567", "1,200", "5"], [1234567, 1200, 5]),
        (["$1,200", "-$5", "($30)"], [1200, -5, -30]),
        (["12,50 €", "3 €", "EUR 7"], [12.5, 3, 7]),
        (["12%", "7.5 %", "-3%"], [12, 7.5, -3]),
        (["−5", "7-", "+３"], [-5, -7, 3]),
        (["70 kg", "82.5 kg", "64kg"], [70, 82.5, 64]),
        (["1.234", "2.500", "3.125"], [1.234, 2.5, 3.125]),
        (["950", "1,234", "12,000", "3,100"], [950, 1234, 12000, 3100]),
        (["5", "NA", "?", "#DIV/0!", "", "1e3"], [5, NAN, NAN, NAN, NAN, 1000]),
        (["5", "inf", "7"], [5, NAN, 7]),
        (["18:30", "06:15:00", "1:00 PM"], [18.5, 6.25, 13]),
    ],
)
def test_number_formats_are_parsed(read, cells, numbers):
    table = read(format_column(cells))
    assert table.roles["x"] == "number"
    np.testing.assert_array_equal(table.frame["x"], numbers)


def test_an_invalid_cell_becomes_missing_with_a_notice(read):
    table = read(format_column(["5", "7.5", "about 9", "11"]))
    np.testing.assert_array_equal(table.frame["x"], [5, 7.5, NAN, 11])
    assert [notice.code for notice in table.notices] == ["stray-cells"]
    assert table.get_cells([2])["x"].item() == "about 9"


@pytest.mark.parametrize("cells", [["1", "2", "3 or more"] * 5, ["1.2.10", "1.3.11"] * 3])
def test_cells_that_only_resemble_numbers_stay_text(read, cells):
    assert read(format_column(cells)).frame["x"].tolist() == cells


def test_an_ambiguous_decimal_mark_raises(read, refusal):
    content = format_column(["1,234", "2,500", "3,125"])
    assert refusal(content) == refusal(format_column(["1.234", "2.500"], ";")) == "decimal"
    assert refusal(format_column(["950", "1.234", "12.000", "3.100"])) == "decimal"
    assert read(content, decimal="point").frame["x"][0] == 1234
    assert read(content, decimal="comma").frame["x"][0] == 1.234


def test_another_column_resolves_the_decimal_mark(read):
    assert read("x;y\n1.234;2,5\n2.500;0,75\n").frame["x"].tolist() == [1234, 2500]
    assert read("x;y\n1,234;2.5\n2,500;0.75\n").frame["x"].tolist() == [1234, 2500]
    assert read("x;y\n1,234;2,5\n2,500;0,75\n").frame["x"].tolist() == [1.234, 2.5]


@pytest.mark.parametrize(
    "spelling",
    [
        *(
            "%Y-%m-%d",
            "%Y/%m/%d",
            "%d/%m/%Y",
            "%m/%d/%Y",
            "%d.%m.%y",
            "%d-%b-%y",
            "%B %d, %Y",
            "%a, %d %b %Y",
        ),
        *("%d%b%Y", "%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p", "%d/%m/%Y %H.%M.%S", "%Y-%m-%d %H:%M:%S.%f"),
    ],
)
def test_date_formats_are_parsed(read, spelling):
    timestamps = pd.Series(pd.date_range("1998-01-31", periods=40, freq="4001h", unit="us"))
    table = read(format_column([*timestamps.dt.strftime(spelling), "n/a"]))
    expected = timestamps if "%M" in spelling else timestamps.dt.normalize()
    assert table.frame["x"].tolist() == [*expected, pd.NaT]


def test_offsets_are_dropped_and_months_are_dates(read):
    assert read(format_column(["2024-03-31T01:30:00+01:00", "2024-03-30T22:00-05:30"])).frame[
        "x"
    ].tolist() == [
        pd.Timestamp("2024-03-31 01:30"),
        pd.Timestamp("2024-03-30 22:00"),
    ]
    assert read(format_column(["2024-01", "Feb 2024"])).frame["x"].dt.month.tolist() == [1, 2]


@pytest.mark.parametrize("cell", ["20240131", "45322", "1706659200"])
def test_numbers_are_dates_only_under_a_name_that_says_so(read, cell):
    table = read(f"order_date,amount\n{cell},{cell}\n{int(cell) - 1},{int(cell) - 1}\n")
    assert (table.frame["order_date"][0], table.roles["amount"]) == (pd.Timestamp("2024-01-31"), "number")


def test_an_ambiguous_date_order_raises(read, refusal):
    content = format_column(["03/04/2020", "05/06/2020"])
    assert refusal(content) == "date_order"
    assert read(content, date_order="day-first").frame["x"][0] == pd.Timestamp("2020-04-03")
    assert read(content, date_order="month-first").frame["x"][0] == pd.Timestamp("2020-03-04")
    assert read("x,y\n03/04/2020,04/25/2020\n05/06/2020,05/07/2020\n").frame["x"][0].month == 3
    assert read(format_column(["01/01/2020", "01/01/2021"])).roles["x"] == "date"


@pytest.mark.parametrize("cells", [["03/04/2020", "05/06/2020"] * 2, ["1,234", "2,500"] * 2])
def test_an_ignored_ambiguous_column_raises_no_error(read, cells, tmp_path):
    assert read(format_column(cells), roles={"x": "id"}).frame["x"].tolist() == cells
    path, row_filter = tmp_path / "table.dat", {"how": "filter", "column": "other", "test": "is not blank"}
    for options in ({}, {"reshape": row_filter}):
        result = coterie.cluster(path, "kmeans", k=2, ignore="x", **options)
        assert result.apply(path).labels.tolist() == result.labels.tolist() == [0, 1, 0, 1]
    with pytest.raises(coterie.InputError) as caught:
        coterie.cluster(path, "kmeans", k=2, ignore="other")
    assert caught.value.code in ("date_order", "decimal")


@pytest.mark.parametrize(
    "cells",
    [
        ["1. März 2024", "24. Dezember 2023", "5. Okt. 2024"],
        ["1er mars 2024", "24 déc. 2023", "5 OCTOBRE 2024"],
        ["1 de marzo de 2024", "24-dic-23", "5 de outubro de 2024"],
        ["mrt 2024", "24 dicembre 2023", "05-ott-2024"],
    ],
)
def test_months_in_other_languages(read, cells):
    assert read(format_column(cells)).frame["x"].tolist() == list(
        map(pd.Timestamp, ["2024-03-01", "2023-12-24", "2024-10-05"])
    )


def test_na_is_a_country_among_words(read):
    assert read(format_column(["NA", "FR", "NA", "FR"])).frame["x"].tolist() == ["NA", "FR", "NA", "FR"]


def test_codes_keep_their_leading_zeros(read):
    assert read(format_column(["02116", "2116"] * 3)).frame["x"].cat.categories.tolist() == ["02116", "2116"]


@pytest.mark.parametrize("missing_word", ["", "NA"])
def test_long_ids_never_pass_through_a_float(read, missing_word):
    ids = ["9007199254740993", "9007199254740992"]
    assert read(format_column([*ids, missing_word])).frame["x"].tolist()[:2] == ids


def test_spellings_of_one_word_are_one_level(read):
    table = read(format_column(["Paris", "Paris", " paris", "PARIS.", "Aa", "aa", "Zoe\u0308", "Zoë", "Zoë"]))
    assert table.frame["x"].value_counts().to_dict() == {"Paris": 4, "Zoë": 3, "Aa": 1, "aa": 1}
    assert [notice.code for notice in table.notices] == ["spellings-joined"]


@pytest.mark.parametrize(
    ("cells", "distinct_count"),
    [
        (["1.1", "1.10", "1.2", "2.11"], 4),
        (["1.5", "1.50", "2.25", "3.1"], 3),
        (["1.1", "1.10", "2.05", "3.2"], 3),
    ],
)
def test_section_numbers_stay_apart_and_prices_do_not(read, cells, distinct_count):
    assert read(format_column(cells * 3)).frame["x"].nunique() == distinct_count
