"""The Anomalies page on readings over time."""

from tests.ui.widgets import find_widget


def test_event_is_marked_and_the_time_axis_is_switched_off(open_app):
    app, session = open_app("store_sales", "pages/5_Anomalies.py")
    find_widget(app.button, "Confirm").click().run()
    assert not app.exception
    assert app.dataframe[0].value["Status"].tolist()[0] == "confirmed"
    find_widget(app.selectbox, "Readings over").select(" Not over time").run()
    assert session.project.analyses["anomalies"].shared == {"over_time": False}
    assert "What happened" not in app.dataframe[0].value
