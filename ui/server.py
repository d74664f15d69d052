"""Starting the server, and the links that make a browser that of whoever started it."""

import gc
import os
import secrets
import socket
import sys
import threading
import time
import webbrowser
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from coterie.messages import InputError
from coterie.storage.locations import create_owner_key, get_retention_days, load_local_key
from ui.compat import apply_patches, run_streamlit

ROOT_DIRECTORY = Path(__file__).resolve().parents[1]
LAUNCH_PARAMETER = "launch"
DEFAULT_PORTS = range(8501, 8601)
STARTUP_TIMEOUT_SECONDS, POLL_SECONDS = 60, 0.05


@dataclass(frozen=True)
class Launch:
    owner_key: str
    project_id: str | None
    is_reusable: bool


_launches: dict[str, Launch] = {}
"""By token. They end with the process."""


@cache
def freeze_imports(module_count: int) -> None:
    """Exclude the libraries' objects from the garbage collection after each rerun, which saves about 0.15 s.

    Libraries load on use, so this runs once for each `module_count`.
    """
    gc.freeze()


def redeem_launch_token(token: str) -> Launch | None:
    launch = _launches.get(token)
    return launch if launch and launch.is_reusable else _launches.pop(token, None)


def start_server(port: int | None, project_id: str | None = None) -> None:
    get_retention_days()
    try:
        owner_key = load_local_key()
    except InputError as error:
        print(f"coterie: {error}", file=sys.stderr)
        owner_key = create_owner_key()
    port = port or int(os.environ.get("STREAMLIT_SERVER_PORT") or _find_free_port())
    print(f"Coterie is at {_create_link(port, Launch(owner_key, project_id, is_reusable=True))}")
    print("That link opens your own projects. Give others the address without it.", flush=True)
    if os.environ.get("STREAMLIT_SERVER_HEADLESS", "").lower() not in ("true", "1"):
        # Other users can read a browser's command line, so that link works once.
        link = _create_link(port, Launch(owner_key, project_id, is_reusable=False))
        threading.Thread(target=_open_browser, args=(port, link), daemon=True).start()
    apply_patches()
    flags = [f"--server.port={port}", "--server.headless=true", "--logger.hideWelcomeMessage=true"]
    run_streamlit(["run", str(ROOT_DIRECTORY / "app.py"), *flags])


def _create_link(port: int, launch: Launch) -> str:
    _launches[token := secrets.token_urlsafe(24)] = launch
    return f"http://localhost:{port}/?{LAUNCH_PARAMETER}={token}"


def _find_free_port() -> int:
    for port in DEFAULT_PORTS:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise InputError(f"Ports {DEFAULT_PORTS[0]} to {DEFAULT_PORTS[-1]} are in use. Give --port.", "usage")


def _open_browser(port: int, link: str) -> None:
    deadline = time.monotonic() + STARTUP_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            webbrowser.open(link)
            return
