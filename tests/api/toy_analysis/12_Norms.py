"""The page of the analysis."""

import streamlit as st
from coterie.api.norms.analysis import ORDER

from ui.page import open_page
from ui.widgets.controls import show_control
from ui.widgets.saving import show_save_expander

with open_page("Norms", "Measure each row's distance from the centre.", analysis="norms") as page:
    show_control(ORDER, page.get_settings("norms").shared)
    st.markdown(page.workspace.get_result("norms").summary)
    show_save_expander(page, "norms")
