import threading
import weakref

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from coterie.engine.threads import limit_blas_threads, parallel_map


def get_blas_thread_counts():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_nested_parallel_map_preserves_order():
    rows = parallel_map(lambda row: parallel_map(lambda column: (row, column), range(9)), range(40))
    assert rows == [[(row, column) for column in range(9)] for row in range(40)]


def test_nested_parallel_map_releases_references_while_the_pool_is_busy():
    def is_freed(_):
        given = np.zeros(9)
        made = parallel_map(lambda item, given=given: given + item, range(4))
        watched = weakref.ref(given), weakref.ref(made[0])
        del given, made
        return all(reference() is None for reference in watched)

    assert all(parallel_map(is_freed, range(2000)))


@pytest.mark.parametrize("failing", range(4))
def test_a_failure_on_any_thread_reaches_the_caller(failing):
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda item: (threading.Event().wait(0.005), 1 / (item - failing)), range(4))


def test_overlapping_limits_restore_the_blas_thread_count():
    with limit_blas_threads():
        pass
    before, first, second = get_blas_thread_counts(), limit_blas_threads(), limit_blas_threads()
    first.__enter__(), second.__enter__()
    first.__exit__(None, None, None)
    assert get_blas_thread_counts() == {1}
    second.__exit__(None, None, None)
    assert get_blas_thread_counts() == before
