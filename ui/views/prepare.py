"""The parts of the Prepare page: the preparation's settings, and each column's treatment."""

import streamlit as st

from coterie.features.matrix import Features
from coterie.features.options import SCALE, SCALES, WEIGHT, get_relevant_params
from coterie.features.summary import Summary
from coterie.messages import format_count
from coterie.plotting.preparation import plot_before_and_after
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.chart import show_chart
from ui.widgets.controls import show_control
from ui.widgets.text import escape_markdown

CHOICE_TITLES = {
    "scale": SCALES,
    "missing": {
        "median": "Fill with the median",
        "neighbours": "Fill from similar rows",
        "drop": "Leave the row out",
    },
    "expression": {
        "auto": "Automatic",
        "counts": "Counts",
        "abundances": "Abundances (TPM, intensities)",
        "logged": "Already logged",
        "none": "Not an expression matrix",
    },
    "dates": {"elapsed": "Elapsed time", "cycles": "Time of day, week and year"},
    "select": {
        "all": "Keep all",
        "variance": "By variance",
        "redundancy": "By redundancy",
        "laplacian": "By Laplacian score",
    },
}


def show_preparation_controls(page: Page) -> None:
    settings, workspace = page.project.preparation, page.workspace
    main_slot, minor_slot = st.container(), st.expander("More options")
    for param in get_relevant_params(settings, page.table):
        with main_slot if param.main else minor_slot:
            show_control(param, settings, CHOICE_TITLES.get(param.name))
    if rows := workspace.excluded_rows:
        st.button(
            f"Bring back {format_count(len(rows), 'row')}", on_click=workspace.row_annotations.excluded.clear
        )
    if any(settings.values()):
        st.button("Back to the defaults", type="tertiary", on_click=settings.clear)


def show_column_treatment(page: Page, features: Features, summary: Summary) -> None:
    """Draw one column's own scaling and weight, and its distribution before and after."""
    table, settings = page.table, page.project.preparation
    column_slot, scale_slot, weight_slot = st.columns([2, 2, 1])
    with column_slot:
        names = table.get_columns("number", "date", "category", "text", "vector")
        column = Binding(page.view.prepare, "column", summary.first).show_menu("Column", names)
    # Each edit makes a new dictionary, so that the steps that were already built do not change.
    scales, weights = dict(settings.get("scales", {})), dict(settings.get("weights", {}))
    if table.roles[column] in ("number", "date"):
        with scale_slot:
            binding = Binding(scales, column, on_change=lambda: settings.update(scales=scales))
            binding.show_menu("Its own scaling", SCALE.choices, SCALES.__getitem__, "As the rest")
    with weight_slot:
        binding = Binding(weights, column, 1.0, lambda: settings.update(weights=weights))
        binding.show_number_input(
            "Its weight", 0.0, float(WEIGHT.high or 0), step=0.5, format="%g", help=WEIGHT.help
        )
    treatment, reason = summary.columns.loc[column, ["treatment", "reason"]]
    if column not in summary.used:
        st.info(escape_markdown(f"{treatment}. {reason}"))
        return
    before, after = plot_before_and_after(table, features, column)
    left, right = st.columns(2)
    with left:
        show_chart(before, "before", "The column as it was read.", "Before", 220)
    with right:
        show_chart(after, "after", f"{treatment}. {reason}", "After", 220)


def show_treatments(summary: Summary) -> None:
    st.markdown("**What was done with each column**")
    column_config = {
        "_index": "Column",
        "treatment": "Treatment",
        "reason": st.column_config.TextColumn("Why", width="large"),
        "before": None,
        "after": st.column_config.NumberColumn("Share of distance", format="percent"),
    }
    st.dataframe(summary.columns, column_config=column_config, placeholder="")
