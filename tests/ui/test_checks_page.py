def test_checks_follow_the_page_settings(open_app):
    app, session = open_app("payments", "pages/5_Anomalies.py")

    def list_texts():
        assert not app.exception
        return " ".join(element.value for element in app.markdown)

    assert "The checks list 2 of the 3,000 payments" in list_texts().replace("\\", "")
    next(menu for menu in app.selectbox if menu.label == "Amount").select("Items")
    next(group for group in app.get("button_group") if group.label == "Rank by").set_value("money").run()
    assert session.project.analyses["anomalies"].shared == {"amount": "Items", "rank_by": "money"}
    assert "The most money first" in " ".join(caption.value for caption in app.caption)
    next(toggle for toggle in app.toggle if toggle.label == "Check payments").set_value(False).run()
    assert "The checks list" not in list_texts()
