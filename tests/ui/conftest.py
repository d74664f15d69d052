import pytest
from streamlit.testing.v1 import AppTest

from ui.server import ROOT_DIRECTORY


@pytest.fixture
def open_app(inline_jobs, monkeypatch):
    """A function from a sample's name and a page to a new browser's app, and its session."""

    def open_sample(sample, page="app.py"):
        monkeypatch.setenv("COTERIE_FILE", str(ROOT_DIRECTORY / "datasets" / f"{sample}.csv"))
        app = AppTest.from_file(ROOT_DIRECTORY / "app.py", default_timeout=120).switch_page(page).run()
        return app, app.session_state["session"]

    return open_sample
