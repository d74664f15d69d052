"""Download buttons. A file is built only when its button is pressed."""

import math
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import streamlit as st

from coterie.api.results import RowResult
from coterie.io.writers.export_table import ExportTable
from coterie.io.writers.output import FORMATS, to_bytes
from coterie.messages import InputError
from ui.context import Page
from ui.widgets.bound import Binding
from ui.widgets.progress import check_rerun
from ui.widgets.text import escape_markdown

type FileBuilder = Callable[[], tuple[bytes, Sequence[str]]]
"""Returns a file's content, and the notices about it."""

POLL_SECONDS = 0.2
CLICK_TIMEOUT_SECONDS = 3.0


@dataclass
class _Download:
    """What a button stands for now. The file is built outside any page's run, so its notices queue here."""

    build_file: FileBuilder
    lock: threading.Lock = field(default_factory=threading.Lock)
    pending_notices: list[str] = field(default_factory=list)

    clicks: threading.Condition = field(default_factory=threading.Condition)
    click_time: float = -math.inf

    def record_click(self) -> None:
        with self.clicks:
            self.click_time = time.monotonic()
            self.clicks.notify_all()

    def build_content(self) -> bytes:
        """Build the file once the click's own run has begun, since that run carries any text just typed."""
        request_time = time.monotonic()
        with self.lock:
            with self.clicks:
                self.clicks.wait_for(
                    lambda: self.click_time > request_time - POLL_SECONDS, CLICK_TIMEOUT_SECONDS
                )
            try:
                content, notices = self.build_file()
            except InputError as error:
                self.pending_notices.append(str(error))
                raise
            self.pending_notices.extend(notices)
            return content


def show_table_download(
    page: Page,
    label: str,
    suffix: str,
    build_table: Callable[[], ExportTable],
    stem: str | None = None,
    is_primary: bool = True,
) -> None:
    """Draw a button for a table, with a menu of formats. `suffix` ends the file's name, and is unique."""
    binding = Binding(page.view.export, "format", "csv", scope=suffix)
    format = binding.value
    file_name = f"{stem or page.project.source.stem}-{suffix}.{format}"
    with st.container(horizontal=True, gap="xsmall"):
        show_download(
            page, label, lambda: to_bytes(build_table(), format), file_name, FORMATS[format], is_primary
        )
        binding.show_menu("File format", FORMATS, label_visibility="collapsed", width=100)


def show_download(
    page: Page, label: str, build_file: FileBuilder, file_name: str, media_type: str, is_primary: bool = True
) -> None:
    download = page.session.downloads.setdefault(file_name, _Download(build_file))
    download.build_file = build_file
    with st.container(width="content"):
        _show_button(download, label, file_name, media_type, is_primary)


@st.fragment
def _show_button(download: _Download, label: str, file_name: str, media_type: str, is_primary: bool) -> None:
    style: Literal["primary", "secondary"] = "primary" if is_primary else "secondary"
    # Old buttons linger on the server, and must not keep the results of a closed session alive.
    build_content = partial(_Download.build_content, weakref.proxy(download))
    if st.download_button(
        label, build_content, file_name, media_type, type=style, icon=":material/download:"
    ):
        download.record_click()
        time.sleep(POLL_SECONDS)
        while download.lock.locked():
            check_rerun()
            time.sleep(POLL_SECONDS)
    while download.pending_notices:
        st.toast(escape_markdown(download.pending_notices.pop(0)), duration="long")


def show_row_download(
    page: Page,
    result: RowResult,
    label: str,
    suffix: str,
    get_latest: Callable[[], RowResult] | None = None,
    is_primary: bool = True,
) -> None:
    """Draw a button for the rows with a result's columns: after a reshape, the new rows or the file's own.

    `get_latest` returns the result at the moment of the press, where a slider can run ahead of the page.
    """
    options, can_join = page.view.export, result.can_join
    is_joined = can_join and options.get("joined", False)

    def build_table() -> ExportTable:
        return (get_latest() if get_latest else result).build_export(is_joined)

    show_table_download(
        page, label, f"{suffix}-joined" if is_joined else suffix, build_table, is_primary=is_primary
    )
    if can_join:
        tooltip = "Download every line of the file with its result, and not the reshaped rows."
        Binding(options, "joined", scope=suffix).show_toggle("Join back to the file's rows", help=tooltip)
