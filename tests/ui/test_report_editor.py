from coterie.api.report.builder import order_sections
from coterie.api.report.pinned import STALE_TEXT
from coterie.project import Project
from tests.api.test_report import ParsedPage
from tests.ui.test_pages import ANALYSIS_PAGES, find_widget, visit_page


def read_preview(app):
    return ParsedPage(app.get("iframe")[0].proto.srcdoc)


def test_a_new_section_follows_its_default_predecessor():
    assert order_sections(["a", "b", "c", "d"], ["d", "gone", "b", "a"]) == ["d", "b", "c", "a"]


def test_choices_and_pins_are_kept_in_the_project(open_app, finish_jobs):
    app, session = open_app("iris", ANALYSIS_PAGES["anomalies"])
    for _ in range(2):
        app.session_state["menu scores"] = True
        next((button.click() for button in app.button if button.label == "Pin to the report"), app).run()
    session.project.analyses["clusters"].shared["method"] = "kmeans"
    finish_jobs(visit_page(app, ANALYSIS_PAGES["report"]))
    find_widget(app.text_input, "Title").set_value("Flowers").run()
    find_widget(app.toggle, "The map").set_value(False).run()
    app.button("move up pin-scores").click().run()
    find_widget(app.text_input, "Display name").set_value("Sepal size").run()
    page = read_preview(app)
    assert "map" not in page.sections
    assert page.sections[-3] == "pin-scores"
    assert "Flowers" in page.text and "Sepal size" in page.text and STALE_TEXT not in page.text

    project = Project.from_json(session.project.to_json(), session.project.sources)
    project.analyses["anomalies"].shared["top"] = 9
    session.start_project(project)
    reopened = read_preview(finish_jobs(app.run()))
    assert reopened.sections == page.sections
    assert "Flowers" in reopened.text and STALE_TEXT in reopened.text
