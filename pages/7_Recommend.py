"""See what to offer a user or a basket next, and how well each model does on held-out items."""

import streamlit as st

from coterie.api.recommendations.builder import get_basket_input, has_ratings
from coterie.methods.recommendation.base import RATING_PARAMS, TOP, get_recommenders
from ui.page import open_page
from ui.views.recommend import show_recommendations, show_scores
from ui.widgets.baskets import show_basket_form
from ui.widgets.controls import show_control, show_method_menu, show_more_options
from ui.widgets.download import show_table_download
from ui.widgets.progress import ProgressBar
from ui.widgets.saving import show_save_expander
from ui.widgets.text import escape_markdown, show_notices

PURPOSE = "Learn from purchases or ratings what to offer each customer next."

with open_page("Recommend", PURPOSE, "Orders (synthetic)", analysis="recommend") as page:
    headline = st.container()
    baskets, stored = get_basket_input(page.workspace), page.get_settings("recommend")
    show_basket_form(baskets, page.view.recommend)
    progress = ProgressBar(page)
    result = progress.workspace.get_result("recommend")
    side, main, scores = st.columns([2, 5, 3], gap="medium")

    with side:
        method = show_method_menu(get_recommenders(), stored.shared, "ease")
        show_control(TOP, stored.shared)
        if has_ratings(baskets):
            show_control(RATING_PARAMS[1], stored.shared)
        show_more_options(method.params, stored.by_method[method.id])

    notices = result.notices
    progress.clear()
    headline.markdown(f"**{escape_markdown(result.summary)}**")

    with main:
        show_recommendations(page, result)
    with side:
        show_table_download(page, "Download all lists", "recommendations", result.build_export)
        show_save_expander(page, "recommend")
    with scores:
        show_scores(page, result)
    show_notices(notices)
