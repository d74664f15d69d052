"""Coterie finds the groups, the odd rows and the rules in a table.

Public names load on first use, so that `coterie --help` imports no numerical library. `__init__.pyi` spells
them out for editors and type checkers.
"""

import pkgutil
from functools import cache
from importlib import import_module
from typing import Any

from coterie.engine.kernel_cache import ensure_kernel_cache

ensure_kernel_cache()

_SHARED_EXPORTS = (
    "coterie.api.query:query",
    "coterie.api.read:read",
    "coterie.api.run:run",
    "coterie.api.saved.analysis:load",
    "coterie.api.saved.analysis:Analysis",
    "coterie.api.saved.applied:Applied",
    "coterie.distributed.runs:PartsRun",
    "coterie.distributed.runs:anomalies_parts",
    "coterie.distributed.runs:apply_parts",
    "coterie.distributed.runs:cluster_parts",
    "coterie.estimators:AnomalyEstimator",
    "coterie.estimators:ClusterEstimator",
    "coterie.estimators:MapEstimator",
    "coterie.messages:InputError",
    "coterie.messages:Notice",
    "coterie.project:Project",
    "coterie.tables.table:Table",
)
"""The public names that no analysis' spec declares."""


@cache
def _index_exports() -> dict[str, str]:
    """Return the "module:name" reference of each public name."""
    specs = import_module("coterie.api.registry").get_specs().values()
    references = [*_SHARED_EXPORTS, *(reference for spec in specs for reference in spec.exports)]
    return dict(sorted((reference.partition(":")[2], reference) for reference in references))


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("coterie")
    if name == "__all__":
        return list(_index_exports())
    if name.startswith("_") or name not in _index_exports():
        raise AttributeError(f"module 'coterie' has no attribute {name!r}")
    return pkgutil.resolve_name(_index_exports()[name])


def __dir__() -> list[str]:
    return ["__version__", *_index_exports()]
