"""Users' text on a page.

Every string that Streamlit would read as Markdown goes through `escape_markdown`.
"""

import re
from collections.abc import Iterable

import streamlit as st

from coterie.messages import format_count

PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit finds links, emoji codes and arrows after it removes backslashes, so these get an invisible
# joiner.
AUTOLINK_TRIGGERS = re.compile(r"(:(?=[^\s\d])|:(?=\d+:)|@|www(?=\.)|[-<](?=[->])|[<>~](?==))", re.IGNORECASE)


def escape_markdown(text: object) -> str:
    joined = AUTOLINK_TRIGGERS.sub("\\1\N{WORD JOINER}", " ".join(str(text).split()))
    return PUNCTUATION.sub(r"\\\g<0>", joined)


def show_notices(notices: Iterable[str]) -> None:
    """Show the automatic decisions in a collapsed expander."""
    if lines := [f"- {escape_markdown(notice)}" for notice in notices]:
        with st.expander(f"{format_count(len(lines), 'note')} on how this was done", icon=":material/info:"):
            st.markdown("\n".join(lines))
