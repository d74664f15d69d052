"""A few of the table's rows, with their original cells, and the card of a group of rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from coterie.arrays import Ints
from coterie.evaluation.cards import Card
from coterie.io.cells import make_unique_names
from coterie.tables.table import Table
from ui.widgets.text import escape_markdown

MAX_COLUMNS = 60


def format_row_name(table: Table, row: int) -> str:
    row_id = f" ({table.get_cells([row], [table.id_column]).iloc[0, 0]})" if table.id_column else ""
    return f"Row {row + 1:,}{row_id}"


def list_leading_columns(table: Table, count: int) -> list[str]:
    """Return the first `count` columns, with the id and the label moved to the front.

    So are joined and computed columns, where the table is too wide for all.
    """
    added = list(table.column_readings)[: count // 2] if len(table.roles) > count else []
    return list(dict.fromkeys(filter(None, [table.id_column, table.label, *added, *table.roles])))[:count]


def show_rows(
    table: Table, rows: Sequence[int] | Ints, added: Mapping[str, Any] | None = None, height: Any = "auto"
) -> None:
    """Draw the rows at these positions, numbered from one, with the `added` columns first."""
    names = list_leading_columns(table, MAX_COLUMNS)
    cells, added = table.get_cells(rows, names), added or {}
    for index, (name, values) in enumerate(zip(make_unique_names(added, names), added.values(), strict=True)):
        cells.insert(index, name, values)
    st.dataframe(cells.set_axis(cells.index + 1).rename_axis("Row"), height=height)


def show_card(card: Card, has_heading: bool = True) -> None:
    if has_heading:
        st.markdown(f"**{escape_markdown(card.name)}**")
    st.caption(escape_markdown(card.size_text))
    facts = card.findings or ["No column sets these rows clearly apart."]
    st.markdown("\n".join(f"- {escape_markdown(fact)}" for fact in facts))
    for quote in card.quotes:
        st.caption(escape_markdown(quote))
    if rule := card.rule:
        st.markdown(f"**Rule:** {escape_markdown(rule.text)}")
        st.caption(escape_markdown(rule.accuracy))
