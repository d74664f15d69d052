import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.evaluation.drift.baseline import build_column_baseline
from coterie.evaluation.drift.shifts import compute_column_shifts
from coterie.evaluation.drift.two_sample import (
    compare_distributions,
    compare_levels,
    estimate_kuiper_limit,
    estimate_level_limit,
)

NUMBER_COLUMNS = {"numbers": ["age", "spend"], "dates": [], "cycled": [], "categories": [], "texts": []}


def test_random_halves_show_no_drift(make_shoppers):
    table, refits = make_shoppers(1200), 0
    for seed in range(20):
        shuffled = table.sample(frac=1, random_state=seed)
        refits += (
            coterie.cluster(shuffled[:600], "kmeans", k=3).apply(shuffled[600:]).drift.verdict == "refit"
        )
    assert refits <= 1


@pytest.mark.parametrize("column", ["age", "spend", "visits"])
def test_shift_of_half_a_standard_deviation_is_detected_and_named(column, make_shoppers):
    new = make_shoppers(2000, seed=1)
    new[column] += new[column].std() / 2
    drift = coterie.cluster(make_shoppers(2000), "kmeans", k=3).apply(new).drift
    assert drift.verdict == "refit"
    assert drift.columns.index[drift.columns["drifted"]].tolist() == [column]
    assert drift.reasons[0].startswith(column)


def test_density_check_detects_drift_with_unchanged_marginals(make_shoppers):
    new = make_shoppers(1000, seed=1)
    new["spend"] = np.random.default_rng(0).permutation(new["spend"])
    drift = coterie.anomalies(make_shoppers(1000), "iforest").apply(new).drift
    assert (drift.verdict, drift.columns["drifted"].any()) == ("refit", False)


def test_shares_levels_and_missing_values_are_drift_but_later_dates_are_not(make_shoppers):
    days = pd.date_range("2024-01-01", periods=1000, freq="h")
    old, new = (
        make_shoppers(1000).assign(day=days),
        make_shoppers(1000, seed=1).assign(day=days + pd.Timedelta(days=60)),
    )
    assert coterie.anomalies(old, "iforest").apply(new).drift.verdict == "still fits"
    result = coterie.cluster(old, "kmeans", k=3, ignore="day")
    assert result.apply(new[new["age"] > 35]).drift.shares["now"].min() == 0
    changed = new.assign(city=new["city"].replace("Nice", "Oslo"), visits=new["visits"].mask(new.index < 300))
    columns = result.apply(changed).drift.columns
    assert set(columns.index[columns["drifted"]]) == {"city", "visits"}


def test_moves_match_a_join_on_the_ids(make_shoppers):
    old, new = make_shoppers(300), make_shoppers(400, seed=1)[50:]
    result = coterie.cluster(old, "kmeans", k=3)
    applied = result.apply(new)
    joined = old.assign(was=result.labels).merge(new.assign(now=applied.labels), on="customer_id")
    assert (applied.moves.counts[:3, :3] == pd.crosstab(joined["was"], joined["now"])).all(axis=None)
    assert (applied.moves.new, applied.moves.gone) == (100, 50)
    assert applied.to_frame()["previous_cluster"].dropna().tolist() == joined["was"].tolist()


@pytest.mark.parametrize(
    ("row_count", "headline", "opening"),
    [
        (2, "Cannot tell", "Too few values"),
        (60, "Still fits", "No shift shows"),
        (1000, "Still fits", "No marked"),
    ],
)
def test_a_negative_result_claims_only_what_its_power_supports(row_count, headline, opening, make_shoppers):
    drift = coterie.cluster(make_shoppers(1000), "kmeans", k=3).apply(make_shoppers(row_count, seed=1)).drift
    [sentence] = [line for line in drift.evidence if "shift" in line and "spend" in line]
    assert drift.headline.startswith(headline)
    assert sentence.startswith(opening)
    assert any("held within" in line or "lie where" in line for line in drift.evidence) == (row_count == 1000)


@pytest.mark.parametrize("analyse", [coterie.cluster, coterie.anomalies])
def test_drift_on_two_rows_has_no_power(analyse, make_shoppers):
    drift = analyse(make_shoppers()).apply(make_shoppers(2, seed=1)).drift
    assert (drift.has_power, drift.verdict) == (False, "cannot tell")


def test_a_column_with_few_known_values_is_inconclusive_in_a_long_table(make_shoppers):
    old, new = (make_shoppers(1000, seed=seed) for seed in (0, 1))
    baseline = build_column_baseline(old.assign(spend=old["spend"][:4]), NUMBER_COLUMNS)
    age, spend = compute_column_shifts(baseline, new.assign(spend=new["spend"][:4]), 0.1, 0.01)
    assert age.detection_limit < 0.2 < 1 < spend.detection_limit


def test_one_remaining_value_does_not_hide_that_the_others_are_missing(make_shoppers):
    old, new = make_shoppers(1000), make_shoppers(20, seed=1)
    baseline = build_column_baseline(old.assign(spend=old["spend"][:700]), NUMBER_COLUMNS)
    _, spend = compute_column_shifts(baseline, new.assign(spend=new["spend"][:1]), 0.1, 0.01)
    assert (spend.is_drift, spend.after) == (True, "95% blank")


@pytest.mark.parametrize("row_count", [40, 400])
def test_a_shift_at_the_detection_limit_is_detected_with_80_percent_power(row_count):
    rng, before = np.random.default_rng(0), np.array([1000, 1000])
    tests = [
        (estimate_kuiper_limit(2000, row_count, 0.01), compare_distributions, np.cumsum),
        (estimate_level_limit(before, np.full(2, row_count // 2), 0.01), compare_levels, np.asarray),
    ]
    for limit, compare_counts, encode_counts in tests:
        shares = [0.5 + limit, 0.5 - limit]
        samples = zip(
            rng.multinomial(2000, [0.5, 0.5], 200), rng.multinomial(row_count, shares, 200), strict=True
        )
        power = np.mean([compare_counts(*map(encode_counts, pair))[1] < 0.01 for pair in samples])
        assert power > 0.72
