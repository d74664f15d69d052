"""See what goes with what, as sentences, with sliders that filter one search."""

from functools import partial

import streamlit as st

from coterie.api.rules.builder import build_search, get_basket_input, reset_thresholds
from ui.page import open_page
from ui.views.rules import controls
from ui.views.rules.results import show_rules
from ui.widgets.baskets import show_basket_form
from ui.widgets.download import show_table_download
from ui.widgets.progress import ProgressBar
from ui.widgets.saving import show_save_expander
from ui.widgets.text import escape_markdown, show_notices

PURPOSE = "Find the items that go together in baskets, order lines or any table."

with open_page("Rules", PURPOSE, "Orders (synthetic)", analysis="rules") as page:
    headline = st.container()
    show_basket_form(
        get_basket_input(page.workspace), page.view.rules, partial(reset_thresholds, page.workspace)
    )
    progress = ProgressBar(page)
    side, main = st.columns([1, 3], gap="medium")
    with side:
        slider_slot = st.container()
        controls.show_focus_menus(page, progress.workspace)
        search = build_search(progress.workspace)
        controls.show_search_options(page, search)
    with slider_slot:
        controls.show_threshold_sliders(page, search)

    result = progress.workspace.get_result("rules")
    headline.markdown(f"**{escape_markdown(result.summary)}**")
    notices = result.notices
    for notice in notices:
        if notice.code in ("work-budget", "rule-budget"):
            headline.warning(escape_markdown(notice))
    progress.clear()

    with main:
        show_rules(page, result)
    with side:
        show_table_download(page, "Download rules", "rules", result.build_export)
        show_save_expander(page, "rules")
    show_notices(notices)
