import pandas as pd
import pytest
from playwright.sync_api import expect

X_RANGE = "plot => plot._fullLayout.xaxis.range"


def focus_with_tab(session, target, key="Tab"):
    target.wait_for()
    for _ in range(80):
        session.page.keyboard.press(key)
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"Tab does not reach {target}.")


def test_clustering_and_map_work_by_keyboard(session, tmp_path):
    page, keys = session.page, session.page.keyboard
    session.open_page()
    focus_with_tab(session, page.get_by_role("button", name="Iris").locator("visible=true"))
    keys.press("Enter")
    session.expect_text("divide into")
    focus_with_tab(session, page.get_by_role("link", name="Explore the groups"))
    keys.press("Enter")
    plot = session.wait_for_chart()
    focus_with_tab(session, page.get_by_role("combobox", name="Method"))
    keys.press("ControlOrMeta+a")
    keys.type("k-means")
    page.get_by_role("option", name="k-means", exact=True).wait_for()
    keys.press("Enter")
    session.expect_text("k-means finds 2 clusters")

    focus_with_tab(session, plot)
    full_range = plot.evaluate(X_RANGE)
    keys.press("+")
    keys.press("ArrowRight")
    low, high = zoomed_range = plot.evaluate(X_RANGE)
    assert full_range[0] < low < high < full_range[1]
    assert low + high > sum(full_range)
    focus_with_tab(session, page.get_by_role("slider", name="Number of clusters"), "Shift+Tab")
    keys.press("ArrowRight")
    expect(plot.locator(".legendtext")).to_have_count(3)
    assert plot.evaluate(X_RANGE) == zoomed_range
    focus_with_tab(session, page.get_by_role("button", name="Download labels").locator("visible=true"))
    with page.expect_download() as download:
        keys.press("Enter")
    assert pd.read_csv(download.value.path())["cluster"].nunique() == 3

    focus_with_tab(session, page.get_by_role("link", name="Reduce"), "Shift+Tab")
    keys.press("Enter")
    session.expect_text("Trustworthiness")
    focus_with_tab(session, session.wait_for_chart())
    keys.press("Enter")
    session.expect_text("150 rows selected")
