"""Each kind of planted event is found where it is, with a true reason, and noise gives none."""

import re

import numpy as np
import pandas as pd
import pytest

import coterie
from benchmarks.generated_readings import NOISE_KINDS, generate_clean_readings
from coterie.methods.events.column import fit_column
from coterie.methods.events.limits import CUT
from coterie.methods.events.model import ERROR_RATE
from coterie.methods.events.reasons import format_duration
from coterie.methods.events.robust import compute_window_means, estimate_window_limit
from coterie.methods.events.seasons import find_period, fit_seasons
from tests.methods.events.readings import make_readings

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
NOISE = np.random.default_rng(5).normal(size=400)


def plant_event(start, stop, change):
    frame = make_readings()
    frame.iloc[start:stop, 1] = change(frame["load"].to_numpy()[start:stop])
    return frame


@pytest.mark.parametrize(
    ("start", "stop", "change", "kind", "pattern"),
    [
        (412, 413, lambda load: load + 20, "spike", r"above the usual for 04:00 on a Thursday"),
        (
            426,
            432,
            lambda load: load * 0.38,
            "unusual level",
            r"6[123]% below a usual Thursday evening .* 6 hours",
        ),
        (402, 405, lambda load: load + 35, "spike", r"above a usual Wednesday evening .* 3 hours"),
        (600, 840, lambda load: load + 12, "level shift", r"above its level before .* for the last 10 days"),
        (400, 568, lambda load: load - 12, "level shift", r"below its level before .* for 1 week"),
        (400, 472, lambda load: load + 9 * NOISE[:72], "variance", "noisier than"),
        (408, 432, lambda load: load[::-1], "shape", "left its usual shape"),
        (400, 420, lambda load: np.full(20, 96.5), "stuck", "was stuck at 96.5 for 20 hours"),
        (400, 420, lambda load: load * np.nan, "missing", "load has no values for 20 hours"),
    ],
)
def test_planted_event_is_the_only_one(start, stop, change, kind, pattern):
    result = coterie.anomalies(plant_event(start, stop, change))
    [event] = result.events.itertuples()
    assert event.kind == kind
    assert re.search(pattern, event.reason), event.reason
    planted, flagged = set(range(start, stop)), set(np.flatnonzero(result.flagged))
    assert len(planted & flagged) / len(planted | flagged) > 0.75
    assert set(result.reasons[result.flagged]) == {event.reason}


def test_reason_quotes_the_readings_and_the_true_level():
    frame = plant_event(426, 432, lambda load: load * 0.38)
    [reason] = coterie.anomalies(frame).events["reason"]
    value, expected = map(float, re.search(r"\(([\d.]+) against ([\d.]+)", reason).groups())
    assert value == pytest.approx(frame["load"][426:432].mean(), abs=0.05)
    assert expected == pytest.approx(100 + 30 * np.sin(np.arange(18, 24) * np.pi / 12).mean(), abs=2)


@pytest.mark.parametrize(("ramp_length", "height"), [(1, 20), (40, 20), (70, 20), (100, 20), (100, 60)])
def test_gradual_shift_is_one_event_measured_from_the_level_before_it(ramp_length, height):
    ramp = np.clip(np.arange(1, 341) / ramp_length, 0, 1)
    result = coterie.anomalies(plant_event(500, 840, lambda load: load - height * ramp))
    [event] = result.events.itertuples()
    assert event.kind == "level shift"
    assert not result.flagged[:495].any()
    assert result.flagged[500 + ramp_length :].all()
    level_before = float(re.search(r"against ([\d.]+)", event.reason)[1])
    assert level_before == pytest.approx(make_readings()["load"][result.flagged].mean(), abs=1.5)


def test_events_do_not_raise_the_window_limit():
    statistics = compute_window_means(np.random.default_rng(0).normal(size=1000), 32)
    clean_limit = estimate_window_limit(statistics, 32, ERROR_RATE, 0)
    assert np.abs(statistics).max() < clean_limit
    statistics[300:400] += 20
    statistics[700:800] -= 20
    assert estimate_window_limit(statistics, 32, ERROR_RATE, 0) == pytest.approx(clean_limit, rel=0.25)


def test_absent_rows_are_an_event_with_their_own_times():
    frame = make_readings()
    [event] = coterie.anomalies(frame.drop(index=range(400, 430))).events.itertuples()
    assert (event.start, event.end, event.reason) == (
        frame["at"][400],
        frame["at"][429],
        "no readings for 30 hours",
    )


