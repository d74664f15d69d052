"""The parts of the Recommend page: one list of recommendations, and each method's score."""

import streamlit as st

from coterie.api.recommendations.result import Recommendations
from coterie.messages import format_count, format_list
from coterie.methods.recommendation.base import get_recommenders
from coterie.plotting.rules import plot_recommender_scores
from ui.context import Page
from ui.widgets.baskets import show_item_menu, show_item_picker
from ui.widgets.bound import Binding
from ui.widgets.chart import show_chart
from ui.widgets.progress import poll_result
from ui.widgets.text import escape_markdown

FOR_USER, FOR_BASKET, SIMILAR_ITEMS = QUERIES = ("For a user", "For a basket", "Similar items")


def show_recommendations(page: Page, result: Recommendations) -> None:
    view, names = page.view.recommend, result.baskets.names
    query = Binding(view, "view", FOR_USER).show_segments("Show", QUERIES, label_visibility="collapsed")
    if query == FOR_USER:
        user = show_item_menu(result.noun.capitalize(), result.users, view, "user", result.users[0])
        history = list(map(str, result.list_history(user)))
        st.caption(escape_markdown(f"Had {format_count(len(history), 'item')}: {format_list(history, 8)}."))
        items = result.for_user(user)
    elif query == FOR_BASKET:
        view["basket"] = [name for name in view.get("basket", []) if name in result.baskets.index_by_name]
        items = result.for_basket(show_item_picker("In the basket", names, Binding(view, "basket")))
        st.caption("An empty basket, like a new user, gets popular items.")
    else:
        items = result.similar(show_item_menu("Item", names, view, "item", names[0]))
    lines = [
        f"1. **{escape_markdown(row.item)}** :gray[{escape_markdown(row.reason)}]"
        for row in items.itertuples()
    ]
    st.markdown("\n".join(lines) or "There is nothing left to offer.")


def show_scores(page: Page, result: Recommendations) -> None:
    scores = poll_result(page, "recommenders", result, Recommendations.compare, "Scoring each method")
    if scores is not None:
        titles = [get_recommenders()[name].title for name in scores["method"]]
        caption = "Longer is better; 1 would put every hidden item first."
        show_chart(
            plot_recommender_scores(scores, titles, result.method),
            "scores",
            caption,
            "Finding hidden items",
            220,
        )
        st.markdown(escape_markdown(result.verdict))
