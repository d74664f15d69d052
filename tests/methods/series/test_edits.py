"""Renaming and merging series clusters, in the result, its recipe, its script and its saved analysis."""

import numpy as np
import pytest

import coterie
from coterie.methods.series.base import DEFAULT_METHOD, get_series_methods
from tests.methods.series.samples import make_series


@pytest.fixture
def path(tmp_path):
    make_series().to_csv(path := tmp_path / "series.csv", index=False)
    return path


@pytest.fixture(params=get_series_methods())
def result(request, path):
    return coterie.cluster_series(path, request.param, k=3)


@pytest.fixture
def edited(result):
    return result.merge(1, 2).rename(0, "Merged")


def test_method_is_the_id_of_the_fitted_method(path):
    assert coterie.cluster_series(path, k=3).method == DEFAULT_METHOD
    assert coterie.cluster_series(path, "kshape", k=3).method == "kshape"


def test_rename_changes_only_the_name(result):
    renamed = result.rename(1, "Seasonal")
    assert renamed.names == [result.names[0], "Seasonal", result.names[2]]
    assert [shape.name for shape in renamed.shapes] == renamed.names
    assert set(renamed.to_frame().query("cluster == 1")["cluster_name"]) == {"Seasonal"}
    assert renamed.fingerprint == result.fingerprint
    assert "Seasonal" not in result.names


def test_merge_combines_clusters_and_renumbers_by_size(result, edited):
    assert (edited.k, edited.sizes.tolist()) == (2, [30, 15])
    np.testing.assert_array_equal(edited.labels, result.labels == 0)
    assert [shape.name for shape in edited.shapes] == ["Merged", result.names[0]]
    np.testing.assert_array_equal(edited.shapes[1].aligned.centre, result.shapes[0].aligned.centre)
    assert edited.merge(0, 1).sizes.tolist() == [45]


def test_recipe_reproduces_edits(edited, path):
    reproduced = coterie.run(edited.recipe, path)
    np.testing.assert_array_equal(reproduced.labels, edited.labels)
    assert reproduced.names == edited.names


def test_script_reproduces_edits(edited, path, monkeypatch):
    monkeypatch.chdir(path.parent)
    exec(edited.script, namespace := {})
    np.testing.assert_array_equal(namespace["series"].labels, edited.labels)
    assert namespace["series"].names == edited.names


def test_saved_analysis_applies_edits_to_new_series(edited, tmp_path):
    edited.save(saved_path := tmp_path / "shapes.coterie")
    applied = coterie.load(saved_path).apply(make_series(55, seed=1).add_prefix("new "))
    np.testing.assert_array_equal(applied.labels, edited.labels)
    assert applied.names == edited.names


@pytest.mark.parametrize("clusters", [(0,), (0, 3), (-1, 0)])
def test_merge_rejects_invalid_clusters(path, clusters):
    with pytest.raises(coterie.InputError):
        coterie.cluster_series(path, k=3).merge(*clusters)
