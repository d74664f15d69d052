"""A least-recently-used cache of task results, with one byte budget."""

import os
import sys
import threading
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any
from weakref import WeakValueDictionary

import psutil

MISSING: Any = object()


def get_default_budget() -> int:
    """Return COTERIE_CACHE_MB in bytes if it is set, else a quarter of the machine's memory."""
    megabytes = os.environ.get("COTERIE_CACHE_MB")
    return int(megabytes) * 2**20 if megabytes else psutil.virtual_memory().total // 4


def measure_size(value: Any) -> int:
    """Return the bytes held by arrays, frames and the plain containers around them."""
    if hasattr(value, "nbytes"):
        return int(value.nbytes)
    if isinstance(value, Mapping | list | tuple):
        items = value.values() if isinstance(value, Mapping) else value
        # A wide table has lists of names that take longer to traverse recursively than to build.
        is_flat = set(map(type, items)) <= {str, int, float}
        return sum(map(sys.getsizeof if is_flat else measure_size, items), sys.getsizeof(value))
    if is_dataclass(value):
        return sum(measure_size(getattr(value, field.name)) for field in fields(value))
    return sys.getsizeof(value)


class Cache:
    """Each entry belongs to an owner, and no owner can read another's."""

    def __init__(self, budget: int | None = None) -> None:
        self.budget = get_default_budget() if budget is None else budget
        self.used_bytes = 0
        self._entries: OrderedDict[tuple[str, str], tuple[Any, int]] = OrderedDict()
        self._lock = threading.Lock()
        self._entry_locks: WeakValueDictionary[tuple[str, str], threading.Lock] = WeakValueDictionary()

    def get_entry_lock(self, owner: str, key: str) -> threading.Lock:
        """Return the lock to hold while computing an entry, so that a second thread does not repeat it."""
        with self._lock:
            return self._entry_locks.setdefault((owner, key), threading.Lock())

    def get(self, owner: str, key: str) -> Any:
        with self._lock:
            if (owner, key) not in self._entries:
                return MISSING
            self._entries.move_to_end((owner, key))
            return self._entries[owner, key][0]

    def put(self, owner: str, key: str, value: Any) -> None:
        size = measure_size(value)
        with self._lock:
            if size > self.budget or (owner, key) in self._entries:
                return
            self._entries[owner, key] = (value, size)
            self.used_bytes += size
            while self.used_bytes > self.budget:
                self.used_bytes -= self._entries.popitem(last=False)[1][1]

    def evict_owner(self, owner: str) -> None:
        with self._lock:
            for entry in [entry for entry in self._entries if entry[0] == owner]:
                self.used_bytes -= self._entries.pop(entry)[1]


class RecordingCache(Cache):
    """Reads through to `parent`, and keeps every entry that was used in `values`, without a budget."""

    def __init__(self, parent: Cache, values: Mapping[str, Any] | None = None) -> None:
        super().__init__(0)
        self.parent = parent
        self.values = dict(values or {})

    def get(self, owner: str, key: str) -> Any:
        if key not in self.values and (value := self.parent.get(owner, key)) is not MISSING:
            self.values[key] = value
        return self.values.get(key, MISSING)

    def put(self, owner: str, key: str, value: Any) -> None:
        self.values[key] = value
