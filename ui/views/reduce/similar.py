"""The rows most like the one that was clicked or searched for."""

from contextlib import suppress

import numpy as np
import streamlit as st

from coterie.api.reduction.result import Reduction
from coterie.evaluation.similar import find_rows
from coterie.messages import InputError
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.rows import format_row_name, show_rows
from ui.widgets.text import escape_markdown


def list_ringed_rows(page: Page, result: Reduction) -> list[int]:
    """Return the row in focus, followed by those most like it."""
    if (row := page.focus.get("row")) is not None:
        with suppress(InputError):
            return [row, *result.find_neighbours(row).rows]
    return []


def show_similar_rows(page: Page, result: Reduction) -> int | None:
    """Draw a search box and the rows most like the one found or clicked, and return that row."""
    focus, table = page.focus, result.table

    def clear_row() -> None:
        focus.pop("row", None)
        focus.pop("matches", None)

    def search_rows() -> None:
        clear_row()
        if matches := find_rows(table, focus.get("search", "")).tolist():
            focus.update({"matches": matches, "row": matches[0]})

    def clear_search() -> None:
        clear_row()
        focus["search"] = ""

    with st.container(horizontal=True, vertical_alignment="bottom"):
        binding = Binding(focus, "search", on_change=search_rows)
        binding.show_text_input("Find rows similar to", placeholder="An id, words or a row number", width=340)
        row, matches = focus.get("row"), focus.get("matches", [])
        if len(matches) > 1 and row in matches:
            Binding(focus, "row").show_menu(
                "Matches", matches, lambda match: format_row_name(table, match), width=340
            )
        if row is not None:
            st.button("Clear row", on_click=clear_search)
    if row is None:
        if focus.get("search", "").strip():
            st.caption("No row matches.")
        return None
    neighbours, name = result.find_neighbours(row), escape_markdown(format_row_name(table, row))
    st.markdown(f"**{name}, then the rows most like it** (in the data, not on the map)")
    show_rows(table, [row, *neighbours.rows], {"distance": np.append(0, neighbours.distances).round(3)})
    return row
