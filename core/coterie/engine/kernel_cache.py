"""A directory for compiled kernels where numba has none, in which case it refuses to define them."""

import atexit
import os
import shutil
import sys
import tempfile
from pathlib import Path

VARIABLE = "NUMBA_CACHE_DIR"


def ensure_kernel_cache() -> None:
    """Name a private temporary directory, unless one that numba tries is writable. Workers inherit it."""
    if _is_writable(Path(__file__).parent):
        return
    from platformdirs import user_cache_path

    candidates = [user_cache_path("numba", False), *map(Path, filter(None, [os.environ.get(VARIABLE)]))]
    if any(map(_is_writable, candidates)):
        return
    os.environ[VARIABLE] = directory = tempfile.mkdtemp(prefix="coterie-kernels-")
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    if numba := sys.modules.get("numba"):
        numba.core.config.reload_config()


def _is_writable(directory: Path) -> bool:
    """Return whether `directory` is writable, or can be created."""
    existing = next(path for path in (directory, *directory.absolute().parents) if os.path.exists(path))
    return existing.is_dir() and os.access(existing, os.W_OK)
