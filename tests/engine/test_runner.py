import os
import threading
import time

import numpy as np
import pytest

from coterie import InputError
from coterie.engine.background import DEBOUNCE_SECONDS, BackgroundQueue
from coterie.engine.cache import MISSING, Cache
from coterie.engine.pool import Pool
from coterie.engine.runner import Runner
from coterie.engine.tasks import Task, report_progress
from coterie.engine.worker import Worker
from coterie.messages import Cancelled

POOL = Pool()


class Interrupted(Exception):
    pass


def make_interrupter(worker):
    """Return an `on_wait` callback that raises once the worker's job has started."""

    def on_wait(activity, fraction):
        if worker._job and not worker._job.future.done():
            raise Interrupted

    return on_wait


@pytest.fixture(scope="module")
def worker():
    worker = Worker(POOL)
    yield worker
    worker.cancel_job()


def test_task_key_depends_on_arguments_and_inputs():
    def compute_key(inner, outer):
        return Task(sum, Task(np.arange, inner), start=outer).key

    assert compute_key(3, 0) == compute_key(3, 0)
    assert len({compute_key(3, 0), compute_key(4, 0), compute_key(3, 1)}) == 3


def test_cache_evicts_least_recently_used_entries_to_stay_within_budget():
    cache = Cache(2500)
    for key in "abc":
        cache.put("", key, np.zeros(1000, np.uint8))
        cache.get("", "a")
    cache.put("", "huge", np.zeros(3000, np.uint8))
    assert [cache.get("", key) is not MISSING for key in ("a", "b", "c", "huge")] == [
        True,
        False,
        True,
        False,
    ]
    assert cache.used_bytes == 2000


def test_cache_entries_are_isolated_by_owner():
    cache, task = Cache(), Task(np.ones, 3)
    first, second = Runner(cache, "first"), Runner(cache, "second")
    assert first.get(task) is first.get(task)
    assert not second.is_cached(task)
    cache.evict_owner("first")
    assert cache.used_bytes == 0


def test_slow_tasks_run_in_another_process_and_report_progress(worker):
    runner = Runner(Cache(), worker=worker)
    assert runner.get(Task(os.getpid).mark_slow("Reading the pid")) != os.getpid()
    runner.get(Task(report_progress, 0.5).mark_slow("Reporting"))
    assert worker._job.process.fraction_done == 0.5


def test_progress_reads_are_atomic_during_concurrent_writes(worker):
    def report_repeatedly():
        for _ in range(200_000):
            report_progress(0.25)

    job, fractions = worker.submit_job("reporting", report_repeatedly, [], {}, lambda _: None), set()
    while not job.future.done():
        fractions.add(job.process.fraction_done)
    job.future.result()
    assert fractions | {0, job.process.fraction_done} == {0, 0.25}


def test_workers_reuse_an_idle_process_and_cancel_only_their_own_jobs(worker):
    def get_pid(caller):
        return Runner(Cache(), worker=caller).get(Task(os.getpid).mark_slow("Reading the pid"))

    other = Worker(POOL)
    first = get_pid(worker)
    assert get_pid(other) == first
    finished, running = worker._job, other.submit_job("sleep", time.sleep, [500], {}, print)
    POOL.stop_job(finished.process, finished.future)
    assert get_pid(worker) != first
    assert (running.process, running.future.done()) == (finished.process, False)
    other.cancel_job()


def test_job_cancelled_before_start_is_skipped_and_its_process_is_reused(tmp_path):
    def wait_for_file(path):
        while not path.exists():
            time.sleep(0.01)

    class SlowImport:
        def __reduce__(self):
            return wait_for_file, (tmp_path / "released",)

    worker = Worker(Pool())
    superseded = worker.submit_job("old", lambda _: (tmp_path / "ran").touch(), [SlowImport()], {}, print)
    latest = worker.submit_job("new", abs, [-2], {}, print)
    (tmp_path / "released").touch()
    assert latest.wait_for_result(print) == 2
    assert latest.process is superseded.process
    assert not (tmp_path / "ran").exists()


def test_a_running_job_that_never_reports_is_killed(worker, tmp_path):
    def sleep_forever():
        (tmp_path / "started").touch()
        time.sleep(500)

    unresponsive = worker.submit_job("unresponsive", sleep_forever, [], {}, print)
    while not (tmp_path / "started").exists():
        time.sleep(0.01)
    assert worker.submit_job("next", abs, [-2], {}, print).wait_for_result(print) == 2
    assert unresponsive.future.exception() is not None


