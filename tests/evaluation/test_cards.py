import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.evaluation.cards import describe_rows

CUSTOMERS = "datasets/customers.csv"


@pytest.fixture(scope="module")
def result():
    return coterie.cluster(CUSTOMERS, "kmeans", k=4)


def match_rule(frame, rule):
    operators = {
        "≥": pd.Series.ge,
        "<": pd.Series.lt,
        "is": lambda cells, levels: cells.astype(str).isin(levels),
    }
    return np.logical_and.reduce(
        [operators[condition.sign](frame[condition.column], condition.value) for condition in rule.conditions]
    )


def test_cards_match_pandas_group_by(result):
    frame = pd.read_csv(CUSTOMERS)
    for number, card in enumerate(result.cards):
        members = result.labels == number
        assert (card.size, len(card.facts)) == (members.sum(), 4)
        for fact in card.facts:
            cells = frame[fact.column].dropna()
            cells = cells if fact.level is None else cells == fact.level
            assert fact.value == pytest.approx(cells.groupby(result.labels[cells.index]).mean()[number])
            assert fact.overall == pytest.approx(cells.mean())
        matches = match_rule(frame, card.rule)
        assert card.rule.precision == pytest.approx(members[matches].mean())
        assert card.rule.coverage == pytest.approx(matches[members].mean())
        assert min(card.rule.precision, card.rule.coverage) > 0.9
        assert members[list(card.typical)].all()


def test_card_uses_column_names_and_units():
    income = np.r_[np.linspace(10_500, 39_000, 60), np.linspace(61_000, 90_500, 40)]
    table = coterie.read(pd.DataFrame({"income": income, "owner": ["no"] * 60 + ["yes"] * 30 + ["no"] * 10}))
    assert str(describe_rows(table, income > 50_000)).splitlines() == [
        "High income, owner (40 rows, 40% of the table)",
        "    income averages 75,750, against 45,150 overall.",
        "    owner is yes for 75%, against 30% overall.",
        "    Rule: income ≥ 50,000. Fits 100% of the group; 100% of rows that fit are in it.",
    ]


def test_rule_formats_two_date_bounds_as_a_range():
    joined = pd.date_range("2020-01-01", periods=100)
    table = coterie.read(pd.DataFrame({"joined": joined, "size": np.arange(100) % 7 / 2}))
    card = describe_rows(table, (joined >= "2020-03-01") & (joined < "2020-03-21"))
    assert (card.name, card.rule.text) == ("Late joined", "joined ≥ 2020-03-01 but < 2020-03-21")


def test_random_rows_have_no_facts(result):
    assert describe_rows(result.table, np.random.default_rng(5).random(1200) < 0.3).facts == ()


def test_names_are_distinct_and_ignore_column_order():
    frame = pd.read_csv(CUSTOMERS)
    names = coterie.cluster(frame, "kmeans", k=12).names
    assert len(set(names)) == 12
    assert (
        coterie.cluster(frame.iloc[:, ::-1], "kmeans", k=4).names
        == coterie.cluster(frame, "kmeans", k=4).names
    )


def test_the_profile_and_spreads_agree_with_a_group_by():
    result = coterie.cluster(CUSTOMERS, "kmeans", k=3, ignore=["Age", "Region"])
    groups = pd.read_csv(CUSTOMERS).groupby(result.labels)
    assert result.profile.texts[result.profile.titles.index("Income")][:3] == [
        f"{x:,.0f}" for x in groups["Income"].mean()
    ]
    assert result.compute_distribution("Age").values[:, 2].tolist() == groups["Age"].median().tolist()
    regions = result.compute_distribution("Region")
    north = groups["Region"].apply(lambda cells: (cells == "North").mean())
    np.testing.assert_allclose(regions.values[:, regions.levels.index("North")], north)


def test_html_repr_escapes_markup():
    table = pd.DataFrame({"<img src=x>": np.r_[np.arange(30) / 7, 100 + np.arange(30) / 7][::-1]})
    html = coterie.cluster(table, "kmeans", k=2, roles={"<img src=x>": "number"})._repr_html_()
    assert "&lt;img src=x&gt; averages" in html
    assert "<img" not in html
