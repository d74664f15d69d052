"""Slow results survive a restart, within a budget, and only for the code that computed them."""

import os
from concurrent.futures import Future

import numpy as np
import pytest

from coterie import Project
from coterie.api.workspace import open_workspace
from coterie.engine import disk_cache
from coterie.engine.cache import MISSING, Cache
from coterie.engine.disk_cache import DiskCache
from coterie.engine.runner import Runner
from coterie.engine.worker import Job
from coterie.tables.source import open_source


class InlineWorker:
    def __init__(self):
        self.functions = []

    def submit_job(self, key, function, args, kwargs, on_result):
        self.functions.append(function.__name__)
        (future := Future()).set_result(function(*args, **kwargs))
        on_result(future.result())
        return Job(key, None, future)


@pytest.fixture
def cache(tmp_path):
    (tmp_path / "fits").mkdir()
    return DiskCache(tmp_path / "fits", tmp_path, "fits")


def test_restart_repeats_no_slow_job(cache):
    def analyse_sample():
        runner = Runner(Cache(), worker=InlineWorker(), disk_cache=cache)
        workspace = open_workspace(Project.from_source(open_source("datasets/iris.csv")), runner)
        workspace.project.analyses["map"].shared["method"] = "isomap"
        clusters = workspace.get_result("clusters")
        outputs = [
            workspace.get_result(name).to_frame().to_csv()
            for name in ("clusters", "anomalies", "map", "rules")
        ]
        outputs.append(clusters.assessment)
        cache.put("flush", None).result()
        return outputs, runner.worker.functions

    expected, first_jobs = analyse_sample()
    assert len(first_jobs) > 5
    assert analyse_sample() == (expected, [])


def test_entry_of_other_code_or_damaged_entry_is_a_miss(cache, monkeypatch):
    cache.put("key", {"values": np.arange(3), 1: (np.float32(2), None)}).result()
    assert repr(cache.get("key")) == repr({"values": np.arange(3), 1: (np.float32(2), None)})
    with monkeypatch.context() as patch:
        patch.setattr(disk_cache, "compute_code_version", lambda: "other")
        assert cache.get("key") is MISSING
    (path,) = cache.directory.iterdir()
    path.write_bytes(path.read_bytes()[:-40])
    assert cache.get("key") is MISSING


def test_value_that_would_need_pickle_is_not_written(cache):
    cache.put("key", np.array([object()])).result()
    assert list(cache.directory.iterdir()) == []


def test_least_recently_used_entry_is_evicted(cache, monkeypatch):
    monkeypatch.setenv("COTERIE_DISK_CACHE_MB", "1")
    for key in ("first", "second"):
        cache.put(key, np.zeros(50_000)).result()
    for path in cache.directory.iterdir():
        os.utime(path, (0, 0))
    cache.get("first")
    cache.put("third", np.zeros(50_000)).result()
    assert [cache.get(key) is MISSING for key in ("first", "second", "third")] == [False, True, False]
