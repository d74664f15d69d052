"""What the checks found, above the queue."""

import streamlit as st

from coterie.api.anomalies.checked_rows import CheckedRows
from coterie.api.anomalies.checks_report import ROW_NOTE, format_cells
from coterie.api.anomalies.result import Anomalies
from coterie.methods.checks.parameters import RANK_BY
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.download import show_table_download
from ui.widgets.text import escape_markdown

MAX_SHOWN_HITS = 1000


def show_checks(page: Page, checked: CheckedRows, stem: str | None = None) -> None:
    """Draw the checks' summary, and the rows of the one that the user picks.

    `stem` names the file of rows that are not the project's.
    """
    if not checked.families:
        return
    overview = checked.overview
    counts = overview.loc[overview["rows"] > 0, "rows"]
    with st.container(border=True, gap="small"):
        st.markdown(f"**{escape_markdown(checked.summary)}**")
        if len(counts):
            check = Binding(page.view.anomalies, "check", counts.index[0]).show_pills(
                "Check",
                counts.index,
                lambda name: f"{checked.titles[name]} · {counts[name]:,}",
                label_visibility="collapsed",
            )
            if check:
                st.markdown(escape_markdown(checked.describe_checks()[counts.index.get_loc(check)]))
                hits = checked.select_hits(check)
                cells = format_cells(
                    checked.build_worklist(hits[:MAX_SHOWN_HITS]).drop(columns=["check", "mark"])
                )
                st.dataframe(cells, hide_index=True, height=213 if len(cells) > 5 else "auto")
                st.caption(
                    ROW_NOTE + f" The first {MAX_SHOWN_HITS:,} are shown." * (len(hits) > MAX_SHOWN_HITS)
                )
            show_table_download(
                page,
                "Download checks",
                "checks",
                lambda: checked.build_export(checked.hits),
                stem,
                is_primary=False,
            )
            if stem is None and all(family.suggests_exclusion for family, _ in checked.families):
                _show_exclusion_button(page, set(checked.open_hits["row"].tolist()))
        if len(quiet := overview[overview["rows"] == 0]):
            details = "\n\n".join(
                escape_markdown(f"{line.title}: {line.finding}") for line in quiet.itertuples()
            )
            st.caption(
                escape_markdown(f"Nothing listed: {', '.join(quiet['title'].str.lower())}."), help=details
            )


def _show_exclusion_button(page: Page, rows: set[int]) -> None:
    workspace, excluded_rows = page.workspace, set(page.workspace.excluded_rows)

    def exclude_rows() -> None:
        workspace.row_annotations.excluded = workspace.row_ids.get_ids(sorted(rows | excluded_rows))

    if rows - excluded_rows:
        st.button(f"Leave these {len(rows):,} out of the scales and clusters", on_click=exclude_rows)


def show_rank_control(page: Page, result: Anomalies) -> str:
    """Draw the choice of the queue's order where there are checks, and return it."""
    if not result._checked.families:
        return RANK_BY.default
    titles = {
        "score": "Oddest first",
        "money": "Most money first" if result._checked.has_money else "Most checks first",
    }
    return Binding(page.get_settings("anomalies").shared, RANK_BY.name, RANK_BY.default).show_segments(
        RANK_BY.label, RANK_BY.choices, titles.__getitem__, label_visibility="collapsed"
    )
