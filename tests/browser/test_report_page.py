import shutil

import pandas as pd
from playwright.sync_api import expect

import coterie


def test_findings_link_to_pages_and_download_as_files(session, browser, tmp_path, monkeypatch):
    orders = shutil.copy("datasets/orders.csv", tmp_path)
    session.open_page()
    session.upload_file(orders)
    for finding in coterie.report(orders).findings:
        session.expect_text(finding.headline)

    session.page.get_by_role("link", name="Explore the groups").click()
    session.wait_for_chart()
    session.select_option("Method", "k-means")
    session.move_slider("Number of clusters", 1)
    labels = pd.read_csv(session.download_file("Download labels", tmp_path))
    assert "recency_days" in labels

    session.navigate_to("Report")
    preview = session.page.frame_locator("iframe").locator("#findings")
    expect(preview).to_contain_text(f"divide into {labels['cluster'].nunique()} groups")
    report, workbook = (
        session.download_file(f"Download {name}", tmp_path) for name in ("report", "workbook")
    )
    assert pd.read_excel(workbook, "Rows", engine="openpyxl")["cluster"].equals(labels["cluster"])
    recipe, script = (
        session.download_file(name, tmp_path) for name in ("Download recipe", "Export as Python")
    )
    assert coterie.run(recipe, orders).labels.tolist() == labels["cluster"].tolist()
    monkeypatch.chdir(tmp_path)
    exec(script.read_text("utf-8"), variables := {})
    assert variables["clusters"].labels.tolist() == labels["cluster"].tolist()

    with browser.new_context(offline=True, java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(report.as_uri())
        expect(page.locator("#findings")).to_contain_text("summed up here as")
        expect(page.get_by_role("img", name="Map of")).to_be_visible()
        markers = page.locator("#map [id^=PathCollection] use, #map [id^=PathCollection] > path")
        ring_count = page.locator("#anomalies tbody tr").count()
        assert markers.count() == len(labels) + ring_count
