"""The queue of anomalous rows, and the details of the one in focus."""

from collections.abc import Callable

import numpy as np
import streamlit as st

from coterie.api.anomalies.checked_rows import AT_STAKE
from coterie.api.anomalies.checks_report import format_cells, name_checked_row
from coterie.api.anomalies.result import CONFIRMED, FALSE_ALARM, Anomalies
from coterie.messages import format_count, format_number
from coterie.plotting.anomalies import PROFILE_COLUMNS, plot_row_profile
from ui.context import Page
from ui.views.anomalies.checks import show_rank_control
from ui.widgets.bound import Binding
from ui.widgets.chart import show_chart
from ui.widgets.progress import poll_result
from ui.widgets.rows import format_row_name, show_rows
from ui.widgets.text import escape_markdown

PAGE_SIZE = 200
FOCUS_STYLE = "background-color: rgba(213, 94, 0, 0.16)"


def show_queue(page: Page, result: Anomalies) -> int:
    """Draw the queue, and return the row in focus: the most anomalous, until the user picks another."""
    focus = page.focus
    if not result._checked.families and page.get_settings("anomalies").shared.pop("rank_by", None):
        st.rerun()
    rank_by, checked = show_rank_control(page, result), result._checked
    ranking = f"{result.fingerprint} {rank_by}"
    if focus.get("ranking") != ranking:
        focus.update({"ranking": ranking, "queue_row": int(result._list_queue_rows(1)[0]), "queue_page": 1})
    table_slot, footer = st.container(), st.container(horizontal=True, vertical_alignment="center")
    row_count = result.count + (checked.hits["row"].nunique() if rank_by == "money" else 0)
    page_count = -(-min(row_count, len(result.sorted_scores)) // PAGE_SIZE) or 1
    page_number = focus["queue_page"] = min(focus.get("queue_page", 1), page_count)
    footer.caption(
        f"The {'most money' if rank_by == 'money' else 'oddest'} first. Click a row to look into it."
    )
    if page_count > 1:
        with footer:
            Binding(focus, "queue_page", 1).show_number_input(
                f"Page, of {page_count:,}", 1, page_count, width=140
            )
    queue = result.queue(PAGE_SIZE, (page_number - 1) * PAGE_SIZE).set_index("position")
    rows, key = queue.index.tolist(), f"queue {ranking} {page_number}"

    def focus_row() -> None:
        if cells := st.session_state[key]["selection"]["cells"]:
            focus["queue_row"] = rows[cells[0][0]]

    focused_row = focus["queue_row"]
    queue["row"] = queue["id"] if "id" in queue else [f"{row + 1:,}" for row in rows]
    queue["mark"] = queue["mark"].where(
        queue["mark"] != "", queue["flagged"].map({True: "flagged", False: ""})
    )
    columns = ["rank", "row", "mark", "reason", "score"]
    if checked.families:
        cells = format_cells(
            queue[[*checked.identify_rows(queue.index.to_numpy()), *queue.columns.intersection([AT_STAKE])]]
        )
        queue, columns = (
            queue.join(cells),
            [*cells.columns.drop("Payer", errors="ignore"), "mark", "reason", "rank", "score"],
        )
    table_slot.dataframe(
        queue[columns]
        .style.map(lambda _: FOCUS_STYLE, subset=([focused_row] if focused_row in rows else [], slice(None)))
        .format({"score": format_number, "rank": "{:,}"}),
        hide_index=True,
        height=388 if len(rows) > 10 else "auto",
        key=key,
        on_select=focus_row,
        selection_mode="single-cell",
        column_config={
            "rank": st.column_config.Column("Rank", width=50),
            "row": st.column_config.Column(result.table.id_column or "Row"),
            "mark": st.column_config.Column("Status", width=85),
            "reason": st.column_config.Column("Reason", width=480),
            "score": st.column_config.Column("Score", width=55),
        },
    )
    return focused_row


def show_review_buttons(page: Page, row: int, focus_next: Callable[[], None]) -> str | None:
    """Draw the buttons that mark `row` and then call `focus_next`, and return its mark."""
    marks, row_key = page.workspace.row_annotations.marks, page.workspace.row_ids.get_key(row)

    def remove_mark() -> None:
        marks.pop(row_key, None)

    def mark_row(mark: str) -> None:
        marks[row_key] = mark
        focus_next()

    # The same buttons come first for every row, so that none moves under the pointer.
    with st.container(horizontal=True, gap="small"):
        st.button("Confirm", icon=":material/check:", on_click=mark_row, args=(CONFIRMED,))
        st.button("False alarm", icon=":material/close:", on_click=mark_row, args=(FALSE_ALARM,))
        st.button("Next", icon=":material/arrow_downward:", on_click=focus_next)
        st.button("Remove mark", type="tertiary", on_click=remove_mark, disabled=row_key not in marks)
    return marks.get(row_key)


def show_mark_buttons(page: Page, result: Anomalies, row: int) -> None:
    """Draw the buttons that mark `row`. A mark moves the focus to the next row of the queue."""

    def focus_next_row() -> None:
        page.focus["queue_row"] = result.get_next_row(row)

    mark = show_review_buttons(page, row, focus_next_row)
    name, reason = (
        escape_markdown(
            name_checked_row(result._checked, row).replace("row", "Row", 1)
            or format_row_name(result.table, row)
        ),
        escape_markdown(result._list_queue_reasons(np.array([row]))[0]),
    )
    badge = f" :gray-badge[{escape_markdown(mark)}]" if mark else ""
    st.markdown(f"**{name}, rank {result.ranks[row]:,}:** {reason}{badge}")


def show_row_details(page: Page, result: Anomalies, row: int, similar_rows: list[int]) -> None:
    left, right = st.columns([3, 2], gap="medium")
    with left:
        if len(profile := result.profile(row).dropna()):
            group = f" of its {result.within}" if result.within else ""
            caption = f"Nine in ten rows{group} lie in the grey band, whose ends are in brackets."
            height = 70 + 30 * min(len(profile), PROFILE_COLUMNS)
            show_chart(plot_row_profile(profile), "profile", caption, "Against the usual range", height)
    with right:
        _show_agreement(page, result, row)
    st.markdown("**This row, then the normal rows that are otherwise most like it**")
    show_rows(result.table, [row, *similar_rows])


def _show_agreement(page: Page, result: Anomalies, row: int) -> None:
    detector_count = poll_result(
        page, "detectors", result, lambda result: len(result.fit_detectors()), "Asking the other detectors"
    )
    if detector_count:
        votes = result.agreement(row)
        st.markdown(
            f"**{votes['flagged'].sum()} of {format_count(detector_count, 'detector')} would flag it**"
        )
        with st.container(horizontal=True, gap="xxsmall"):
            for title, rank, is_flagged in votes.itertuples():
                icon = ":material/flag:" if is_flagged else None
                st.badge(f"{title} · {rank:,}", icon=icon, color="orange" if is_flagged else "gray")
        st.caption("Each detector with the rank that it gives this row.")
