"""Which owner and project a tab belongs to.

The owner's key is in the browser's local storage, which, unlike a cookie, no other port can read. It reaches
the server over the page's own connection, and is never part of a URL.
"""

import re
import secrets
import time
from pathlib import Path
from typing import Any

import streamlit as st

from coterie.messages import InputError
from coterie.storage.locations import create_owner_key
from ui.accounts import IDLE_SECONDS, merge_accounts
from ui.server import LAUNCH_PARAMETER, redeem_launch_token
from ui.session import Session

SESSION_KEY, NONCE_KEY, COMPONENT_KEY, ERROR_KEY = "session", "nonce", "identity", "open error"
NEW_TAB_KEY = "is new tab"
OWNER_KEY_PATTERN = re.compile(r"[\w-]{43}", re.ASCII)

_component = st.components.v2.component("identity", js=Path(__file__).with_suffix(".js").read_text("utf-8"))


def get_session() -> Session | None:
    """Return this tab's session, or None until the browser has said who it is."""
    if SESSION_KEY not in st.session_state and (reply := _get_reply()) is not None and not reply.get("idle"):
        st.session_state[SESSION_KEY] = _create_session(reply)
    session: Session | None = st.session_state.get(SESSION_KEY)
    return session


def is_paused() -> bool:
    """Return whether the tab has reloaded for being idle, and waits for the user."""
    return bool((_get_reply() or {}).get("idle"))


def resume_session() -> None:
    st.session_state[SESSION_KEY] = _create_session(_get_reply() or {})


def exchange_identity(session: Session | None) -> None:
    """Ask the browser who it is or, once that is known, tell it what to remember."""
    data: dict[str, Any] = {"nonce": st.session_state.setdefault(NONCE_KEY, secrets.token_hex(8))}
    if session:
        # The minute restarts the browser's idle timer while the user is active.
        data |= {"key": session.owner_key, "project": session.project_id}
        data |= {"idleSeconds": IDLE_SECONDS + 60, "minute": time.time() // 60}
    _component(data=data, key=COMPONENT_KEY, height=0, on_reply_change=lambda: None)


def _get_reply() -> dict[str, Any] | None:
    # A client that sent no HTTP request, such as Streamlit's AppTest, runs no script that could reply.
    if not st.context.headers:
        return {}
    reply = (st.session_state.get(COMPONENT_KEY) or {}).get("reply")
    # After a server restart, the browser first repeats its reply to the earlier server.
    return (
        reply if isinstance(reply, dict) and reply.get("nonce") == st.session_state.get(NONCE_KEY) else None
    )


def _create_session(reply: dict[str, Any]) -> Session:
    """Return a session on the tab's own project, else on the owner's most recent one."""
    key, project_id = reply.get("key"), reply.get("project")
    key = key if isinstance(key, str) and OWNER_KEY_PATTERN.fullmatch(key) else create_owner_key()
    if launch := redeem_launch_token(st.query_params.pop(LAUNCH_PARAMETER, "")):
        if key != launch.owner_key:
            merge_accounts(launch.owner_key, key)
        key, project_id = launch.owner_key, launch.project_id
    session = Session(key)
    st.session_state[NEW_TAB_KEY] = not project_id
    if not project_id:
        entries = session.account.store.list_projects()
        project_id = next((entry.id for entry in entries if not entry.error), None)
    if project_id:
        try:
            session.open_project(str(project_id))
        except InputError as error:
            st.session_state[ERROR_KEY] = str(error)
    return session
