"""Every line is either a data row or is left out for a true reason: quotes, headers, totals and footers."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

SURVEY_NAMES = ["RespondentID", "Do you own a car?"]
RANKED = ["Price", "Speed", "Comfort", "Safety", "Looks", "Space"]
# File name: separator, row count, column names.
CASES = {
    "tsv-stray-quotes.tsv": ("\t", 40, ["item", "price", "stock"]),
    "baskets-with-count.csv": (",", 200, ["Item 1", "Item 2", "Item 3", "Item 4"]),
    "surveymonkey-words.csv": (",", 40, [*SURVEY_NAMES, "How often do you cycle?"]),
    "surveymonkey-matrix.csv": (",", 40, [*SURVEY_NAMES, *(f"Rank these {name}" for name in RANKED)]),
    "subtotals.csv": (",", 36, ["Region", "Shop", "Sales", "Staff"]),
    "thai-total-row.csv": (",", 30, ["no", "brand", "small", "large"]),
    "footer-note-kept.csv": (",", 40, ["Unit", "Entity", "Paid on", "Area", "Supplier", "Amount"]),
    "footnotes-after-hashes.tsv": ("\t", 40, ["year", "milk", "butter"]),
    "notes-above-header.csv": (",", 12, ["Name", "Job", "Age", "Joined"]),
    "double-colon.dat": ("::", 30, ["column_1", "column_2", "column_3", "column_4"]),
    "backslash-comma.csv": (",", 40, ["title", "year", "score"]),
    "company-named-total.csv": (",", 31, ["company", "revenue", "staff"]),
    "last-row-has-gaps.csv": (",", 31, ["name", "age", "income"]),
    "hash-in-header.csv": (",", 30, ["# of items", "spend"]),
}


def format_csv(rows):
    file = io.StringIO()
    csv.writer(file, lineterminator="\n").writerows(rows)
    return file.getvalue()


def create_shops(count, seed=0):
    rng = np.random.default_rng(seed)
    regions = ["North", "South", "East"]
    return [
        [f"Shop{index}", regions[index % 3], round(rng.uniform(100, 900), 2), int(rng.integers(2, 40))]
        for index in range(count)
    ]


def sum_rows(rows, *labels):
    return [*labels, round(sum(row[2] for row in rows), 2), sum(row[3] for row in rows)]


HEADER = ["shop", "region", "sales", "staff"]
SHOPS = create_shops(24)


def assert_reads_as(read, rows, expected_rows, suffix=""):
    expected = read(format_csv([HEADER, *expected_rows]), totals=False).frame
    pd.testing.assert_frame_equal(read(format_csv([HEADER, *rows]) + suffix).frame, expected)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"], ids=["lf", "crlf", "cr"])
@pytest.mark.parametrize("separator", [None, ",", ";", "\t", "|"])
@pytest.mark.parametrize("name", CASES)
def test_fixture_has_expected_rows_and_names(read, load_fixture, name, separator, line_end):
    original_separator, row_count, names = CASES[name]
    text = load_fixture(name).decode().replace(original_separator, separator or original_separator)
    frame = read(line_end.join([*text.splitlines(), ""])).frame
    assert (len(frame), list(frame)) == (row_count, names)


@pytest.mark.parametrize("name", CASES)
def test_recorded_options_reproduce_fixture(read, load_fixture, name):
    table = read(load_fixture(name))
    options = {option: value for option, value in table.reading.items() if option != "format"}
    pd.testing.assert_frame_equal(read(load_fixture(name), **options).frame, table.frame)


def test_fixture_cells_keep_their_values(read, load_fixture):
    parts = read(load_fixture("tsv-stray-quotes.tsv")).frame.set_index("item")["price"]
    assert parts[['"Big frame', 'Shelf 12"']].tolist() == [38.77, 87.71]
    assert "Rain, then sun" in read(load_fixture("backslash-comma.csv")).frame["title"].tolist()
    assert read(load_fixture("footnotes-after-hashes.tsv")).roles["year"] == "number"
    cars = read(load_fixture("tab-header-space-rows.txt")).frame
    assert cars.iloc[0].to_dict() == {"mpg": 32.4, "cyl": 7, "weight": 3609, "name": "car 0"}
    assert cars.notna().all(axis=None)


class TestDialects:
    @pytest.mark.parametrize("position", [0, 30, 400])
    @pytest.mark.parametrize(
        "cells",
        [['"Big', "x", '12"'], ['"Big', '"Small', "x"], ['"Big" frame', 'a 5" nail', "x"], ['"', "x", '"']],
        ids=["pair", "two openers", "inside", "ditto"],
    )
    def test_stray_quotes_are_literal(self, read, cells, position):
        names = [f"Part {index}" for index in range(450)]
        names[position : position + 3] = cells
        lines = [f"{name},{index * 7 % 90}.5,{index % 9}" for index, name in enumerate(names)]
        frame = read("\n".join(["item,price,stock", *lines, '"a, b",1.5,2'])).frame
        assert frame["item"].tolist() == [*names, "a, b"]

    @pytest.mark.parametrize(
        "note", ["12 Main St\nSpringfield, IL", "Steps:\n1, mix\n2, bake", "Fine\n\n£50,000 for a ball"]
    )
    def test_multiline_cell_is_not_split(self, read, note):
        notes = ["a", "b", note, "c"]
        assert (
            read(format_csv([["n", "note"], *enumerate(notes, 11)])).get_cells(range(4))["note"].tolist()
            == notes
        )

    def test_unescaped_inch_mark_inside_quotes(self, read):
        frame = read('"item","price"\n' + "".join(f'"Pipe {n}"",{n * 7 % 30}\n' for n in range(9))).frame
        assert frame["item"].tolist() == [f'Pipe {n}"' for n in range(9)]

    def test_backslash_escapes_only_syntax(self, read):
        table = read("path,n\nC:\\data,1\na\\, b,\\N\nx,3\ny,8\n")
        assert table.get_cells([0, 1]).to_numpy().tolist() == [["C:\\data", "1"], ["a, b", "\\N"]]

    def test_long_separator_outranks_separators_inside_cells(self, read):
        lines = [f"{n * 3}::Film, The ({n})::Drama|War" for n in range(12)]
        table = read("\n".join([*lines, '7::"a::b"::Drama']))
        assert table.reading["separator"] == "::"
        assert table.get_cells([0, 12])["column_2"].tolist() == ["Film, The (0)", "a::b"]

    def test_columns_aligned_with_tabs_and_spaces_are_split(self, read):
        frame = read("state\tn   \tx  y\nOhio    37 \t3.5\t\t1\nUtah\t9   4.5   2\nIowa  5\t1.5  7\n").frame
        assert frame.iloc[1].to_dict() == {"state": "Utah", "n": 9, "x": 4.5, "y": 2}


class TestHeaders:
    @pytest.mark.parametrize(
        ("header_rows", "names"),
        [
            (
                [
                    HEADER,
                    ["Your shop?", "Where is it?", "Sales last year", "People"],
                    ['{"ImportId":"Q"}'] * 4,
                ],
                HEADER,
            ),
            (
                [["shop", "region", "2024", ""], ["", "", "Q1", "Q2"]],
                ["shop", "region", "2024 Q1", "2024 Q2"],
            ),
            (
                [["shop", "region", "Sales", ""], ["", "", 2023, 2024]],
                ["shop", "region", "Sales 2023", "Sales 2024"],
            ),
            (
                [["", "", "Sales", "Staff"], ["shop", "region", "mean", "mean"]],
                ["shop", "region", "Sales", "Staff"],
            ),
            (
                [["shop", "region", "Year", ""], ["", "", "Jan", ""], ["", "", "sales", "staff"]],
                ["shop", "region", "Year Jan sales", "Year Jan staff"],
            ),
            ([["Prepared by:", "Ann Lee", "Unit:", "Finance"], HEADER], HEADER),
            ([["Exported", "2024-01-31", "by", "Ann"], HEADER], HEADER),
            (
                [
                    ["Shop name", "region", "sales", "staff"],
                    ["Name of the shop", "Its region", "Sales in a year", "People employed"],
                ],
                ["Shop name", *HEADER[1:]],
            ),
            ([["see", "the", "", "notes"], ["", "below", "", ""], HEADER], HEADER),
            ([["Made by the office", " for staff", " guests", " members", " and others"], HEADER], HEADER),
            ([["Report", "", "", ""], HEADER, ["", "", "EUR", "(count)"]], HEADER),
        ],
        ids=range(11),
    )
    def test_header_rows_give_names(self, read, header_rows, names):
        frame = read(format_csv([*header_rows, *SHOPS])).frame
        assert (list(frame), len(frame)) == (names, len(SHOPS))

    def test_survey_checkboxes_are_named_from_both_rows(self, read):
        header = [["id", "Age?", "Pets?", ""], ["", "Response", "Cats", "Dogs"]]
        rows = [[n * 7, ["18-29", "30+"][n % 2], "Cats" * (n % 2), "Dogs" * (n % 3 == 0)] for n in range(20)]
        frame = read(format_csv([*header, *rows])).frame
        assert (list(frame), len(frame)) == (["id", "Age?", "Pets? Cats", "Pets? Dogs"], 20)

    @pytest.mark.parametrize(
        "note", ["Prepared by,Ann,", "Prepared by,the office,today", "For you, me, him, her"]
    )
    @pytest.mark.parametrize("levels", [["x", "y", "z"], [1.5, 7, 30]], ids=["text", "numbers"])
    def test_note_above_header_is_skipped(self, read, note, levels):
        rows = [[f"P{n}", "ab"[n % 2], levels[n % 3]] for n in range(20)]
        frame = read(f"Staff list,,\n{note}\n" + format_csv([["Name", "Job", "Grade"], *rows])).frame
        assert (list(frame), len(frame)) == (["Name", "Job", "Grade"], 20)

    def test_prose_above_space_separated_table_is_skipped(self, read):
        prose = "Quarterly, adjusted figures for the region\nin billions\nsource: the central bank */\n"
        frame = read(
            prose + "invest income cons\n" + "".join(f"{n * 7 % 50} {n}.5 {n % 4}\n" for n in range(30))
        ).frame
        assert (list(frame), len(frame)) == (["invest", "income", "cons"], 30)

    def test_qualtrics_header_over_text_columns(self, read):
        header = [["Q1", "Q2"], ["Do you cycle?", "Why?"], ['{"ImportId":"QID1"}', '{"ImportId":"QID2"}']]
        frame = read(format_csv([*header, *[["Yes", "Fun"], ["No", "Rain"], ["No", "Fun"]] * 3])).frame
        assert (list(frame), len(frame)) == (["Q1", "Q2"], 9)

    @pytest.mark.parametrize(
        "row", [["Pop-up", "West", "", ""], ["", "North", 5.5, 2], ["Kiosk", "West", "closed", 3]]
    )
    def test_unusual_first_row_is_data(self, read, row):
        assert len(read(format_csv([HEADER, row, *SHOPS])).frame) == len(SHOPS) + 1


class TestTotals:
    @pytest.mark.parametrize("count", [5, 24, 1500])
    @pytest.mark.parametrize("labels", [("Total", ""), ("Yhteensä", "Kaikki"), ("", "")])
    @pytest.mark.parametrize("is_first", [False, True])
    def test_total_is_dropped_at_either_end(self, read, count, labels, is_first):
        rows = create_shops(count)
        total = sum_rows(rows, *labels)
        assert_reads_as(read, [total, *rows] if is_first else [*rows, total], rows)

    @pytest.mark.parametrize(
        "sizes", [(4, 1, 6, 2, 5), (8,) * 90, (400, 300)], ids=["small", "many", "large"]
    )
    @pytest.mark.parametrize("step", [1, -1], ids=["below", "above"])
    @pytest.mark.parametrize("labels", [("Subtotal", ""), ("Välisumma", "Kaikki")])
    def test_subtotals_are_dropped(self, read, sizes, step, labels):
        shops, rows = create_shops(sum(sizes)), []
        for size, end in zip(sizes, np.cumsum(sizes), strict=True):
            rows += [*[shops[end - size : end], [sum_rows(shops[end - size : end], *labels)]][::step]]
        assert_reads_as(read, [*(row for part in rows for row in part), sum_rows(shops, *labels)], shops)

    def test_total_of_one_column_is_dropped_at_both_ends(self, read):
        rows, total = [[row[0], row[3]] for row in SHOPS], ["Razem", sum(row[3] for row in SHOPS)]
        assert len(read(format_csv([["shop", "staff"], total, *rows, total])).frame) == len(SHOPS)

    def test_nested_subtotals_are_dropped(self, read):
        rows = []
        for half in (SHOPS[:12], SHOPS[12:]):
            for start in (0, 4, 8):
                rows += [*half[start : start + 4], sum_rows(half[start : start + 4], "Town", "")]
            rows.append(sum_rows(half, "County", ""))
        assert_reads_as(read, [*rows, sum_rows(SHOPS, "All", "")], SHOPS)

    def test_rounded_total_mean_and_note_are_dropped(self, read):
        _, _, sales, staff = sum_rows(SHOPS, "", "")
        summary = [
            ["Σ", "", round(sales + 0.02, 2), staff],
            ["Ø", "", round(sales / 24, 2), round(staff / 24, 2)],
        ]
        assert_reads_as(
            read, [*SHOPS, *summary], SHOPS, "\nSource: the shops, their tills, our books, a, b\n"
        )

    def test_total_of_withheld_rows_needs_its_label(self, read):
        assert_reads_as(read, [*SHOPS[:10], sum_rows(SHOPS, "Total", "")], SHOPS[:10])
        assert len(read(format_csv([HEADER, *SHOPS[:10], sum_rows(SHOPS, "Megastore", "East")])).frame) == 11

    @pytest.mark.parametrize(
        "columns",
        [
            [[1, 2, 3], [2, 2, 4]],
            [[2**power for power in (0, *range(30))]],
            [[1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144]] * 2,
            [[1000, 2000, 3000, 6000], [500, 500, 1000, 2000]],
            [[-1, 1, -1, 1, 0], [-1, -1, 1, 1, 0]],
            [[-1, -0.333, 0.333, 1] * 30],
        ],
        ids=["integers", "powers", "fibonacci", "round", "centre point", "grid"],
    )
    def test_coincidental_sum_is_data(self, read, columns):
        rows = [[f"r{index}", *row] for index, row in enumerate(zip(*columns, strict=True))]
        assert len(read(format_csv([["name", "x", "y"][: len(rows[0])], *rows])).frame) == len(rows)

    def test_random_integer_tables_keep_every_row(self, read):
        rng = np.random.default_rng(0)
        for _ in range(150):
            values = rng.integers(0, rng.choice([2, 4, 10, 50]), (rng.integers(3, 15), rng.integers(1, 5)))
            assert len(read(pd.DataFrame(values).add_prefix("x").to_csv(index=False)).frame) == len(values)

    def test_signed_random_tables_keep_every_row(self, read):
        rng = np.random.default_rng(0)
        for _ in range(20):
            assert (
                len(read(pd.DataFrame(rng.normal(size=(300, 8)).round(3)).to_csv(index=False)).frame) == 300
            )

    def test_option_overrides_detection(self, read):
        content = format_csv([HEADER, *SHOPS, sum_rows(SHOPS, "Total", ""), ["Source: the shops"]])
        assert len(read(content, totals=False).frame) == len(SHOPS) + 2
        assert len(read(content, totals=True).frame) == len(SHOPS)
        assert len(read(format_csv([HEADER, *SHOPS]), totals=True).frame) == len(SHOPS) - 1


class TestFooters:
    @pytest.mark.parametrize(
        "footer",
        [
            "Quelle: Statistisches Amt,,,\n",
            "\nConfidential\n",
            ",,,\nEnd of report,,,\n",
            "Figures for the last year are provisional,,,\n",
            "Generated on,2024-01-31,,\n",
            "1) Estimated.\nRevised\n* Closed in May\n",
            "资料来源：国家统计局,,,\n",
            "(24 rows)\n",
            "Page 1 of 1,,,\n",
        ],
    )
    def test_footer_is_dropped(self, read, footer):
        assert_reads_as(read, SHOPS, SHOPS, footer)

    @pytest.mark.parametrize(
        "last_rows",
        [
            "The Corner Shop,,,",
            "Shop of the Old Town Hall,,,",
            "Smith Jones & Co. Ltd.,,,",
            "Kiosk",
            "Kiosk,West,,",
            "Shop 7,,,\nShop 8,,,",
            ",,12.5,",
            "Kiosk,North,n/a,n/a",
        ],
    )
    def test_last_row_with_missing_values_is_data(self, read, last_rows):
        frame = read(format_csv([HEADER, *SHOPS]) + last_rows).frame
        assert len(frame) == len(SHOPS) + len(last_rows.splitlines())

    def test_comment_between_rows_is_dropped(self, read):
        assert_reads_as(read, [*SHOPS[:9], ["# second batch"], *SHOPS[9:]], SHOPS)

    def test_sentence_in_text_column_is_data(self, read):
        reviews = [[f"It was good for {n} days, then it broke.", n % 5] for n in range(12)]
        assert (
            len(read(format_csv([["review", "stars"], *reviews, ["I would not buy it again.", ""]])).frame)
            == 13
        )
