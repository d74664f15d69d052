import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from coterie.api.clusters.preview import SAMPLE_ROWS, build_preview
from coterie.api.workspace import open_workspace
from coterie.engine.cache import Cache
from coterie.engine.runner import Runner
from coterie.plotting.figures import encode_figure
from coterie.project import ClusterEdit, Project
from coterie.tables.source import open_source
from ui.views.cluster import preview as preview_view


def create_workspace(frame, is_prepared=True):
    workspace = open_workspace(Project.from_source(open_source(frame)), Runner(Cache()), "file")
    if is_prepared:
        assert len(workspace.prepared_features.rows)
    return workspace


def generate_groups():
    rng = np.random.default_rng(0)
    groups = rng.choice(3, 3000, p=[0.6, 0.3, 0.1])
    return pd.DataFrame(rng.normal(size=(3000, 3)) + 9 * np.eye(3)[groups], columns=list("abc")), groups


def test_preview_names_the_groups_of_all_rows_and_draws_a_sample():
    frame, groups = generate_groups()
    preview = build_preview(create_workspace(frame))
    assert (preview.groups.codes == groups).all()
    assert preview.groups.names[2] == f"{(groups == 2).mean():.0%}: High c, low a"
    assert sum(len(trace["x"]) for trace in preview.plot_groups()["data"]) == SAMPLE_ROWS


def test_a_few_outliers_do_not_hide_the_groups():
    frame, groups = generate_groups()
    frame.iloc[::300] += 25
    assert adjusted_rand_score(groups, build_preview(create_workspace(frame)).groups.codes) > 0.9


def test_preview_takes_the_chosen_k():
    workspace = create_workspace(generate_groups()[0])
    workspace.project.analyses["clusters"].by_method["auto"] = {"k": 5}
    assert len(build_preview(workspace).groups.names) == 5


def test_only_an_unedited_automatic_choice_on_prepared_features_has_a_preview():
    frame = generate_groups()[0]
    named, fine, edited = (create_workspace(frame) for _ in range(3))
    named.project.analyses["clusters"].shared["method"] = "kmeans"
    fine.project.analyses["clusters"].by_method["auto"] = {"level": "fine"}
    edited.project.annotations.cluster_edits.append(ClusterEdit("digest", "merge", {"clusters": [0, 1]}))
    for workspace in (named, fine, edited, create_workspace(frame, False), create_workspace(frame[["a"]])):
        assert build_preview(workspace) is None


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"a": [1.5, 2.5, 9.5], "b": [4.5, 1.5, 2.5]}),
        pd.DataFrame({"a": list("xyz") * 40, "b": list("ppq") * 40}),
        pd.DataFrame(np.random.default_rng(0).normal(size=(8, 600))),
    ],
    ids=["three rows", "three distinct rows", "wide"],
)
def test_small_tables_have_a_preview_without_empty_groups(frame):
    preview = build_preview(create_workspace(frame))
    assert set(preview.groups.codes) == set(range(len(preview.groups.names)))
    assert encode_figure(preview.plot_groups())["data"]


def test_preview_does_not_import_numba():
    script = (
        "import sys, numpy; from coterie.api.clusters.preview import find_provisional_labels; "
        "find_provisional_labels(numpy.eye(20), numpy.arange(20)); sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize(
    ("page", "expected_count"), [("app.py", 1), ("pages/3_Cluster.py", 1), ("pages/11_Report.py", 0)]
)
def test_preview_is_drawn_only_during_the_wait(open_app, monkeypatch, page, expected_count):
    configs = []
    monkeypatch.setattr(preview_view, "DELAY_SECONDS", 0)
    monkeypatch.setattr(preview_view, "mount_figure", lambda *args, config: configs.append(config))
    app, session = open_app("iris", page)
    assert not any("Provisional" in text.value for text in app.markdown)
    assert not app.run().error
    assert [config["displayModeBar"] for config in configs] == [False] * expected_count
    assert session.project.analyses["clusters"].is_default
