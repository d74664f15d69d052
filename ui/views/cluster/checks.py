"""The Cluster page's tabs on whether the clusters are real, and on how they were chosen."""

import streamlit as st

from coterie.api.clusters.builder import adopt_method
from coterie.api.clusters.figures import build_colouring, draw_candidate, draw_splits, get_choice
from coterie.api.clusters.result import Clustering
from coterie.evaluation.verdict import Assessment
from coterie.messages import format_number, format_percent
from coterie.plotting.clusters import plot_silhouettes, plot_stability
from coterie.plotting.map_data import Map
from coterie.plotting.profiles import plot_cross_table
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.chart import mount_figure, show_chart, show_diagnostic
from ui.widgets.progress import poll_result
from ui.widgets.text import escape_markdown

SCORES = {
    "silhouette": ("Silhouette", "From -1 to 1; higher is better. Favours round clusters."),
    "davies_bouldin": (
        "Davies-Bouldin",
        "Lower is better: spread within clusters over the distance between.",
    ),
    "calinski_harabasz": (
        "Calinski-Harabasz",
        "Higher is better: variance between clusters over that within.",
    ),
    "density": (
        "Density separation",
        "From -1 to 1; above 0, gaps between clusters beat those within. Any shape.",
    ),
}


def show_evidence(page: Page, result: Clustering, assessment: Assessment | None) -> None:
    if not assessment:
        st.caption("The checks are still running.")
        return
    st.markdown("\n".join(f"- {escape_markdown(line)}" for line in assessment.evidence))
    if assessment.verdict != "none":
        _show_cluster_assessments(result, assessment)
    quality = poll_result(page, "quality", result, lambda result: result.quality, "Scoring")
    if quality is None:
        return
    if not quality:
        st.caption(f"Scores are undefined: {result.silhouettes.undefined}.")
        return
    for column, (name, (title, meaning)) in zip(st.columns(len(SCORES)), SCORES.items(), strict=True):
        column.metric(title, format_number(quality[name]), help=meaning)
    left, right = st.columns(2, gap="medium")
    if assessment.evidence:
        with left:
            caption = (
                "How much of each cluster comes back when a fifth of the rows is left out. Over 85% is solid."
            )
            figure = plot_stability(result.stability, build_colouring(result))
            show_chart(figure, "stability", caption, "Stability of each cluster")
    with right:
        _show_known_classes(page, result)


def _show_cluster_assessments(result: Clustering, assessment: Assessment) -> None:
    rows = [
        {
            "Cluster": result.names[one.cluster],
            "Verdict": one.verdict,
            "Finding": one.finding,
            "Silhouette": round(one.silhouette, 2),
            "Links that cross": format_percent(one.crossing),
            "Stability": format_percent(one.stability),
        }
        for one in assessment.clusters
    ]
    st.dataframe(rows, hide_index=True)


def _show_known_classes(page: Page, result: Clustering) -> None:
    table = result.table
    names = list(filter(None, [table.label, *table.get_columns("category", "ignored")]))
    binding = Binding(page.view.cluster, "known", table.label)
    if names and (
        column := binding.show_menu("Compare with known classes", names, placeholder="Pick a column")
    ):
        comparison = result.compare(column)
        caption = (
            f"Rows by cluster and class. Adjusted Rand index {comparison.adjusted_rand:.2f} and normalised "
            f"mutual information {comparison.mutual_information:.2f}: 1 is a perfect match, 0 is chance."
        )
        show_chart(plot_cross_table(comparison, build_colouring(result)), "cross table", caption)


def show_diagnostics(page: Page, result: Clustering) -> None:
    cells = [*st.columns(2), *st.columns(2)]
    for index, diagnostic in enumerate(result.diagnostics):
        with cells.pop(0):
            show_diagnostic(diagnostic, f"diagnostic {index}")
    with cells.pop(0):
        scores = poll_result(page, "silhouettes", result, lambda result: result.silhouettes, "Scoring rows")
        if scores and scores.mean is None:
            st.caption(f"The silhouette is undefined: {scores.undefined}.")
        elif scores:
            caption = f"Mean {scores.mean:.2f}, over {format_percent(scores.coverage)} of rows. "
            caption += "Rows below zero sit nearer to another cluster."
            figure = plot_silhouettes(scores, result.sizes, build_colouring(result))
            show_chart(figure, "silhouettes", caption, "Silhouette of each row")
    if splits := draw_splits(result):
        with cells.pop(0):
            caption = "Lines carry rows from one k to the next. Many crossing lines mean that k is too high."
            show_chart(splits, "splits", caption, "How clusters split as k grows")


def show_runners_up(page: Page, result: Clustering, map_: Map) -> None:
    if not (choice := get_choice(result)):
        st.button(
            "Compare methods automatically",
            on_click=page.get_settings("clusters").shared.update,
            kwargs={"method": "auto"},
        )
        return
    for index, (ranked, column) in enumerate(zip(choice.shortlist.candidates, st.columns(4), strict=False)):
        with column.container(border=True):
            st.markdown(f"**{escape_markdown(ranked.title)}**")
            mount_figure(draw_candidate(result, map_, choice, ranked), f"finalist {index}", ranked.title, 200)
            agreement = (
                f"agrees {format_percent(max(0, ranked.agreement))} with the winner"
                if index
                else "the winner"
            )
            st.caption(escape_markdown(f"Score {ranked.score:.2f}; {agreement}."))
            arguments = (page.workspace, ranked.candidate.method, dict(choice.get_settings(ranked)))
            st.button("Use this", key=f"use finalist {index}", on_click=adopt_method, args=arguments)
    st.caption(
        "The best different answers. A score, up to 1, says how well the evidence as a whole backs one."
    )
