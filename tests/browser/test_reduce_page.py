import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

import coterie

PIXEL = """(plot, [x, y]) => {
  const { xaxis, yaxis } = plot._fullLayout, box = plot.getBoundingClientRect();
  return [box.left + xaxis._offset + xaxis.d2p(x), box.top + yaxis._offset + yaxis.d2p(y)];
}"""


def write_shops(directory, rows):
    """Write three well-separated kinds of shop; the second has the high sales."""
    rng = np.random.default_rng(0)
    kind = rng.integers(3, size=rows)
    values = np.array([[50, 50, 50], [80, 50, 52], [50, 80, 70]])[kind] + rng.uniform(-3, 3, (rows, 3))
    table = pd.DataFrame(values.round(3), columns=["sales", "staff", "rent"])
    table.insert(0, "shop_id", [f"S{number:06}" for number in range(rows)])
    table.to_csv(directory / "shops.csv", index=False)
    return directory / "shops.csv", table, kind


def open_reduction(session, path):
    session.open_page("Reduce")
    session.load_file(path)
    session.expect_text("Trustworthiness")
    return session.wait_for_chart()


def draw_lasso(session, plot, coordinates):
    """Draw a polygon just outside `coordinates`."""
    (left, bottom), (right, top) = coordinates.min(axis=0) - 0.05, coordinates.max(axis=0) + 0.05
    first, *rest = [
        plot.evaluate(PIXEL, corner)
        for corner in ([left, top], [right, top], [right, bottom], [left, bottom])
    ]
    session.page.mouse.move(*first)
    session.page.mouse.down()
    for corner in rest:
        session.page.mouse.move(*corner, steps=2)
    session.page.mouse.up()


@pytest.mark.parametrize("rows", [1000, 200_000])
def test_a_lasso_selects_explains_exports_and_keeps_exactly_its_rows(session, tmp_path, rows):
    path, table, kind = write_shops(tmp_path, rows)
    plot, coordinates = open_reduction(session, path), coterie.reduce(path).coordinates
    assert plot.locator(".imagelayer image").count() == (rows > 1000)
    draw_lasso(session, plot, coordinates[kind == 1])
    session.expect_text(f"{(kind == 1).sum():,} rows selected")
    session.expect_text("sales averages 80")
    selected = pd.read_csv(session.download_file("Download selection", tmp_path))
    assert selected.pop("source_row").tolist() == (np.flatnonzero(kind == 1) + 1).tolist()
    assert selected.equals(table[kind == 1].reset_index(drop=True))

    session.page.keyboard.down("Shift")
    plot.scroll_into_view_if_needed()
    draw_lasso(session, plot, coordinates[kind == 2])
    session.page.keyboard.up("Shift")
    session.expect_text(f"{(kind > 0).sum():,} rows selected")
    session.page.get_by_role("textbox", name="Name").fill("<b>Busy</b>")
    session.click_button("Keep as a group")
    expect(plot.locator(".legendtext")).to_have_text(["<b>Busy</b>", "In no group"])
    groups = pd.read_csv(session.download_file("Download groups", tmp_path))["group"]
    assert ((groups == "<b>Busy</b>") == (kind > 0)).all()


def test_find_similar_rows_download_and_share_a_slow_map(session, tmp_path):
    path, _, _ = write_shops(tmp_path, 300)
    plot, result = open_reduction(session, path), coterie.reduce(path)
    edge = int(result.coordinates[:, 0].argmax())
    session.page.mouse.click(*plot.evaluate(PIXEL, result.coordinates[edge].tolist()))
    session.expect_text(f"(S{edge:06}), then the rows most like it")
    search = session.page.get_by_role("textbox", name="Find rows similar to")
    search.fill("s000042")
    search.press("Enter")
    session.expect_text("Row 43 (S000042)")
    session.expect_text(result.similar(42)["shop_id"].iloc[0])

    plot.hover()
    assert Image.open(session.download_file("Download as PNG", tmp_path)).format == "PNG"
    assert session.download_file("Download as SVG", tmp_path).read_text("utf-8").count('class="point ') >= 300

    session.select_option("Method", "Isomap · keep distances")
    session.expect_text("Isomap puts 300 rows")
    exported = pd.read_csv(session.download_file("Coordinates", tmp_path), index_col="shop_id")
    np.testing.assert_allclose(exported.iloc[:, 3:], coterie.reduce(path, "isomap").coordinates, atol=1e-9)
    for toggle in ("Map on every page", "Input to other analyses"):
        session.page.get_by_text(toggle).click()
        session.wait_until_idle()
    session.navigate_to("Cluster")
    session.expect_text("Analyses run on a reduction (Isomap, 2 dimensions)")
    expect(session.wait_for_chart().locator(".xtitle")).to_have_text("Isomap 1")
