import numpy as np
import pandas as pd
import pytest

import coterie

AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
FREQUENCY = ["Never", "Rarely", "Sometimes", "Often", "Always"]
NUMBERED = [f"{code} - {answer}" for code, answer in enumerate(AGREEMENT, 1)]


def to_words(items, words):
    return items.apply(lambda column: column.map(dict(enumerate(words, 1))))


def get_notices(owner, code):
    return [notice for notice in owner.notices if notice.code == code]


@pytest.mark.parametrize("template", ["{:+d} {}", "({:d}) {}", "{:d} = {}"])
@pytest.mark.parametrize("minus", ["-", "\N{MINUS SIGN}"])
def test_signed_answers_keep_their_sign(items, template, minus):
    words = [template.format(code, word).replace("-", minus) for code, word in enumerate(AGREEMENT, -2)]
    pd.testing.assert_frame_equal(coterie.read(to_words(items, words)).frame, items - 3)


@pytest.mark.parametrize(
    "words, non_answer",
    [
        (NUMBERED, "9 - Don't know"),
        (NUMBERED, "6 - Not applicable"),
        (NUMBERED, "0 - Don't know / Refused"),
        (NUMBERED, "-1 - Refused"),
        (NUMBERED, "9 - Keine Angabe"),
        (NUMBERED, "99"),
        (AGREEMENT, "-1"),
    ],
)
def test_numbered_non_answers_are_missing(items, words, non_answer):
    table = coterie.read(to_words(items, words).fillna(non_answer))
    pd.testing.assert_frame_equal(table.frame, items)
    assert set(table.rating_items.values()) == {(1, 5)}


def test_labelled_non_answer_and_unlabelled_stray_are_missing(items, tmp_path):
    import pyreadstat

    labels = {name: dict(enumerate([*AGREEMENT, "Don't know"], 1)) for name in items}
    data, expected = items.fillna(6), items.copy()
    data.loc[3, "B1"], expected.loc[3, "B1"] = 55, np.nan
    pyreadstat.write_sav(data, str(path := tmp_path / "survey.sav"), variable_value_labels=labels)
    pd.testing.assert_frame_equal(coterie.read(path).frame, expected)


@pytest.mark.parametrize("name", ["A1", "A2", "C4"])
@pytest.mark.parametrize("stray", [55, 6, 0, -4])
def test_stray_value_is_missing_and_its_item_stays(items, name, stray):
    data, expected = items.copy(), items.copy()
    data.loc[3, name], expected.loc[3, name] = stray, np.nan
    table = coterie.read(data)
    assert table.rating_items == dict.fromkeys(items, (1, 5))
    pd.testing.assert_frame_equal(table.frame, expected)
    assert f"{stray} in {name}" in get_notices(table, "outside-scale")[0]
    assert coterie.read(data, sentinels="none").frame.loc[3, name] == stray


def test_misspelt_answer_is_missing_and_its_item_stays(items):
    data, expected = to_words(items, AGREEMENT), items.copy()
    data.loc[3, "A2"], expected.loc[3, "A2"] = "Agre", np.nan
    table = coterie.read(data)
    pd.testing.assert_frame_equal(table.frame, expected)
    assert "Agre" in get_notices(table, "stray-cells")[0]


@pytest.mark.parametrize("top", [6, 7])
def test_code_9_is_missing_beyond_a_longer_scale(top):
    rng = np.random.default_rng(0)
    expected = pd.DataFrame(rng.integers(1, top + 1, (200, 8))).add_prefix("Q")
    expected = expected.mask(rng.uniform(size=expected.shape) < 0.05)
    table = coterie.read(expected.fillna(9))
    assert table.rating_items == dict.fromkeys(expected, (1, top))
    pd.testing.assert_frame_equal(table.frame, expected)


def test_rare_endpoint_of_a_skewed_scale_is_kept():
    shares = [0.002, 0.008, 0.04, 0.25, 0.3, 0.4]
    data = pd.DataFrame(np.random.default_rng(0).choice(6, (300, 9), p=shares)).add_prefix("Q")
    table = coterie.read(data)
    assert table.rating_items == dict.fromkeys(data, (0, 5))
    pd.testing.assert_frame_equal(table.frame, data)


@pytest.mark.parametrize("mean", [0.7, 1.2, 2, 3])
def test_tail_of_counts_is_kept(mean):
    data = pd.DataFrame(np.random.default_rng(0).poisson(mean, (300, 12))).add_prefix("n")
    assert coterie.read(data).rating_items == {}


def test_saved_analysis_masks_values_outside_the_fitted_scale(items, tmp_path):
    result = coterie.reduce(items, "factor")
    result.save(path := tmp_path / "factors.coterie")
    applied = coterie.load(path).apply(items.fillna(99))
    pd.testing.assert_frame_equal(applied.to_frame()[result.scores.columns], result.scores)
    assert "99 in A1" in get_notices(applied, "outside-scale")[0]


def test_worded_analysis_reads_codes_with_a_decimal_point(items, tmp_path):
    result = coterie.reduce(to_words(items, AGREEMENT), "factor")
    for data in (items, items.astype("str").fillna("Don't know")):
        data.to_csv(path := tmp_path / "codes.csv", index=False)
        pd.testing.assert_frame_equal(result.apply(path).table.frame, items)


@pytest.mark.parametrize("unused_code", [1, 2, 5])
def test_recipe_keeps_scores_when_an_answer_is_unused(items, unused_code):
    words = to_words(items, FREQUENCY)
    result = coterie.cluster(words, "kmeans", k=2, reduce="factor")
    rows = items.index[(items != unused_code).all(axis=1)]
    names = ["A scale", "B scale", "C scale"]
    for subset in (rows, rows[:8]):
        scores = coterie.run(result.recipe, words.loc[subset]).table.frame[names]
        np.testing.assert_allclose(scores, result.table.frame.loc[subset, names])


def test_exported_script_keeps_the_codes(items, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    to_words(items, FREQUENCY).to_csv(path := tmp_path / "survey.csv", index=False)
    result = coterie.cluster(path, "kmeans", k=2, reduce="factor")
    rows = items.index[(items != 2).all(axis=1)]
    to_words(items.loc[rows], FREQUENCY).to_csv(path, index=False)
    exec(result.script, namespace := {})
    scores = namespace["clusters"].table.frame["A scale"]
    np.testing.assert_allclose(scores, result.table.frame.loc[rows, "A scale"])


def test_malformed_answer_codes_are_refused(items):
    with pytest.raises(coterie.InputError, match="answers must be a list"):
        coterie.read(items, reshape={"how": "formula", "expression": "A1", "answers": [{"columns": "A1"}]})
