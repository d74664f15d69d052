import math
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.tables.formulas import evaluation
from coterie.tables.formulas.functions import FUNCTIONS
from coterie.tables.formulas.syntax import quote_name

NAN = math.nan
FRAME = pd.DataFrame(
    {
        "spend": [10.0, 7.5, NAN, -2.5],
        "visits": [4, 0, 2, 5],
        "city": [" Paris", "Lyon", None, "St-Étienne"],
        "born": pd.to_datetime(["2000-02-29 00:00", "1990-12-31 13:45", None, "2023-01-01 00:00"]),
        "is member": [True, False, True, False],
    }
)


def compute_column(expression, frame=FRAME):
    table = coterie.read(frame, reshape={"how": "formula", "name": "new", "expression": expression})
    return [None if pd.isna(value) else value for value in table.frame["new"]]


CASES = {
    "spend / visits": [2.5, None, None, -0.5],
    "1 / (1 / visits)": [4, None, 2, 5],
    "visits // 0 + visits % 0": [None] * 4,
    "-visits ^ 2 + 2 × 3": [-10, 6, 2, -19],
    "spend ** 0": [1, 1, None, 1],
    "log(visits, 2) + log2(1) + log10(1) + log1p(0)": [2, None, 1, math.log2(5)],
    "LOG(spend)": [math.log(10), math.log(7.5), None, None],
    "sqrt(abs(spend)) * exp(0)": [10**0.5, 7.5**0.5, None, 2.5**0.5],
    "round(spend)": [10, 8, None, -3],
    "round(2.675, 2) + floor(spend) + ceil(spend)": [22.68, 17.68, None, -2.32],
    "min(spend, visits) + max(spend, visits, 6)": [14, 7.5, 8, 3.5],
    "sum(spend, visits) + mean(spend, visits)": [21, 11.25, 4, 3.75],
    "spend > 5": [1, 1, None, 0],
    "0 < visits <= 4": [1, 0, 1, 0],
    "spend > 5 OR visits = 2": [1, 1, 1, 0],
    "spend > 5 and visits <> 2": [1, 1, 0, 0],
    "not(spend > 5)": [0, 0, None, 1],
    "city in ('Lyon', 'Paris')": [1, 1, None, 0],
    "visits not in [0, 2]": [1, 0, 0, 1],
    "if(spend > 5, 'high', 'low')": ["high", "high", None, "low"],
    "if(`is member`, visits)": [4, None, 2, None],
    "`is member` == true": [1, 0, 1, 0],
    "1 if (visits > 2) else blank": [1, None, None, 1],
    "coalesce(spend, visits) + isblank(city)": [10, 7.5, 3, -2.5],
    "bin(spend, 0, 10)": ["10 and above", "0 to <10", None, "below 0"],
    "year(born) * 10000 + month(born) * 100 + day(born)": [20000229, 19901231, None, 20230101],
    "quarter(born) * 1000 + week(born) * 10 + weekday(born)": [1092, 4011, None, 1527],
    "hour(born) * 100 + minute(born)": [0, 1345, None, 0],
    "'2023-01-03' - date(born)": [8344, 11691, None, 2],
    "days_between(born, born + visits)": [4, 0, None, 5],
    "months_between(born, '2022-12-29')": [274, 383, None, 0],
    "years_between(born, '2023-02-28')": [22, 32, None, 0],
    "born >= '2000-02-29'": [1, 0, None, 1],
    "concat(upper(left(city, 2)), '-', visits, lower(right(city, 1)))": ["PA-4s", "LY-0n", "-2", "ST-5e"],
    "len(trim(city)) + number(text(visits))": [9, 4, None, 15],
    "mid(replace(city, 'i', 'it''s'), 4, 3)": ["it'", "n", None, "Éti"],
    "part(city, '-', -2)": [None, None, None, "St"],
    "text(date(born))": ["2000-02-29", "1990-12-31", None, "2023-01-01"],
    "contains(city, 'ÉT') + 2 * startswith(city, 'l') + 4 * endswith(city, 'S')": [4, 2, None, 1],
}


