import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import coterie
from coterie.api.clusters.result import Clustering
from coterie.api.inputs import CACHE
from coterie.cli import main
from coterie.engine.recipe import Step

ORDERS = Path("datasets/orders.csv").resolve()
NAMES = ['it\'s "big"', "back\\slash {x}", '"""; raise SystemExit(9) #', "größe 年齢", "class"]
KMEANS = {"method": "kmeans", "k": 3}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(150, 4)) + 4 * np.eye(4)[rng.integers(0, 3, 150)]
    frame = pd.DataFrame(values.round(3), columns=NAMES[:4]).assign(**{NAMES[4]: rng.choice(list("ab"), 150)})
    path = tmp_path_factory.mktemp("data") / "it's here.csv"
    frame.to_csv(path, index=False)
    return path


def build_edited_clusters(data):
    clusters = coterie.cluster(
        data, "kmeans", k=np.int64(4), ignore=[NAMES[2]], weights={NAMES[0]: 2}, seed=3
    )
    return clusters.rename(1, 'the "best"\n# ones').merge(2, 3).split(0, "gmm", k=2)


def cluster_panel(path):
    lines = pd.read_csv(path).iloc[:, :4].set_axis(range(4), axis=1).rename_axis("shop").reset_index()
    lines = lines.assign(shop="s" + lines["shop"].astype(str)).melt("shop", var_name="week")
    lines.to_csv(path.with_name("panel.csv"), index=False)
    return coterie.cluster_series(path.with_name("panel.csv"), k=2, id="shop", time="week", value="value")


def cluster_customers():
    return coterie.cluster(ORDERS, **KMEANS, reshape="customers")


ANALYSES = {
    "edits": build_edited_clusters,
    "auto": lambda path: coterie.cluster(path, roles={NAMES[4]: "id"}, leave_out=range(0, 90, 2)),
    "on a reduction": lambda path: coterie.cluster(path, **KMEANS, reduce={"method": "ica", "dims": 2}).merge(
        0, 2
    ),
    "reshaped twice": lambda _: coterie.cluster(
        ORDERS,
        **KMEANS,
        reshape=[{"how": "filter", "column": "Aisle", "test": "is not", "values": ["Dairy"]}, "customers"],
        ignore=["frequency"],
    ),
    "anomalies": lambda path: coterie.anomalies(
        path, "clusters", clusters=build_edited_clusters(path), top=4, marks={3: "confirmed"}
    ),
    "reduction": lambda path: coterie.reduce(path, "lda", clusters={"k": 3}, label=NAMES[4]),
    "rules": lambda _: coterie.rules(
        ORDERS, min_support=0.02, max_length=None, clusters=cluster_customers(), within=0, date=""
    ),
    "recommendations": lambda _: coterie.recommend(ORDERS, top=2, user="Customer ID"),
    "series": lambda path: coterie.cluster_series(path, k=2, ignore=[NAMES[4]]),
    "panel": cluster_panel,
    "labels": lambda path: coterie.label(path, given={0: "x", 1: "y"}).answer({5: "x", 6: None}),
    "report": lambda path: coterie.report(
        build_edited_clusters(path), coterie.anomalies(path, marks={3: "confirmed"})
    ),
}


def run_script(result, directory, monkeypatch):
    """Return the last result that the script defines, from an empty cache."""
    script, variables = result.script, {}
    monkeypatch.chdir(directory)
    CACHE.evict_owner("")
    exec(script, variables)
    return list(variables.values())[-1]


@pytest.mark.parametrize("name", ANALYSES)
def test_script_and_recipe_reproduce_the_result(name, file, tmp_path, monkeypatch):
    result = ANALYSES[name](file)
    expected = result.to_frame()
    assert "coterie.run" not in result.script
    pd.testing.assert_frame_equal(run_script(result, tmp_path, monkeypatch).to_frame(), expected)
    rerun = coterie.run(result.recipe, result._source.path)
    pd.testing.assert_frame_equal(rerun.to_frame(), expected)


