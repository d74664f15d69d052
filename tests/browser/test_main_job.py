import base64
import http.client
import io
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import psutil
import pytest
from PIL import Image
from playwright.sync_api import expect
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import coterie
from benchmarks.browser import start_server

VALUES, TRUTH = make_blobs(300, centers=[[0, 0, 0], [9, 0, 3], [0, 9, 6], [9, 9, 0]], random_state=0)
X_RANGE = "plot => plot._fullLayout.xaxis.range"
EYE = "plot => Object.values(plot._fullLayout.scene._scene.getCamera().eye)"


@pytest.fixture
def shops(tmp_path):
    table = pd.DataFrame(VALUES.round(3), columns=["sales", "staff", "rent"])
    table.insert(0, "shop_id", [f"{number:04}" for number in range(300)])
    table.to_csv(tmp_path / "shops.csv", index=False)
    return tmp_path / "shops.csv"


def open_clusters(session, path, method="k-means"):
    session.open_page("Cluster")
    session.load_file(path)
    session.select_option("Method", method)
    session.expect_text(f"{method} finds")
    return session.wait_for_chart()


def compute_pixel(plot, x, y):
    box = plot.locator(".nsewdrag").bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def zoom_plot(session, plot, low, high):
    session.page.mouse.move(*compute_pixel(plot, low, low))
    session.page.mouse.down()
    session.page.mouse.move(*compute_pixel(plot, high, high), steps=4)
    session.page.mouse.up()
    session.wait_until_idle()


def test_upload_move_k_and_eps_and_download(session, shops, tmp_path):
    plot = open_clusters(session, shops)
    session.expect_text("finds 4 clusters")
    with session.page.expect_download() as download:
        session.click_button("Download labels")
    first = pd.read_csv(download.value.path(), dtype=str)
    assert first.iloc[:, :4].equals(pd.read_csv(shops, dtype=str))
    assert adjusted_rand_score(TRUTH, first["cluster"]) == 1

    expect(plot.locator("#scene canvas")).to_have_count(1)
    session.select_option("Map", "PCA")
    expect(plot.locator(".xtitle")).to_contain_text("of variance")
    zoom_plot(session, plot, 0.1, 0.6)
    zoomed = plot.evaluate(X_RANGE)
    session.move_slider("Number of clusters", 1)
    expect(plot.locator(".legendtext")).to_have_count(5)
    assert plot.evaluate(X_RANGE) == zoomed
    labels = pd.read_csv(session.download_file("Download labels", tmp_path))["cluster"]
    assert labels.tolist() == coterie.cluster(shops, "kmeans", k=5).labels.tolist()
    # A file that was built survives the reruns since.
    assert session.page.request.get(download.value.url).text().startswith("shop_id,")

    expect(session.page.get_by_text("Checking whether")).to_have_count(0)
    session.select_option("Method", "DBSCAN")
    session.expect_text("DBSCAN finds 4 clusters")
    for _ in range(5):
        session.page.get_by_role("slider", name="eps").press("PageDown")
        session.wait_until_idle()
        if "noise" in session.page.get_by_text("DBSCAN finds").inner_text():
            break
    session.expect_text("as noise")
    eps = float(session.page.get_by_role("slider", name="eps").get_attribute("aria-valuetext"))
    labels = pd.read_csv(session.download_file("Download labels", tmp_path))["cluster"]
    result = coterie.cluster(shops, "dbscan", eps=eps)
    assert labels.tolist() == result.labels.tolist()
    reference = DBSCAN(eps, min_samples=result.settings["min_samples"]).fit_predict(result._features.values)
    assert ((labels < 0) == (reference < 0)).all()


def test_slider_preserves_the_3d_camera(session, shops):
    plot = open_clusters(session, shops)
    session.select_option("Map", "PCA")
    expect(plot.locator(".xtitle")).to_contain_text("of variance")
    session.page.get_by_role("radio", name="3D").click()
    plot.locator("#scene canvas").wait_for()
    mouse = session.page.mouse

    def drag_mouse(x):
        mouse.down()
        mouse.move(x, 430, steps=5)
        mouse.up()

    outside_x = session.page.viewport_size["width"] - 10
    moves = [lambda: mouse.wheel(0, 300), lambda: drag_mouse(1100), lambda: drag_mouse(outside_x)]
    for clusters, move in enumerate(moves, start=5):
        session.wait_until_idle()
        before = pytest.approx(plot.evaluate(EYE), abs=0.05)
        # Plotly scales a move by the time since its last frame, so one may come to nothing.
        for _ in range(10):
            plot.hover()
            move()
            session.wait_for_paint()
            if (moved := plot.evaluate(EYE)) != before:
                break
        assert moved != before
        session.move_slider("Number of clusters", 1)
        expect(plot.locator(".legendtext")).to_have_count(clusters)
        assert plot.evaluate(EYE) == pytest.approx(moved, abs=0.001)