@pytest.mark.parametrize(("expression", "expected"), CASES.items())
def test_formula_gives_expected_values(expression, expected):
    assert compute_column(expression) == pytest.approx(expected)


def test_every_function_has_a_case():
    assert [name for name in FUNCTIONS if not any(f"{name}(" in text.lower() for text in CASES)] == []


def test_batches_equal_pandas(monkeypatch):
    monkeypatch.setattr(evaluation, "BATCH_ROWS", 64)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"a": rng.normal(size=500), "b": rng.integers(-2, 3, 500), "c": rng.choice(["x", "y"], 500)}
    )
    expected = (frame.a / frame.b).replace([np.inf, -np.inf], NAN).where(frame.c == "x", frame.a**2)
    np.testing.assert_allclose(np.array(compute_column("if(c = 'x', a / b, a ** 2)", frame), float), expected)
    assert compute_column("concat(c, b)", frame) == (frame.c + frame.b.astype(str)).tolist()


@pytest.mark.parametrize(
    "name", ["class", "Unit Price (€)", "a`b", "µg", "2024", "if", "log", "it's", "true", "x.y"]
)
def test_any_column_name_can_be_used(name):
    assert compute_column(f"{quote_name(name)} * 2", pd.DataFrame({name: [1.5, 2.5], "μg": [0.1, 0.2]})) == [
        3,
        5,
    ]


@pytest.mark.parametrize(
    "expression",
    [
        "__import__('os')",
        "open('secret.txt')",
        "city.upper()",
        "spend[0]",
        "[x for x in visits]",
        "(lambda: 1)()",
        "abs(spend)(1)",
        "abs(*visits)",
        "f'{spend}'",
        "@spend",
        "spend; visits",
        "'a' * 10 ** 10",
        "1 << 99999999",
        "(" * 500 + "1" + ")" * 500,
        "-" * 1900 + "1",
        "1" * 3000,
        "",
        "spend +",
        "mean(spend)",
        "round(spend, visits)",
        "bin(spend, 5, 1)",
        "city + 1",
        "born > 'yesterday'",
        "spend = blank",
        "(spend > 1) & (visits > 1)",
    ],
    ids=lambda expression: expression[:30],
)
def test_invalid_formula_raises_input_error(expression):
    with pytest.raises(coterie.InputError) as raised:
        compute_column(expression)
    assert raised.value.code in ("bad-formula", "unknown-column")


def test_overflow_gives_missing_values():
    assert compute_column("9 ** 9 ** 9 ** 9") == [None] * 4
    assert compute_column("year(born + 1e30)") == [None] * 4


def test_text_growth_is_refused_before_it_is_allocated():
    expression = "city"
    for _ in range(12):
        expression = f"replace({expression}, 'a', '{'a' * 100}')"
    tracemalloc.start()
    with pytest.raises(coterie.InputError, match="too much text"):
        compute_column(expression)
    assert tracemalloc.get_traced_memory()[1] < 2**28
    tracemalloc.stop()


def test_existing_column_is_never_replaced():
    with pytest.raises(coterie.InputError, match="already has a column 'spend'"):
        coterie.read(FRAME, reshape={"how": "formula", "name": "spend", "expression": "1"})


@pytest.mark.parametrize("codes", [["10", "A2", "A3"], [10, 20, 30]])
@pytest.mark.parametrize("expression", ["if(code = '10', 1, 0)", "if(code = 10, 1, 0)"])
def test_codes_are_equal_whether_read_as_text_or_numbers(codes, expression):
    frame = pd.DataFrame({"code": codes, "x": [0.5, 1.5, 2.5]})
    assert list(compute_column(expression, frame)) == [1, 0, 0]
