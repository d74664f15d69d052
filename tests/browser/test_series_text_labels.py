import pandas as pd
from playwright.sync_api import expect

import coterie
from benchmarks.browser import ROOT

SAMPLES = ROOT / "datasets"


def enter_label(session, index, label):
    menu = session.page.get_by_role("combobox", name="Row ").nth(index)
    # Scrolling closes an open list, so it has to end first.
    menu.scroll_into_view_if_needed()
    session.wait_until_idle()
    menu.click()
    session.page.keyboard.type(label)
    session.page.keyboard.press("Enter")
    session.expect_text(f"Spread {index + 1} new label")


def test_series_are_clustered_and_exported(session, tmp_path):
    session.open_page("Series")
    session.load_file(SAMPLES / "store_sales.csv")
    session.expect_text("finds 4 shapes in 120 series")
    session.expect_text("Repeats every 13 steps")
    session.wait_for_chart("worst")
    session.move_slider("Number of clusters", 1)
    session.wait_for_chart("shape 4")
    session.select_tab("Map and choice of k")
    session.wait_for_chart("map")
    exported = pd.read_csv(session.download_file("Download labels", tmp_path))
    assert (
        exported["cluster"].tolist()
        == coterie.cluster_series(SAMPLES / "store_sales.csv", k=5).labels.tolist()
    )
    session.navigate_to("Report")
    session.page.get_by_text("Include the series").click()
    expect(session.page.frame_locator("iframe").locator("#series")).to_be_visible()


def test_labels_survive_a_refresh_and_are_exported_separately(session, tmp_path):
    session.open_page("Label")
    session.load_file(SAMPLES / "machines.csv")
    session.expect_text("12 given labels in 4 classes, spread to 988 more rows")
    enter_label(session, 0, "![x](new)")
    session.page.reload()
    session.click_button("Spread 1 new label")
    session.expect_text("13 given labels in 5 classes")
    size = session.page.get_by_role("spinbutton", name="Rows in a round")
    size.fill("10")
    size.press("Enter")
    expect(session.page.get_by_role("combobox", name="Row ")).to_have_count(10)
    for index in range(10):
        enter_label(session, index, "healthy")
    session.click_button("Spread 10 new labels")
    session.wait_for_chart("estimates")
    session.page.reload()
    session.expect_text("23 given labels")
    exported = pd.read_csv(session.download_file("Download labels", tmp_path))
    assert (exported["given_label"].count(), exported["inferred_label"].count()) == (23, 977)
    assert (exported["given_label"] == "![x](new)").sum() == 1
    assert (exported["given_label"] == exported["Diagnosis"]).sum() == 12
    session.select_tab("Your labels")
    expect(session.page.get_by_role("combobox", name="Row to correct")).to_be_visible()
    session.select_tab("Learned features")
    assert "centre_1" in pd.read_csv(session.download_file("Download features", tmp_path))
