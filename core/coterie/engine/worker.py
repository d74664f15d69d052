"""One caller's queue of one job. A job can be cancelled or crash without harming the caller."""

import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, wait
from dataclasses import dataclass
from typing import Any

from coterie.engine.pool import Pool, Process
from coterie.messages import Cancelled, InputError

POLL_SECONDS = 0.05


@dataclass
class Job:
    key: str
    process: Process
    future: Future[Any]
    is_cancelled: bool = False

    def wait_for_result(self, on_progress: Callable[[float], None]) -> Any:
        while not self.is_cancelled and not wait([self.future], POLL_SECONDS).done:
            on_progress(self.process.fraction_done)
        if self.is_cancelled:
            raise Cancelled
        try:
            return self.future.result()
        except (BrokenExecutor, MemoryError) as error:
            raise InputError(
                "The calculation stopped unexpectedly, perhaps for lack of memory. "
                "Your data and settings are safe.",
                "worker-crashed",
            ) from error


class Worker:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._lock = threading.RLock()
        self._job: Job | None = None
        self._blocked_key: str | None = None

    def submit_job(
        self,
        key: str,
        function: Callable[..., Any],
        args: list[Any],
        kwargs: dict[str, Any],
        on_result: Callable[[Any], None],
    ) -> Job:
        """Join the running job if it has this key; else cancel it and start this one.

        `on_result` receives the result even if no caller is waiting for it any more.
        """
        with self._lock:
            if self._job and self._job.key == key and not self._job.future.done():
                return self._job
            if key == self._blocked_key:
                raise Cancelled
            self.cancel_job()
            job = self._job = Job(key, *self._pool.start_job(function, args, kwargs))
            job.future.add_done_callback(lambda done: None if done.exception() else on_result(done.result()))
            return job

    def cancel_job(self, block: bool = False) -> None:
        """Cancel the running job. With `block`, the same job is refused until the next call."""
        with self._lock:
            job, self._job = self._job, None
            self._blocked_key = job.key if job and block else None
            if job and not job.future.done():
                job.is_cancelled = True
                self._pool.stop_job(job.process, job.future)
