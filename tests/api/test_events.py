"""Events through the result, the command, the report, the recipe and a saved analysis."""

import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pptx
import pytest

import coterie
from coterie.cli import main
from coterie.plotting.readings import BUCKET_COUNT, plot_readings
from tests.methods.events.readings import make_readings

WEEK_ROWS = 168


@pytest.fixture
def frame():
    readings = make_readings()
    readings.loc[426:431, "load"] *= 0.38
    readings.loc[700, "load"] += 20
    return readings


@pytest.fixture
def path(frame, tmp_path):
    frame.to_csv(tmp_path / "load.csv", index=False)
    return tmp_path / "load.csv"


def test_top_events_moves_the_cut_and_refits_nothing(frame):
    result = coterie.anomalies(frame)
    assert result.events["start"].tolist() == frame["at"][[426, 700]].tolist()
    for count in (0, 1, 2, 4):
        other = coterie.anomalies(frame, top_events=count)
        assert (len(other.events), other.fingerprint) == (count, result.fingerprint)
        assert other.flagged[other.events["position"]].all()


def test_mark_on_an_event_covers_its_rows(frame):
    position = coterie.anomalies(frame).events["position"][0]
    result = coterie.anomalies(frame, marks={position: "false alarm", 700: "confirmed"})
    assert result.events["mark"].tolist() == ["false alarm", "confirmed"]
    assert result.to_leave_out == [700]


def test_recipe_and_script_give_the_same_events(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    result = coterie.anomalies(path, time="at", top_events=1)
    pd.testing.assert_frame_equal(coterie.run(result.recipe, path).events, result.events)
    exec(result.script, namespace := {})
    pd.testing.assert_frame_equal(namespace["anomalies"].events, result.events)


def test_recipe_of_format_1_still_judges_each_row_by_itself(path):
    recipe = json.loads(coterie.anomalies(path, marks={3: "confirmed"}).recipe) | {"format": 1}
    result = coterie.run(recipe, path)
    assert (result.time_axis, result.marks) == (None, {"3": "confirmed"})


def test_saved_analysis_judges_the_next_week(tmp_path):
    readings = make_readings(day_count=42)
    past, week = readings[:-WEEK_ROWS], readings[-WEEK_ROWS:].reset_index(drop=True)
    result = coterie.anomalies(past)
    assert any("values" in notice for notice in result.save(tmp_path / "load.coterie"))
    analysis = coterie.load(tmp_path / "load.coterie")
    np.testing.assert_array_equal(analysis.apply(past).scores, result.scores)
    assert analysis.apply(week).events.empty
    # A week that is low throughout looks usual by itself.
    assert analysis.apply(week.assign(load=week["load"] - 20)).events["kind"].tolist() == ["level shift"]
    falling = week.assign(load=week["load"] - np.minimum(np.arange(WEEK_ROWS) / 3, 20))
    assert analysis.apply(falling).events["kind"].tolist() == ["level shift"]
    assert analysis.apply(week[:1].assign(load=150.0)).flagged.tolist() == [True]
    week.loc[18, "load"] += 30
    assert analysis.apply(week).events["start"].tolist() == [week["at"][18]]


def test_cycle_that_stops_at_a_new_level_is_one_event():
    readings = make_readings(day_count=63)
    past, week = readings[:-WEEK_ROWS], readings[-WEEK_ROWS:]
    result, rng = coterie.anomalies(past), np.random.default_rng(0)
    for _ in range(15):
        flat = week.assign(load=30 + rng.normal(0, 2, WEEK_ROWS))
        assert result.apply(flat).events["start"].tolist() == [week["at"].iloc[0]]


def test_commands_write_the_events(path, frame, capsys):
    fitted, applied, saved = (
        str(path.with_name(name)) for name in ("fitted.csv", "applied.csv", "a.coterie")
    )
    assert main(["anomalies", str(path), "--events", fitted, "--save", saved]) == 0
    assert "1. 2025-01-23 18:00 to 23:00: load was 6" in capsys.readouterr().out
    assert main(["apply", saved, str(path), "--events", applied]) == 0
    for name in (fitted, applied):
        assert pd.read_csv(name, parse_dates=["end"])["end"].tolist() == frame["at"][[431, 700]].tolist()


def test_report_has_the_events_in_every_format(path):
    assert coterie.report(path).title == "Events"
    reason = coterie.anomalies(path).events["reason"][0]
    report = coterie.report(path)
    outputs = {suffix: path.with_suffix(f".{suffix}") for suffix in ("html", "xlsx", "pptx")}
    for output in outputs.values():
        report.export(output)
    assert reason in Path(outputs["html"]).read_text("utf-8")
    assert openpyxl.load_workbook(outputs["xlsx"])["Events"]["D2"].value == reason
    shapes = [shape for slide in pptx.Presentation(outputs["pptx"]).slides for shape in slide.shapes]
    assert any(reason in shape.text for shape in shapes if shape.has_text_frame)


def test_chart_keeps_extremes_and_shows_every_reading_when_zoomed():
    frame = make_readings(day_count=500)
    frame.loc[5001, "load"] = 400
    result = coterie.anomalies(frame)
    line = plot_readings(result._readings, 0, 0, result._events)["data"][1]
    assert len(line["y"]) <= 2 * BUCKET_COUNT + 2
    assert (line["y"].min(), line["y"].max()) == (frame["load"].min(), 400)
    window = frame["at"][4900].timestamp(), frame["at"][5100].timestamp()
    zoomed = plot_readings(result._readings, 0, 0, result._events, window)["data"][1]
    np.testing.assert_array_equal(zoomed["y"], frame["load"][4899:5102])


def test_row_reason_names_a_timestamp_once():
    frame = make_readings()
    frame["load"] -= np.where(frame["at"].dt.hour < 6, 100, 0)
    frame.loc[482, "load"] = 100
    [reason] = coterie.anomalies(frame, over_time=False, dates="cycles").explain([482])
    assert reason.count("2025-01-26 02:00") == 1
