import numpy as np
import pandas as pd
from playwright.sync_api import expect

# Each kind of markup comes first in one of these, since charts shorten long names.
PICTURE, LINK, TAG = "![](/planted)", "[a](/planted)", '<a href="/planted">b'
MATHS, TEMPLATE, FORMULA = "$x^2$ :red[c]", "%{y} `d` **e**", "=1+1 'f' \"g\""
ACTIVE = '[src*="planted"], a[*|href*="planted"], .katex, [data-testid="stMain"] code:text-is("d")'
TABS = {
    "Data": ["Rows", "Correlations", "Gaps", "How it was read"],
    "Cluster": ["Compare columns", "Heatmap", "Are they real?", "Runners-up"],
    "Anomalies": ["Over time"],
    "Label": ["Map"],
}


def make_hostile_table():
    rng = np.random.default_rng(0)
    group = np.arange(120) % 3
    table = {
        f"{LINK} id": [f"{PICTURE}{row}" for row in range(120)],
        f"{TAG} day": pd.date_range("2024-01-01", periods=120),
        f"{PICTURE} kind": np.array([LINK, PICTURE, FORMULA])[group],
        f"{TAG} sort": np.array([TAG, MATHS, TEMPLATE])[group],
    }
    for index, name in enumerate([PICTURE, LINK, TAG, MATHS, TEMPLATE, FORMULA]):
        table[name] = ((group == index % 3) * 6 + rng.normal(size=120)).round(2)
    table[LINK][[5, 9]] = np.nan, 90
    return pd.DataFrame(table)


def test_names_and_cells_stay_text_on_every_page(session, tmp_path):
    page, requests = session.page, []
    page.on("request", lambda request: requests.append(request.url))
    make_hostile_table().to_csv(path := tmp_path / "![](planted) $x$.csv", index=False)

    def assert_no_active_markup(location):
        expect(page.get_by_text("hourglass_top")).to_have_count(0)
        expect(page.locator(".coterie-plot:not([data-drawn]):visible")).to_have_count(0)
        expect(page.get_by_text("fault of its own")).to_have_count(0)
        assert page.locator(ACTIVE).count() == 0, location

    session.open_page()
    session.load_file(path)
    session.expect_text(PICTURE)
    assert_no_active_markup("Home")
    for name in [
        "Data",
        "Prepare",
        "Cluster",
        "Reduce",
        "Anomalies",
        "Rules",
        "Recommend",
        "Series",
        "Label",
    ]:
        session.navigate_to(name)
        assert_no_active_markup(name)
        for tab in TABS.get(name, []):
            session.select_tab(tab)
            assert_no_active_markup(tab)
    session.navigate_to("Apply")
    session.click_button("Use the current analysis")
    session.click_button("planted")
    session.expect_text("Still fits")
    assert_no_active_markup("Apply")
    session.navigate_to("Report")
    expect(page.frame_locator("iframe").locator("main")).to_contain_text(TAG)
    assert_no_active_markup("Report")
    assert [url for url in requests if url.endswith("planted")] == []

    session.navigate_to("Cluster")
    saved = pd.read_csv(session.download_file("Download labels", tmp_path))
    assert set(saved[f"{PICTURE} kind"]) == {LINK, PICTURE, f"'{FORMULA}"}
    expect(page.get_by_test_id("stToast")).to_contain_text("apostrophe")