def test_broken_relation_is_found_while_each_sensor_looks_usual():
    frame, rng = make_readings(), np.random.default_rng(2)
    frame["load"] += rng.normal(0, 8, len(frame))
    frame["power"] = rng.normal(2 * frame["load"], 1)
    frame.loc[400:429, "power"] += 8
    assert coterie.anomalies(frame[["at", "power"]]).events.empty
    [event] = coterie.anomalies(frame).events.itertuples()
    assert (event.kind, event.start, event.end) == ("relation", frame["at"][400], frame["at"][429])
    assert re.search("what (load|power) would suggest", event.reason)


def test_unusual_shape_is_found_in_a_cycle_whose_phase_drifts():
    rng = np.random.default_rng(0)
    phases = np.cumsum(np.repeat(rng.normal(1, 0.08, 100), 50)) * 2 * np.pi / 50
    frame = pd.DataFrame(
        {"at": pd.date_range("2025", periods=5000, freq="10ms"), "pulse": rng.normal(np.sin(phases), 0.05)}
    )
    assert coterie.anomalies(frame).events.empty
    frame.loc[2000:2049, "pulse"] = 0.9 * np.sin(3 * phases[2000:2050])
    [event] = coterie.anomalies(frame).events.itertuples()
    assert event.kind == "shape"
    assert 1950 < event.position < 2100


def test_nineteen_in_twenty_clean_series_give_no_event():
    has_events = []
    for kind in NOISE_KINDS:
        for seed in range(6):
            frame = generate_clean_readings(kind, seed)
            times = frame["at"].to_numpy("datetime64[s]").astype(float)
            scored = fit_column(times, frame["value"].to_numpy(), times[1] - times[0], True, ERROR_RATE)[1]
            has_events.append(scored.scores.max() > CUT)
    assert np.mean(has_events) <= 0.05


def test_random_walk_seldom_gets_a_cycle_and_seldom_loses_a_true_one():
    steps, rng = np.arange(1100.0), np.random.default_rng(0)
    walks = np.cumsum(rng.normal(size=(100, len(steps))), axis=1)
    assert sum(bool(fit_seasons(steps, walk, 1.0, False)) for walk in walks) <= 10
    cycle = 10 * np.sin(2 * np.pi * steps / 110)
    assert sum(bool(fit_seasons(steps, walk + cycle, 1.0, False)) for walk in walks) >= 90


def test_fractional_period_is_recovered():
    steps = np.arange(4000.0)
    values = np.random.default_rng(0).normal(np.sin(2 * np.pi * steps / 17.3), 0.3)
    assert find_period(steps, values, 1.0) == pytest.approx(17.3, abs=0.01)


@pytest.mark.parametrize(
    "values",
    [
        np.r_[np.zeros(199), 1.0],
        np.tile([0.0, 1.0], 100),
        np.arange(200.0),
        np.r_[np.ones(100), np.full(100, 2.0)],
        1e12 + np.sin(np.arange(200)),
        1e-12 * np.sin(np.arange(200)),
        np.r_[np.full(170, np.nan), np.arange(29.0), np.inf],
    ],
)
def test_degenerate_readings_get_finite_scores_and_reasons(values):
    frame = pd.DataFrame({"at": pd.date_range("2025", periods=200, freq="h"), "load": values})
    result = coterie.anomalies(frame, time="at", roles={"load": "number"})
    assert np.isfinite(result.scores[~result.left_out]).all()
    assert all(result.queue(200)["reason"])


def test_first_nonzero_reading_is_an_event():
    frame = pd.DataFrame({"at": pd.date_range("2025", periods=200, freq="h"), "errors": 0.0})
    frame.loc[150, "errors"] = 40
    assert coterie.anomalies(frame, roles={"errors": "number"}).events["position"].tolist() == [150]


@pytest.mark.parametrize(
    ("seconds", "text"),
    [
        (0.25, "0.25 seconds"),
        (90, "90 seconds"),
        (3600, "1 hour"),
        (38 * 3600, "38 hours"),
        (7 * 86_400, "1 week"),
    ],
)
def test_duration_takes_a_natural_unit(seconds, text):
    assert format_duration(seconds) == text
