"""Background jobs: they run one at a time, and callers poll for their results."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any

from coterie.engine.pool import Pool
from coterie.engine.runner import Runner
from coterie.engine.worker import POLL_SECONDS, Worker
from coterie.messages import Cancelled

# A slider that is still moving would otherwise start jobs only to cancel them.
DEBOUNCE_SECONDS = 0.25


@dataclass
class BackgroundJob:
    key: str
    future: Future[Any] = field(default_factory=Future)
    cancelled: threading.Event = field(default_factory=threading.Event)
    activity: str = ""
    fraction_done: float = 0.0


class BackgroundQueue:
    """A job acquires one of `slots` before it uses a process. Sharing the slots bounds the processes."""

    def __init__(self, pool: Pool, slots: threading.Semaphore | None = None) -> None:
        self._worker = Worker(pool)
        self._slots = slots or threading.Semaphore()
        self._executor = ThreadPoolExecutor(1)
        self._jobs: dict[str, BackgroundJob] = {}
        self._lock = threading.Lock()

    def submit_job(
        self, topic: str, key: str, runner: Runner, compute: Callable[[Runner], Any]
    ) -> BackgroundJob:
        """Return the job for `key`, starting it if needed. It replaces the earlier job of `topic`."""
        with self._lock:
            previous = self._jobs.get(topic)
            if previous and previous.key == key:
                return previous
            if previous:
                previous.cancelled.set()
            job = self._jobs[topic] = BackgroundJob(key)
            job.future = self._executor.submit(self._run_job, job, runner, compute)
            return job

    def cancel_job(self, topic: str) -> None:
        with self._lock:
            if job := self._jobs.pop(topic, None):
                job.cancelled.set()

    def cancel_jobs(self) -> None:
        for topic in list(self._jobs):
            self.cancel_job(topic)

    def close(self) -> None:
        self.cancel_jobs()
        self._worker.cancel_job()
        self._executor.shutdown(wait=False)

    def _run_job[T](self, job: BackgroundJob, runner: Runner, compute: Callable[[Runner], T]) -> T:
        has_slot = False

        def on_wait(activity: str, fraction: float) -> None:
            nonlocal has_slot
            while not has_slot and not job.cancelled.is_set():
                has_slot = self._slots.acquire(timeout=POLL_SECONDS)
            if job.cancelled.is_set():
                self._worker.cancel_job()
                raise Cancelled
            job.activity, job.fraction_done = activity, fraction

        if job.cancelled.wait(DEBOUNCE_SECONDS):
            raise Cancelled
        try:
            return compute(replace(runner, worker=self._worker, on_wait=on_wait))
        finally:
            if has_slot:
                self._slots.release()
