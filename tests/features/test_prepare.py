import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from coterie.features.options import SCALES
from coterie.features.prepare import prepare, restore, transform
from coterie.messages import InputError

SETTINGS = [
    *({"scale": scale} for scale in SCALES),
    {"missing": "neighbours"},
    {"missing": "drop"},
    {"metric": "cosine"},
    {"metric": "manhattan"},
    {"dates": "cycles"},
    {"select": "laplacian"},
    {"scales": {"spend": "quantile", "age": "unit", "balance": "unit"}, "weights": {"plan": 3, "age": 0.5}},
]


def round_trip_state(state):
    return {
        name: value.copy() if isinstance(value, np.ndarray) else json.loads(json.dumps(value))
        for name, value in state.items()
    }


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_serialized_state_reproduces_the_features(mixed_table, settings):
    before = mixed_table.frame.copy()
    features = prepare(mixed_table, settings)
    shuffled = replace(mixed_table, frame=mixed_table.frame.iloc[:, ::-1].assign(extra=1))
    values, rows = transform(round_trip_state(features.state), shuffled)
    np.testing.assert_array_equal(values, features.values)
    np.testing.assert_array_equal(rows, features.rows)
    assert len(features.names) == len(features.sources) == len(features.categorical) == values.shape[1]
    pd.testing.assert_frame_equal(mixed_table.frame, before)

    single_row = replace(mixed_table, frame=mixed_table.frame.iloc[rows[:1]].reset_index(drop=True))
    np.testing.assert_allclose(transform(features.state, single_row)[0], values[:1], atol=1e-12)
    assert transform(features.state, replace(mixed_table, frame=mixed_table.frame[:0]))[0].shape == (
        0,
        values.shape[1],
    )


@pytest.mark.parametrize("scale", [scale for scale in SCALES if scale != "unit"])
def test_features_map_back_to_the_table(mixed_table, scale):
    features = prepare(mixed_table, {"scale": scale, "missing": "drop", "weights": {"spend": 2, "member": 3}})
    expected = mixed_table.frame.dropna().reset_index(drop=True)
    pd.testing.assert_frame_equal(restore(features.state, features.values), expected, check_dtype=False)


def test_new_rows_with_a_missing_or_invalid_column_raise(mixed_table):
    state = prepare(mixed_table, {}).state
    for frame, code in [
        (mixed_table.frame.drop(columns="spend"), "missing-column"),
        (mixed_table.frame.assign(spend="lots"), "wrong-kind"),
    ]:
        with pytest.raises(InputError, match="spend") as caught:
            transform(state, replace(mixed_table, frame=frame))
        assert caught.value.code == code


def test_an_unseen_level_is_equally_far_from_all(build_table):
    features = prepare(build_table({"three": list("abcabc"), "two": list("xyxxyy")}), {})
    new = transform(features.state, build_table({"three": ["new"], "two": ["new"]}))[0]
    assert np.ptp(np.linalg.norm(features.values - new, axis=1)) < 1e-12


def test_coded_levels_match_when_they_arrive_as_floats(build_table):
    features = prepare(build_table({"region": [1, 2, 3, 1, 2, 3]}, region="category"), {})
    values, rows = transform(features.state, build_table({"region": [np.nan, 2.0]}))
    assert rows.tolist() == [1]
    np.testing.assert_array_equal(values[0], features.values[1])


@pytest.mark.parametrize("scale", ["auto", "standard", "minmax", "maxabs", "robust"])
def test_forty_levels_have_no_more_variance_than_a_number(build_table, scale):
    columns = {"x": np.random.default_rng(0).normal(size=2000), "shop": [f"s{i % 40}" for i in range(2000)]}
    features = prepare(build_table(columns), {"scale": scale})
    variances = features.values.var(axis=0)
    assert features.categorical.sum() == 40
    assert 0.25 * variances[0] < variances[features.categorical].sum() <= variances[0]


@pytest.mark.parametrize(("metric", "order"), [("euclidean", 2), ("manhattan", 1)])
@pytest.mark.parametrize("levels", ["abab", "abcabc"])
def test_two_levels_have_unit_distance(build_table, metric, order, levels):
    values = prepare(build_table({"kind": list(levels)}), {"metric": metric}).values
    assert np.linalg.norm(values[0] - values[1], order) == pytest.approx(1)


def test_rare_levels_are_pooled(build_table):
    features = prepare(build_table({"status": ["a"] * 200 + ["b"] * 100 + ["odd", "odder"]}), {})
    assert features.names == ("status = a", "status = b", "status = (other)")
    assert [notice.code for notice in features.notices] == ["levels-pooled"]


def test_missing_values_are_imputed_by_median_or_neighbours(build_table):
    x = np.arange(100.0)
    table = build_table({"x": x, "y": np.where(x == 90, np.nan, 2 * x)})
    filled = {
        strategy: prepare(table, {"scale": "none", "missing": strategy}).values[90, 1]
        for strategy in ("median", "neighbours")
    }
    assert filled["median"] == 98
    assert filled["neighbours"] == pytest.approx(180, abs=2)


def test_rows_keep_their_identity(build_table):
    table = build_table({"x": [1, np.nan, 3, 4, np.nan, 900], "y": [5, 6, 7, 9, np.nan, 1]})
    assert prepare(table, {}).rows.tolist() == [0, 1, 2, 3, 5]
    features = prepare(table, {"missing": "drop", "leave_out": [5], "scale": "minmax"})
    assert features.rows.tolist() == [0, 2, 3]
    np.testing.assert_allclose(features.values[:, 0], [0, 2 / 3, 1])


