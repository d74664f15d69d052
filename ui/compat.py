"""Every use of a private Streamlit name. Each patch is guarded, so a missing name costs only that patch."""

import logging
import runpy
import sys
from collections import Counter
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

# A busy browser may be slow to request its file. It abandons a download after this long.
HOLD_SECONDS = 180
# While a slider keeps moving on a busy server, it can be minutes before a run reaches the button.
BUTTON_SWEEPS = 3
REPLY_TYPES = {"backend_operation_response", "file_urls_response"}

_failed_patches: set[str] = set()


def _require_attributes(owner: object, *names: str) -> None:
    """Raise unless `owner` has `names`. Assigning to a renamed attribute would otherwise do nothing."""
    for name in names:
        getattr(owner, name)


def disable_address_lookup() -> None:
    """Stop Streamlit from asking a public service for this machine's address when another site calls it."""
    net_util: Any = import_module("streamlit.net_util")
    _require_attributes(net_util, "get_external_ip", "get_internal_ip")
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None


def retain_replies() -> None:
    """Keep the reply to a download or an upload when a rerun clears the queue of messages for the browser."""
    queue_module: Any = import_module("streamlit.runtime.forward_msg_queue")
    queue_module._LIFECYCLE_MSG_TYPES |= REPLY_TYPES


def retain_downloads() -> None:
    """Keep built files and download buttons until `sweep_downloads`.

    Whenever any session's run ends, Streamlit drops each file and button that no page refers to. But a page
    refers to none while it reruns, and a browser may be about to request one.
    """
    if (manager := _get_media_manager()) is None:
        return
    base_class, retaining_class = _define_manager_classes()
    if type(manager) is base_class:
        vars(manager)["_unused_counts"] = Counter()
        manager.__class__ = retaining_class


def _get_media_manager() -> Any:
    runtime = import_module("streamlit.runtime")
    return runtime.get_instance().media_file_mgr if runtime.exists() else None


@cache
def _define_manager_classes() -> tuple[type, type]:
    base_class: Any = import_module("streamlit.runtime.media_file_manager").MediaFileManager
    _require_attributes(base_class, "remove_orphaned_files", "_drop_deferred_id")

    class RetainingManager(base_class):  # type: ignore[misc]
        _unused_counts: Counter[str]
        _next_sweep = 0.0

        def remove_orphaned_files(self) -> None:
            """Do nothing: `sweep_files` removes them."""

        def sweep_files(self, now: float) -> None:
            """Drop a file at the second sweep that finds it unused, and a button after `BUTTON_SWEEPS`."""
            if now >= self._next_sweep:
                self._next_sweep = now + HOLD_SECONDS
                super().remove_orphaned_files()

        def _drop_deferred_id(self, file_id: str) -> None:
            self._unused_counts[file_id] += 1
            if self._unused_counts[file_id] > BUTTON_SWEEPS:
                del self._unused_counts[file_id]
                super()._drop_deferred_id(file_id)

    return base_class, RetainingManager


PATCHES = (disable_address_lookup, retain_replies, retain_downloads)


def _run_guarded(name: str, patch: Callable[[], None]) -> bool:
    """Run `patch`, and return whether it worked. A failure is logged once."""
    try:
        patch()
    except ImportError, AttributeError, TypeError:
        if name not in _failed_patches:
            _failed_patches.add(name)
            logging.getLogger("coterie").warning(
                "The patch %s does not suit this Streamlit", name, exc_info=True
            )
        return False
    return True


def apply_patches() -> list[str]:
    """Apply every patch, and return the names of those that failed. Calling it again is harmless."""
    return [patch.__name__ for patch in PATCHES if not _run_guarded(patch.__name__, patch)]


def sweep_downloads(now: float) -> None:
    """Drop the retained files and buttons that have gone unused for long enough."""

    def sweep_manager() -> None:
        if sweep_files := getattr(_get_media_manager(), "sweep_files", None):
            sweep_files(now)

    _run_guarded("sweep_downloads", sweep_manager)


def run_streamlit(arguments: list[str]) -> None:
    """Run the `streamlit` command in this process, where the patches are already in force."""
    sys.argv = ["streamlit", *arguments]
    runpy.run_module("streamlit", run_name="__main__")
