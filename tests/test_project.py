"""The project as JSON, and its annotations, which attach to row ids and to partitions."""

import json
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, jaccard_score

import coterie
from coterie import Project
from coterie.api.clusters.builder import has_edits, record_edit
from coterie.api.clusters.comparison import compare_clusterings, get_kept_clustering, keep_clustering
from coterie.api.inputs import create_runner
from coterie.api.reduction.builder import set_feature_reduction
from coterie.api.reopening import Reopening, collect_analysis
from coterie.api.table_edits import append_reshape, change_roles, remove_reshape
from coterie.api.workspace import open_workspace
from coterie.tables.row_sets import encode_ids
from coterie.tables.source import open_source

CUSTOMERS = pd.read_csv("datasets/customers.csv")
REGION_FILTER = {"how": "filter", "column": "Region", "test": "is not", "values": [CUSTOMERS["Region"][0]]}


def open_sample(sample):
    return open_workspace(Project.from_source(open_source(f"datasets/{sample}.csv")), create_runner())


def refresh_workspace(workspace):
    return open_workspace(workspace.project, workspace.runner)


def set_cluster_count(workspace, k):
    settings = workspace.project.analyses["clusters"]
    settings.shared["method"], settings.by_method["kmeans"]["k"] = "kmeans", k


@pytest.mark.parametrize("sample", ["customers", "orders"])
def test_json_round_trip_gives_the_same_steps(sample):
    workspace = open_sample(sample)
    workspace.pin_table()
    workspace.project.preparation["scale"] = "robust"
    set_cluster_count(workspace, 4)
    workspace.row_annotations.excluded = workspace.row_ids.get_ids([2, 9])
    workspace.row_annotations.marks[workspace.row_ids.get_key(5)] = "confirmed"
    workspace.row_annotations.label_rounds.append(
        workspace.row_ids.key_by_id({"0": "a", "1": "b", "3": None})
    )
    record_edit(workspace, workspace.get_result("clusters").merge(1, 2))
    record_edit(workspace, workspace.get_result("clusters").rename(0, "Regulars"))

    text = workspace.project.to_json()
    project = Project.from_json(
        text, {name: open_source(f"datasets/{sample}.csv") for name in workspace.project.sources}
    )
    reopened = open_workspace(project, create_runner())
    assert project.to_json() == text
    for name in ("clusters", "anomalies", "labels"):
        assert reopened.get_result(name).recipe == workspace.get_result(name).recipe
    clusters = reopened.get_result("clusters")
    assert (clusters.k, clusters.names[0]) == (3, "Regulars")
    assert np.flatnonzero(clusters.left_out).tolist() == [2, 9]
    assert reopened.get_result("anomalies").marks == {"5": "confirmed"}


def test_marks_and_labels_follow_their_rows_through_a_filter():
    workspace = open_sample("customers")
    is_kept = CUSTOMERS["Region"] != CUSTOMERS["Region"][0]
    kept_row = int(np.flatnonzero(is_kept)[40])
    marks = {"0": "false alarm", str(kept_row): "confirmed"}
    workspace.row_annotations.marks.update(workspace.row_ids.key_by_id(marks))
    workspace.row_annotations.label_rounds.append(workspace.row_ids.key_by_id({str(kept_row): "loyal"}))

    append_reshape(workspace, REGION_FILTER)
    filtered = refresh_workspace(workspace)
    for name, column in [("anomalies", "anomaly_mark"), ("labels", "given_label")]:
        annotated = filtered.get_result(name).to_frame().dropna(subset=column)
        assert annotated["Customer ID"].tolist() == [CUSTOMERS["Customer ID"][kept_row]]

    remove_reshape(filtered)
    assert refresh_workspace(workspace).get_result("anomalies").marks == marks


def test_merge_applies_only_to_its_partition_and_survives_an_unrelated_role_change():
    workspace = open_sample("customers")
    set_cluster_count(workspace, 4)
    record_edit(workspace, workspace.get_result("clusters").merge(2, 3))
    set_cluster_count(workspace, 5)
    assert workspace.get_result("clusters").k == 5
    set_cluster_count(workspace, 4)
    change_roles(workspace, {"Customer ID": "ignored"}, None)
    assert refresh_workspace(workspace).get_result("clusters").k == 3


