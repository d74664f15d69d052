"""Projects across tabs, refreshes and killed servers. COTERIE_WALK_STEPS lengthens the random walk."""

import os
import random
import re
import sys
from contextlib import ExitStack
from copy import copy
from urllib.parse import urlsplit

import pandas as pd
import psutil
from playwright.sync_api import expect

import coterie
from benchmarks.browser import start_server
from coterie.api.inputs import create_runner
from coterie.api.workspace import open_workspace
from coterie.storage.database import StoredProject

IRIS, WINE = "datasets/iris.csv", "datasets/wine.csv"
COMMAND = [sys.executable, "-m", "coterie"]
WALK_STEPS, STEPS_PER_RESTART = int(os.environ.get("COTERIE_WALK_STEPS", 9)), 40


def open_clusters(session, path):
    session.open_page("Cluster")
    session.load_file(path)
    session.select_option("Method", "k-means")
    session.expect_text("k-means finds")


def open_tab(session):
    """Return a session on a new tab of the same browser."""
    tab = copy(session)
    tab.page = session.page.context.new_page()
    tab.page.set_default_timeout(60_000)
    return tab


def get_name_input(session, cluster):
    """Return the current input. While a rerun is under way, the one that it replaces may follow it."""
    return session.page.get_by_role("textbox", name=f"Cluster {cluster}", exact=True).first


def test_random_walk_keeps_project_screen_and_download_in_agreement(open_session, tmp_path):
    rng, data_directory = random.Random(0), tmp_path / "data"
    with ExitStack() as stack:
        server = stack.enter_context(start_server(COTERIE_DATA_DIR=str(data_directory)))
        session, port = open_session(server.url), urlsplit(server.url).port
        open_clusters(session, IRIS)
        (path,) = data_directory.rglob("project.sqlite")
        stored = StoredProject("", path.parent)
        versions, index = [stored.read_text()], 0
        for step in range(1, WALK_STEPS + 1):
            action = rng.choice(["slide", "rename", "rename", "Undo", "Undo", "Redo", "refresh"])
            if step % STEPS_PER_RESTART == 8:
                workers = server.process.children(recursive=True)
                server.process.kill()
                alive = psutil.wait_procs(workers, 20)[1]
                assert [worker for worker in alive if worker.status() != psutil.STATUS_ZOMBIE] == []
                server.process.wait()
                server = stack.enter_context(start_server(port=port, COTERIE_DATA_DIR=str(data_directory)))
                session.page.reload()
            elif action == "refresh":
                session.page.reload()
            elif action in ("Undo", "Redo"):
                if 0 <= (target := index + (1 if action == "Redo" else -1)) < len(versions):
                    session.click_button(action)
                    index = target
            else:
                if action == "slide":
                    k = int(session.page.get_by_role("slider", name="Number of clusters").input_value())
                    session.move_slider(
                        "Number of clusters", 1 if k < 3 else rng.choice([-1, 1]) if k < 6 else -1
                    )
                else:
                    get_name_input(session, rng.randrange(2)).fill(f"name {step}")
                    session.page.keyboard.press("Enter")
                while stored.read_text() == versions[index]:
                    session.wait_until_idle()
                versions, index = [*versions[: index + 1], stored.read_text()], index + 1
            expected = open_workspace(
                coterie.Project.from_json(versions[index], stored.load_project().sources), create_runner()
            ).get_result("clusters")
            session.expect_text(expected.summary)
            for cluster, name in enumerate(expected.names):
                expect(get_name_input(session, cluster)).to_have_value(name)
            session.wait_until_idle()
            assert stored.read_text() == versions[index], step
            downloaded = pd.read_csv(session.download_file("Download labels", tmp_path))
            assert downloaded["cluster_name"].tolist() == expected.to_frame()["cluster_name"].tolist(), step
        session.page.goto("about:blank")