def test_a_sparse_column_is_excluded_unless_weighted(build_table):
    table = build_table({"x": range(10), "y": np.arange(10) % 4, "thin": [1, 2] + [np.nan] * 8})
    assert list(prepare(table, {"missing": "drop"}).state["unused"]) == ["thin"]
    assert prepare(table, {"weights": {"thin": 1, "x": 0}}).sources == ("y", "thin")


def test_weights_multiply_differences(mixed_table):
    plain, weighted = prepare(mixed_table, {}), prepare(mixed_table, {"weights": {"age": 3, "plan": 0.5}})
    factors = [{"age": 3, "plan": 0.5}.get(source, 1) for source in plain.sources]
    np.testing.assert_allclose(weighted.values, plain.values * factors)


def test_cosine_rows_have_unit_length_even_rows_of_zeros(build_table):
    values = prepare(
        build_table({"x": [0, 3, 1], "y": [0, 4, 0]}), {"metric": "cosine", "scale": "none"}
    ).values
    np.testing.assert_allclose(np.linalg.norm(values, axis=1), 1)
    np.testing.assert_allclose(values[1], [0.6, 0.8])


def test_cycles_wrap_around_at_midnight(build_table):
    times = pd.to_datetime(["2024-01-01 23:59", "2024-01-02 00:01", "2024-01-02 12:00", "2024-01-04 06:00"])
    features = prepare(build_table({"at": times}), {"dates": "cycles"})
    distances = np.linalg.norm(features.values - features.values[0], axis=1)
    assert distances[1] < 0.01 < 1.9 < distances[2]


@pytest.mark.parametrize(
    ("columns", "roles", "settings", "code"),
    [
        (np.ones((40, 3)), {}, {}, "nothing-varies"),
        (np.ones((40, 1)), {"0": "ignored"}, {}, "nothing-varies"),
        ({"x": [1, 2, 3]}, {}, {"scale": "unit"}, "nothing-varies"),
        ({"x": [1, 1, 3]}, {}, {"leave_out": [2]}, "nothing-varies"),
        ({"x": [1], "y": [2]}, {}, {}, "too-few-rows"),
        ({"x": [1, 2, np.nan, np.nan], "y": [np.nan, np.nan, 1, 2]}, {}, {"missing": "drop"}, "too-few-rows"),
        ({"x": [1, 2, 3]}, {"x": "id"}, {}, "no-usable-column"),
        ({"x": [1, 2, 3]}, {}, {"weights": {"z": 2}}, "unknown-column"),
        ({"x": [1, 2, 3]}, {}, {"weights": {"x": -2}}, "bad-setting"),
        ({"x": [1, 2, 3]}, {}, {"scales": {"x": "huge"}}, "bad-setting"),
        ({"x": [1, 2, 3]}, {}, {"leave_out": [3]}, "bad-setting"),
        ({"x": [1, 2, 3]}, {}, {"leave_out": [True, False]}, "bad-setting"),
    ],
)
def test_invalid_input_raises(build_table, columns, roles, settings, code):
    with pytest.raises(InputError) as caught:
        prepare(build_table(columns, **roles), settings)
    assert caught.value.code == code


def test_selection_keeps_informative_columns(build_table):
    random = np.random.default_rng(0)
    groups = np.repeat([0, 6], 150)
    columns = {f"noise {i}": random.normal(size=300) for i in range(3)}
    columns |= {"a": random.normal(groups), "b": random.normal(-groups)}
    for select in ("variance", "laplacian"):
        assert prepare(build_table(columns), {"select": select, "keep": 2}).sources == ("a", "b")
    features = prepare(build_table(columns | {"a in cm": columns["a"] * -2.54}), {"select": "redundancy"})
    assert list(features.state["unused"]) == ["a in cm"]
    np.testing.assert_array_equal(transform(features.state, build_table(columns))[0], features.values)


SUBJECTS = {
    "english": ("battery charger cable power plug", "pasta sauce garlic basil olive"),
    "hindi": ("बिजली बैटरी तार मोबाइल", "खाना रोटी चावल मसाला"),
    "chinese": ("电池 充电 手机 电源", "米饭 面条 好吃 餐厅"),
}


@pytest.mark.parametrize("language", SUBJECTS)
def test_text_alone_gives_features_that_group_by_subject(build_table, language):
    random = np.random.default_rng(0)
    space = "" if language == "chinese" else " "
    subjects = [subject.split() for subject in SUBJECTS[language]]
    texts = [space.join(random.choice(subjects[row % 2], 5)) for row in range(60)]
    table = build_table({"review": [*texts, None, "  "]}, review="text")
    features = prepare(table, {})
    assert features.rows.tolist() == list(range(60))
    fit = KMeans(2, n_init=3, random_state=0).fit(features.values)
    assert adjusted_rand_score(np.arange(60) % 2, fit.labels_) == 1
    keywords = restore(features.state, fit.cluster_centers_)["review"][fit.labels_[0]]
    assert keywords.split(", ")[0] in subjects[0]
    np.testing.assert_array_equal(transform(round_trip_state(features.state), table)[0], features.values)


def test_text_beside_other_columns_is_used_only_on_request(build_table):
    table = build_table({"x": [1, 2, 4], "note": ["red apple", "red pear", "green pear"]}, note="text")
    assert set(prepare(table, {}).sources) == {"x"}
    assert set(prepare(table, {"use_text": True}).sources) == {"x", "note"}
    assert set(prepare(table, {"weights": {"note": 1}}).sources) == {"x", "note"}
