"""Thresholds, reasons, groups, marks and exports."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.api.plans.features import plan_points
from coterie.cli import main
from coterie.engine.recipe import Step
from coterie.kernels.neighbours import build_neighbours_task
from coterie.methods.anomaly.model import score_table
from coterie.methods.anomaly.threshold import compute_top_threshold, estimate_threshold

PAYMENTS = Path(__file__).parents[3] / "datasets" / "payments.csv"


def make_people(seed=0, row_count=1500):
    rng = np.random.default_rng(seed)
    height = rng.normal(172, 10, row_count)
    frame = pd.DataFrame({"height": height, "weight": height - 100 + rng.normal(0, 2, row_count)}).round(1)
    return frame.assign(
        pulse=rng.normal(70, 8, row_count).round(), pay=rng.lognormal(8, 0.3, row_count).round()
    )


@pytest.mark.parametrize("share", [0, 0.002, 0.05, 0.15])
def test_suggested_threshold_separates_outliers_at_any_contamination(share):
    scores = np.sqrt(np.random.default_rng(0).chisquare(4, 5000))
    is_outlier = np.arange(5000) < share * 5000
    scores[is_outlier] += 10
    assert ((scores > estimate_threshold(scores)) == is_outlier).all()


def test_top_threshold_includes_ties_unless_they_are_the_majority():
    scores = np.array([0.0] * 10 + [1, 2, 2, 2, 3])
    assert [(scores > compute_top_threshold(scores, top)).sum() for top in (0, 1, 2, 5, 6, 15, 99)] == [
        0,
        1,
        4,
        5,
        5,
        15,
        15,
    ]


def test_changing_the_threshold_does_not_refit():
    first, second = coterie.anomalies(make_people(), top=7), coterie.anomalies(make_people(), share=0.02)
    assert (first.flagged.sum(), second.flagged.sum()) == (7, 30)
    assert first._ranking is second._ranking


def test_shift_towards_the_common_direction_of_anomalies_outranks_the_opposite_shift():
    values = np.random.default_rng(0).normal(size=(1000, 8))
    values[:50] += 1.5
    values[-2:] = [[1.2], [-1.2]]
    ranks, distance_ranks = (coterie.anomalies(values, method).ranks for method in ("auto", "knn"))
    assert ranks[-2] < ranks[-1]
    assert distance_ranks[-2] > distance_ranks[-1]


def test_minority_cluster_is_not_flagged_but_outlier_cluster_is():
    values = np.random.default_rng(0).normal(size=(2000, 4))
    values[:200] += 9
    values[-20:] -= 9
    assert np.flatnonzero(coterie.anomalies(values).flagged).tolist() == list(range(1980, 2000))


@pytest.mark.parametrize("seed", range(3))
def test_reason_names_the_perturbed_column_first(seed):
    frame = make_people(seed)
    for row, name in enumerate(list(frame) * 3):
        frame.loc[row, name] *= 3
    result = coterie.anomalies(frame)
    assert result.flagged[:12].mean() > 0.8
    assert [reason.split()[0] for reason in result.reasons[:12]] == list(frame) * 3


def test_reasons_use_original_units():
    frame = make_people()
    frame.loc[0, "pay"], frame.loc[1, ["height", "weight"]] = 93_000, [184, 58]
    result = coterie.anomalies(frame)
    assert result.reasons[0] == f"pay 93,000 is 31× the median ({frame['pay'].median():,.0f})"
    assert result.reasons[1].startswith("weight 58 is low for height 184 (about 8")
    assert set(result.list_top_rows(2)) == {0, 1}
    assert result.profile(0).loc["pay", "high"] == pytest.approx(frame["pay"].quantile(0.95))
    assert (frame["height"][result.similar(0)] - frame["height"][0]).abs().max() < 4


def test_rare_levels_hours_and_dates_are_flagged_but_common_singletons_are_not():
    rng, frame = np.random.default_rng(0), make_people()
    frame["country"] = ["Peru", *rng.choice(["Chile", "Spain"], 1499)]
    frame["shop"] = [f"shop {row}" if row % 10 == 5 else "main" for row in range(1500)]
    hours = 24 * rng.integers(90, size=1500) + rng.integers(9, 17, 1500)
    frame["at"] = pd.Timestamp("2025-01-01") + pd.to_timedelta(hours, "h")
    frame.loc[[1, 2], "at"] = pd.to_datetime(["2025-02-03 03:00", "1925-02-03 10:00"])
    result = coterie.anomalies(frame, roles={"shop": "category"})
    assert result.reasons[:3].tolist() == [
        "country Peru is rare (1 of 1,500 rows)",
        "at: hour 03 is rare (1 of 1,500 rows)",
        "at 1925-02-03 is far from the other dates",
    ]
    assert set(result.list_top_rows(3)) == {0, 1, 2}
    later = frame[3:].assign(at=frame["at"] + pd.Timedelta(days=91), country=["Fiji", *frame["country"][4:]])
    scored = score_table(result._model, coterie.read(later))
    assert scored.reasons[0].startswith("country Fiji is new")
    assert scored.flagged[0] and scored.flagged.mean() < 0.01


def test_missing_value_does_not_flag_a_row():
    frame = make_people()
    tallest = frame["height"].nlargest(40).index[10:]
    frame.loc[tallest, "weight"] = np.nan
    assert not coterie.anomalies(frame).flagged[tallest].any()


def test_within_compares_rows_with_their_group():
    rng = np.random.default_rng(0)
    sensor = np.arange(1200) % 30
    frame = pd.DataFrame({"sensor": [f"s{n}" for n in sensor], "volts": sensor + rng.normal(0, 0.3, 1200)})
    frame.loc[3, "volts"] = 20
    result = coterie.anomalies(frame, within="sensor")
    assert result.ranks[3] == 1 and result.count <= 3
    assert result.reasons[3].startswith("volts 20 is 6.") and "for sensor s3" in result.reasons[3]
    assert set(frame["sensor"][result.similar(3)]) == {"s3"}


def test_lof_reuses_the_cached_neighbour_graph():
    frame = make_people(5).assign(debt=np.random.default_rng(0).lognormal(size=1500))
    clusters = coterie.cluster(frame, "dbscan")
    graph_task = build_neighbours_task(plan_points(clusters._features_step))
    assert clusters._runner.is_cached(graph_task)
    assert coterie.anomalies(frame, "lof")._plan.ranking.kwargs["graph"].key == graph_task.key


def test_rows_excluded_from_clustering_are_still_scored():
    frame = make_people()
    frame.loc[[4, 9], "pulse"] = 300, 320
    result = coterie.anomalies(frame, top=2, marks={9: "false alarm", 30: "confirmed"})
    assert result.to_leave_out == [4, 30]
    clusters = coterie.cluster(frame, "kmeans", k=2, leave_out=result.to_leave_out)
    step = Step("anomalies", {"method": "auto"}, {"features": clusters._features_step})
    assert type(result)(result._runner, step).scores.tolist() == result.scores.tolist()
    assert coterie.anomalies(frame, "clusters", clusters=clusters).flagged[4]


def test_export_has_every_row_and_the_anomaly_columns():
    frame = make_people()
    frame.loc[2], frame.loc[5, "pulse"] = np.nan, 300
    output = coterie.anomalies(frame, marks={5: "confirmed"}).to_frame()
    added = ["anomaly_score", "anomaly_rank", "is_anomaly", "anomaly_reason", "anomaly_mark", "anomaly_note"]
    assert list(output) == [*frame, *added]
    assert output.loc[5, ["anomaly_rank", "is_anomaly", "anomaly_mark"]].tolist() == [1, True, "confirmed"]
    assert output.loc[2, added[:-1]].isna().all()


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"top": 3, "share": 0.1}, "bad-setting"),
        ({"top": -1}, "bad-setting"),
        ({"within": "nothing"}, "unknown-column"),
        ({"within": "pay"}, "groups-too-small"),
        ({"marks": {5000: "confirmed"}}, "bad-setting"),
        ({"marks": {1: "maybe"}}, "bad-setting"),
        ({"method": "magic"}, "unknown-method"),
        ({"reduce": "nothing"}, "unknown-method"),
    ],
)
def test_invalid_settings_raise_input_error(options, code):
    with pytest.raises(coterie.InputError) as error_info:
        coterie.anomalies(make_people(row_count=100), **options)
    assert error_info.value.code == code


def test_cli_output_matches_python_api(tmp_path, capsys):
    output = tmp_path / "out.csv"
    assert (
        main(["anomalies", str(PAYMENTS), "--label", "Planted", "--within", "Vendor", "-o", str(output)]) == 0
    )
    result, saved = coterie.anomalies(PAYMENTS, label="Planted", within="Vendor"), pd.read_csv(output)
    assert saved["anomaly_reason"].tolist() == result.reasons.tolist()
    assert (saved["is_anomaly"] != (saved["Planted"] == "yes")).sum() <= 2
    assert result.summary in capsys.readouterr().out


def test_ties_and_marks_that_change_the_count_are_explained():
    values = np.random.default_rng(0).normal(size=(200, 2))
    values[:4] = [[30, 30], [20, 20], [9, 9], [9, 9]]
    result = coterie.anomalies(values, "mahalanobis", top=3, marks={0: "false alarm", 50: "confirmed"})
    assert (result.count, len(result.to_review)) == (4, 4)
    assert "more than 3, because rows tie" in result.summary
    assert result.describe_review() == "The list of 4 leaves out 1 false alarm and adds 1 confirmed row."
    assert coterie.anomalies(values, "mahalanobis", top=2).describe_review() == ""
