"""Delimited text: dialects, layouts, errors, baskets and the scanner."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest

from coterie.io.formats import delimited
from coterie.io.lines import Lines

HEADER = "town,income,visits\n"
ROWS = [
    "São Paulo,1200.5,3",
    "Oslo,-80.25,14",
    "Oslo,3400.75,7",
    "São Paulo,56.5,250",
    "Oslo,910.0,9",
    "Oslo,7.5,2",
]
BODY = "\n".join(ROWS) + "\n"
CLEAN = HEADER + BODY
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def create_zip(content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("data/table.csv", content)
        archive.writestr("__MACOSX/data/._table.csv", "x")
    return file.getvalue()


def get_notice_codes(table):
    return [notice.code for notice in table.notices]


CLEAN_VARIANTS = {
    "crlf": (CLEAN.replace("\n", "\r\n"), []),
    "cr": (CLEAN.replace("\n", "\r"), []),
    "no last line end": (CLEAN.strip(), []),
    "tabs": (CLEAN.replace(",", "\t"), []),
    "pipes": (CLEAN.replace(",", "|"), []),
    "padded": (CLEAN.replace(",", " , "), []),
    "quoted": ("".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()), []),
    "padded quotes": ("".join('"' + line.replace(",", '", "') + '"\n' for line in CLEAN.splitlines()), []),
    "trailing separators": (CLEAN.replace("\n", ",,\n"), []),
    "trailing separator on rows only": (HEADER + BODY.replace("\n", ",\n"), []),
    "commented header": ("# made by a script, version 2\n# " + CLEAN, ["title-rows"]),
    "decimal comma": (EUROPEAN, ["decimal-comma"]),
    "sep line": ("sep=;\n" + EUROPEAN, ["title-rows", "decimal-comma"]),
    "title": ("Sales report\n\n" + CLEAN, ["title-rows"]),
    "padded title": ("Sales report,,\n,,\n" + CLEAN, ["title-rows"]),
    "export details": ("Source,Shop,\nDate,2024-01-31,\n,,\n" + CLEAN, ["title-rows"]),
    "group names": ("Where,Money,Money\n" + CLEAN, ["title-rows"]),
    "units": (HEADER + ",EUR,(count)\n" + BODY, ["units-row"]),
    "empty rows": (HEADER + ",,\n" + BODY + "\n  \n,,\n", ["empty-rows"]),
    "joined files": (HEADER + BODY.replace("Oslo,3400", HEADER + "Oslo,3400"), ["repeated-header"]),
    "total": (CLEAN + "Total,5495.0,285\n", ["totals-row"]),
    "unlabelled total": (CLEAN + ",5495.0,285\n", ["totals-row"]),
    "footer": (CLEAN + "Source: the shop,,\n", ["footer"]),
    "fenced": ("```csv\n" + CLEAN + "```\n", ["title-rows", "footer"]),
    **{name: (CLEAN.encode(name), []) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-32")},
    "cp1252": (CLEAN.encode("cp1252"), ["encoding-guessed"]),
    **{pack.__module__: (pack(CLEAN.encode()), []) for pack in (gzip.compress, bz2.compress, lzma.compress)},
    "zip": (create_zip(CLEAN), []),
}


@pytest.mark.parametrize("name", CLEAN_VARIANTS)
def test_variant_equals_clean_file(read, name):
    content, notices = CLEAN_VARIANTS[name]
    table = read(content)
    pd.testing.assert_frame_equal(table.frame, pd.read_csv(io.StringIO(CLEAN), dtype={"town": "category"}))
    assert get_notice_codes(table) == notices


@pytest.mark.parametrize(
    ("content", "names", "row_count"),
    [
        ("1.5,2,a\n2.5,3,b\n0.5,1,a\n", ["column_1", "column_2", "column_3"], 3),
        ("x,s,n\nx,y,w\nb,s,n\nx,y,n\n", ["column_1", "column_2", "column_3"], 4),
        ("1.5,,\n2.5,3,4\n0.5,1,9\n7,7,2\n", ["column_1", "column_2", "column_3"], 4),
        ("oops,1,1,2.5\n7,3,1,4\n8,1,2,5\n9,2,2,1\n", ["column_1", "column_2", "column_3", "column_4"], 4),
        ("Export,\n,\n1.5,2\n2.5,7\n", ["column_1", "column_2"], 2),
        ("?,2\n1,3\n4,1\n", ["column_1", "column_2"], 3),
        ("colour,size\nred,big\nred,small\n", ["colour", "size"], 2),
        ("country,2019,2020\nFR,5,3\nDE,2,8\n", ["country", "2019", "2020"], 2),
        ("0,1\n0.5,0.25\n0.75,0.1\n", ["0", "1"], 2),
        (" a ,a,,a_2\n1,2,3,4\n5,6,7,9\n", ["a", "a_3", "column_3", "a_2"], 2),
        ("x y\n  1.5   2\n 10.5   3\n", ["x", "y"], 2),
        ("# x y\n1.5 2\n10.5 3\n", ["x", "y"], 2),
        ('"x"\t"y"\n"r1"\t1\t2\n"r2"\t5\t3\n', ["column_1", "x", "y"], 2),
        ("price\n1,5\n2,25\n3,5\n", ["price"], 3),
        ("town\nNew York\nSan Jose\nNew York\n", ["town"], 3),
        ("name,x\na,unknown\nb,2\nc,3\n", ["name", "x"], 3),
        ("name,x\na,oops\nb,2\nc,3\nd,5\n", ["name", "x"], 4),
        ("1,5;2,5\n3,5;4,5\n", ["column_1", "column_2"], 2),
    ],
)
def test_header_is_distinguished_from_data(read, content, names, row_count):
    table = read(content)
    assert (list(table.frame), len(table.frame)) == (names, row_count)


def test_options_override_detection(read):
    assert read(CLEAN, header=False).frame.shape == (7, 3)
    assert read(CLEAN, separator="none").frame.shape == (6, 1)
    assert read(CLEAN.replace(",", "~"), separator="~").frame.shape == (6, 3)
    assert list(read("a,b,c\n" + CLEAN, skip_rows=1).frame) == ["town", "income", "visits"]
    assert len(read(CLEAN + "Total,5495.0,285\n", totals=False).frame) == 7
    assert read(CLEAN.encode("cp850"), encoding="cp850").frame["town"][0] == "São Paulo"
    assert read(CLEAN, layout="baskets").baskets


def test_recorded_options_reproduce_table(read):
    content = ("Report\n\n" + EUROPEAN).encode("cp1252")
    detected = read(content)
    replayed = read(content, **{name: value for name, value in detected.reading.items() if name != "format"})
    pd.testing.assert_frame_equal(replayed.frame, detected.frame)


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ('n,note\n1,"a, ""b""\nc"\n2,d\n', 'a, "b"\nc'),
        ('n,note\n1,"a \\"b\\", c"\n2,d\n', 'a "b", c'),
        ('n\tnote\n1\t"Hello" she said\n2\td\n', '"Hello" she said'),
        ('n,note\n1,"open\n2,d\n', '"open'),
        ('n,note\n1,5" nail\n2,d\n', '5" nail'),
    ],
)
def test_quotes_do_not_merge_rows(read, content, note):
    assert read(content).get_cells([0, 1])["note"].tolist() == [note, "d"]


def test_short_line_is_kept_and_reported(read):
    table = read(HEADER + "Oslo,5.5\n" + BODY)
    assert (len(table.frame), get_notice_codes(table)) == (7, ["short-rows"])
    assert table.frame.iloc[0].isna().tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("content", "options", "code"),
    [
        (b"", {}, "empty-file"),
        (b"\xef\xbb\xbf \r\n\n", {}, "empty-file"),
        (b",,\n,,\n", {}, "empty-file"),
        (HEADER, {}, "no-rows"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), {}, "not-a-table"),
        (np.random.default_rng(0).bytes(5000), {}, "not-a-table"),
        ("<!DOCTYPE html><p>Sign in", {}, "not-a-table"),
        (gzip.compress(CLEAN.encode())[:-12], {}, "damaged-file"),
        (CLEAN + "Washington, DC,5.5,1\n", {}, "layout"),
        (CLEAN + '"Oslo, 5.5, 1, 2\n"a, b",1.5,2\n', {}, "open-quote"),
        (CLEAN, {"encoding": "klingon"}, "encoding"),
        (CLEAN, {"encoding": "ascii"}, "encoding"),
        (CLEAN, {"separator": "ab"}, "separator"),
        (CLEAN, {"skip_rows": 50}, "skip_rows"),
        (CLEAN, {"sheet": "data"}, "sheet"),
        (CLEAN, {"sep": ";"}, "unknown-setting"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 16 else "",
)
def test_invalid_input_raises_error_code(refusal, content, options, code):
    assert refusal(content, **options) == code


BASKETS = [["milk", "bread", "jam"], ["bread"], ["jam", "milk"], ["tea", "jam", "bread", "milk"], ["tea"]]
NUMBERED = [["1", "2", "3"], ["2"], ["3", "1"], ["7", "3", "2", "1"], ["7"]]


@pytest.mark.parametrize(
    ("content", "baskets"),
    [
        ("\n".join(map(",".join, BASKETS)), BASKETS),
        ("\n".join(",".join([*items, "", "", ""][:4]) for items in BASKETS), BASKETS),
        ("Item 1,Item 2,Item 3,Item 4\n" + "\n".join(map(", ".join, BASKETS)), BASKETS),
        (gzip.compress("".join(" ".join(items) + " \n" for items in NUMBERED).encode()), NUMBERED),
        ("Bought,,,\nItem 1,Item 2,Item 3,Item 4\n" + "\n".join(map(",".join, BASKETS)), BASKETS),
        ("Till export\n\n" + "\n".join(map(",".join, BASKETS)), BASKETS),
    ],
    ids=["ragged", "padded", "numbered", "spaced", "two header rows", "titled"],
)
def test_baskets_keep_every_item(read, content, baskets):
    table = read(content)
    assert table.baskets
    assert [row.dropna().tolist() for _, row in table.frame.iterrows()] == baskets


def test_ragged_table_is_not_read_as_baskets(read):
    assert not read("first,second,third\ntea,jam\njam\nmilk,tea,jam\ntea,milk\n").baskets


def test_random_cells_round_trip(read):
    rng = np.random.default_rng(0)
    for separator in ",;\t|" * 4:
        notes = ["a" + "".join(rng.choice(list('ab ,;\t|"\né'), 6)) + "z" for _ in range(30)]
        file = io.StringIO()
        csv.writer(file, delimiter=separator).writerows(
            [("n", "note", "m"), *((7 * i, n, i % 3) for i, n in enumerate(notes))]
        )
        assert read(file.getvalue()).get_cells(range(30))["note"].tolist() == notes


class TestScanner:
    """Compares the scanner for large files with the Arrow path."""

    @pytest.fixture
    def scanning_reader(self, read, monkeypatch):
        def read_scanned(content):
            with monkeypatch.context() as patch:
                patch.setattr(delimited, "_SCANNED_BYTES", 0)
                patch.setattr("coterie.io.formats.scan._CHUNK_BYTES", 40)
                return read(content)

        return read_scanned

    def test_numbers_are_the_nearest_doubles(self, scanning_reader):
        rng = np.random.default_rng(0)
        values = (rng.normal(size=1500) * 10.0 ** rng.integers(-20, 12, 1500)).tolist()
        lines = [f"{value!r},{value:.18e},{value:.5f},{value:.3E}" for value in values]
        table = scanning_reader("a,b,c,d\n" + "\n".join(lines))
        assert isinstance(table.original, Lines)
        assert table.frame.to_numpy().tolist() == [list(map(float, line.split(","))) for line in lines]

    @pytest.mark.parametrize(
        "cell",
        [
            "",
            "NA",
            "oops",
            "007",
            "9007199254740993",
            "1e400",
            "-",
            ".",
            "1e",
            "+5",
            " 5",
            '"5"',
            "5.",
            "1.5.2",
            "0" * 30,
            '"a,b"',
        ],
    )
    def test_irregular_cell_matches_arrow_path(self, read, scanning_reader, cell):
        content = (
            "a,b,c\r\n"
            + "".join(f'{i * 7 % 50},"t{i % 3}",{i}.5\r\n' for i in range(300))
            + f"{cell},,1.5\r\n3,t1,"
        )
        scanned_table, expected = scanning_reader(content), read(content)
        assert isinstance(scanned_table.original, Lines)
        pd.testing.assert_frame_equal(scanned_table.frame, expected.frame)
        pd.testing.assert_frame_equal(
            scanned_table.get_cells([301, 0, 300]), expected.get_cells([301, 0, 300])
        )
        assert (scanned_table.roles, scanned_table.notices, scanned_table.reading) == (
            expected.roles,
            expected.notices,
            expected.reading,
        )

    @pytest.mark.parametrize("cell", ["", "1,234", "1.234", "1.234,5", "-0,125e2", "7 %", "oops"])
    def test_decimal_commas_match_arrow_path(self, read, scanning_reader, cell):
        lines = [f"{i % 7},5;{i * 7 % 50};{i % 9 + 1},{i + 100}" for i in range(300)]
        content = "\n".join(["a;b;thousandths", *lines, f"{cell};{cell};1,100", "3;1;2,200"])
        scanned_table, expected = scanning_reader(content), read(content)
        assert isinstance(scanned_table.original, Lines)
        assert scanned_table.frame.iloc[0].tolist() == [0.5, 0, 1.1]
        pd.testing.assert_frame_equal(scanned_table.frame, expected.frame)
        assert (scanned_table.roles, scanned_table.notices, scanned_table.reading) == (
            expected.roles,
            expected.notices,
            expected.reading,
        )

    @pytest.mark.parametrize("name", CLEAN_VARIANTS)
    def test_layouts_match_arrow_path(self, read, scanning_reader, name):
        scanned_table, expected = scanning_reader(CLEAN_VARIANTS[name][0]), read(CLEAN_VARIANTS[name][0])
        pd.testing.assert_frame_equal(scanned_table.frame, expected.frame, check_dtype=False)
        pd.testing.assert_frame_equal(scanned_table.get_cells(range(6)), expected.get_cells(range(6)))
