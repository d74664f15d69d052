"""The parts of the Topics page."""

import streamlit as st

from coterie.api.clusters.figures import build_colouring
from coterie.api.clusters.outcome_findings import describe_outcome
from coterie.api.topics.builder import get_text_columns
from coterie.api.topics.figures import build_topic_map, draw_shares, list_charted_topics
from coterie.api.topics.parameters import DATE, PERIOD, STOP_WORDS, TEXT
from coterie.api.topics.result import Topics
from coterie.io.writers.export_table import build_export_table
from coterie.messages import format_count
from ui.context import Page
from ui.views.cluster.descriptions import show_cards
from ui.widgets.bound import Binding
from ui.widgets.chart import show_chart
from ui.widgets.controls import show_control, show_table_control
from ui.widgets.download import show_table_download
from ui.widgets.map import show_map
from ui.widgets.progress import poll_result
from ui.widgets.rows import show_rows
from ui.widgets.text import escape_markdown
from ui.widgets.text_model import show_model_form

MAX_SENTENCES, MAX_SUBTOPICS, MAX_MATCHES = 6, 12, 50


def show_text_menu(page: Page) -> None:
    stored = page.get_settings("topics").input
    show_table_control(TEXT, page.table, stored, {TEXT.name: get_text_columns(page.workspace)})


def show_topic_options(page: Page) -> None:
    expander = st.expander("More options", key="more options", on_change="rerun")
    if not expander.open:
        return
    store = page.get_settings("topics").shared
    with expander:
        Binding(store, STOP_WORDS.name).show_multiselect(
            STOP_WORDS.label, store.get(STOP_WORDS.name, ()), accept_new_options=True, placeholder="Type one"
        )
        if dates := page.table.get_described_columns("date"):
            Binding(store, DATE.name).show_menu(DATE.label, dates, help=DATE.help)
            show_control(PERIOD, store)
        show_model_form(page)


def show_outcome_finding(page: Page, result: Topics) -> None:
    if finding := poll_result(page, "outcome", result, describe_outcome, "Comparing", result.names, False):
        st.markdown(f"**{escape_markdown(finding.headline)}** {escape_markdown(finding.detail)}")


def show_trends(page: Page, result: Topics) -> None:
    chart_slot, sentences = st.container(), result.trends["sentence"].tolist()
    lines = [f"- {escape_markdown(sentence)}" for sentence in sentences]
    st.markdown("\n".join(lines[:MAX_SENTENCES]) or "No topic's share changed by more than chance explains.")
    if lines[MAX_SENTENCES:]:
        st.expander(format_count(len(lines) - MAX_SENTENCES, "smaller change")).markdown(
            "\n".join(lines[MAX_SENTENCES:])
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        picked = st.multiselect(
            "Topics to chart",
            range(result.k),
            format_func=result.names.__getitem__,
            placeholder="Those that changed most" if sentences else "The largest",
            key=f"charted {result.fingerprint[:12]}",
        )
        show_table_download(
            page,
            "Download shares",
            "shares",
            lambda: build_export_table(result.over_time().reset_index(allow_duplicates=True)),
            is_primary=False,
        )
    with chart_slot:
        caption = f"Each topic's share of the texts, by {result.date_column}."
        show_chart(draw_shares(result, picked or list_charted_topics(result)), "shares", caption, height=340)


def show_topic_map(page: Page, result: Topics) -> None:
    view = build_topic_map(result)
    if poll_result(page, "topic map", view, lambda view: view.map, "Drawing the map") is not None:
        show_map(page, view, build_colouring(result))


def show_topic_cards(page: Page, result: Topics) -> None:
    def show_subtopics(topic: int) -> None:
        expander = st.expander("Finer topics", key=f"subtopics {topic}", on_change="rerun")
        if expander.open:
            finer = result.subtopics.query("parent == @topic").head(MAX_SUBTOPICS)
            lines = [f"- {escape_markdown(row['name'])} ({row['size']:,})" for _, row in finer.iterrows()]
            expander.markdown("\n".join(lines))

    has_subtopics = result.level != "fine" and not result._plan.manual_edits
    show_cards(page, result, show_subtopics if has_subtopics else None)


def show_search(page: Page, result: Topics) -> None:
    query = Binding(page.view.topics, "query").show_text_input(
        "Search by meaning", placeholder="A few words, or a whole text"
    )
    if not query.strip():
        return
    rows, similarity = result._find_matches(query, MAX_MATCHES)
    if not len(rows):
        st.caption("None of these words is known.")
        return
    topics = [result.names[topic] for topic in result.labels[rows]]
    show_rows(result.table, rows, {"Similarity": similarity.round(2), "Topic": topics})
