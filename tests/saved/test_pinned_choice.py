"""Edits that were made under "auto" hold after it chooses differently."""

import json
from pathlib import Path

import pytest

import coterie
from coterie.api.clusters.builder import record_edit
from coterie.api.clusters.comparison import get_kept_clustering
from coterie.api.clusters.selection import Selector
from coterie.api.inputs import create_runner
from coterie.api.reopening import Reopening
from coterie.api.workspace import open_workspace
from coterie.tables.source import open_source

FIXTURES, WINE = Path(__file__).with_name("format-1-auto"), "datasets/wine.csv"
EXPECTED = json.loads((FIXTURES / "expected.json").read_text())


def describe_result(result):
    return {"labels": result.labels.tolist(), "names": result.names}


def reopen_analysis(analysis):
    reopening = Reopening(analysis, open_source(WINE))
    workspace = open_workspace(reopening.create_project(), create_runner())
    assert reopening.restore_settings(workspace)
    return reopen_project(workspace.project.to_json())


def reopen_project(text):
    return open_workspace(coterie.Project.from_json(text, {"data": open_source(WINE)}), create_runner())


def test_format_1_recipe_keeps_its_edits_although_auto_chooses_differently():
    assert describe_result(coterie.run(FIXTURES / "recipe.json", WINE)) == EXPECTED["renamed"]
    fresh = coterie.run(FIXTURES / "recipe.json", WINE, edits=False)
    assert fresh.labels.tolist() != EXPECTED["renamed"]["labels"]


def test_format_1_analysis_keeps_its_edits():
    workspace = reopen_analysis(coterie.load(FIXTURES / "analysis.coterie"))
    assert describe_result(workspace.get_result("clusters")) == EXPECTED["edited"]


def test_format_1_project_keeps_its_edits():
    workspace = reopen_project((FIXTURES / "project.json").read_text())
    assert describe_result(workspace.get_result("clusters")) == EXPECTED["edited"]
    assert describe_result(get_kept_clustering(workspace, "renamed")) == EXPECTED["renamed"]


@pytest.mark.parametrize("level", ["main", "fine"])
def test_new_work_with_edits_pins_the_choice(level, monkeypatch):
    workspace = open_workspace(coterie.Project.from_source(open_source(WINE)), create_runner())
    workspace.project.analyses["clusters"].by_method["auto"]["level"] = level
    record_edit(workspace, workspace.get_result("clusters").merge(1, 2))
    record_edit(workspace, workspace.get_result("clusters").rename(0, "Merged"))
    result = workspace.get_result("clusters")
    expected, recipe, analysis = describe_result(result), result.recipe, result.analysis
    script = result.script.rpartition("\n\n")[0]

    def choose_two_halves(selector, ranking):
        return selector.plan_candidate(ranking.candidates[0]), None

    monkeypatch.setattr(Selector, "plan_choice", choose_two_halves)
    assert coterie.run(recipe, WINE, edits=False).levels["main"].k == 2
    exec(script, variables := {})
    for reopened in (
        coterie.run(recipe, WINE),
        variables["clusters"],
        reopen_analysis(analysis).get_result("clusters"),
        reopen_project(workspace.project.to_json()).get_result("clusters"),
    ):
        assert describe_result(reopened) == expected
