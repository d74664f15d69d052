"""The runner: it resolves a task's inputs, makes the call and caches the result."""

from collections.abc import Callable, Sequence
from contextvars import copy_context
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from coterie.engine.cache import MISSING, Cache
from coterie.engine.disk_cache import DiskCache
from coterie.engine.tasks import Deferred, Task, progress_listener
from coterie.engine.threads import parallel_map

if TYPE_CHECKING:
    from coterie.engine.worker import Worker


@dataclass(frozen=True)
class _Call:
    """A task whose input tasks have been replaced by their results."""

    key: str
    function: Callable[..., Any]
    args: list[Any]
    kwargs: dict[str, Any]

    def __call__(self) -> Any:
        return self.function(*self.args, **self.kwargs)


def _run_calls(calls: list[_Call]) -> list[Any]:
    fractions, report_total = [0.0] * len(calls), progress_listener.get()

    def run_call(index: int) -> Any:
        def record_progress(fraction: float) -> None:
            fractions[index] = fraction
            if report_total:
                report_total(sum(fractions) / len(fractions))

        progress_listener.set(record_progress)
        result = calls[index]()
        record_progress(1.0)
        return result

    return copy_context().run(parallel_map, run_call, range(len(calls)))


@dataclass(frozen=True)
class Runner:
    """Runs tasks through a cache. Without a `worker`, slow tasks run in this process too."""

    cache: Cache
    owner: str = ""
    worker: Worker | None = None
    on_wait: Callable[[str, float], None] = lambda activity, fraction: None
    """Called before a job starts, and repeatedly while it runs. If it raises, the wait ends but a running
    job continues, so a superseded caller can stop before it cancels a newer request."""
    disk_cache: DiskCache | None = None
    """Keeps what the worker computes across restarts."""

    def get[T](self, task: Task[T]) -> T:
        """Return the result of `task`, from the cache if possible."""
        if (value := self._find_cached(task)) is not MISSING:
            return value
        if isinstance(task, Deferred):
            value = self.get(task.function(self, *task.args, **task.kwargs))
            self.cache.put(self.owner, task.key, value)
            return value
        call = self._resolve_task(task)

        def store_result(result: Any) -> None:
            self.cache.put(self.owner, task.key, result)

        def store_job_result(result: Any) -> None:
            store_result(result)
            if self.disk_cache:
                self.disk_cache.put(task.key, result)

        if self.worker and (activity := task.activity):
            self.on_wait(activity, 0.0)
            job = self.worker.submit_job(task.key, call.function, call.args, call.kwargs, store_job_result)
            # The wait can end before the job's own call of `store_result`.
            store_result(value := job.wait_for_result(lambda fraction: self.on_wait(activity, fraction)))
            return value
        with self.cache.get_entry_lock(self.owner, task.key):
            if (value := self.cache.get(self.owner, task.key)) is MISSING:
                store_result(value := call())
        return value

    def run_batch(self, tasks: Sequence[Task[Any]], activity: str) -> None:
        """Cache the results of independent tasks, computed as one job that uses every core."""
        if calls := [self._resolve_task(task) for task in tasks if not self.is_cached(task)]:
            for call, value in zip(calls, self.get(Task(_run_calls, calls).mark_slow(activity)), strict=True):
                self.cache.put(self.owner, call.key, value)

    def is_cached(self, task: Task[Any]) -> bool:
        return self._find_cached(task) is not MISSING

    def _find_cached(self, task: Task[Any]) -> Any:
        value = self.cache.get(self.owner, task.key)
        if (
            value is MISSING
            and self.disk_cache
            and task.activity
            and (value := self.disk_cache.get(task.key)) is not MISSING
        ):
            self.cache.put(self.owner, task.key, value)
        return value

    def _resolve_task(self, task: Task[Any]) -> _Call:
        args = [self._resolve_argument(argument) for argument in task.args]
        kwargs = {name: self._resolve_argument(argument) for name, argument in task.kwargs.items()}
        return _Call(task.key, task.function, args, kwargs)

    def _resolve_argument(self, argument: Any) -> Any:
        return self.get(argument) if isinstance(argument, Task) else argument
