"""Offers and messages that lead a user on, where a page cannot simply show its result."""

from coterie.api.registry import get_specs
from tests.ui.widgets import find_widget
from ui.navigation import APPLY_PAGE


def get_script(analysis):
    return get_specs()[analysis].page.script


def read_text(app):
    elements = (*app.markdown, *app.caption, *app.info, *app.success, *app.warning, *app.error)
    return " ".join(element.value for element in elements).replace("\\", "")


def test_ordinary_table_needs_confirmation_as_series(open_app):
    app, _ = open_app("iris", get_script("series"))
    assert "does not look like time series" in read_text(app)
    find_widget(app.button, "Take its number columns as steps").click().run()
    assert "150 series of 4 steps" in read_text(app)


def test_apply_page_offers_a_sample(open_app, finish_jobs):
    app, _ = open_app("iris", APPLY_PAGE.script)
    find_widget(app.button, "Try a sample").click().run()
    assert "Still fits" in read_text(finish_jobs(app))


def test_search_for_an_excluded_row_gives_a_message(open_app, finish_jobs):
    app, _ = open_app("payments", get_script("anomalies"))
    next(button for button in app.button if button.label.endswith("rows out of the clustering")).click().run()
    app.switch_page(get_script("map")).run()
    find_widget(app.text_input, "Find rows similar to").set_value("1875").run()
    alerts = [alert.value for alert in (*app.info, *app.warning, *app.error)]
    assert any("left out" in alert for alert in alerts)
    assert "Variance by component" in read_text(finish_jobs(app))


def test_free_text_is_clustered_on_request(open_app, finish_jobs):
    app, session = open_app("reviews", get_script("clusters"))
    find_widget(app.toggle, "Use free text").set_value(True).run()
    assert "Review mentions “battery”" in read_text(finish_jobs(app))
    exported = session.executor.open_workspace(session.project, "suggested").get_result("clusters").to_frame()
    is_about_power = exported["Review"].str.contains("battery|charge", case=False, na=False)
    purity = is_about_power.groupby(exported["cluster"]).transform("mean")
    assert purity[is_about_power].mean() > 0.9
    assert is_about_power[exported["cluster_name"].str.contains("battery", case=False)].mean() > 0.9
    # Whichever slider the winner has.
    slider = app.slider[0] if app.slider else app.select_slider[0]
    slider.set_value(slider.max if app.slider else float(slider.options[-1])).run()
    find_widget(app.button, "Back to the automatic choice").click().run()
    assert "Chosen from" in read_text(app)
