"""Names, facts and profiles rest on enough non-missing values, and state their base."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.evaluation.cards import describe_rows

MEMBERS = np.arange(150) < 50


def test_one_answer_in_fifty_rows_gives_no_name_fact_rule_or_profile_cell():
    result = coterie.cluster(Path(__file__).with_name("name-from-one-row.csv"), "kmeans", k=2)
    card = result.cards[1]
    assert (card.size, card.name) == (50, "No eats steak, low meat spend")
    assert "doneness" not in str(card) and "price" not in str(card)
    row = result.profile.titles.index("steak price")
    assert result.profile.texts[row][1] == "few values"
    assert np.isnan(result.profile.scores[row, 1])


@pytest.mark.parametrize(
    ("inside", "outside"),
    [
        (90.5, np.linspace(0, 10, 100)),
        ("rare", ["a", "b"] * 50),
        (pd.Timestamp("2030-01-01"), pd.date_range("2020-01-01", periods=100)),
    ],
    ids=["number", "category", "date"],
)
@pytest.mark.parametrize(
    ("known_count", "size", "expected"), [(1, 50, 0), (24, 50, 0), (1, 2, 0), (40, 50, 1)]
)
def test_a_trait_needs_enough_known_values(inside, outside, known_count, size, expected):
    column = pd.Series([*[inside] * known_count, *[None] * (size - known_count), *outside])
    table = coterie.read(pd.DataFrame({"answer": column, "constant": 1}))
    card = describe_rows(table, np.arange(size + 100) < size)
    assert (len(card.facts), card.rule is not None, "answer" in card.name.lower()) == (expected,) * 3


def test_facts_state_their_base_where_values_are_missing():
    frame = pd.DataFrame(
        {
            "plan": ["gold"] * 24 + ["basic"] * 6 + [None] * 20 + ["basic"] * 100,
            "spend": [80.5] * 30 + [None] * 20 + [2.5, 18.5] * 50,
        }
    )
    card = describe_rows(coterie.read(frame, roles={"spend": "number"}), MEMBERS)
    assert sorted(card.findings) == [
        "plan is gold for 80% of the 30 rows with a value, against 18% of the 130 rows with a value overall.",
        "spend averages 80.5 in the 30 rows with a value, against 26.7 overall.",
    ]
    # 24 of 50 rows are no majority.
    assert "often plan gold" in card.name.lower()


@pytest.mark.parametrize("size", [6, 7, 10, 13, 49])
def test_a_keyword_in_every_text_has_a_share_of_exactly_one(size):
    texts = [f"battery drains fast {row}" for row in range(size)] + ["parcel came late"] * 100
    table = coterie.read(pd.DataFrame({"review": texts}), roles={"review": "text"})
    [topic] = describe_rows(table, np.arange(size + 100) < size).topics
    assert topic.keywords[0].share == 1
    assert " in 100%, " in str(topic)


def test_a_text_column_that_is_blank_everywhere_names_no_group():
    texts = ["parcel came late" if row % 25 == 0 else None for row in range(150)]
    frame = pd.DataFrame({"review": texts, "spend": np.linspace(0, 1, 150)})
    assert describe_rows(coterie.read(frame, roles={"review": "text"}), MEMBERS).name == "Low spend"
