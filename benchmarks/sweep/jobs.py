"""The sweep's jobs, derived from the method registries, and the result row of a job."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from benchmarks.document import MAX_GROWTH, flag_cell
from benchmarks.harness import Case, Row, Rows, format_quantity
from benchmarks.sweep.tables import LABEL, WIDE

DISPLAYED_SIZES = ["1k", "100k", "1M", WIDE]
TIMEOUT_SECONDS = 180
TIMED_OUT, REJECTED = flag_cell(f"over {TIMEOUT_SECONDS} s"), "refused"
CLUSTER_COUNT = 5
"""The number of clusters for LDA's classes and for the exports."""


@dataclass(frozen=True)
class Family:
    function: str
    command: str
    table: str
    methods: Mapping[str, str]
    """Titles by id, the default first."""
    options: Mapping[str, Any] = field(default_factory=dict)


def get_families() -> dict[str, Family]:
    from coterie.evaluation.model_selection.auto import get_cluster_methods
    from coterie.methods.anomaly.base import get_detectors
    from coterie.methods.labelling.base import get_spreaders
    from coterie.methods.recommendation.base import get_recommenders
    from coterie.methods.reduction.base import get_reducers
    from coterie.methods.series.base import get_series_methods

    return {
        "clustering": Family("cluster", "cluster", "plain", _get_titles(get_cluster_methods())),
        "reduction": Family("reduce", "reduce", "plain", _get_titles(get_reducers())),
        "anomalies": Family("anomalies", "anomalies", "plain", _get_titles(get_detectors())),
        "rules": Family("rules", "rules", "orders", {"rules": "Rules"}),
        "recommendations": Family("recommend", "recommend", "orders", _get_titles(get_recommenders())),
        "series": Family("cluster_series", "series", "series", _get_titles(get_series_methods())),
        "labelling": Family("label", "label", "labelled", _get_titles(get_spreaders()), {"column": LABEL}),
    }


def _get_titles(methods: Mapping[str, Any]) -> dict[str, str]:
    return {name: method.title for name, method in methods.items()}


def is_supervised(family: Family, method: str) -> bool:
    from coterie.methods.reduction.base import get_reducers

    return family.function == "reduce" and get_reducers()[method].supervised


def build_cases(
    measure_methods: Callable[[Family], Rows], measure_exports: Callable[[], Rows]
) -> dict[str, Case]:
    """Build a case for each family of methods, and one for the exports."""
    functions = {name: partial(measure_methods, family) for name, family in get_families().items()} | {
        "exports": measure_exports
    }
    return {
        name: lambda data_directory, function=function: function() for name, function in functions.items()
    }


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def build_sweep_row(name: str, costs: Mapping[str, Cost | str], sizes: list[str]) -> Row:
    """Build a job's row. A string cost is the reason for no measurement; an absent size was not run."""
    row = {"Work": name}
    for size in sizes:
        cost = costs.get(size, "")
        row[size] = cost if isinstance(cost, str) else format_quantity(cost.seconds)
    small, large, wide = (costs.get(size) for size in ("100k", "1M", WIDE))
    has_both_sizes = isinstance(small, Cost) and isinstance(large, Cost)
    row["Growth"] = _format_growth(small.seconds, large.seconds) if has_both_sizes else ""
    for heading, cost in (("MB, 100k", small), ("MB, 1M", large), ("MB, wide", wide)):
        row[heading] = f"{cost.megabytes:,.0f}" if isinstance(cost, Cost) else ""
    return row | {"Memory growth": _format_growth(small.megabytes, large.megabytes) if has_both_sizes else ""}


def _format_growth(small: float, large: float) -> str:
    text = f"{large / small:.1f}x"
    return flag_cell(text) if large > MAX_GROWTH * small else text
