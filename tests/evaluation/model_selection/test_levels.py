import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import coterie
from coterie.api.clusters.builder import record_edit
from coterie.api.inputs import create_runner
from coterie.api.workspace import open_workspace
from coterie.cli import main
from coterie.tables.source import open_source


def generate_nested_groups(seed):
    """Return a table of three families of three groups, and each row's group."""
    corners, groups = np.array([[0, 0], [1, 0], [0.5, 0.87]]), np.arange(270) % 9
    values = (
        40 * corners[groups // 3]
        + 9 * corners[groups % 3]
        + np.random.default_rng(seed).normal(size=(270, 2))
    )
    return pd.DataFrame(values.round(3), columns=["x", "y"]), groups


TABLE, GROUPS = generate_nested_groups(0)


def assert_nested(coarse_labels, fine_labels):
    assert (pd.crosstab(fine_labels, coarse_labels).gt(0).sum(axis=1) == 1).all()


@pytest.mark.parametrize(("k", "expected_names"), [(3, ["main", "fine"]), (9, ["coarse", "main"])])
def test_levels_hold_the_families_and_their_groups(k, expected_names):
    levels = coterie.cluster(TABLE, k=k).levels
    for name, truth in zip(expected_names, (GROUPS // 3, GROUPS), strict=True):
        assert adjusted_rand_score(truth, levels[name].labels) == 1
        assert len(set(levels[name].names)) == len(set(levels[name].colours)) == levels[name].k


def test_default_levels_include_families_and_groups():
    assert {3, 9} <= {level.k for level in coterie.cluster(TABLE).levels.values()}


def test_levels_of_overlapping_groups_are_strictly_nested_and_saved(tmp_path):
    result = coterie.cluster("datasets/wine.csv", all_levels=True)
    frame = result.to_frame()
    assert list(result.levels) == ["coarse", "main", "fine"]
    assert frame["cluster_coarse"].nunique() < result.k < frame["cluster_fine"].nunique()
    assert_nested(frame["cluster_coarse"], frame["cluster_main"])
    assert_nested(frame["cluster_main"], frame["cluster_fine"])
    result.save(tmp_path / "saved.coterie")
    columns = [f"cluster_{name}{suffix}" for name in result.levels for suffix in ("", "_name")]
    for other in (
        coterie.load(tmp_path / "saved.coterie").apply,
        lambda path: coterie.run(result.recipe, path),
    ):
        assert other("datasets/wine.csv").to_frame()[columns].to_dict() == frame[columns].to_dict()


def test_saved_fine_level_labels_new_rows():
    new_table, new_groups = generate_nested_groups(1)
    applied = coterie.cluster(TABLE, k=3, level="fine").apply(new_table)
    assert adjusted_rand_score(new_groups, applied.labels) == 1


def test_absent_level_gives_the_main_one_and_says_so():
    result = coterie.cluster(TABLE, k=2, level="coarse")
    assert (result.level, result.k) == ("main", 2)
    assert result.why.startswith("No coarse level")


def test_command_exports_all_levels(tmp_path):
    TABLE.to_csv(tmp_path / "nested.csv", index=False)
    main(
        ["cluster", str(tmp_path / "nested.csv"), "--k", "3", "--all-levels", "-o", str(tmp_path / "out.csv")]
    )
    assert adjusted_rand_score(GROUPS, pd.read_csv(tmp_path / "out.csv")["cluster_fine"]) == 1


def test_export_of_all_levels_has_the_names_given_at_each():
    workspace = open_workspace(coterie.Project.from_source(open_source("datasets/wine.csv")), create_runner())
    settings = workspace.project.analyses["clusters"].by_method["auto"]
    for level in ("coarse", "fine"):
        settings["level"] = level
        record_edit(workspace, workspace.get_result("clusters").rename(0, f"Largest {level}"))
    settings |= {"level": "main", "all_levels": True}
    frame = coterie.run(workspace.get_result("clusters").recipe, "datasets/wine.csv").to_frame()
    for level in ("coarse", "fine"):
        assert set(frame[f"cluster_{level}_name"][frame[f"cluster_{level}"] == 0]) == {f"Largest {level}"}
