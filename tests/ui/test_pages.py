"""The pages draw the project and nothing else."""

import pytest

from coterie import Project
from coterie.api.registry import get_specs
from tests.ui.widgets import find_widget
from ui.navigation import APPLY_PAGE, DATA_PAGE, PREPARE_PAGE

ANALYSIS_PAGES = {name: spec.page.script for name, spec in get_specs().items() if spec.page}
ALL_PAGES = ["app.py", DATA_PAGE.script, PREPARE_PAGE.script, *ANALYSIS_PAGES.values(), APPLY_PAGE.script]


def visit_page(app, page):
    app.switch_page(page).run()
    assert list(app.exception) == []
    assert not [error.value for error in app.error if "fault of its own" in error.value], page
    return app


def read_scripts(app):
    """Return the script of each analysis that the Report page offers and the table supports."""
    menu_size, scripts = len(find_widget(app.selectbox, "Analysis").options), {}
    for index in range(menu_size):
        menu = find_widget(app.selectbox, "Analysis")
        menu.select_index(index).run()
        scripts[menu.options[index]] = [code.value for code in app.code]
    return scripts


def test_pages_reuse_the_fits_of_the_home_page(open_app, inline_jobs, finish_jobs):
    app, session = open_app("customers")
    finish_jobs(app)

    def list_foreground_keys():
        return [key for key, worker in inline_jobs if worker is session.executor.worker]

    assert (home_keys := list_foreground_keys())
    for name in ("clusters", "anomalies", "rules", "report"):
        assert list(visit_page(app, ANALYSIS_PAGES[name]).error) == []
        assert list_foreground_keys() == home_keys, name
    assert len(dict(inline_jobs)) == len(inline_jobs)


@pytest.mark.parametrize("sample", ["customers", "orders", "survey"])
def test_visiting_pages_leaves_the_project_unchanged(open_app, sample):
    app, session = open_app(sample, DATA_PAGE.script)
    expected = session.project.to_json()
    for page in ALL_PAGES:
        visit_page(app, page)
        assert session.project.to_json() == expected, page


def test_dashboard_is_rebuilt_from_the_project_json(open_app, finish_jobs):
    app, session = open_app("customers", ANALYSIS_PAGES["clusters"])
    find_widget(app.selectbox, "Method").select("kmeans").run()
    find_widget(app.slider, "Number of clusters (k)").set_value(5).run()
    visit_page(app, ANALYSIS_PAGES["anomalies"])
    find_widget(app.button, "Confirm").click().run()
    expected = read_scripts(finish_jobs(visit_page(app, ANALYSIS_PAGES["report"])))
    assert "k=5" in expected["Clusters"][0]
    assert "confirmed" in expected["Anomalies"][0]

    new_app, new_session = open_app("customers", DATA_PAGE.script)
    new_session.start_project(Project.from_json(session.project.to_json(), new_session.project.sources))
    assert read_scripts(finish_jobs(visit_page(new_app, ANALYSIS_PAGES["report"]))) == expected
    assert (
        find_widget(visit_page(new_app, ANALYSIS_PAGES["clusters"]).slider, "Number of clusters (k)").value
        == 5
    )
