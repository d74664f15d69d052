"""Files that version 0.1.0 wrote must load and reproduce their results. Never regenerate them."""

import copy
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.io import archive
from coterie.tables.source import Source

FIXTURE_DIRECTORY = Path(__file__).parent / "format-1"
EXPECTED = json.loads((FIXTURE_DIRECTORY / "expected.json").read_text("utf-8"))
REFITTED = [
    *("cluster-kmeans", "cluster-dbscan", "reduce-pca", "anomalies-knn", "series-kmeans", "label-graph"),
    *("learn", "edits", "reshaped", "text", "within", "rules", "recommend", "report"),
]
"""A recipe of each kind. Long iterative fits differ between machines, and so stay out."""


def get_table_path(name):
    return FIXTURE_DIRECTORY / EXPECTED[name]["table"]


def assert_matches_release(frame, name):
    expected = pd.DataFrame(EXPECTED[name]["columns"])
    actual = pd.DataFrame(json.loads(frame.to_json(orient="records")))
    pd.testing.assert_frame_equal(actual[expected.columns], expected, check_dtype=False, atol=1e-4)


@pytest.mark.parametrize("name", [name for name in EXPECTED if name not in ("rules", "recommend")])
def test_released_analysis_reproduces_its_results(name):
    applied = coterie.load(FIXTURE_DIRECTORY / f"{name}.coterie").apply(get_table_path(name))
    assert_matches_release(applied.build_export().added, name)
    assert applied.drift.verdict == "still fits"


@pytest.mark.parametrize("name", REFITTED)
def test_released_recipe_reproduces_its_results(name):
    file = FIXTURE_DIRECTORY / f"{name}.json"
    recipe = file if file.exists() else coterie.load(FIXTURE_DIRECTORY / f"{name}.coterie").recipe
    result = coterie.run(recipe, get_table_path(name))
    is_by_row = name not in ("rules", "recommend")
    frame = result.apply(get_table_path(name)).build_export().added if is_by_row else result.to_frame()
    if name in ("within", "report"):
        # A refit uses the current default detector. Its flags, reasons and other columns must be equal.
        released_scores = pd.Series(EXPECTED[name]["columns"]["anomaly_score"], frame.index)
        assert frame["anomaly_score"].corr(released_scores, method="spearman") > 0.95
        frame = frame.assign(anomaly_score=released_scores)
    assert_matches_release(frame, name)


@pytest.mark.parametrize("change", [{"settings": {"warp": -7}}, {"landmarks": np.ones((12, 2))}])
def test_no_saved_value_takes_a_kernel_out_of_bounds(change):
    state = coterie.load(FIXTURE_DIRECTORY / "series-consensus.coterie").state
    state["parts"]["series"]["model"]["state"] |= change
    analysis = coterie.load(Source.from_bytes("corrupted", archive.pack_state(state)))
    new = pd.read_csv(get_table_path("series-consensus")).eval("Sales = Sales ** 1.01")
    if "settings" in change:
        assert set(analysis.apply(new).labels) == {0, 1, 2}
    else:
        with pytest.raises(coterie.InputError) as error_info:
            analysis.apply(new)
        assert error_info.value.code == "damaged-analysis"


def test_obsolete_rows_held_key_is_ignored(tmp_path):
    analysis = coterie.load(FIXTURE_DIRECTORY / "anomalies-knn.coterie")
    assert analysis.state["parts"]["anomalies"]["model"]["rows_held"] > 0
    assert "holds-rows" in {notice.code for notice in analysis.save(tmp_path / "copy.coterie")}


def iterate_key_paths(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 1)):
            yield from iterate_key_paths(value[key], (*path, key))


def corrupt_state(state, path, rng):
    state = parent = copy.deepcopy(state)
    for key in path[:-1]:
        parent = parent[key]
    changes = [None, "x", -7, [], {}, np.zeros((2, 1))]
    if isinstance(original := parent[path[-1]], np.ndarray):
        changes = [
            None,
            original[:0],
            original[..., 1:],
            original.astype(str),
            original.ravel(),
            np.full_like(original, 99),
        ]
    parent[path[-1]] = changes[rng.integers(len(changes))]
    return Source.from_bytes("corrupted", archive.pack_state(state))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ["edits", "reshaped", "within", "series-consensus", "report"])
def test_corrupted_state_with_valid_checksum_is_rejected_or_applies(name):
    state, rng, codes = (
        coterie.load(FIXTURE_DIRECTORY / f"{name}.coterie").state,
        np.random.default_rng(0),
        set(),
    )
    paths = list(iterate_key_paths(state))[1:]
    for index in rng.choice(len(paths), 20, replace=False):
        try:
            applied = coterie.load(corrupt_state(state, paths[index], rng)).apply(get_table_path(name))
            assert len(applied.to_frame()) and applied.html
            assert applied.map is None or len(applied.map.rows)
        except coterie.InputError as error:
            codes.add(error.code)
    assert "damaged-analysis" in codes
