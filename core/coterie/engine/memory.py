"""Garbage collection, and returning freed memory to the operating system, which allocators do on request."""

import atexit
import gc
import sys
from functools import cache

GC_THRESHOLD = 50_000


@cache
def defer_garbage_collection() -> None:
    """Collect less often, and not at exit. Only for a process that Coterie owns.

    The libraries create many lasting objects on import, which the default threshold scans repeatedly.
    """
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)


def release_memory() -> None:
    """Release the free memory of Arrow's allocator and of the C library's. Only glibc has such a call."""
    import ctypes

    import pyarrow as pa

    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        malloc_trim(0)
