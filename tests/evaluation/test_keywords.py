import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.api.inputs import start_analysis
from coterie.api.plans.features import plan_features
from coterie.evaluation import keywords
from coterie.evaluation.cards import describe_rows
from coterie.evaluation.similar import find_rows, find_similar_texts
from coterie.features.text import tokenize_text

SUBJECTS = {
    "english": (" ", ["battery", "charger", "drains"], ["parcel", "courier", "late"], ["bought", "thing"]),
    "russian": (" ", ["батарея", "зарядка", "садится"], ["посылка", "курьер", "поздно"], ["купил", "вещь"]),
    "chinese": ("，", ["电池", "充电", "耗尽"], ["包裹", "快递", "迟到"], ["购买", "东西"]),
}


def make_reviews(language="english", rows=120):
    separator, *subjects, common = SUBJECTS[language]
    rng = np.random.default_rng(0)
    texts = [separator.join([*rng.choice(subjects[row % 2], 4), *common]) for row in range(rows)]
    return pd.DataFrame({"review": [*texts, None, " "]})


def read_reviews(frame):
    return coterie.reduce(frame, roles={"review": "text"}).table


@pytest.mark.parametrize("language", SUBJECTS)
def test_cards_and_names_use_distinguishing_keywords(language):
    frame, subjects = make_reviews(language), SUBJECTS[language][1:3]
    result = coterie.cluster(frame, "kmeans", k=2, roles={"review": "text"})
    for row, subject in enumerate(subjects):
        card = result.cards[result.labels[row]]
        [topic] = card.topics
        assert (
            {keyword.word for keyword in topic.keywords} == set(card.name.lower().split(", ")) == set(subject)
        )
        contains_keyword = frame["review"].str.contains(topic.keywords[0].word, na=False)
        assert topic.keywords[0].share == pytest.approx(
            contains_keyword[result.labels == result.labels[row]].mean()
        )
        assert topic.keywords[0].overall == pytest.approx(contains_keyword.mean())
        assert set(result.labels[list(card.typical)]) == {result.labels[row]}
        assert list(topic.texts) == frame["review"][list(topic.typical)].tolist()


def test_group_of_blank_texts_is_named_as_blank():
    assert describe_rows(read_reviews(make_reviews()), np.arange(122) >= 120).name == "No review"


def test_random_rows_have_no_keywords():
    table, rng = read_reviews(make_reviews(rows=400)), np.random.default_rng(1)
    assert not any(describe_rows(table, rng.random(402) < 0.3).topics for _ in range(10))


def test_undersampled_group_is_tokenized_separately(monkeypatch):
    monkeypatch.setattr(keywords, "SAMPLE_TEXTS", 60)
    members = (np.arange(402) % 2 == 0) & (np.arange(402) < 160)
    [topic] = describe_rows(read_reviews(make_reviews(rows=400)), members).topics
    assert {keyword.word for keyword in topic.keywords} <= set(SUBJECTS["english"][1])


def test_text_search_ignores_word_order_and_case():
    texts = ["The courier was LATE again", "A chocolate cake", None, "Late, but a good cake", "快递迟到了"]
    table = read_reviews(pd.DataFrame({"review": texts}))
    assert find_similar_texts(table, "late courier (").rows.tolist() == [0, 3]
    assert find_rows(table, "cake good").tolist() == [3, 1]
    assert find_similar_texts(table, "迟到").rows.tolist() == [4]
    assert len(find_similar_texts(table, "zebra").rows) == 0


def test_tokenizer_drops_markup():
    assert tokenize_text("&#34;Caf&eacute;&#34;<br />see https://example.com/page") == ["café", "see"]


@pytest.mark.parametrize(
    ("options", "slow"),
    [({}, False), ({"use_text": True}, True), ({"weights": {"review": 2}}, True), ({"ignore": ["x"]}, True)],
)
def test_text_features_are_always_prepared_in_the_worker(options, slow):
    frame = make_reviews().assign(x=np.linspace(0, 1, 122))
    runner, step, _ = start_analysis(frame, {"roles": {"review": "text"}, **options})
    deferred = plan_features(step)
    assert bool(deferred.function(runner, *deferred.args).activity) == slow
