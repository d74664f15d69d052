"""Find the topics in free text, and see how they rise and fall."""

import streamlit as st

from coterie.api.topics.parameters import LEVEL
from coterie.methods.topics.communities import TopicCommunities, get_topic_methods
from ui.navigation import show_report_link
from ui.page import open_page
from ui.views import topics
from ui.views.cluster import outcomes
from ui.widgets.bound import Binding
from ui.widgets.chart import show_diagnostic
from ui.widgets.controls import show_method_menu, show_sliders
from ui.widgets.download import show_row_download
from ui.widgets.progress import ProgressBar
from ui.widgets.saving import show_save_expander
from ui.widgets.text import escape_markdown, show_notices
from ui.widgets.text_model import show_model_offer

PURPOSE = "Find the topics in headlines, tickets or reviews, and see how they rise and fall."

with open_page("Topics", PURPOSE, "Reviews (synthetic)", analysis="topics") as page:
    with st.container():
        show_model_offer(page)
    headline = st.container()
    progress = ProgressBar(page)
    side, main = st.columns([1, 3], gap="medium")

    with side:
        stored = page.get_settings("topics")
        topics.show_text_menu(page)
        method = show_method_menu(get_topic_methods(), stored.shared, TopicCommunities.id)
        slider_slot = st.container()
        Binding(stored.shared, LEVEL.name, LEVEL.default).show_segments(
            LEVEL.label, LEVEL.choices, str.capitalize, help=LEVEL.help
        )
        topics.show_topic_options(page)

    result = progress.workspace.get_result("topics")
    result.names  # noqa: B018 (this runs the analysis)
    progress.clear()

    headline.markdown(f"**{escape_markdown(result.summary)}** {escape_markdown(result.why)}")
    with slider_slot:
        show_sliders(method.params, result.ranges, result.settings, stored.by_method[method.id])
    with side:
        show_row_download(
            page, result, "Download topics", "topics", lambda: page.workspace.get_result("topics")
        )
        show_save_expander(page, "topics")
        show_report_link()

    views = {
        "What is in each": topics.show_topic_cards,
        "Map": topics.show_topic_map,
        "Search": topics.show_search,
        "Against other columns": outcomes.show_outcomes,
        "Compare two": outcomes.show_contrast,
    }
    show_leading_view = topics.show_trends if result.date_column else views.pop("Map")
    with st.container():
        topics.show_outcome_finding(page, result)
    *tabs, diagnostics = st.tabs([*views, "Choosing the setting"], key="topic tab", on_change="rerun")
    for tab, show_view in zip(tabs, views.values(), strict=True):
        if tab.open:
            with tab:
                show_view(page, result)
    if diagnostics.open:
        with diagnostics:
            for index, diagnostic in enumerate(result.diagnostics):
                show_diagnostic(diagnostic, f"diagnostic {index}")
    # It comes last, so that the cards do not queue behind the map's fit.
    with main:
        show_leading_view(page, result)
    show_notices(result.notices)
