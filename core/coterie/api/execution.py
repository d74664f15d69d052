"""Running one user's work on a server: a share of the cache, a worker, and queues for background jobs."""

import secrets
import threading
from collections.abc import Callable, Mapping
from typing import Literal, Protocol, Self

import pyarrow as pa
from loky import cpu_count

from coterie.api.plans.tables import plan_table
from coterie.api.preloading import load_choice, load_verdict
from coterie.api.recipes import validate_step
from coterie.api.saved.analysis import apply_analysis
from coterie.api.saved.applied import Applied
from coterie.api.saved.applied_baskets import AppliedBaskets
from coterie.api.saved.contents import AnalysisContents
from coterie.api.workspace import TablePolicy, Workspace, open_workspace
from coterie.engine.background import BackgroundJob, BackgroundQueue
from coterie.engine.cache import Cache
from coterie.engine.disk_cache import DiskCache
from coterie.engine.memory import release_memory
from coterie.engine.pool import Pool
from coterie.engine.runner import Runner
from coterie.engine.worker import Worker
from coterie.evaluation.model_selection import provisional
from coterie.project import Project
from coterie.storage.database import StoredProject
from coterie.storage.locations import get_owners_directory
from coterie.storage.store import FITS_DIRECTORY
from coterie.tables.source import Source
from coterie.tables.variation import require_variation

__all__ = ["CACHE", "BackgroundJob", "Executor", "Lane", "Rebindable", "preload_workers", "release_memory"]

CACHE = Cache()
FOREGROUND_POOL, BACKGROUND_POOL = Pool(), Pool(low_priority=True)
# More processes than cores only cost memory. The spare slot lets a short job pass long ones.
BACKGROUND_SLOTS = threading.Semaphore(cpu_count() + 1)

Lane = Literal["background", "maps"]
"""Slow maps outrank other background work."""

type OnWait = Callable[[str, float], None]


class Rebindable(Protocol):
    """A result or a map that can be computed through another runner."""

    @property
    def fingerprint(self) -> str: ...

    def _with_runner(self, runner: Runner) -> Self: ...


def preload_workers() -> None:
    """Start the worker processes' imports and kernels, so that the first fit does not wait for them."""
    FOREGROUND_POOL.preload_process(load_choice)
    BACKGROUND_POOL.preload_process(load_verdict)
    provisional.import_libraries()


class Executor:
    """No other executor can read its cache entries."""

    def __init__(self) -> None:
        self.owner = secrets.token_hex(16)
        self.disk_cache: DiskCache | None = None
        self.worker = Worker(FOREGROUND_POOL)
        self.queues: dict[Lane, BackgroundQueue] = {
            "background": BackgroundQueue(BACKGROUND_POOL, BACKGROUND_SLOTS),
            "maps": BackgroundQueue(FOREGROUND_POOL),
        }

    def create_runner(self, on_wait: OnWait = lambda activity, fraction: None) -> Runner:
        return Runner(CACHE, self.owner, self.worker, on_wait, self.disk_cache)

    def open_workspace(self, project: Project, policy: TablePolicy) -> Workspace:
        return open_workspace(project, self.create_runner(), policy)

    def load_table(self, project: Project) -> None:
        """Read the table of a new project, and raise if it cannot be analysed."""
        task = plan_table(validate_step(project.table))
        table = Runner(Cache(0)).get(task)
        require_variation(table)
        # Arrow would keep the memory that reading needed, which is several times the table.
        pa.default_memory_pool().release_unused()
        CACHE.put(self.owner, task.key, table)

    def keep_fits(self, stored: StoredProject) -> None:
        """Keep slow results in the project's directory, if it has one."""
        if stored.directory:
            directory = stored.directory / FITS_DIRECTORY
            self.disk_cache = DiskCache(directory, get_owners_directory(), f"*/*/{FITS_DIRECTORY}")

    def submit_job[R: Rebindable](
        self, topic: str, key: str, subject: R, compute: Callable[[R], object], lane: Lane = "background"
    ) -> BackgroundJob:
        """Return the job that runs `compute(subject)` in the background. `key` identifies its result."""
        return self.queues[lane].submit_job(
            topic, key, self.create_runner(), lambda runner: compute(subject._with_runner(runner))
        )

    def cancel_job(self, topic: str) -> None:
        for queue in self.queues.values():
            queue.cancel_job(topic)

    def apply_analysis(
        self, analysis: AnalysisContents, source: Source, as_of: object, tables: Mapping[str, Source]
    ) -> Applied | AppliedBaskets:
        return apply_analysis(Runner(CACHE, self.owner), analysis, source, as_of, {}, tables)

    def close(self) -> None:
        self.worker.cancel_job()
        for queue in self.queues.values():
            queue.close()
        CACHE.evict_owner(self.owner)
