"""The sidebar's links. Streamlit discovers the pages by itself, so a deep link works on a cold server."""

import streamlit as st

from coterie.api.registry import get_specs
from coterie.api.spec import PageSpec

HOME_PAGE = PageSpec("app.py", "Home", "overview", "home")
EXPLORE_PAGE = PageSpec("pages/0_Explore.py", "Explore", "charts", "scatter_plot")
DATA_PAGE = PageSpec("pages/1_Data.py", "Data", "columns")
PREPARE_PAGE = PageSpec("pages/2_Prepare.py", "Prepare", "scaling")
APPLY_PAGE = PageSpec("pages/10_Apply.py", "Apply", "to new rows")


def get_page_script(analysis: str) -> str:
    return (get_specs()[analysis].page or HOME_PAGE).script


def show_sidebar_links() -> None:
    pages = [spec.page for spec in get_specs().values() if spec.page]
    for page in [HOME_PAGE, EXPLORE_PAGE, *(page for page in pages if page.icon)]:
        st.page_link(
            page.script, label=f"**{page.label}** :gray[· {page.hint}]", icon=f":material/{page.icon}:"
        )
    sections = {
        "Adjust the table": [DATA_PAGE, PREPARE_PAGE],
        "More tools": [*(page for page in pages if not page.icon), APPLY_PAGE],
    }
    for heading, section_pages in sections.items():
        st.space("xxsmall")
        st.caption(heading)
        for page in section_pages:
            st.page_link(page.script, label=f"{page.label} :gray[· {page.hint}]")


def show_report_link() -> None:
    st.page_link(get_page_script("report"), label="Get the report", icon=":material/summarize:")


def show_recovery_links() -> None:
    """Show where to go from a page that cannot analyse this table."""
    with st.container(horizontal=True):
        st.page_link(DATA_PAGE.script, label="Check the columns", icon=":material/table:")
        st.page_link(PREPARE_PAGE.script, label="Change how they are prepared", icon=":material/tune:")
        st.page_link(HOME_PAGE.script, label="Load another table", icon=":material/upload:")
