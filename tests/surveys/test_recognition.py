import json

import numpy as np
import pandas as pd
import pytest

import coterie

AGREEMENT = ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly Agree"]


def to_words(items, words):
    return items.apply(lambda column: column.map(dict(enumerate(words, 1))))


def test_demographics_are_supplementary_unless_the_user_says_otherwise(survey, items):
    table = coterie.read(survey)
    assert table.rating_items == dict.fromkeys(items, (1, 5))
    assert table.supplementary == ("education", "age")
    assert coterie.read(survey, roles={"age": "number"}).supplementary == ("education",)
    assert coterie.read(survey.set_axis(survey.index * 3 + 600).reset_index(names="X")).id_column == "X"
    assert coterie.read(survey, survey=False).supplementary == ()


def test_format_1_recipe_still_fits_on_demographics(survey):
    recipe = json.loads(coterie.reduce(survey).recipe) | {"format": 1}
    assert "age" in coterie.run(recipe, survey).used_columns


@pytest.mark.parametrize(
    "words",
    [
        AGREEMENT,
        ["Very dissatisfied", "Somewhat dissatisfied", "Neutral", "Somewhat satisfied", "Very satisfied"],
        ["Never", "Rarely", "Sometimes", "Often", "Always"],
        [
            "Not at all important",
            "Slightly important",
            "Moderately important",
            "Very important",
            "Extremely important",
        ],
        ["Not important", "A little important", "Somewhat important", "Quite important", "Very important"],
        ["Very poor", "Poor", "Fair", "Good", "Excellent"],
        ["1 - Gar nicht", "2", "3", "4", "5 - Sehr"],
    ],
)
def test_worded_answers_are_read_in_their_order(items, words, tmp_path):
    to_words(items, words).fillna("Don't know").to_csv(path := tmp_path / "survey.csv", index=False)
    table = coterie.read(path)
    pd.testing.assert_frame_equal(table.frame, items)
    assert set(coterie.reduce(path, "factor").to_frame()["A1"]) == {*words, "Don't know"}


def test_declared_order_is_read_in_any_language(items, tmp_path):
    import pyreadstat

    words = ["nie", "selten", "manchmal", "oft", "immer"]
    labels = {name: dict(enumerate(words, 1)) for name in items}
    pyreadstat.write_sav(items, str(path := tmp_path / "survey.sav"), variable_value_labels=labels)
    for data in (path, to_words(items, words).astype(pd.CategoricalDtype(words, ordered=True))):
        pd.testing.assert_frame_equal(coterie.read(data).frame, items)
        result = coterie.reduce(data, "factor")
        assert np.allclose(result.apply(data).coordinates, result.coordinates)


def test_new_file_keeps_the_fitted_codes_even_for_an_unseen_answer(items):
    result = coterie.reduce(to_words(items.clip(2), AGREEMENT), "factor")
    pd.testing.assert_frame_equal(result.apply(to_words(items, AGREEMENT)).table.frame, items)


def test_worded_item_made_a_category_has_its_words(items):
    table = coterie.read(to_words(items, AGREEMENT), roles={"A1": "category"})
    assert set(table.frame["A1"].dropna()) == set(AGREEMENT)


def test_counts_grades_and_a_few_ratings_are_no_survey(items):
    rng = np.random.default_rng(0)
    tables = [
        pd.DataFrame(rng.poisson(np.linspace(0.5, 3, 12), (300, 12))).add_prefix("n"),
        pd.DataFrame(rng.integers(0, 3, (300, 12))).add_prefix("rs"),
        pd.DataFrame(rng.integers(1, 11, (300, 12))).add_prefix("x"),
        items.iloc[:, :6].join(pd.DataFrame(rng.normal(size=(400, 7))).add_prefix("size ")),
    ]
    assert [coterie.read(table).rating_items for table in tables] == [{}] * len(tables)
