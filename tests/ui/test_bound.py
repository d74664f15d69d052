from streamlit.testing.v1 import AppTest


def draw_page():
    import streamlit as st

    from ui.widgets.bound import Binding, register_page

    register_page("page")
    store = st.session_state.setdefault("store", {"exact": 7})
    Binding(store, "method", "b").show_menu("Method", "abc")
    Binding(store, "within").show_menu("Within", "xy", placeholder="Everything")
    if not st.session_state.get("hidden"):
        Binding(store, "exact").show_number_input("Exact", 0, 9)
        Binding(store, "k", on_change=lambda: store.update(moved=True)).show_slider("k", range(1, 9), 4)


def test_rerun_sends_no_value_that_could_overwrite_a_pending_change():
    app = AppTest.from_function(draw_page).run().run()
    assert [(menu.value, menu.proto.set_value) for menu in app.selectbox] == [("b", False), (None, False)]
    app.selectbox[0].select("c").run()
    assert (app.session_state["store"]["method"], app.selectbox[0].proto.set_value) == ("c", False)


def test_stored_value_is_shown_and_an_invalid_one_falls_back_to_the_default():
    app = AppTest.from_function(draw_page).run()
    app.session_state["store"].update(method="a", within="y")
    assert [menu.value for menu in app.run().selectbox] == ["a", "y"]
    app.session_state["store"].update(method="invalid", within="invalid")
    assert [menu.value for menu in app.run().selectbox] == ["b", None]


def test_stale_state_of_a_removed_widget_is_ignored():
    app = AppTest.from_function(draw_page).run()
    stale_states = app._tree.get_widget_states()
    app.session_state["hidden"] = True
    app.run()._run(stale_states)
    assert app.session_state["store"] == {"exact": 7}


def test_number_input_keeps_its_value_while_hidden_and_can_be_cleared():
    app = AppTest.from_function(draw_page).run()
    assert app.number_input[0].value == 7
    app.number_input[0].set_value(3).run()
    for hidden in (True, False):
        app.session_state["hidden"] = hidden
        app.run()
    assert app.number_input[0].value == 3
    app.number_input[0].set_value(None).run()
    assert "exact" not in app.session_state["store"]