def test_launch_link_opens_the_local_projects_on_any_port(open_session, tmp_path):
    def read_link(server):
        return re.search(r"/(\?launch=\S+)", server.process.stdout.readline())[1]

    with start_server(command=COMMAND, COTERIE_DATA_DIR=str(tmp_path)) as first:
        session = open_session(first.url)
        session.open_page("Data")
        session.load_file(IRIS)
        session.open_page(f"Data{read_link(first)}")
        session.expect_text("150 rows")
        assert "launch" not in session.page.url
        session.page.goto("about:blank")
    with start_server(command=COMMAND, COTERIE_DATA_DIR=str(tmp_path)) as second:
        session.url = second.url
        session.open_page("Data")
        session.expect_text("try a sample")
        expect(session.page.get_by_text("iris.csv")).to_have_count(0)
        session.open_page(f"Data{read_link(second)}")
        session.expect_text("150 rows")
        session.page.goto("about:blank")


def test_each_tab_downloads_its_own_project_with_the_name_just_typed(session, tmp_path):
    open_clusters(session, IRIS)
    other_tab = open_tab(session)
    other_tab.open_page("Data")
    other_tab.expect_text("150 rows")
    other_tab.click_button("Load another table")
    other_tab.load_file(WINE)
    session.page.bring_to_front()
    for name in ("typed once", "typed twice"):
        get_name_input(session, 0).fill(name)
        with session.page.expect_download() as download:
            session.page.get_by_role("button", name="Download labels").locator("visible=true").click()
        labels = pd.read_csv(download.value.path())
        assert (download.value.suggested_filename, len(labels)) == ("iris-clusters.csv", 150)
        assert set(labels["cluster_name"][labels["cluster"] == 0]) == {name}
        session.wait_until_idle()
    get_name_input(session, 0).fill("")
    session.page.keyboard.press("Enter")
    expect(get_name_input(session, 0)).to_have_value(coterie.cluster(IRIS, "kmeans").names[0])

    session.select_tab("Keep and compare")
    session.page.get_by_role("button", name="Keep", exact=True).click()
    session.expect_text("0 of 150 rows")
    session.move_slider("Number of clusters", 1)
    session.wait_for_chart("moves")
    moved = pd.read_csv(session.download_file("Download moved rows", tmp_path))
    session.expect_text(f"{len(moved)} of 150 rows")
    session.page.reload()
    session.expect_text("3 clusters in 150 rows")


def test_projects_are_exported_imported_and_deleted(open_session, tmp_path):
    session = open_session()
    open_clusters(session, IRIS)
    session.move_slider("Number of clusters", 2)
    session.expect_text("finds 4 clusters")
    session.navigate_to("Home")
    session.load_file(IRIS)
    session.click_button("Manage")
    session.page.get_by_role("textbox", name="Name").fill("Flowers")
    session.page.keyboard.press("Enter")
    expect(session.page.get_by_test_id("stSidebar")).to_contain_text("Flowers")
    session.wait_until_idle()
    exported = session.download_file("Export", tmp_path)
    session.page.get_by_text("Delete its table").click()
    session.click_button("Delete for good")
    expect(session.page.get_by_text("Flowers")).to_have_count(0)

    other_browser = open_session()
    other_browser.open_page("Cluster")
    other_browser.expect_text("try a sample")
    expect(other_browser.page.get_by_text("Your projects")).to_have_count(0)
    other_browser.upload_file(exported)
    other_browser.expect_text("k-means finds 4 clusters in 150 rows")


def test_edits_survive_a_role_change_and_a_refit(session, tmp_path):
    open_clusters(session, "datasets/customers.csv")
    get_name_input(session, 0).fill("Regulars")
    session.page.keyboard.press("Enter")
    session.wait_until_idle()
    session.navigate_to("Data")
    session.select_option("Column", "Customer ID")
    session.select_option("Role", "ignored")
    session.navigate_to("Apply")
    session.click_button("Use the current analysis")
    session.page.locator("input[type=file]").set_input_files(other_path := write_head(tmp_path, 600))
    session.click_button("Refit on these rows")
    session.expect_text(f"The settings were put on {other_path.name}")
    session.navigate_to("Home")
    session.page.get_by_role("button", name="Open", disabled=False).click()
    expect(session.page.get_by_test_id("stSidebar")).to_contain_text("customers.csv")
    session.navigate_to("Cluster")
    expect(get_name_input(session, 0)).to_have_value("Regulars")


def write_head(directory, row_count):
    pd.read_csv("datasets/customers.csv").head(row_count).to_csv(path := directory / "head.csv", index=False)
    return path