def test_project_survives_a_refresh_and_is_not_shared_by_url(open_session, shops, tmp_path):
    session = open_session()
    plot = open_clusters(session, shops)
    session.move_slider("Number of clusters", 3)
    expect(plot.locator(".legendtext")).to_have_count(7)

    session.navigate_to("Home")
    for content, cause in [(b"", "empty"), (b"a,b\n1,2\n", "row"), (b"a,b\n1,2\n1,2\n", "varies")]:
        (tmp_path / "bad.csv").write_bytes(content)
        session.upload_file(tmp_path / "bad.csv")
        expect(session.page.get_by_test_id("stAlert").first).to_contain_text(cause)
        session.wait_until_idle()
    session.navigate_to("Cluster")
    session.page.reload()
    session.expect_text("k-means finds 7 clusters in 300 rows")

    assert not [cookie for cookie in session.page.context.cookies() if "coterie" in cookie["name"]]
    other_browser = open_session()
    other_browser.page.goto(session.page.url)
    other_browser.expect_text("try a sample")
    expect(other_browser.page.locator("body")).not_to_contain_text("shops.csv")


def test_large_map_is_rasterised_and_redrawn_on_zoom(session, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).random((150_000, 2)).round(5), columns=["east", "north"])
    table.to_csv(tmp_path / "long.csv", index_label="plot_id")
    plot = open_clusters(session, tmp_path / "long.csv")
    image = plot.evaluate("plot => plot.layout.images[0]")
    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(image["source"].split(",")[1]))))
    assert len(np.unique(pixels[pixels[..., 3] > 0][:, :3], axis=0)) == plot.locator(".legendtext").count()

    session.page.mouse.move(*compute_pixel(plot, 0.5, 0.5))
    tooltip = session.page.locator(".st-key-map .coterie-tip")
    expect(tooltip).to_contain_text("plot_id")
    fields = dict(line.split(": ") for line in tooltip.inner_text().splitlines() if ": " in line)
    assert float(fields["east"]) == table["east"][int(fields["plot_id"])]

    zoom_plot(session, plot, 0.2, 0.8)
    session.page.wait_for_function(
        "([plot, width]) => plot.layout.images[0].sizex < 0.7 * width",
        arg=[plot.element_handle(), image["sizex"]],
    )
    zoom_plot(session, plot, 0.45, 0.55)
    expect(plot.locator(".imagelayer image")).to_have_count(0)


def test_cold_server_serves_a_deep_link_and_recovers_from_a_worker_crash(open_session, tmp_path):
    values = np.random.default_rng(0).normal(size=(40_000, 10))
    pd.DataFrame(values).add_prefix("x").to_csv(tmp_path / "slow.csv", index=False)
    with start_server() as cold_server:
        session = open_session(cold_server.url)
        open_clusters(session, tmp_path / "slow.csv")
        session.click_option("Method", "Hierarchical")
        session.click_button("Cancel")
        session.page.get_by_role("button", name="Start again").click()
        session.page.get_by_role("button", name="Cancel").wait_for()
        for child in cold_server.process.children():
            if "tracker" not in " ".join(child.cmdline()):
                child.kill()
        session.expect_text("stopped unexpectedly")
        session.click_button("Try again")
        session.expect_text("Hierarchical finds")
        session.page.goto("about:blank")


def test_the_server_is_on_loopback_and_checks_the_host(app):
    sockets = app.process.net_connections()
    assert {entry.laddr.ip for entry in sockets if entry.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    handshake = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    handshake["Sec-WebSocket-Key"] = base64.b64encode(bytes(16)).decode()
    for host, status in [("localhost", 101), ("elsewhere.invalid", 403)]:
        connection = http.client.HTTPConnection(urlsplit(app.url).netloc)
        connection.request("GET", "/_stcore/stream", headers=handshake | {"Host": host})
        assert connection.getresponse().status == status
        connection.close()
