"""A pool of processes that run one job at a time. Callers share it: a new process imports for seconds."""

import atexit
import os
import threading
import time
import warnings
import weakref
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import suppress
from multiprocessing.shared_memory import SharedMemory
from typing import Any

import psutil
from loky import ProcessPoolExecutor

from coterie.engine.memory import defer_garbage_collection, release_memory
from coterie.engine.tasks import progress_listener
from coterie.messages import Cancelled

# A cancelled job gets this long to stop by itself, which saves the imports of a new process.
GRACE_SECONDS = 0.3
# At low priority no page is waiting, so it gets about as long as those imports take.
LOW_PRIORITY_GRACE_SECONDS = 3.0
IDLE_SECONDS = 600
PARENT_POLL_SECONDS = 0.5

# Loky replaces a process whose memory has grown, which is how a large job's memory is released.
warnings.filterwarnings("ignore", "A worker was restarted", module="loky")

PERCENT_DONE, REQUESTED_TICKET, RUNNING_TICKET = range(3)

_signals: Any = None
"""In a worker process: three bytes that it shares with its parent. A byte needs no lock.

A ticket identifies a job. It counts from 1 and wraps around.
"""


def _exit_with_parent(parent_pid: int) -> None:
    """End this process once its parent has gone. A killed parent cannot shut its workers down."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(PARENT_POLL_SECONDS)
    os._exit(1)


def _initialise_process(signals: Any, low_priority: bool, parent_pid: int) -> None:
    global _signals
    _signals = signals
    defer_garbage_collection()
    threading.Thread(target=_exit_with_parent, args=(parent_pid,), daemon=True).start()
    if low_priority and hasattr(os, "nice"):
        os.nice(10)


def _publish_progress(fraction: float) -> None:
    if _signals.buf[REQUESTED_TICKET] != _signals.buf[RUNNING_TICKET]:
        raise Cancelled
    _signals.buf[PERCENT_DONE] = int(100 * min(fraction, 1)) if fraction > 0 else 0


def _run_job(ticket: int, function: Callable[..., Any], args: list[Any], kwargs: dict[str, Any]) -> Any:
    _signals.buf[RUNNING_TICKET] = ticket
    _publish_progress(0.0)
    progress_listener.set(_publish_progress)
    result = function(*args, **kwargs)
    release_memory()
    return result


def _run_until_job(function: Callable[[], None]) -> None:
    progress_listener.set(_publish_progress)
    with suppress(Cancelled):
        function()


class Process:
    def __init__(self, low_priority: bool) -> None:
        self.signals: Any = SharedMemory(create=True, size=3)
        weakref.finalize(self, self.signals.unlink)
        self.executor = ProcessPoolExecutor(
            1,
            timeout=IDLE_SECONDS,
            initializer=_initialise_process,
            initargs=(self.signals, low_priority, os.getpid()),
        )
        # A weak reference, so that an idle process does not keep its last result alive.
        self.get_future: Callable[[], Future[Any] | None] = lambda: None
        self.ticket = 0

    def start_job(self, *call: Any) -> Future[Any]:
        self.ticket = self.ticket % 255 + 1
        self.signals.buf[PERCENT_DONE], self.signals.buf[REQUESTED_TICKET] = 0, self.ticket
        self.get_future = weakref.ref(future := self.executor.submit(_run_job, self.ticket, *call))
        return future

    def request_stop(self) -> None:
        """Signal the job to stop. One that has not started never will, so the next may queue behind it."""
        self.signals.buf[REQUESTED_TICKET] = 0
        if self.signals.buf[RUNNING_TICKET] != self.ticket:
            self.get_future = lambda: None

    @property
    def fraction_done(self) -> float:
        return float(self.signals.buf[PERCENT_DONE] / 100)

    @property
    def is_idle(self) -> bool:
        return (future := self.get_future()) is None or future.done()


class Pool:
    """Holds as many processes as there have been concurrent jobs.

    The oldest are used first, so that the others time out.
    """

    def __init__(self, low_priority: bool = False) -> None:
        self._low_priority = low_priority
        self._lock = threading.Lock()
        self._processes: list[Process] = []
        atexit.register(self._kill_processes)

    def preload_process(self, function: Callable[[], None]) -> None:
        """Call `function` in an idle process. A job that arrives stops it at its next `report_progress`."""
        with self._lock:
            self._dispatch_call(lambda process: process.executor.submit(_run_until_job, function))

    def start_job(
        self, function: Callable[..., Any], args: list[Any], kwargs: dict[str, Any]
    ) -> tuple[Process, Future[Any]]:
        with self._lock:
            return self._dispatch_call(lambda process: process.start_job(function, args, kwargs))

    def stop_job(self, process: Process, future: Future[Any]) -> None:
        """Stop the job of `future`, killing its process after the grace period.

        Once the future is done the process may be running another caller's job, and is left alone.
        """
        with self._lock:
            if future.done():
                return
            process.request_stop()
            if process.is_idle:
                return
        wait([future], LOW_PRIORITY_GRACE_SECONDS if self._low_priority else GRACE_SECONDS)
        with self._lock:
            if future.done():
                return
            self._processes.remove(process)
        process.executor.shutdown(kill_workers=True)

    def _kill_processes(self) -> None:
        while self._processes:
            self._processes.pop().executor.shutdown(kill_workers=True)

    def _dispatch_call(self, submit: Callable[[Process], Future[Any]]) -> tuple[Process, Future[Any]]:
        for process in [process for process in self._processes if process.is_idle]:
            try:
                return process, submit(process)
            except BrokenExecutor:
                self._processes.remove(process)
        self._processes.append(process := Process(self._low_priority))
        return process, submit(process)
