"""A real server and a real Chromium. Without a browser these tests are skipped, except in CI."""

import os

import pytest

from benchmarks.browser import BrowserSession, find_chromium, launch_chromium, start_server

# Without a GPU, animations and emulated compositing take a third of the browser's time. A page also closes
# before optimised JavaScript would repay its compiling.
LOW_CPU_FLAGS = ["--disable-gpu-compositing", "--force-prefers-reduced-motion", "--js-flags=--no-opt"]


@pytest.fixture(scope="session")
def browser():
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Install Chromium, or set COTERIE_CHROMIUM.")
    with launch_chromium(*LOW_CPU_FLAGS) as launched:
        yield launched


@pytest.fixture(scope="session")
def app(browser):
    with start_server() as running:
        yield running


@pytest.fixture
def open_session(browser, app):
    """A factory of browser sessions.

    None of them may show an exception, or send a request to another origin.
    """
    sessions = []

    def create_session(url=app.url):
        sessions.append(BrowserSession(browser, url))
        return sessions[-1]

    yield create_session
    for session in sessions:
        faults = (
            session.page.get_by_test_id("stException").count()
            + session.page.get_by_text("fault of its own").count()
        )
        session.page.context.close()
        assert (faults, session.script_errors, session.foreign_requests) == (0, [], [])


@pytest.fixture
def session(open_session):
    return open_session()
