"""The shared selection: how it is stored, found, and turned into a step."""

import json

import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.api.inputs import create_runner
from coterie.api.row_selection import RowSelection, get_members, select_rows
from coterie.api.table_edits import append_reshape, remove_reshape
from coterie.api.workspace import open_workspace
from coterie.evaluation.selection import search_rows
from coterie.storage.changes import describe_change
from coterie.tables.row_sets import count_ids, decode_ids, encode_ids, encode_mask
from coterie.tables.source import open_source

RNG = np.random.default_rng(0)
SHOPS = pd.DataFrame(
    {
        "shop_id": np.arange(700_000, 700_060),
        "sales": RNG.normal(size=60),
        "rent": RNG.normal(size=60),
        "city": np.resize(["York", "New York", "Leeds"], 60),
    }
)
IS_HIGH = (SHOPS["sales"] > 0).to_numpy()


@pytest.fixture
def project(tmp_path):
    SHOPS.to_csv(tmp_path / "shops.csv", index=False)
    return coterie.Project.from_source(open_source(tmp_path / "shops.csv"))


def open_project(project):
    return open_workspace(project, create_runner())


def test_row_sets_round_trip_and_stay_small():
    mask = np.random.default_rng(0).random(1_000_000) < 0.5
    row_set = encode_mask(mask)
    assert len(row_set) < 170_000
    assert count_ids(row_set) == mask.sum()
    assert (decode_ids(row_set) == np.flatnonzero(mask)).all()
    assert decode_ids(encode_ids(["a:b", "007", "é"])).tolist() == ["a:b", "007", "é"]
    with pytest.raises(coterie.InputError, match="damaged"):
        decode_ids("3:bits:AAAA")


def test_a_selection_follows_its_rows_through_a_filter(project):
    select_rows(open_project(project), IS_HIGH)
    append_reshape(open_project(project), {"how": "filter", "column": "city", "values": ["Leeds"]})
    assert (get_members(open_project(project)) == IS_HIGH[2::3]).all()
    select_rows(open_project(project), np.arange(20) == 1)
    remove_reshape(open_project(project))
    assert np.flatnonzero(get_members(open_project(project))).tolist() == [5]


def test_keyed_rows_are_selected_by_key(project):
    append_reshape(open_project(project), {"how": "group", "by": ["city"], "total": ["sales"]})
    select_rows(workspace := open_project(project), np.array([False, True, False]))
    select_rows(workspace, np.array([False, False, True]), adds=True)
    assert (
        decode_ids(workspace.row_annotations.selection).tolist() == workspace.table.frame["city"][1:].tolist()
    )
    assert get_members(workspace).tolist() == [False, True, True]


def test_format_2_lists_open_as_the_same_selection(project):
    select_rows(open_project(project), IS_HIGH)
    document = json.loads(project.to_json()) | {"project format": 2}
    next(iter(document["annotations"]["rows"].values()))["selection"] = np.flatnonzero(IS_HIGH).tolist()
    reopened = coterie.Project.from_json(json.dumps(document), project.sources)
    assert reopened.to_json() == project.to_json()
    select_rows(open_project(reopened), np.arange(60) < 2)
    assert describe_change(document, json.loads(reopened.to_json())) == "Selection: 2 rows"


@pytest.mark.parametrize("exclude", [False, True])
def test_a_restriction_is_in_the_recipe_and_script_but_spares_a_new_file(
    project, exclude, tmp_path, monkeypatch
):
    RowSelection(open_project(project), IS_HIGH).restrict_table(exclude)
    project.analyses["clusters"].shared["method"] = "kmeans"
    result = open_project(project).get_result("clusters")
    assert result.table.frame["shop_id"].tolist() == SHOPS["shop_id"][exclude != IS_HIGH].tolist()
    assert (coterie.run(result.recipe, tmp_path / "shops.csv").labels == result.labels).all()
    monkeypatch.chdir(tmp_path)
    exec(result.script, namespace := {})
    assert (namespace["clusters"].labels == result.labels).all()
    assert len(result.apply(SHOPS[::-1]).labels) == 60
    with pytest.raises(coterie.InputError):
        coterie.run(result.recipe, SHOPS[::-1])


def test_a_restriction_refuses_rows_that_have_moved(project):
    append_reshape(open_project(project), {"how": "filter", "column": "city", "values": ["Leeds"]})
    RowSelection(open_project(project), np.arange(20) < 9).restrict_table(False)
    with pytest.raises(coterie.InputError, match="selected among 20"):
        remove_reshape(open_project(project), 0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" YORK", SHOPS["city"] == "York"),
        ("ork", SHOPS["city"] != "Leeds"),
        ("700007", SHOPS.index == 7),
        ("9" * 40, SHOPS.index < 0),
        (".*", SHOPS.index < 0),
    ],
)
def test_search_prefers_whole_cells(text, expected):
    assert (search_rows(coterie.read(SHOPS), text) == expected).all()