def test_name_follows_only_a_cluster_with_nearly_the_same_rows():
    workspace = open_sample("customers")
    set_cluster_count(workspace, 4)
    before = workspace.get_result("clusters").labels
    for cluster in range(4):
        record_edit(workspace, workspace.get_result("clusters").rename(cluster, f"name {cluster}"))
    set_cluster_count(workspace, 5)
    result, inherited = workspace.get_result("clusters"), []
    for cluster, name in enumerate(result.names):
        overlaps = [jaccard_score(before == old, result.labels == cluster) for old in range(4)]
        # Near the threshold of 0.8, the sample of rows decides.
        if abs(max(overlaps) - 0.8) > 0.08:
            assert (name == f"name {np.argmax(overlaps)}") == (max(overlaps) > 0.8)
        inherited.append(name.startswith("name "))
    assert inherited.count(True) in (3, 4)

    record_edit(workspace, result.rename(cluster := inherited.index(True), ""))
    assert not workspace.get_result("clusters").names[cluster].startswith("name ")
    set_cluster_count(workspace, 4)
    assert sum(name.startswith("name ") for name in workspace.get_result("clusters").names) == 3


def test_inherited_name_survives_a_merge_and_is_no_edit_of_its_new_partition():
    workspace = open_sample("customers")
    set_cluster_count(workspace, 4)
    for cluster in range(4):
        record_edit(workspace, workspace.get_result("clusters").rename(cluster, f"name {cluster}"))
    set_cluster_count(workspace, 5)
    result = workspace.get_result("clusters")
    assert not has_edits(workspace, result)
    larger, smaller, *_ = [cluster for cluster, name in enumerate(result.names) if name.startswith("name ")]
    record_edit(workspace, result.merge(larger, smaller))
    assert workspace.get_result("clusters").names[0] == result.names[larger]


def test_kept_clustering_is_compared_by_row_id():
    workspace = open_sample("customers")
    set_cluster_count(workspace, 4)
    keep_clustering(workspace, "four")
    append_reshape(workspace, REGION_FILTER)
    set_cluster_count(workspace, 3)
    project = Project.from_json(workspace.project.to_json(), workspace.project.sources)
    workspace = open_workspace(project, workspace.runner)
    kept, current = get_kept_clustering(workspace, "four"), workspace.get_result("clusters")
    comparison = compare_clusterings(kept, current, "now")

    joined = kept.to_frame().merge(current.to_frame(), on="Customer ID")
    assert (kept.k, comparison.row_count) == (4, len(joined))
    assert comparison.agreement.adjusted_rand == pytest.approx(
        adjusted_rand_score(joined["cluster_x"], joined["cluster_y"])
    )
    counts = pd.crosstab(joined["cluster_x"], joined["cluster_y"]).to_numpy()
    np.testing.assert_array_equal(comparison.agreement.counts, counts)
    max_paired = max(counts[list(rows), range(3)].sum() for rows in permutations(range(4), 3))
    moved = comparison.build_export().to_frame().merge(joined, on="Customer ID")
    assert len(moved) == len(joined) - max_paired
    assert moved["from_cluster"].tolist() == moved["cluster_name_x"].tolist()
    assert moved["to_cluster"].tolist() == moved["cluster_name_y"].tolist()


def test_groups_are_saved_with_an_analysis_and_restored_on_reopening(tmp_path):
    workspace = open_sample("customers")
    set_cluster_count(workspace, 2)
    workspace.row_annotations.groups["Busy"] = encode_ids([3, 5, 8])
    collect_analysis(workspace, "clusters", []).save(tmp_path / "saved.coterie")
    reopening = Reopening(coterie.load(tmp_path / "saved.coterie"), workspace.project.source)
    reopening.restore_settings(reopened := open_workspace(reopening.create_project(), workspace.runner))
    assert reopened.row_annotations.groups == {"Busy": encode_ids([3, 5, 8])}


def test_anomalies_within_groups_ignore_the_shared_reduction():
    workspace = open_sample("customers")
    set_feature_reduction(workspace, workspace.get_result("map"))
    workspace.project.analyses["anomalies"].shared["within"] = "Region"
    expected = coterie.anomalies("datasets/customers.csv", within="Region").scores
    np.testing.assert_array_equal(workspace.get_result("anomalies").scores, expected)


@pytest.mark.parametrize(
    ("changes", "sample", "code"),
    [
        ({}, "iris", "missing-source"),
        ({"project format": 99}, "customers", "newer-format"),
        ({"analyses": []}, "customers", "damaged-project"),
        ({"table": "absent"}, "customers", "damaged-project"),
    ],
)
def test_invalid_json_is_rejected(changes, sample, code):
    text = json.dumps(json.loads(open_sample("customers").project.to_json()) | changes)
    with pytest.raises(coterie.InputError) as error:
        Project.from_json(text, open_sample(sample).project.sources)
    assert error.value.code == code
