import pandas as pd
from playwright.sync_api import expect

import coterie

CUSTOMERS = "datasets/customers.csv"


def test_rename_merge_and_adopt_clusters(session, tmp_path):
    page, expected = session.page, coterie.cluster(CUSTOMERS)
    session.open_page("Cluster")
    session.click_button("Customers")
    session.expect_text("finds 4 clusters in 1,200 rows")
    session.expect_text("Strong groups")

    name = page.get_by_role("textbox", name="Cluster 0")
    name.fill("<b>Regulars</b> ![x](x)")
    name.press("Enter")
    expect(session.wait_for_chart().locator(".legendtext").first).to_have_text("<b>Regulars</b> ![x](x)")
    for number in (2, 3):
        session.click_option("Change clusters", f"{number}. {expected.names[number]}")
        page.keyboard.press("Escape")
        session.wait_until_idle()
    session.click_button("Merge")
    session.expect_text("your edits give 3 clusters")
    page.reload()
    session.expect_text("your edits give 3 clusters")
    exported = pd.read_csv(session.download_file("Download labels", tmp_path))
    assert exported["cluster"].tolist() == expected.merge(2, 3).labels.tolist()
    assert set(exported["cluster_name"][exported["cluster"] == 1]) == {"<b>Regulars</b> ![x](x)"}

    for tab, key in [
        ("Compare columns", "profile"),
        ("Are they real?", "stability"),
        ("Choosing the setting", "splits"),
        ("Runners-up", "finalist 3"),
    ]:
        page.get_by_role("tab", name=tab).click()
        session.wait_for_chart(key)
    page.get_by_role("button", name="Use this").nth(1).click()
    runner_up = expected.runners_up[0]
    session.expect_text(f"finds {runner_up.candidate.count} clusters")
    session.click_button("Compare methods automatically")
    session.expect_text("Chosen from")
    session.move_slider("Number of clusters", 1)
    session.expect_text("finds 5 clusters")
    expect(page.get_by_role("combobox", name="Method")).not_to_have_value("Automatic")

    # The verdict is not clipped on a phone.
    page.set_viewport_size({"width": 390, "height": 800})
    verdict = page.locator(".st-key-verdict")
    expect(verdict).to_contain_text("groups")
    expect(verdict).not_to_contain_text("Checking")
    assert verdict.evaluate("element => element.scrollHeight <= element.clientHeight + 16")