def test_the_script_runs_in_a_new_process(file, tmp_path):
    result = build_edited_clusters(file)
    (tmp_path / "again.py").write_text(result.script, "utf-8")
    subprocess.run([sys.executable, "again.py"], cwd=tmp_path, check=True, capture_output=True)
    written = pd.read_csv(tmp_path / "it's here-clusters.csv")
    assert written["cluster"].tolist() == result.labels.tolist()
    assert set(written["cluster_name"]) == set(result.names)
    assert len(result.script.splitlines()) < 25


def test_inexpressible_steps_fall_back_to_a_recipe(file, tmp_path, monkeypatch):
    first = coterie.cluster(file, **KMEANS, reduce={"method": "pca", "dims": 3})
    twice = Step("reduce", {"method": "ica", "dims": 2}, first._step.inputs)
    result = Clustering(first._runner, Step("cluster", KMEANS, {"features": twice})).merge(1, 2)
    assert run_script(result, tmp_path, monkeypatch).labels.tolist() == result.labels.tolist()


def test_a_role_set_only_after_a_reshape_stays_there(tmp_path, monkeypatch):
    clusters = cluster_customers()
    table = clusters._step.inputs["features"].inputs["table"].with_settings(roles={"Customer ID": "ignored"})
    result = Clustering(
        clusters._runner, Step("cluster", KMEANS, {"features": Step("prepare", {}, {"table": table})})
    )
    assert run_script(result, tmp_path, monkeypatch).labels.tolist() == result.labels.tolist()


def test_a_frame_gives_a_function(file):
    frame, variables = pd.read_csv(file), {}
    exec(build_edited_clusters(frame).script, variables)
    assert variables["analyse"](frame).labels.tolist() == build_edited_clusters(frame).labels.tolist()


@pytest.mark.parametrize("name", ["edits", "auto", "labels"])
def test_manual_edits_are_rejected_on_other_rows(name, file):
    with pytest.raises(coterie.InputError) as error:
        coterie.run(ANALYSES[name](file), pd.read_csv(file).tail(120))
    assert error.value.code == "edits-do-not-fit"


def test_the_command_runs_a_recipe(file, tmp_path, capsys):
    recipe, output_path, other_path = tmp_path / "recipe.json", tmp_path / "out.csv", tmp_path / "other.csv"
    recipe.write_text(build_edited_clusters(file).recipe)
    assert main(["run", str(recipe), str(file), "-o", str(output_path)]) == 0
    assert pd.read_csv(output_path)["cluster"].tolist() == build_edited_clusters(file).labels.tolist()
    assert main(["run", str(recipe), str(file), "-o", str(recipe)]) == 2

    pd.read_csv(file).tail(120).to_csv(other_path, index=False)
    assert main(["run", str(recipe), str(other_path), "--no-edits", "-o", str(output_path)]) == 0
    fresh = coterie.cluster(other_path, "kmeans", k=4, ignore=[NAMES[2]], weights={NAMES[0]: 2}, seed=3)
    assert pd.read_csv(output_path)["cluster"].tolist() == fresh.labels.tolist()


def test_damaged_recipe_raises_only_input_errors(file):
    text = build_edited_clusters(file).recipe
    outcomes = set()
    for index, step in enumerate(json.loads(text)["steps"]):
        changes = [{"kind": kind} for kind in ("read", "rules", "report", "nothing", 3, [])]
        changes += [{"inputs": {}}, {"settings": {}}, {"settings": {"unheard of": 1}}]
        changes += [
            {"settings": step["settings"] | {name: invalid}}
            for name in step["settings"]
            for invalid in ([[]], "?", 7.5)
        ]
        for change in changes:
            recipe = json.loads(text)
            recipe["steps"][index] |= change
            try:
                coterie.run(recipe, file).to_frame()
            except coterie.InputError as error:
                outcomes.add(error.code)
    assert {"damaged-recipe", "bad-setting", "unknown-setting"} <= outcomes
