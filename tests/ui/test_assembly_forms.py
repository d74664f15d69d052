import numpy as np

from coterie.tables.source import Source


def get_widget(widgets, label):
    return next(widget for widget in widgets if widget.label.replace("\\", "").startswith(label))


def open_steps_tab(open_app):
    app, session = open_app("orders", "pages/1_Data.py")
    session.project.add_source(Source.from_bytes("costs.csv", b"product,cost\nMilk,0.5\nbeer,2\nbeer,4\n"))

    def rerun_tab():
        # AppTest does not send the open tab back.
        app.session_state["data tab"] = "Combine and compute"
        return app.run()

    return app, session, rerun_tab


def test_join_and_formula_are_previewed_then_applied(open_app):
    app, session, rerun_tab = open_steps_tab(open_app)
    session.view.reshape_form["method"] = "join"
    session.view.reshape_drafts["join"] = {"left_on": ["Item"], "right_on": ["product"]}
    rerun_tab()
    assert get_widget(app.button, "Join").label and app.button("apply join").disabled
    get_widget(app.toggle, "In ").set_value(True)
    get_widget(app.selectbox, "Where a key repeats").set_value("mean")
    rerun_tab()
    assert session.project.table.kind == "read"
    app.button("apply join").click()
    rerun_tab()

    session.view.reshape_form["method"] = "formula"
    rerun_tab()
    get_widget(app.text_input, "Formula").set_value("Quantity * cots")
    assert "no column" in rerun_tab().warning[0].value
    get_widget(app.text_input, "Formula").set_value("Quantity * cost")
    preview = rerun_tab().dataframe[0].value
    np.testing.assert_array_equal(preview["Quantity * cost"][:2], [1, 3])
    get_widget(app.button, "Add the column").click()
    rerun_tab()
    assert [step.settings.get("how") for step in session.project.table.lineage] == [None, "join", "formula"]


def test_many_columns_get_a_role_at_once(open_app):
    app, session = open_app("orders", "pages/1_Data.py")
    session.view.bulk_roles.update(picked=["Date"], patterns="*id, Aisle:Quantity")
    app.session_state["bulk roles"] = True
    get_widget(app.run().button, "Set the role").click()
    app.session_state["bulk roles"] = True
    app.run()
    expected = ["Date", "Order ID", "Customer ID", "Aisle", "Unit price", "Quantity"]
    assert session.project.table.settings["roles"] == dict.fromkeys(expected, "ignored")
