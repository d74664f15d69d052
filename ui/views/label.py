"""The parts of the Label page. Every answer goes into the project at once, so a refresh loses none."""

from pathlib import Path

import streamlit as st

from coterie.api.labels.builder import get_start_column
from coterie.api.labels.result import Labelling
from coterie.diagnostics import Images
from coterie.evaluation.images import find_pixel_columns
from coterie.messages import format_count
from coterie.methods.labelling.answers import find_label_columns, normalise_label
from coterie.methods.labelling.learned import KINDS
from coterie.methods.labelling.questions import TYPICAL, Questions
from coterie.plotting.diagnostics import plot_diagnostic
from coterie.plotting.labels import plot_accuracy_estimates, plot_feature_comparison
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.chart import mount_figure, show_chart
from ui.widgets.download import show_row_download
from ui.widgets.progress import poll_result
from ui.widgets.rows import format_row_name, show_rows
from ui.widgets.text import escape_markdown

CARDS_PER_ROW, MAX_CARD_COLUMNS, MAX_CELL_LENGTH = 5, 8, 300
MAX_LISTED_LABELS = 1000

_add_listeners = st.components.v2.component(
    "label_listeners", js=Path(__file__).with_suffix(".js").read_text("utf-8")
)


def show_column_menu(page: Page) -> None:
    names, current = (
        page.workspace.compute_on_table(find_label_columns)[0],
        get_start_column(page.workspace) or "",
    )
    Binding(page.get_settings("labels").input, "column", current).show_menu(
        "Start from",
        dict.fromkeys(["", *names, current]),
        lambda name: f"Column: {name}" if name else "No labels",
        help="A partly filled column gives the first labels. It is never used as a feature.",
    )


def show_round(page: Page, result: Labelling, questions: Questions) -> None:
    annotations, row_ids, table = page.workspace.row_annotations, page.workspace.row_ids, result.table
    draft, round_number = annotations.draft_labels, len(annotations.label_rounds) + 1
    rows = sorted({*questions.rows.tolist(), *map(int, row_ids.key_by_position(draft))})
    if not rows:
        st.success("There is no row left to ask about.")
        return
    _add_listeners(key="label-listeners", height=0)
    # Reasons and predictions stay hidden: either would bias the spot checks.
    purpose = "Between them, these rows stand for the whole table."
    if set(questions.reasons) != {TYPICAL}:
        purpose = "Half of these rows are in doubt, and half are drawn at random to measure accuracy."
    st.markdown(
        f"**Round {round_number}.** {purpose} Pick a label or type a new one; leave a row blank to skip it."
    )
    classes, pixels = (
        sorted({*result.classes, *draft.values()}),
        page.workspace.compute_on_table(find_pixel_columns),
    )
    # Text comes first, since it is what a person labels by.
    names = list(
        dict.fromkeys([*table.get_columns("text"), *result.used_columns, *table.get_columns("number")])
    )
    cells = table.get_cells(rows, names[:MAX_CARD_COLUMNS]).astype("str").fillna("")
    for index, row in enumerate(rows):
        if index % CARDS_PER_ROW == 0:
            columns = st.columns(CARDS_PER_ROW, gap="xsmall")
        with columns[index % CARDS_PER_ROW].container(border=True, height="stretch", gap="xsmall"):
            title, binding = (
                format_row_name(table, row),
                Binding(draft, row_ids.get_key(row), scope=f"round {round_number}"),
            )
            binding.show_menu(title, classes, placeholder="No label", accept_new_options=True)
            if pixels:
                image = table.frame.loc[[row], pixels].to_numpy(float, na_value=0)
                mount_figure(
                    plot_diagnostic(Images("", "", "", "", image, [""], False)),
                    f"picture {index}",
                    title,
                    110,
                )
            else:
                lines = (
                    f"{escape_markdown(name)}: **{escape_markdown(cell[:MAX_CELL_LENGTH]) or '–'}**"
                    for name, cell in cells.loc[row].items()
                )
                st.caption("  \n".join(lines))

    def finish_round() -> None:
        # A drafted row that a filter now hides keeps its label too.
        keys = dict.fromkeys([*map(row_ids.get_key, rows), *draft])
        annotations.label_rounds.append({key: normalise_label(draft.get(key)) for key in keys})
        draft.clear()

    st.button(
        f"Spread {format_count(len(draft), 'new label')}",
        type="primary",
        on_click=finish_round,
        disabled=not draft,
    )


def show_estimates(result: Labelling) -> None:
    if estimates := result.estimates:
        caption = "Bars show the likely range. Stop when the line is high enough for you, or has gone flat."
        show_chart(plot_accuracy_estimates(estimates), "estimates", caption, "Accuracy by round", 260)
    elif result.inferred.any():
        st.caption("The accuracy estimate appears once you have answered five spot checks.")


def show_given_labels(page: Page, result: Labelling) -> None:
    """List the user's own answers, with controls to correct one."""
    row_ids, rounds = page.workspace.row_ids, page.workspace.row_annotations.label_rounds
    last_round = row_ids.key_by_position({key: labels for labels in rounds for key in labels})
    if not last_round:
        st.caption("The labels that you give on this page are listed here, where you can correct them.")
        return
    rows = list(map(int, last_round))[-MAX_LISTED_LABELS:]
    with st.container(horizontal=True):
        row = st.selectbox("Row to correct", rows, format_func=lambda row: f"Row {row + 1:,}", width=200)
        labels, key, chosen = last_round[str(row)], row_ids.get_key(row), dict[str, str]()

        def correct_label() -> None:
            labels[key] = normalise_label(chosen.get(key))

        options = dict.fromkeys([*result.classes, *filter(None, [labels[key]])])
        binding = Binding(chosen, key, labels[key], correct_label)
        binding.show_menu("Its label", options, placeholder="No label", accept_new_options=True, width=260)
    show_rows(
        result.table, rows, {"Your label": [last_round[str(row)][row_ids.get_key(row)] for row in rows]}
    )


def show_learned_features(page: Page, result: Labelling) -> None:
    comparison = poll_result(page, "learned features", result, Labelling.compare_features, "Cross-validating")
    if comparison:
        st.markdown(f"**{escape_markdown(comparison.summary)}**")
        caption = (
            f"Logistic regression on {format_count(comparison.rows, 'labelled row')}, in five folds; nothing "
            "is fitted on a test fold. A bar that crosses the dotted line shows no clear difference."
        )
        show_chart(plot_feature_comparison(comparison), "comparison", caption, height=240)
    binding = Binding(page.view.label, "features", comparison.best.kind if comparison else "centres")
    kind = binding.show_menu("Features", KINDS, KINDS.__getitem__, width=300)
    show_row_download(page, result.learned_features(kind), "Download features", "features")