def test_a_newer_request_cancels_the_older(worker):
    outcome = []

    def wait_for_long_job():
        try:
            Runner(Cache(), "", worker).get(Task(time.sleep, 500).mark_slow("Long"))
        except Cancelled:
            outcome.append("cancelled")

    older = threading.Thread(target=wait_for_long_job)
    older.start()
    while not worker._job or worker._job.future.done():
        time.sleep(0.02)
    assert Runner(Cache(), worker=worker).get(Task(abs, -2).mark_slow("Short")) == 2
    older.join()
    assert outcome == ["cancelled"]


def test_job_continues_after_its_caller_stops_waiting(worker):
    cache, task = Cache(), Task(time.sleep, 0.5).mark_slow("Sleeping")
    with pytest.raises(Interrupted):
        Runner(cache, "", worker, make_interrupter(worker)).get(task)
    job = worker._job
    Runner(cache, "", worker).get(task)
    assert worker._job is job


def test_superseded_caller_does_not_cancel_the_newer_job(worker):
    cache = Cache()
    with pytest.raises(Interrupted):
        Runner(cache, "", worker, make_interrupter(worker)).get(Task(time.sleep, 498).mark_slow("Newer"))
    newer = worker._job
    with pytest.raises(Interrupted):
        Runner(cache, "", worker, make_interrupter(worker)).get(Task(abs, -1).mark_slow("Older"))
    assert not newer.is_cancelled
    worker.cancel_job()


def test_blocked_job_raises_cancelled_until_unblocked(worker):
    task = Task(time.sleep, 499).mark_slow("Long")
    runner = Runner(Cache(), "", worker, make_interrupter(worker))
    for expected, block in [(Interrupted, True), (Cancelled, False), (Interrupted, False)]:
        with pytest.raises(expected):
            runner.get(task)
        worker.cancel_job(block=block)


def test_worker_crash_raises_input_error_and_the_next_job_runs(worker):
    runner = Runner(Cache(), worker=worker)
    with pytest.raises(InputError) as error_info:
        runner.get(Task(os._exit, 1).mark_slow("Crashing"))
    assert error_info.value.code == "worker-crashed"
    assert runner.get(Task(abs, -3).mark_slow("Short")) == 3


def test_new_background_job_replaces_the_previous_job_of_its_topic():
    queue, runner = BackgroundQueue(POOL), Runner(Cache())
    old = queue.submit_job("topic", "old", runner, lambda r: r.get(Task(time.sleep, 500).mark_slow("Long")))
    while not old.activity:
        time.sleep(0.02)
    new = queue.submit_job("topic", "new", runner, lambda r: r.get(Task(abs, -4).mark_slow("Short")))
    assert new.future.result() == 4
    assert isinstance(old.future.exception(), Cancelled)
    assert queue.submit_job("topic", "new", runner, None) is new
    queue.close()


def test_queues_share_slots_and_a_cancelled_job_releases_its_slot():
    slots, runner = threading.Semaphore(1), Runner(Cache())
    first, second, third = (BackgroundQueue(POOL, slots) for _ in range(3))
    long = first.submit_job("topic", "long", runner, lambda r: r.get(Task(time.sleep, 497).mark_slow("Long")))
    while not long.activity:
        time.sleep(0.02)
    waiting, abandoned = (
        caller.submit_job("topic", "short", runner, lambda r: r.get(Task(abs, -5).mark_slow("Short")))
        for caller in (second, third)
    )
    time.sleep(2 * DEBOUNCE_SECONDS)
    third.close()
    assert isinstance(abandoned.future.exception(), Cancelled)
    assert waiting.activity == ""
    first.close()
    assert waiting.future.result() == 5
    assert [slots.acquire(blocking=False) for _ in range(2)] == [True, False]


def test_concurrent_requests_compute_a_task_once():
    runner, calls, started = Runner(Cache()), [], threading.Event()

    def compute_slowly():
        calls.append(1)
        started.set()
        time.sleep(0.1)
        return 7

    other = threading.Thread(target=runner.get, args=(Task(compute_slowly),))
    other.start()
    started.wait()
    assert (runner.get(Task(compute_slowly)), calls) == (7, [1])
    other.join()


def report_progress_forever():
    while True:
        report_progress(0.5)
        time.sleep(0.01)


def test_a_job_stops_the_preloading_of_its_process():
    POOL.preload_process(report_progress_forever)
    assert POOL.start_job(abs, [-3], {})[1].result(timeout=60) == 3
