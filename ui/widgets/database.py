"""Loading a table from a database that the operator offers, and running its query again."""

import streamlit as st

from coterie.api.query import list_connections, query_connection, replace_snapshot
from coterie.io.databases.snapshots import Query
from coterie.messages import InputError
from coterie.project import Project
from coterie.tables.source import Source
from ui.session import Session
from ui.widgets.text import escape_markdown


def show_query_form(key: str, project: Project | None) -> Source | None:
    """Draw the form, if there are connections. Return the snapshot in the run that submits it."""
    try:
        if not (names := list_connections()):
            return None
        previous = (project.source.query if project else None) or Query("")
        with st.expander("Or query a database"), st.form(key, border=False):
            index = names.index(previous.connection) if previous.connection in names else 0
            connection = st.selectbox("Database", names, index)
            sql = st.text_area("Query", previous.sql, placeholder="SELECT * FROM customers")
            if st.form_submit_button("Run the query"):
                with st.spinner("Querying…"):
                    return query_connection(Query(sql, connection))
    except InputError as error:
        st.error(escape_markdown(error))
    return None


def show_snapshot_query(session: Session) -> None:
    """Show the query behind the project's table, if it has one. Only the button connects to its database."""
    project = session.project
    if project is None or not (request := project.source.query):
        return
    with st.expander("This table is a snapshot of a query", icon=":material/database:"):
        st.code(request.sql, language="sql", wrap_lines=True)
        try:
            if request.connection not in list_connections():
                st.caption("This server does not offer its database, so the query cannot run again here.")
                return
            st.caption("Changed rows open as a new project with the same settings. This one is kept.")
            if not st.button(f"Run again on {escape_markdown(request.connection)}"):
                return
            with st.spinner("Querying…"):
                snapshot = query_connection(request)
                if snapshot.content_key == project.source.content_key:
                    st.success("The result has not changed.")
                    return
                session.start_project(replace_snapshot(project, snapshot))
        except InputError as error:
            st.error(escape_markdown(error))
            return
    st.rerun()
