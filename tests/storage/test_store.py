"""Stored projects: history, concurrent edits, privacy, retention and failures of the disk."""

import os
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from coterie import InputError, Project
from coterie.cli import main
from coterie.engine.recipe import Step
from coterie.project import ClusterEdit
from coterie.storage import database
from coterie.storage.locations import load_local_key
from coterie.storage.store import ProjectStore, delete_expired_projects
from coterie.tables.source import Source


def commit_edit(stored, edit, project=None):
    project = project or stored.load_project()
    base_text = project.to_json()
    edit(project)
    stored.commit_changes(base_text, project, project.to_json())


def set_k(k):
    return lambda project: project.analyses["clusters"].by_method["kmeans"].update(k=k)


def get_error_code(action):
    with pytest.raises(InputError) as error:
        action()
    return error.value.code


@pytest.mark.parametrize("in_memory", [False, True])
def test_random_edits_undos_and_redos_match_a_list_of_versions(store, project, in_memory):
    stored, rng = store.create_project(project, "walk", in_memory), random.Random(0)
    expected, index = [None], 0
    for step in range(300):
        if (offset := rng.choice([0, 0, -1, -1, 1])) == 0:
            commit_edit(stored, set_k(step))
            expected, index = [*expected[: index + 1], step], index + 1
        else:
            stored.restore_version(stored.read_history().position + offset)
            index = min(max(index + offset, 0), len(expected) - 1)
        stored = store.get_project(stored.id)
        assert stored.load_project().analyses["clusters"].by_method["kmeans"].get("k") == expected[index]
    descriptions = [version.description for version in stored.read_history().versions]
    assert descriptions == ["Loaded points.csv", *(f"Clusters: k = {k}" for k in expected[1:])]


def test_history_is_bounded(store, project, monkeypatch):
    monkeypatch.setattr(database, "MAX_VERSIONS", 3)
    stored = store.create_project(project, "long")
    for k in range(9):
        commit_edit(stored, set_k(k))
    assert [version.description[-1] for version in stored.read_history().versions] == ["6", "7", "8"]


def test_edits_from_two_stale_copies_are_both_kept(store, project):
    stored = store.create_project(project, "shared")

    def annotate_row(row):
        def edit_project(project):
            project.annotations.rows["file"].marks[row] = "confirmed"
            project.annotations.cluster_edits.append(
                ClusterEdit("digest", "name", {"cluster": 0, "name": row})
            )
            project.preparation["scale"] = row

        return edit_project

    for row, copy in [("1", stored.load_project()), ("2", stored.load_project())]:
        commit_edit(stored, annotate_row(row), copy)
    merged = stored.load_project()
    assert merged.annotations.rows["file"].marks.keys() == {"1", "2"}
    assert [edit.settings["name"] for edit in merged.annotations.cluster_edits] == ["1", "2"]
    assert merged.preparation == {"scale": "2"}


def test_projects_are_renamed_duplicated_and_deleted(store, project, tmp_path, monkeypatch):
    monkeypatch.setattr(database, "CHUNK_BYTES", 7)
    original = store.create_project(project, "points.csv")
    commit_edit(original, set_k(3))
    store.rename_project(original.id, "Spring")
    copy = store.duplicate_project(original.id)
    assert {entry.name for entry in store.list_projects()} == {"Spring", "Spring (2)"}
    store.delete_project(original.id)
    loaded = ProjectStore("owner").get_project(copy.id).load_project()
    assert (loaded.source, loaded.analyses["clusters"].by_method["kmeans"]) == (project.source, {"k": 3})
    assert store.find_project(project.source) == copy.id
    store.delete_project(copy.id)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_projects_are_private_to_their_owner(store, project, tmp_path):
    stored, other = store.create_project(project, "private"), ProjectStore("other")
    other.create_project(project, "other")
    load_local_key()
    assert [entry.name for entry in other.list_projects()] == ["other"]
    for project_id in (stored.id, f"../{store.directory.name}/{stored.id}"):
        assert get_error_code(lambda project_id=project_id: other.get_project(project_id)) == "no-project"
    if os.name == "posix":
        assert {path.stat().st_mode & 0o077 for path in (tmp_path / "data").rglob("*")} == {0}


def test_retention_deletes_only_unused_projects(store, project, monkeypatch):
    unused, recent = (store.create_project(project, name) for name in ("unused", "recent"))
    for stored in (unused, recent):
        os.utime(stored.directory / database.FILE_NAME, (0, 0))
    store.record_use(recent)
    delete_expired_projects(time.time())
    assert len(store.list_projects()) == 2
    monkeypatch.setenv("COTERIE_KEEP_DAYS", "30")
    delete_expired_projects(time.time())
    assert [entry.name for entry in store.list_projects()] == ["recent"]


