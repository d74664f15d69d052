import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import coterie
from coterie.cli import main
from coterie.methods.series import base
from coterie.methods.series.base import get_series_methods
from coterie.methods.series.layout import select_step_columns
from tests.methods.series.samples import STEPS, TRUTH, make_series


def make_panel(times=None):
    wide = make_series().set_axis(range(STEPS) if times is None else times, axis=1)
    wide["shop"] = [f"s{row}" for row in range(45)]
    return wide.melt("shop", var_name="time", value_name="sold").infer_objects()


def compute_agreement(result):
    rows = result.ids.str[1:].astype(int) if result.table.id_column else np.arange(45)
    return adjusted_rand_score(TRUTH[rows], result.labels)


def get_notice_codes(result):
    return {notice.code for notice in result.notices}


@pytest.mark.parametrize("method", get_series_methods())
def test_method_selects_k_recovers_clusters_and_assigns_new_series(method):
    result = coterie.cluster_series(make_series(), method, max_k=5)
    assert (result.k, compute_agreement(result)) == (3, 1)
    assert {name.split(" at ")[0] for name in result.names} == {"Rising", "Falling", "Peak"}
    assert (coterie.cluster_series(make_series(), method, k=3).labels == result.labels).all()
    assert (result.apply(make_series()).labels == result.labels).all()
    next_year = make_series(55, seed=1).add_prefix("new ")
    assert (result.apply(next_year).labels == result.labels).all()
    json.dumps(result.analysis.state["parts"]["series"]["model"], default=np.ndarray.tolist)
    for shape in result.shapes:
        assert (shape.recorded.low <= shape.recorded.centre).all()
        assert np.nanmean(np.abs(shape.aligned.high - shape.aligned.centre)) < 0.5


@pytest.mark.parametrize("method", get_series_methods())
@pytest.mark.parametrize(("rows", "k"), [(2, None), (2, 2), (3, 1), (5, 5)])
def test_method_fits_tables_of_few_series(method, rows, k):
    result = coterie.cluster_series(make_series(5)[:rows], method, k=k)
    assert result.k == (k or 2)
    assert np.isfinite(result.misfit).all()


@pytest.mark.parametrize("method", get_series_methods())
def test_series_beyond_the_sample_are_assigned(method, monkeypatch):
    monkeypatch.setattr(base, "MAX_SAMPLE_SIZE", 30)
    result = coterie.cluster_series(make_series(300, seed=2), method, k=3)
    assert "sampled" in get_notice_codes(result)
    assert compute_agreement(result) == 1
    assert (result.apply(make_series(300, seed=2)).labels == result.labels).all()


def test_kshape_is_shift_invariant_and_kmeans_is_not():
    rng, time, truth = np.random.default_rng(0), np.arange(80), np.arange(40) % 2
    offsets = time - rng.uniform(15, 65, (40, 1))
    values = np.exp(-((offsets / 3) ** 2)) * np.where(truth[:, None], offsets, 1) + rng.normal(
        0, 0.02, (40, 80)
    )
    scores = [
        adjusted_rand_score(truth, coterie.cluster_series(pd.DataFrame(values), method, k=2).labels)
        for method in ("kshape", "kmeans")
    ]
    assert scores[0] == 1
    assert scores[1] < 0.3


