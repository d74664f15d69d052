import pandas as pd


def test_mark_export_and_exclude_anomalies(session, tmp_path):
    session.open_page("Anomalies")
    session.click_button("Payments (synthetic)")
    session.expect_text("rank 1: Amount 51,473")
    for key in ("scores", "profile", "map"):
        session.wait_for_chart(key)
    for tab, key in [("Over time", "over time"), ("Against the known label", "roc")]:
        session.select_tab(tab)
        session.wait_for_chart(key)
    session.expect_text("detectors would flag it")

    session.click_button("Confirm")
    session.expect_text("rank 2:")
    session.click_button("False alarm")
    session.expect_text("rank 3:")
    session.wait_until_idle()
    queue, fifth = session.page.get_by_test_id("stDataFrame").nth(1), {"x": 400, "y": 35 * 5 + 17}
    # The grid takes a click only on a cell that it has seen the pointer over.
    queue.hover(position=fifth)
    session.wait_until_idle()
    queue.click(position=fifth, delay=100)
    session.expect_text("rank 5:")
    session.wait_until_idle()
    # The buttons stay under the pointer from one row to the next.
    button = session.page.get_by_role("button", name="Next")
    button.evaluate("element => element.scrollIntoView({block: 'center'})")
    session.wait_for_paint()
    box = button.bounding_box()
    for rank in range(6, 9):
        session.page.mouse.click(box["x"] + 5, box["y"] + 5)
        session.expect_text(f"rank {rank}:")
        session.wait_until_idle()
        assert button.bounding_box() == box

    session.select_option("Unusual within", "Vendor")
    session.expect_text("stand out within their Vendor")
    session.move_slider("Rows to flag", 1)
    session.expect_text("The scores suggest")
    count = session.page.get_by_role("spinbutton", name="Rows to flag")
    count.fill("50")
    count.press("Enter")
    session.expect_text("The oddest 50 of")
    flagged = pd.read_csv(session.download_file("Download flagged", tmp_path))
    assert flagged["anomaly_rank"].is_monotonic_increasing
    assert (len(flagged), set(flagged["anomaly_mark"].dropna())) == (49, {"confirmed"})

    saved = pd.read_csv(session.download_file("Download scores", tmp_path))
    assert saved["anomaly_mark"].dropna().to_dict() == {1874: "confirmed", 790: "false alarm"}
    excluded_count = saved["is_anomaly"].sum() - 1
    session.click_button(f"Leave {excluded_count} rows out of the clustering")
    session.expect_text("of 3,000 rows")
    session.navigate_to("Cluster")
    session.expect_text(f"{3000 - excluded_count:,} rows")