def test_zero_retention_writes_nothing(store, project, tmp_path, monkeypatch):
    monkeypatch.setenv("COTERIE_KEEP_DAYS", "0")
    memory_store = ProjectStore(load_local_key())
    commit_edit(memory_store.create_project(project, "transient"), set_k(3))
    assert (len(memory_store.list_projects()), list(tmp_path.iterdir())) == (1, [])


@pytest.mark.parametrize("damage", ["truncate", "overwrite", "edit table", "newer format"])
def test_damaged_project_gives_an_error_and_harms_no_other(store, project, damage):
    damaged, intact = (store.create_project(project, name) for name in ("damaged", "intact"))
    content = (path := damaged.directory / database.FILE_NAME).read_bytes()
    if damage == "newer format":
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("PRAGMA user_version = 99")
    else:
        replacements = {"truncate": content[:5000], "overwrite": b"?" * len(content)}
        path.write_bytes(replacements.get(damage, content.replace(b"3,5\n", b"3,6\n")))
    expected_code = "newer-format" if damage == "newer format" else "damaged-project"
    assert get_error_code(lambda: store.load_project(store.get_project(damaged.id))) == expected_code
    assert {entry.id: bool(entry.error) for entry in store.list_projects()} == {
        damaged.id: True,
        intact.id: False,
    }
    store.delete_project(damaged.id)
    assert store.get_project(intact.id).load_project().source == project.source


def test_full_disk_keeps_the_previous_version_and_leaves_no_partial_project(store, project, monkeypatch):
    stored, connect = store.create_project(project, "first"), sqlite3.connect

    def connect_with_quota(*args, **kwargs):
        (connection := connect(*args, **kwargs)).execute("PRAGMA max_page_count = 8")
        return connection

    monkeypatch.setattr(sqlite3, "connect", connect_with_quota)
    with pytest.raises(InputError, match="disk is full"):
        commit_edit(stored, lambda project: project.preparation.update(scale=os.urandom(10**5).hex()))
    large = Project.from_source(Source.from_bytes("large.csv", bytes(10**5)))
    assert get_error_code(lambda: store.create_project(large, "second")) == "unwritable"
    assert stored.load_project().to_json() == project.to_json()
    assert list(store.directory.iterdir()) == [stored.directory]


def test_process_killed_while_saving_leaves_a_whole_version(store, project):
    stored = store.create_project(project, "killed")
    code = f"""
import itertools
from coterie.storage.store import ProjectStore
stored = ProjectStore("owner").get_project({stored.id!r})
for count in itertools.count(1):
    project = stored.load_project()
    base_text = project.to_json()
    project.annotations.rows["file"].excluded = list(range(count * 500))
    project.preparation["keep"] = count
    stored.commit_changes(base_text, project, project.to_json())
    print(count, flush=True)
"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as process:
        acknowledged = [int(process.stdout.readline()) for _ in range(20)][-1]
        process.kill()
    loaded = stored.load_project()
    assert (
        len(loaded.annotations.rows["file"].excluded)
        == 500 * loaded.preparation["keep"]
        >= 500 * acknowledged
    )


def test_command_lists_and_opens_the_local_projects(store, project, capsys, monkeypatch):
    store.create_project(project, "a visitor's")
    stored, launches = ProjectStore(load_local_key()).create_project(project, "Spring"), []
    assert main(["projects"]) == 0
    (line,) = capsys.readouterr().out.splitlines()
    assert (line.split()[0], line.split()[-1]) == (stored.id, "Spring")
    monkeypatch.setattr("coterie.cli.projects.start_dashboard", lambda *arguments: launches.append(arguments))
    assert (main(["projects", "Spring", "--port", "9"]), main(["projects", "Autumn"])) == (0, 2)
    assert launches == [(9, stored.id)]


def test_stale_copy_keeps_another_tabs_steps_and_appended_edits(store, project):
    stored = store.create_project(project, "shared")
    first_edit, second_edit = (ClusterEdit("digest", "name", {"cluster": 0, "name": name}) for name in "ab")
    commit_edit(stored, lambda project: project.annotations.cluster_edits.append(first_edit))
    stale = stored.load_project()

    def keep_and_rename(project):
        project.kept_clusterings["kept"] = Step("cluster", {}, {"features": project.table})
        project.annotations.cluster_edits.append(second_edit)

    def set_role_and_remove_edit(project):
        project.table = project.table.with_settings(roles={"x": "ignored"})
        project.annotations.cluster_edits.clear()

    commit_edit(stored, keep_and_rename)
    commit_edit(stored, set_role_and_remove_edit, stale)
    merged = stored.load_project()
    assert (merged.table.settings, merged.annotations.cluster_edits) == (
        {"roles": {"x": "ignored"}},
        [second_edit],
    )
    assert merged.kept_clusterings["kept"].primary_input == project.table
