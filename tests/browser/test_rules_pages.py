from pathlib import Path

import pandas as pd
from playwright.sync_api import expect

import coterie

ORDERS = Path(__file__).parents[2] / "datasets" / "orders.csv"


def select_view(session, view):
    session.page.get_by_role("radio", name=view, exact=True).click()
    session.wait_until_idle()


def test_filter_tag_and_export_rules_then_recommend(session, tmp_path):
    session.open_page("Rules")
    session.click_button("Orders (synthetic)")
    session.expect_text(coterie.rules(ORDERS).summary)
    session.wait_for_chart("rule scatter")
    for view, key in [
        ("Network", "rule network"),
        ("Item matrix", "item matrix"),
        ("What goes with…", "companions"),
    ]:
        select_view(session, view)
        session.wait_for_chart(key)

    select_view(session, "Bundles")
    session.expect_text(" + ".join(coterie.rules(ORDERS).bundles()["items"][0]))

    session.page.get_by_role("slider", name="Least confidence").press("PageUp")
    session.move_slider("Least confidence", 15)
    session.expect_text(coterie.rules(ORDERS, min_confidence=0.25).summary)
    select_view(session, "Baskets behind a rule")
    select_view(session, "trivial")
    expected = coterie.rules(ORDERS, min_confidence=0.25).retag(0, "trivial")
    session.expect_text(expected.summary)
    saved = pd.read_csv(session.download_file("Download rules", tmp_path))
    assert saved[["sentence", "verdict"]].equals(
        expected.frame[["sentence", "verdict"]].reset_index(drop=True)
    )

    session.navigate_to("Recommend")
    session.expect_text(coterie.recommend(ORDERS).summary)
    session.wait_for_chart("scores")
    session.expect_text("popularity alone")


def test_item_names_stay_text(session, tmp_path):
    picture, link = "![x](/nowhere.png)", "<b>x</b> %{y} ]"
    path = tmp_path / "baskets.csv"
    path.write_text(f"{picture},{link}\ntea\ntea,jam,ham\njam\nham,jam\n" * 40)
    session.open_page("Rules")
    session.load_file(path)
    session.expect_text(f"baskets with {link}, 40 (100%) also have {picture}")
    select_view(session, "Network")
    expect(session.wait_for_chart("rule network")).to_contain_text(link)


def test_rules_are_mined_by_cluster(session):
    session.open_page("Rules")
    session.click_button("Iris")
    session.select_option("Rules for", "What leads to a cluster")
    expect(session.page.get_by_test_id("stMain")).not_to_contain_text("150 rows of 12 items")
    session.expect_text("rules in 150 rows")
    session.select_option("Rules for", "One cluster")
    session.expect_text("Only the")
    expect(session.page.get_by_test_id("stMain")).not_to_contain_text("in 150 rows")
