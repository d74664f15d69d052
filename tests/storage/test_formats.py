"""The exported file, and the stored fixtures of format 1, which every later release must open."""

import shutil
from pathlib import Path

import pytest

from coterie import InputError
from coterie.api.clusters.comparison import get_kept_clustering
from coterie.api.inputs import create_runner
from coterie.api.workspace import open_workspace
from coterie.storage.bundle import pack_project, unpack_project
from coterie.storage.database import StoredProject
from coterie.tables.row_sets import decode_ids
from coterie.tables.source import Source, open_source

FIXTURES = Path(__file__).with_name("format-1")


def assert_fixture_content(project):
    workspace = open_workspace(project, create_runner())
    clusters = workspace.get_result("clusters")
    assert (clusters.k, clusters.names[0], len(clusters.labels)) == (3, "Largest", 149)
    assert get_kept_clustering(workspace, "two").k == 2
    assert workspace.get_result("anomalies").marks == {"5": "confirmed"}
    assert workspace.get_result("labels").classes == ("a", "b")
    groups = {name: decode_ids(ids).tolist() for name, ids in workspace.row_annotations.groups.items()}
    assert groups == {"Lassoed": [1, 2, 3]}


def test_exported_fixture_opens():
    name, project = unpack_project(open_source(FIXTURES / "iris.coterie-project"))
    assert name == "Iris"
    assert_fixture_content(project)


def test_database_fixture_opens_with_its_history(tmp_path):
    shutil.copy(FIXTURES / "project.sqlite", tmp_path)
    stored = StoredProject("0" * 12, tmp_path)
    assert_fixture_content(stored.load_project())
    stored.restore_version(stored.read_history().position - 1)
    assert stored.load_project().annotations.is_empty


def test_export_round_trips_and_any_corruption_is_an_input_error(project):
    content = pack_project("Größe", project)
    name, unpacked = unpack_project(Source.from_bytes("a.coterie-project", content))
    assert (name, unpacked.to_json(), unpacked.source) == ("Größe", project.to_json(), project.source)
    for index in range(0, len(content), 3):
        corrupted = content[:index] + bytes([content[index] ^ 0xFF]) + content[index + 1 :]
        try:
            assert unpack_project(Source.from_bytes("a", corrupted))[1].to_json() == project.to_json()
        except InputError as error:
            assert error.code in ("damaged-project", "too-large")
    with pytest.raises(InputError, match="damaged"):
        unpack_project(Source.from_bytes("a", content[:-30]))
