from playwright.sync_api import expect

HOSTILE = "![x](http://127.0.0.1:9/x.png)"


def test_change_roles_reread_and_resolve_an_ambiguity(session, tmp_path):
    shops, orders = tmp_path / "shops.csv", tmp_path / "orders.csv"
    rows = [
        f"{index * 7 % 23}.5;{-999 if index == 3 else index * 3 % 17};{'abc'[index % 3]}"
        for index in range(30)
    ]
    shops.write_text("\n".join([f"size;{HOSTILE};species", *rows]))
    orders.write_text("day,amount\n03/04/2020,5\n05/06/2020,9\n")

    session.open_page("Data")
    session.load_file(shops)
    session.expect_text("-999 is taken to mean missing")
    session.wait_for_chart("distribution")
    session.click_button("Use as the known label")
    session.select_option("Role", "date")
    session.expect_text("holds no dates")
    session.select_option("Role", "ignored")
    session.expect_text("In use: 1 number. Left out: size. Known label: species.")

    session.select_tab("Gaps")
    session.wait_for_chart("gaps")
    session.select_tab("How it was read")
    sentinel_input = session.page.get_by_role("textbox", name="Numbers that mean missing")
    sentinel_input.fill("none")
    sentinel_input.press("Enter")
    expect(session.page.get_by_text("is taken to mean missing")).to_have_count(0)
    session.page.reload()
    session.expect_text("Left out: size. Known label: species.")

    session.click_button("Load another table")
    session.upload_file(orders)
    session.expect_text("could have the day or the month first")
    session.expect_text("30 rows")
    session.click_button("Month first")
    session.expect_text("Dates from 2020-03-04 to 2020-05-06")
