import platform

import psutil
import pytest

from coterie.engine.memory import release_memory


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="malloc_trim exists only in glibc")
def test_release_memory_returns_fragmented_free_blocks_to_the_system():
    # The first call imports Arrow, and earlier tests leave freed memory. Neither may count.
    release_memory()
    blocks = [b"x" * size for size in [50_000] * 2000]
    del blocks[::2]
    before = psutil.Process().memory_info().rss
    release_memory()
    assert before - psutil.Process().memory_info().rss > 25e6