def test_outlier_has_highest_misfit_and_excluded_series_get_a_note():
    table = make_series()
    table.iloc[7], table.iloc[8], table.iloc[9, 2:] = np.tile([0, 1], STEPS // 2), 4.0, np.nan
    result = coterie.cluster_series(table, k=3)
    assert result.worst(1).tolist() == [7]
    assert np.flatnonzero(result.labels < 0).tolist() == [8, 9]
    assert np.flatnonzero(result.to_frame()["cluster_note"].notna()).tolist() == [8, 9]


def test_unscaled_series_cluster_by_mean():
    table = make_series()
    table = table.sub(table.mean(axis=1), axis=0).add(np.arange(45) % 2 * 1000, axis=0)
    assert (
        adjusted_rand_score(np.arange(45) % 2, coterie.cluster_series(table, k=2, scale="none").labels) == 1
    )


@pytest.mark.parametrize(
    "times",
    [
        None,
        pd.date_range("2024-01-01", periods=STEPS),
        [f"Q{q % 4 + 1} {2001 + q // 4}" for q in range(STEPS)],
    ],
)
def test_shuffled_panel_with_missing_values_gives_the_same_clusters(times):
    lines = make_panel(times).sample(frac=0.9, random_state=0)
    result = coterie.cluster_series(lines, k=3)
    assert compute_agreement(result) == 1
    assert {"Rising", "Falling"} < set(result.names)
    assert {"reshaped", "gaps-filled"} <= get_notice_codes(result)
    joined = result.to_frame(joined=True)
    assert joined["sold"].tolist() == lines["sold"].tolist()
    assert (joined.groupby("shop", observed=True)["cluster"].nunique() == 1).all()


@pytest.mark.parametrize("has_time_offset", [False, True])
def test_unequal_lengths_are_stretched(has_time_offset):
    rng, parts = np.random.default_rng(0), []
    for row in range(45):
        values = make_series(rng.integers(25, 70)).iloc[row].to_numpy()
        times = np.arange(len(values)) + has_time_offset * rng.uniform(0, 999)
        parts.append(pd.DataFrame({"who": f"s{row}", "when": times, "what": values}))
    assert (
        compute_agreement(coterie.cluster_series(pd.concat(parts), k=3, id="who", time="when", value="what"))
        == 1
    )


@pytest.mark.parametrize(
    ("names", "steps"),
    [
        (["W1", "W2", "W3", "MIN", "Norm 1", "Norm 2", "Norm 3"], ["W1", "W2", "W3"]),
        (["W1", "W10", "W2", "W9"], ["W1", "W2", "W9", "W10"]),
        (["W51", "W52", "W1", "W2"], ["W51", "W52", "W1", "W2"]),
        (["Nov 2023", "Dec 2023", "Jan 2024", "Total"], ["Nov 2023", "Dec 2023", "Jan 2024"]),
        (["dawn", "noon", "dusk"], ["dawn", "noon", "dusk"]),
    ],
)
def test_step_columns_are_selected_in_time_order(names, steps):
    table = coterie.read(make_series(len(names)).set_axis(names, axis=1))
    assert select_step_columns(table, None, None) == steps


def test_rescaled_copies_are_deduplicated():
    assert (
        len(coterie.cluster_series(pd.concat([make_series()[:4], make_series()[:4] * 3 + 1]), k=2)._points)
        == 4
    )


def test_columns_that_are_not_named_like_times_get_a_notice():
    table = make_series(3).set_axis(["age", "income", "spend"], axis=1)
    assert "steps-assumed" in get_notice_codes(coterie.cluster_series(table, k=2))


def test_constant_column_is_a_step():
    assert len(coterie.cluster_series(make_series().assign(t3=0.0), k=2).steps) == STEPS


@pytest.mark.parametrize(
    ("table", "options", "code"),
    [
        (make_series(2), {}, "no-series"),
        (make_series(), {"first": "t9", "last": "t2"}, "no-series"),
        (make_series(), {"k": 46}, "k-above-rows"),
        (make_series(), {"missing": "drop"}, "unknown-setting"),
        (make_series()[:1], {}, "nothing-varies"),
        (make_panel(), {"value": "price"}, "unknown-column"),
        (
            make_panel([f"{'abcdefgh'[t % 8]}{'vwxyz'[t // 8]}" for t in range(STEPS)]),
            {"time": "time"},
            "wrong-kind",
        ),
    ],
)
def test_invalid_input_raises_input_error(table, options, code):
    with pytest.raises(coterie.InputError) as error:
        coterie.cluster_series(table, **options)
    assert error.value.code == code


def test_the_command_gives_the_same_labels(tmp_path):
    source, output_path = tmp_path / "lines.csv", tmp_path / "out.csv"
    make_panel().to_csv(source, index=False)
    assert main(["series", str(source), "--k", "4", "--scale", "minmax", "-o", str(output_path)]) == 0
    expected = coterie.cluster_series(source, k=4, scale="minmax").labels
    assert pd.read_csv(output_path)["cluster"].tolist() == expected.tolist()
