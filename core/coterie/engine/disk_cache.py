"""The results of slow tasks on disk, as JSON and plain arrays. An entry that is lost only costs a refit."""

import hashlib
import json
import os
import pkgutil
import tempfile
import zipfile
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from coterie.engine.cache import MISSING, measure_size
from coterie.messages import Notice

NUMERICAL_LIBRARIES = ("numpy", "scipy", "numba", "pandas", "scikit-learn", "pynndescent")
_CONTAINERS: dict[str, Any] = {"list": list, "tuple": tuple, "dict": dict}
_READ_ERRORS = (OSError, ValueError, LookupError, TypeError, AttributeError, EOFError, zipfile.BadZipFile)
_writer = ThreadPoolExecutor(1, "disk cache")


def get_disk_budget() -> int:
    return int(os.environ.get("COTERIE_DISK_CACHE_MB", 2048)) * 2**20


@cache
def compute_code_version() -> str:
    """Return a hash of Coterie's source and of the versions of the libraries that it fits with."""
    hasher = hashlib.sha256(repr([version(name) for name in NUMERICAL_LIBRARIES]).encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        hasher.update(path.read_bytes())
    return hasher.hexdigest()[:16]


@dataclass(frozen=True)
class DiskCache:
    directory: Path
    budget_root: Path
    budget_pattern: str
    """A glob under `budget_root` for the directories of all the caches that share the budget."""

    def get(self, key: str) -> Any:
        path = self._get_path(key)
        try:
            with np.load(path, allow_pickle=False) as arrays:
                value = _decode_value(json.loads(arrays["structure"].tobytes()), arrays)
            os.utime(path)
        except _READ_ERRORS:
            return MISSING
        return value

    def put(self, key: str, value: Any) -> Future[None]:
        """Write `value` in the background, unless it is over budget or holds an unsupported type."""
        return _writer.submit(self._write_entry, key, value)

    def _get_path(self, key: str) -> Path:
        return self.directory / f"{compute_code_version()}-{key}.npz"

    def _write_entry(self, key: str, value: Any) -> None:
        if measure_size(value) > get_disk_budget():
            return
        arrays: dict[str, Any] = {}
        with suppress(OSError, TypeError):
            structure = np.frombuffer(json.dumps(_encode_value(value, arrays)).encode(), np.uint8)
            with tempfile.NamedTemporaryFile(dir=self.directory, delete_on_close=False) as file:
                np.savez(file, structure=structure, allow_pickle=False, **arrays)
                file.close()
                os.replace(file.name, self._get_path(key))
            self._evict_entries()

    def _evict_entries(self) -> None:
        """Delete the least recently used entries beyond the budget."""
        entries = [(path.stat(), path) for path in self.budget_root.glob(f"{self.budget_pattern}/*")]
        remaining_bytes = get_disk_budget()
        for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
            if (remaining_bytes := remaining_bytes - status.st_size) < 0:
                path.unlink(missing_ok=True)


def _encode_value(value: Any, arrays: dict[str, Any]) -> Any:
    """Return `value` as JSON, and add its arrays to `arrays`. Raise TypeError for an unsupported type."""
    cls = type(value)
    if value is None or cls in (bool, int, float, str):
        return value
    if (cls is np.ndarray or isinstance(value, np.generic)) and not value.dtype.hasobject:
        name = next((name for name, array in arrays.items() if array is value), str(len(arrays)))
        arrays[name] = value
        return ["array" if cls is np.ndarray else "scalar", name]
    if cls is Notice:
        return ["notice", [str(value), value.code]]
    if cls in _CONTAINERS.values():
        return [
            cls.__name__,
            [_encode_value(item, arrays) for item in (value.items() if cls is dict else value)],
        ]
    if is_dataclass(value) and cls.__module__.startswith("coterie."):
        members = {field.name: _encode_value(getattr(value, field.name), arrays) for field in fields(value)}
        return [f"{cls.__module__}:{cls.__qualname__}", members]
    raise TypeError(f"A {cls.__name__} cannot be cached on disk.")


def _decode_value(encoded: Any, arrays: Any) -> Any:
    if not isinstance(encoded, list):
        return encoded
    tag, content = encoded
    if tag in ("array", "scalar"):
        return arrays[content] if tag == "array" else arrays[content][()]
    if tag == "notice":
        return Notice(*content)
    if tag in _CONTAINERS:
        return _CONTAINERS[tag](_decode_value(item, arrays) for item in content)
    if not tag.startswith("coterie.") or not is_dataclass(cls := pkgutil.resolve_name(tag)):
        raise TypeError(f"{tag} is not one of Coterie's dataclasses.")
    # No constructor runs, so the file chooses only data.
    instance = object.__new__(cls)  # type: ignore[arg-type]
    for name, member in content.items():
        object.__setattr__(instance, name, _decode_value(member, arrays))
    return instance
