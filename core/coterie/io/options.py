"""The read options. Each overrides one detection step; None leaves it automatic."""

from coterie.engine.declarations import Param

FORMAT_NAMES = (
    "CSV, TSV, xlsx, Parquet, Arrow, JSON, ARFF, SPSS, Stata, SAS, SQLite, DuckDB, h5ad or Matrix Market"
)
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " ", "none": "\x1f"}

READ_PARAMS: tuple[Param, ...] = (
    Param(
        "sheet",
        "Sheet",
        str,
        None,
        "The workbook's sheet or the database's table, by name or by number from 1. Jan/Feb, 2024* or * "
        "appends several.",
    ),
    Param(
        "separator",
        "Separator",
        str,
        None,
        f"What stands between cells: {', '.join(SEPARATORS)}, any one character, or punctuation such as ::.",
    ),
    Param("encoding", "Encoding", str, None, "The text encoding, such as utf-8, cp1252 or shift_jis."),
    Param("skip_rows", "Lines above the table", int, None, "How many title lines to pass over.", low=0),
    Param("header", "First row holds names", bool, None, "Whether the table starts with column names."),
    Param(
        "layout",
        "Layout",
        str,
        None,
        "A table has the same columns in each row; baskets list any number of items on a line.",
        choices=("table", "baskets"),
    ),
    Param(
        "decimal",
        "Decimal mark",
        str,
        None,
        "With a point, 1,234 is over a thousand; with a comma, it is just over one.",
        choices=("point", "comma"),
    ),
    Param(
        "date_order",
        "Date order",
        str,
        None,
        "03/04/2020 is 3 April day-first and 4 March month-first.",
        choices=("day-first", "month-first", "year-first"),
    ),
    Param(
        "sentinels",
        "Numbers that mean missing",
        str,
        None,
        'Numbers that stand for a gap, such as "-999 -200", or "none" to keep every number.',
    ),
    Param(
        "totals",
        "Last row is a total",
        bool,
        None,
        "Yes leaves out the last row. No keeps every row, even totals, subtotals and notes under the table.",
    ),
    Param(
        "survey",
        "It is a survey",
        bool,
        None,
        "Yes reads batteries of rating items as ordered scales, and makes the other columns supplementary.",
    ),
)

_VALUE_OPTIONS = ("decimal", "date_order", "sentinels", "survey")
_TABLE_OPTIONS = ("skip_rows", "header", "layout", "totals", *_VALUE_OPTIONS)
OPTIONS_BY_FORMAT = {
    "text": ("separator", "encoding", *_TABLE_OPTIONS),
    "workbook": ("sheet", *_TABLE_OPTIONS),
    "json": ("encoding", *_VALUE_OPTIONS),
    "arff": ("encoding", *_VALUE_OPTIONS),
    **dict.fromkeys(("spss", "stata", "sas"), ("encoding", *_VALUE_OPTIONS)),
    **dict.fromkeys(("sqlite", "duckdb"), ("sheet", *_VALUE_OPTIONS)),
    **dict.fromkeys(("parquet", "arrow", "h5ad", "matrix market", "frame"), _VALUE_OPTIONS),
}
