"""The findings on the project's table, each shown as it arrives. The home and Report pages share them.

They are the same tasks that the other pages run, on the same workers, and the one that suits the table goes
first. So its page, if opened meanwhile, finds its fit done or joins it.
"""

from dataclasses import dataclass, field

import streamlit as st

from coterie.api.clusters.findings import describe_clusters, describe_verdict
from coterie.api.clusters.gene_report import list_gene_findings
from coterie.api.clusters.outcome_findings import describe_concentration, describe_outcome
from coterie.api.report.builder import describe_table, list_default_parts
from coterie.api.report.findings import describe_failed_part, get_subject
from coterie.api.report.table_kind import identify_table_kind
from coterie.api.results import Result
from coterie.api.section import get_section
from coterie.api.workspace import create_builder
from coterie.messages import InputError, Notice
from coterie.reporting.document import Finding
from ui.context import Page
from ui.navigation import DATA_PAGE, get_page_script
from ui.views.cluster.preview import wait_for_clusters
from ui.widgets.cluster_edits import poll_assessment
from ui.widgets.outcomes import show_outcome_offers
from ui.widgets.progress import ProgressBar
from ui.widgets.reshaping import show_reshape_switch
from ui.widgets.text import escape_markdown
from ui.widgets.text_model import show_model_offer

LINK_LABELS = {
    "clusters": "Explore the groups",
    "anomalies": "Review the oddest rows",
    "rules": "See the rules",
    "topics": "Explore the topics",
    "map": "See the scales",
}
PREVIEW_HEIGHT = 340
MAX_FINDINGS = {"topics": 4, "anomalies": 2}


@dataclass
class Findings:
    results: dict[str, Result] = field(default_factory=dict)
    remarks: list[Notice] = field(default_factory=list)
    is_complete: bool = True
    """False while the verdict is still being computed."""


def show_table_kind(page: Page) -> None:
    """Name the kind of table, with a link to the Series page if that suits it."""
    kind = identify_table_kind(page.workspace)
    st.markdown(f"**{kind.title}:** {escape_markdown(kind.evidence)}.")
    if kind.has_series:
        st.page_link(
            get_page_script("series"), label="Group the series by shape", icon=":material/arrow_forward:"
        )


def show_findings(page: Page, is_home: bool = False) -> Findings:
    """Draw each finding as it arrives.

    On the home page, provisional groups are drawn while the automatic choice runs. Elsewhere the findings
    are removed once all are in, since the report repeats them.
    """
    show_reshape_switch(page)
    names = list_default_parts(page.workspace)
    with st.container():
        if "topics" in names:
            show_model_offer(page)
        if "clusters" in names or "topics" not in names:
            show_outcome_offers(page)
    cards = (cards_slot := st.empty()).container()
    if reshaping := describe_table(page.workspace):
        with cards.container(border=True, gap="xsmall"):
            _show_finding(reshaping)
            _show_link(page, DATA_PAGE.script, "See the table", has_same_rows=False)
    slots, captions = {}, {}
    kind = identify_table_kind(page.workspace)
    names.sort(key=lambda name: name != kind.analysis)
    for name in names:
        with cards.container(border=True, gap="xsmall"):
            slots[name] = st.container(gap="xsmall")
            captions[name] = slots[name].empty()
            captions[name].caption(f":material/hourglass_top: Looking for {get_subject(name)}…")
            has_same_rows = create_builder(name).table_policy == page.table_policy
            label = (name == kind.analysis and kind.action) or LINK_LABELS[name]
            _show_link(page, get_page_script(name), label, has_same_rows)
    findings = Findings()
    for name in names:
        with slots[name]:
            progress = ProgressBar(page)
            try:
                if is_home and name == "clusters":
                    wait_for_clusters(progress, PREVIEW_HEIGHT)
                result = progress.workspace.get_result(name)
                # The verdict is slow, so it follows in the background.
                is_clustering = name == "clusters"
                shown = (
                    [
                        describe_outcome(result),
                        describe_clusters(result),
                        describe_concentration(result),
                        *list_gene_findings(result),
                    ]
                    if is_clustering
                    else get_section(name).list_findings(result, {})[: MAX_FINDINGS.get(name, 1)]
                )
            except InputError as error:
                findings.remarks.append(describe_failed_part(name, error))
                captions[name].caption(escape_markdown(f"Could not look for {get_subject(name)}. {error}"))
                progress.clear()
                continue
            progress.clear()
            captions[name].empty()
            findings.results[name] = result
            for finding in filter(None, shown):
                _show_finding(finding)
            if is_clustering:
                assessment = poll_assessment(page, result)
                findings.is_complete = assessment is not None
                if assessment:
                    st.markdown(escape_markdown(describe_verdict(assessment)))
    if findings.results and findings.is_complete and not is_home:
        cards_slot.empty()
    return findings


def _show_finding(finding: Finding) -> None:
    st.markdown(f"**{escape_markdown(finding.headline)}** {escape_markdown(finding.detail)}")


def _show_link(page: Page, script: str, label: str, has_same_rows: bool) -> None:
    """Draw a link or, to a page that would show other rows than the finding's, a button that pins them."""
    icon = ":material/arrow_forward:"
    if has_same_rows or not page.workspace.taken_suggestion:
        st.page_link(script, label=label, icon=icon)
    elif st.button(label, icon=icon, type="tertiary", help="The other pages take the reshaped table too."):
        page.workspace.pin_table()
        st.switch_page(script)
