"""Running compiled kernels and matrix products on every core.

Kernels release the GIL and plain threads call them. Numba's own `parallel=True` can abort a process in which
two threads use it at once, as two dashboard sessions would.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from functools import cache, partial
from importlib import import_module
from typing import Any


@cache
def _get_thread_pool(process_id: int) -> tuple[ThreadPoolExecutor, int]:
    """Return the thread pool of `process_id` and its worker count: threads do not survive a fork."""
    from loky import cpu_count

    return ThreadPoolExecutor(cpu_count() - 1 or 1), cpu_count() - 1


def parallel_map[S, T](function: Callable[[S], T], items: Sequence[S]) -> list[T]:
    """Return `function(item)` for every item, computed on whichever cores are free.

    The calling thread takes items too, and waits only for those that have started. So `function` may itself
    call `parallel_map`.
    """
    # A cancelled future stays in the queue of a busy pool, so the containers that it references are emptied
    # before returning.
    results: dict[int, T] = {}
    queue = deque((index, partial(function, item)) for index, item in enumerate(items))

    def drain_queue() -> None:
        try:
            while job := _pop_job(queue):
                results[job[0]] = job[1]()
        finally:
            queue.clear()

    pool, max_workers = _get_thread_pool(os.getpid())
    futures = [pool.submit(copy_context().run, drain_queue) for _ in range(min(max_workers, len(items) - 1))]
    try:
        drain_queue()
    finally:
        wait(running := [future for future in futures if not future.cancel()])
    for future in running:
        future.result()
    return [results.pop(index) for index in range(len(items))]


def _pop_job[T](queue: deque[T]) -> T | None:
    try:
        return queue.popleft()
    except IndexError:
        return None


def map_chunks[T](function: Callable[[int, int], T], total: int, size: int) -> Sequence[T]:
    """Call `function(start, stop)` on chunks of `range(total)`, in parallel.

    Chunks do not depend on the number of cores, so neither do results.
    """
    if total <= size:
        return [function(0, total)]
    return parallel_map(lambda start: function(start, min(start + size, total)), range(0, total, size))


class _BlasThreadLimit:
    """A process-wide limit, which the first thread to enter sets and the last to exit restores."""

    def __init__(self) -> None:
        self._lock, self._depth, self._limit = threading.Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._depth:
                self._limit.enter_context(_get_threadpool_controller().limit(limits=1, user_api="blas"))
            self._depth += 1
        try:
            yield
        finally:
            with self._lock:
                self._depth -= 1
                if not self._depth:
                    self._limit.close()


limit_blas_threads = _BlasThreadLimit()
"""A context in which BLAS runs on the calling thread only. BLAS's own threads spin while they wait for
each other, so on a busy machine many small products take several times as long."""


@cache
def _get_threadpool_controller() -> Any:
    from threadpoolctl import ThreadpoolController

    # SciPy has a BLAS of its own, and only what is loaded can be limited.
    import_module("scipy.linalg")
    return ThreadpoolController()
