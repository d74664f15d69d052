"""Which tables are readings over time, and the settings that override that."""

import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.methods.events.axis import TimeAxis, _sort_rows, find_time_axis
from tests.methods.events.readings import make_readings


def find_axis(frame):
    table = coterie.read(frame)
    return find_time_axis(table, table.get_columns("number"), None, None, False)


def make_records(dates):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "Joined": dates,
            "Region": rng.choice(["north", "south", "east"], len(dates)),
            "Age": rng.integers(18, 80, len(dates)),
            "Spend": rng.lognormal(4, 1, len(dates)).round(2),
        }
    )


DAILY_DATES = pd.date_range("2024-01-01", periods=600)
RANDOM_TIMES = pd.Timestamp("2024-01-01") + pd.to_timedelta(
    np.sort(np.random.default_rng(1).integers(10**7, size=600)), "s"
)


@pytest.mark.parametrize(
    "frame",
    [
        make_records(DAILY_DATES),
        make_records(DAILY_DATES).drop(columns="Region"),
        make_records(DAILY_DATES).drop(columns="Age"),
        make_records(RANDOM_TIMES),
        make_records(RANDOM_TIMES)[["Joined", "Spend"]],
        make_records(RANDOM_TIMES.normalize())[["Joined", "Spend"]],
        make_records(RANDOM_TIMES).assign(Tenure=(RANDOM_TIMES[-1] - RANDOM_TIMES).days),
        make_records(RANDOM_TIMES)[["Joined", "Spend"]].assign(Balance=lambda frame: frame["Spend"].cumsum()),
        make_readings(day_count=1),
    ],
)
def test_records_with_a_date_are_not_readings(frame):
    assert find_axis(frame) is None


# Gaps, repeats, uneven times, office hours, a time zone, and calendar months.
CLOCK_CHANGES = [
    lambda frame, rng: frame.sample(frac=0.6, random_state=0),
    lambda frame, rng: pd.concat([frame, frame.assign(load=frame["load"] + rng.normal(size=len(frame)))]),
    lambda frame, rng: frame.assign(
        at=frame["at"] + pd.to_timedelta(rng.integers(3000, size=len(frame)), "s")
    ),
    lambda frame, rng: frame[frame["at"].dt.hour.between(8, 17) & (frame["at"].dt.day_of_week < 5)],
    lambda frame, rng: frame.assign(at=frame["at"].dt.tz_localize("UTC").dt.tz_convert("Europe/Paris")),
    lambda frame, rng: frame[:120].assign(at=pd.date_range("2010-01-01", periods=120, freq="MS")),
]


def test_imperfect_clocks_are_recognised_and_nineteen_in_twenty_give_no_event():
    frames = (
        change(make_readings(seed), np.random.default_rng(0))
        for change in CLOCK_CHANGES
        for seed in range(20)
    )
    results = list(map(coterie.anomalies, frames))
    assert {(result.time_axis.time, result.time_axis.columns) for result in results} == {("at", ("load",))}
    assert np.mean([result.count > 0 for result in results]) <= 0.05


@pytest.mark.parametrize("names", [["a", "b", "c"], [101, 102, 103]])
def test_shuffled_series_are_split_by_id_and_score_as_when_sorted(names):
    frame = pd.concat(
        [
            make_readings(seed).assign(sensor=name, load=lambda part, seed=seed: part["load"] * 3**seed)
            for seed, name in enumerate(names)
        ],
        ignore_index=True,
    )
    frame.loc[1000, "load"] *= 1.5
    shuffled = frame.sample(frac=1, random_state=0)
    result = coterie.anomalies(shuffled)
    assert result.time_axis.keys == ("sensor",)
    assert result.events[["series", "start"]].to_numpy().tolist() == [[str(names[1]), frame["at"][1000]]]
    np.testing.assert_array_equal(result.scores, coterie.anomalies(frame).scores[shuffled.index])


@pytest.mark.parametrize("clock", ["%H:%M", "%H.%M.%S"])
def test_date_and_time_columns_form_one_axis(clock):
    frame = make_readings()
    frame.loc[300, "load"] += 40
    split = pd.DataFrame(
        {
            "Date": frame["at"].dt.strftime("%Y-%m-%d"),
            "Time": frame["at"].dt.strftime(clock),
            "load": frame["load"],
        }
    )
    assert coterie.anomalies(split).events["start"].tolist() == [frame["at"][300]]


def test_overrides_work_both_ways():
    frame = make_readings()
    frame.loc[300, "load"] += 40
    unordered = coterie.anomalies(frame, over_time=False)
    assert unordered.time_axis is None
    assert unordered.events.empty
    assert list(unordered.events) == list(coterie.anomalies(frame).events)
    assert coterie.anomalies(make_records(RANDOM_TIMES), over_time=True).time_axis.time == "Joined"
    numbered = coterie.anomalies(frame.assign(at=np.arange(len(frame)) * 2.0), time="at")
    assert numbered.events["start"].tolist() == [600]


@pytest.mark.parametrize(
    ("frame", "options", "code"),
    [
        (make_readings()[["load"]], {"over_time": True}, "no-time-axis"),
        (make_readings(day_count=1), {"over_time": True}, "too-few-readings"),
        (make_readings(), {"time": "when"}, "unknown-column"),
        (make_records(DAILY_DATES), {"time": "Region"}, "bad-setting"),
        (make_readings(), {"over_time": True, "method": "lof"}, "bad-setting"),
        (make_readings(), {"top_events": 1, "top": 5}, "bad-setting"),
    ],
)
def test_impossible_settings_name_their_cause(frame, options, code):
    with pytest.raises(coterie.InputError) as error:
        coterie.anomalies(frame, **options)
    assert error.value.code == code


@pytest.mark.parametrize("limit", [1, 70, 150, 1000])
def test_limited_sort_is_a_prefix_of_the_full_sort(limit):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"site": pd.Categorical(rng.choice(list("abc"), 300)), "value": rng.random(300)})
    times = np.where(rng.random(300) < 0.1, np.nan, rng.integers(20, size=300))
    axis = TimeAxis("at", ("site",), ("value",), is_calendar=False)
    expected = _sort_rows(frame, axis, times)[0][:limit]
    assert _sort_rows(frame, axis, times, limit)[0].tolist() == expected.tolist()
