import os
import sys
from concurrent.futures import Future, wait

import pytest

from coterie.engine.memory import defer_garbage_collection

defer_garbage_collection()

# Two test processes share the cores, and a BLAS thread that waits for work spins on one.
for library in ("OPENBLAS", "OMP", "MKL"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")


@pytest.fixture(autouse=True, scope="session")
def data_directory(tmp_path_factory):
    """Keeps the tests' projects out of the user's own data directory."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COTERIE_DATA_DIR", str(directory := tmp_path_factory.mktemp("data")))
        yield directory


@pytest.fixture(autouse=True, scope="session")
def default_text_model():
    """Keeps results independent of the models that this machine has cached."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COTERIE_TEXT_MODEL", "words")
        yield


@pytest.fixture(scope="session")
def small_text_model():
    """The pin of a real model of 8 MB, which is downloaded on the first run."""
    from coterie.features.embedding.model_store import acquire_model

    return acquire_model("minishlab/potion-base-2M")


@pytest.fixture(autouse=True)
def original_main_module(monkeypatch):
    """Streamlit's AppTest leaves its script as `__main__`, which a spawned process would then run."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture(scope="session")
def job_results():
    """By task key. A key is a digest of the inputs, so tests on one sample can share its fits."""
    return {}


@pytest.fixture
def inline_jobs(monkeypatch, job_results):
    """The key and the worker of each slow job of the dashboard, which runs at once in this process."""
    from coterie.engine.pool import Pool
    from coterie.engine.worker import Job, Worker
    from ui.accounts import close_idle_accounts

    jobs = []

    def submit_job(self, key, function, args, kwargs, on_result):
        jobs.append((key, self))
        future = Future()
        if key not in job_results:
            job_results[key] = function(*args, **kwargs)
        future.set_result(job_results[key])
        on_result(future.result())
        return Job(key, None, future)

    monkeypatch.setattr(Worker, "submit_job", submit_job)
    monkeypatch.setattr(Pool, "preload_process", lambda self, function: None)
    close_idle_accounts(float("inf"))
    yield jobs
    close_idle_accounts(float("inf"))


@pytest.fixture
def finish_jobs():
    """A function that reruns an app until its session starts no further background job."""

    def rerun_until_idle(app):
        queues, finished = app.session_state["session"].executor.queues, set()
        while futures := {job.future for queue in queues.values() for job in queue._jobs.values()} - finished:
            finished |= wait(futures).done
            app.run()
        return app

    return rerun_until_idle
