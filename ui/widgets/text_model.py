"""Asking before a language model is downloaded, and choosing another."""

import streamlit as st

from coterie.api.topics.builder import choose_model, find_absent_model
from coterie.api.topics.parameters import MODEL
from coterie.features.embedding.model_store import NO_MODEL
from coterie.messages import InputError
from ui.context import Page
from ui.widgets.text import escape_markdown


def show_model_offer(page: Page) -> None:
    """Offer to download the model that the project's topics would use, if it is not on this machine."""
    if not (name := find_absent_model(page.workspace)):
        return
    with st.container(border=True):
        st.markdown(
            f":material/lightbulb: Topics are better with the language model {escape_markdown(name)}. It is "
            "downloaded once from the Hugging Face hub, and runs here: no text leaves this machine."
        )
        with st.container(horizontal=True):
            is_accepted = st.button("Download the model", type="primary")
            is_declined = st.button("Go by words alone")
        if is_accepted or is_declined:
            _choose_model(page, name if is_accepted else NO_MODEL)


def show_model_form(page: Page) -> None:
    with st.form("model", border=False):
        name = st.text_input(MODEL.label, help=f'A name on the Hugging Face hub, or "{NO_MODEL}" for none.')
        if st.form_submit_button("Download and use") and name.strip():
            _choose_model(page, name.strip())


def _choose_model(page: Page, name: str) -> None:
    slot = st.empty()

    def show_progress(fraction: float) -> None:
        slot.progress(min(1.0, fraction), "Downloading…")

    show_progress(0)
    try:
        choose_model(page.workspace, name, show_progress)
    except InputError as error:
        slot.error(escape_markdown(error))
        return
    st.rerun()
