import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import coterie
from coterie.cli import main
from coterie.evaluation.phrases import LEFTOVER_NAME
from coterie.evaluation.trends import find_trends


@pytest.fixture(scope="module")
def frame(tickets):
    return tickets.drop(columns="subject")


@pytest.fixture(scope="module")
def result(frame, small_text_model):
    return coterie.topics(frame, model=small_text_model)


def test_topics_are_the_subjects_and_are_named_by_phrases(result, tickets):
    assert adjusted_rand_score(tickets["subject"], result.labels) == 1
    assert sorted(result.names) == ["Credit card", "Late delivery", "Password reset"]
    assert result.used_columns == ["text"]


def test_words_alone_find_the_subjects_and_the_result_says_so(frame, tickets):
    result = coterie.topics(frame, model="words")
    assert adjusted_rand_score(tickets["subject"], result.labels) == 1
    assert result.model == "words"
    assert any("no language model" in notice for notice in result.notices)


def test_other_columns_and_row_order_change_no_topic(result, frame, small_text_model):
    other = coterie.topics(frame[["text"]][::-1], model=small_text_model)
    assert np.array_equal(other.labels[::-1], result.labels)


def test_shares_by_period_equal_pandas(result, frame):
    months = frame["opened"].dt.to_period("M").dt.start_time
    expected = pd.crosstab(months, np.array(result.names)[result.labels], normalize="index")
    assert np.allclose(result.over_time("month"), expected[result.names])


def test_trends_name_the_new_and_the_fading_topic(result):
    trends = result.trends.set_index("name")
    assert trends["trend"].to_dict() == {"Late delivery": "fading", "Password reset": "new"}
    assert set(trends["since"]) == {pd.Timestamp("2025-07-01")}


@pytest.mark.parametrize("concentration", [None, 40])
def test_steady_topics_seldom_get_a_trend(concentration):
    rng, shares = np.random.default_rng(0), np.arange(1, 9) / 36
    periods, false_count = pd.period_range("2024-01", periods=24, freq="M"), 0
    for _ in range(100):
        by_period = (
            np.tile(shares, (24, 1)) if concentration is None else rng.dirichlet(concentration * shares, 24)
        )
        false_count += (
            find_trends(pd.DataFrame(rng.multinomial(200, by_period), periods))["trend"] != "steady"
        ).any()
    assert false_count <= 8


def test_rating_by_topic_equals_pandas(result, frame):
    outcomes = result.compute_outcomes("stars").sort_values("cluster")
    assert np.allclose(outcomes["value"], frame["stars"].groupby(result.labels).mean())


def test_search_finds_texts_that_share_no_word_with_the_query(result):
    assert set(result.search("cash debt loan")["cluster_name"]) == {"Credit card"}


def test_levels_nest(result):
    coarse, main_level, fine = (level.labels for level in result.levels.values())
    assert fine.max() > main_level.max()
    for parents, children in ((coarse, main_level), (main_level, fine)):
        assert pd.Series(parents).groupby(children).nunique().max() == 1
    assert result.subtopics.groupby("parent")["size"].sum().tolist() == result.sizes.tolist()


def test_stop_words_change_names_and_no_label(result, frame):
    other = coterie.topics(frame, model=result.model, stop_words=["Delivery"])
    assert np.array_equal(other.labels, result.labels)
    assert not any("delivery" in name.lower() for name in other.names)


def test_names_hold_no_entity_or_foreign_stop_word():
    rng = np.random.default_rng(0)
    subjects = {
        "und der &quot;Fußball&quot; ist mit dem": "Tor Trainer Stadion Spieler Sieg Liga Elfmeter Torwart",
        "aber die Regierung#39; hat auch eine": "Wahl Partei Minister Gesetz Kanzler Koalition Steuer Amt",
    }
    texts = [
        f"{frame} {' '.join(rng.choice(words.split(), 3, replace=False))}"
        for frame, words in subjects.items()
        for _ in range(60)
    ]
    assert sorted(coterie.topics(texts, "kmeans", k=2, model="words").names) == ["Fußball", "Regierung"]


def test_group_without_common_words_is_called_a_leftover(build_tickets, small_text_model):
    rng = np.random.default_rng(0)
    noise = [" ".join("".join(rng.choice(list("qxzvk"), 7)) for _ in range(4)) for _ in range(80)]
    texts = [*build_tickets(delivery=80, billing=80)["text"], *noise]
    result = coterie.topics(texts, "kmeans", k=3, model=small_text_model)
    assert result.names[result.labels[-1]] == LEFTOVER_NAME
    assert result.is_leftover.sum() == 1


def test_saved_topics_label_new_texts_and_group_a_new_subject(result, build_tickets, tmp_path):
    result.rename(0, "Mine").save(path := tmp_path / "topics.coterie")
    later = build_tickets(2, delivery=40, billing=40, garden=40)
    applied = coterie.load(path).apply(later[["text"]])
    assert applied.names == ["Mine", *result.names[1:]]
    assert set(applied.labels[later["subject"] == "billing"]) == {result.names.index("Credit card")}
    assert applied.new_topics["size"].sum() == 40
    assert applied.to_frame()["new_topic"].notna().tolist() == (later["subject"] == "garden").tolist()
    assert coterie.load(path).apply(later[later["subject"] != "garden"][["text"]]).new_topics.empty


def test_recipe_pins_the_model(result, frame):
    text = json.dumps(result.recipe) if isinstance(result.recipe, dict) else result.recipe
    assert result.model in text
    assert np.array_equal(coterie.run(json.loads(text), frame).labels, result.labels)
    with pytest.raises(coterie.InputError, match="not on this machine"):
        coterie.run(json.loads(text.replace(result.model.partition("@")[2], "0" * 40)), frame)


def test_command_gives_the_labels_of_the_function(result, frame, tmp_path, capsys):
    frame.to_csv(path := tmp_path / "tickets.csv", index=False)
    output, shares = tmp_path / "topics.csv", tmp_path / "shares.csv"
    assert (
        main(["topics", str(path), "--model", result.model, "-o", str(output), "--over-time", str(shares)])
        == 0
    )
    assert np.array_equal(pd.read_csv(output)["cluster"], result.labels)
    assert np.allclose(pd.read_csv(shares)[result.names], result.over_time())
    assert "“Password reset” is new" in "".join(capsys.readouterr())


def test_clustering_uses_the_dates_of_texts_only_on_request(frame):
    dated = frame[["text", "opened"]]
    assert coterie.cluster(dated, "kmeans", k=3).used_columns == ["text"]
    assert coterie.cluster(dated, "kmeans", k=3, dates="elapsed").used_columns == ["opened"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pd.DataFrame({"x": [1.5, 2, 3]}), "no column of text"),
        (["one text", "one text", "", "123"], "at least 4"),
    ],
)
def test_table_without_enough_text_is_refused(data, message):
    with pytest.raises(coterie.InputError, match=message):
        coterie.topics(data, model="words")
