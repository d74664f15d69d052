"""A click does what the screen showed, and nothing that was typed is lost."""

import pandas as pd
from playwright.sync_api import expect

import coterie

ORDERS = "datasets/orders.csv"


def test_chosen_column_and_rule_stay_after_an_edit(session):
    session.open_page("Data")
    session.click_button("Iris")
    column = (menu := session.page.get_by_role("combobox", name="Column")).input_value()
    session.select_option("Role", "ignored")
    session.expect_text(f"Left out: {column}")
    expect(menu).to_have_value(column)

    session.navigate_to("Rules")
    session.page.get_by_role("radio", name="Rows behind a rule").click()
    rule = (menu := session.page.get_by_role("combobox", name="Rule", exact=True)).input_value()
    session.page.get_by_role("radio", name="trivial").click()
    session.wait_until_idle()
    expect(session.page.get_by_role("radio", name="trivial")).to_be_checked()
    expect(menu).to_have_value(rule)


def test_selection_skips_the_groups_that_the_legend_hides(session):
    session.open_page("Reduce")
    session.click_button("Iris")
    plot = session.wait_for_chart()
    plot.locator(".legendtoggle").first.click()
    session.page.wait_for_function(
        "plot => plot.data.some(trace => trace.visible === 'legendonly')", arg=plot.element_handle()
    )
    plot.press("Enter")
    session.expect_text("100 rows selected")


def test_typed_labels_survive_tab_and_reach_the_download(session, tmp_path):
    session.open_page("Label")
    session.click_button("Machines (synthetic)")
    menus = session.page.get_by_role("combobox", name="Row ")
    for index, label in enumerate(["left by tab", "left by click"]):
        menus.nth(index).click()
        session.page.keyboard.type(label)
        session.page.get_by_role("option", name=label).wait_for()
        if index:
            session.page.locator("h1").click()
        else:
            session.page.keyboard.press("Tab")
            session.page.keyboard.press("Escape")
        session.expect_text(f"Spread {index + 1} new label")
        session.wait_until_idle()
    given = pd.read_csv(session.download_file("Download labels", tmp_path))["given_label"].dropna()
    assert (len(given), {"left by tab", "left by click"} <= set(given)) == (14, True)


def test_settings_change_neither_the_rows_nor_other_controls(session, tmp_path):
    session.open_page("Prepare")
    session.click_button("Orders (synthetic)")
    session.expect_text("rows are compared")
    session.select_option("Scaling", "Robust")
    session.navigate_to("Cluster")
    session.expect_text(f"in {len(coterie.cluster(ORDERS, 'kmeans', reshape='auto').labels):,} rows")
    file_names = {session.download_file("Download labels", tmp_path).name}
    session.page.get_by_text("Join back to the file's rows").click()
    session.wait_until_idle()
    assert len({*file_names, session.download_file("Download labels", tmp_path).name}) == 2

    session.navigate_to("Rules")
    session.move_slider("Least confidence", 3)
    confidence = session.page.get_by_role("slider", name="Least confidence").get_attribute("aria-valuetext")
    session.page.get_by_text("Change", exact=True).click()
    session.select_option("Leave out items", coterie.rules(ORDERS).baskets.names[0])
    session.page.keyboard.press("Escape")
    session.expect_text("Back to the suggested thresholds")
    expect(session.page.get_by_role("slider", name="Least confidence")).to_have_attribute(
        "aria-valuetext", confidence
    )
