"""A tab's edits are saved whatever happens between its runs."""

import pytest

from coterie import InputError, Project
from coterie.storage.database import StoredProject
from coterie.storage.locations import create_owner_key
from coterie.tables.source import open_source
from ui.accounts import merge_accounts
from ui.session import MEMORY_ONLY_MESSAGE, Session


def start_sample(session, sample):
    session.start_project(Project.from_source(open_source(f"datasets/{sample}.csv")))
    return session


def raise_disk_full(*arguments):
    raise InputError("The project cannot be saved: the disk is full.", "unwritable")


@pytest.fixture
def session(inline_jobs):
    return start_sample(Session(create_owner_key()), "iris")


def test_first_edit_is_one_version_that_undo_and_redo_pass(session):
    session.project.preparation["scale"] = "robust"
    for position, expected in [(1, {}), (2, {"scale": "robust"}), (1, {})]:
        session.restore_version(position)
        session.save_changes()
        assert (session.project.preparation, len(session.read_history().versions)) == (expected, 2)


def test_edit_from_a_widget_drawn_before_an_undo_is_kept(session):
    drawn_project = session.project
    drawn_project.shared_map["dims"] = 3
    session.restore_version(1)
    drawn_project.shared_map["method"] = "ica"
    session.save_changes()
    assert session.project.shared_map == {"method": "ica"}


def test_unsaved_edits_survive_opening_another_project(session, monkeypatch):
    session.project.shared_map["dims"] = 3
    with monkeypatch.context() as patch:
        patch.setattr(StoredProject, "commit_changes", raise_disk_full)
        session.save_changes()
        assert "disk is full" in session.storage_error
        start_sample(session, "wine")
    entry = next(entry for entry in session.account.store.list_projects() if "unsaved" in entry.name)
    refreshed = Session(session.owner_key)
    refreshed.open_project(entry.id)
    refreshed.save_changes()
    assert (refreshed.project.shared_map, refreshed.storage_error) == ({"dims": 3}, MEMORY_ONLY_MESSAGE)


def test_older_tab_follows_its_browser_to_the_new_owner(session):
    merge_accounts(new_key := create_owner_key(), session.owner_key)
    session.save_changes()
    assert (session.owner_key, session.read_name()) == (new_key, "iris.csv")


@pytest.mark.parametrize(("policy", "has_message"), [("suggested", False), ("unaggregated", True)])
def test_pinning_other_rows_than_the_usual_ones_is_announced(session, policy, has_message):
    start_sample(session, "orders").table_policy = policy
    session.project.analyses["anomalies"].shared["top"] = 5
    session.save_changes()
    assert (session.project.table.kind == "read") == bool(session.pin_message) == has_message
