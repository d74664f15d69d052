"""Take the findings away: as a page to send, slides, a workbook, a script or a recipe."""

import streamlit as st

from ui.page import open_page
from ui.views.findings import show_findings
from ui.views.report import compose_report, show_code_downloads, show_report_downloads
from ui.views.report_editor import show_report_editor

PURPOSE = "Turn a table into a report to send, slides, a workbook, or a script that gives the same labels."

with open_page("Report", PURPOSE) as page:
    main, side = st.columns([5, 3], gap="large")
    with main:
        preview = st.container()
        st.caption("The report follows your choices on the other pages.")
        findings = show_findings(page)
    with side:
        report = None
        if findings.results and findings.is_complete:
            st.subheader("To send", anchor=False)
            downloads, editor = st.container(), st.container()
            report, html = compose_report(page, findings)
            with downloads:
                show_report_downloads(page, report)
            with editor:
                show_report_editor(page, report)
            # Without a base, the page's own links would open the dashboard inside the frame.
            framed_html = html.replace("<head>", '<head><base href="about:srcdoc">', 1)
            preview.container(border=True).iframe(framed_html, height=720, alt="The report")
        else:
            st.caption("The downloads appear here once the findings are in.")
        if findings.is_complete:
            show_code_downloads(page, report)
