def test_level_is_one_click_away_and_exports_with_the_others(open_app):
    app, session = open_app("wine", "pages/3_Cluster.py")
    next(control for control in app.segmented_control if control.label == "Level").set_value("fine").run()
    assert any(text.value.startswith("**The fine level has") for text in app.markdown)
    next(toggle for toggle in app.toggle if toggle.label == "Export every level").set_value(True).run()
    assert session.project.analyses["clusters"].by_method["auto"] == {"level": "fine", "all_levels": True}
    assert list(app.exception) == []


def test_latent_classes_show_item_probabilities(open_app):
    app, session = open_app("wine", "pages/3_Cluster.py")
    session.project.analyses["clusters"].shared["method"] = "latent_class"
    app.session_state["cluster tab"] = "Compare columns"
    (items,) = (table.value for table in app.run().dataframe)
    assert items.iloc[:, 2:].sum().round(6).eq(items["column"].nunique()).all()
