"""Tasks: descriptions of function calls, which a runner can cache or send to a worker process."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, cast


class Task[T]:
    """`function(*args, **kwargs)`, where any argument that is itself a task stands for its result.

    The function is pure and defined at module level. Other arguments are JSON values, or objects
    with a `key` that identifies all of their content.
    """

    def __init__(self, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> None:
        self.function = function
        self.args = args
        self.kwargs = kwargs
        self.activity: str | None = None

    def mark_slow(self, activity: str) -> Self:
        """Mark this task for a worker process. `activity` is the caption of its progress bar."""
        self.activity = activity
        return self

    @cached_property
    def key(self) -> str:
        """A hash of the function, the settings and the inputs' keys."""
        call = [self.function.__module__, self.function.__qualname__, self.args, self.kwargs]
        text = json.dumps(call, sort_keys=True, default=lambda value: {"key": value.key})
        return hashlib.sha256(text.encode()).hexdigest()


class Deferred[T](Task[T]):
    """Stands for the task that `function(runner, *args, **kwargs)` returns after inspecting other results.

    Arguments reach the function unresolved, tasks included.
    """

    def __init__(self, function: Callable[..., Task[T]], /, *args: Any, **kwargs: Any) -> None:
        super().__init__(cast(Any, function), *args, **kwargs)


@dataclass(frozen=True)
class Keyed[T]:
    """A task argument that is no JSON value, with the `key` that identifies it."""

    value: T
    key: str


progress_listener: ContextVar[Callable[[float], None] | None] = ContextVar("progress_listener", default=None)


def report_progress(fraction: float) -> None:
    """Report the completed fraction of the running task. A cancelled task raises here."""
    if callback := progress_listener.get():
        callback(fraction)


@contextmanager
def suppress_progress() -> Iterator[None]:
    """Discard progress reports from a part of a task, whose progress is not that of the whole."""
    token = progress_listener.set(None)
    try:
        yield
    finally:
        progress_listener.reset(token)
