"""Declarations of methods and their parameters. Controls, flags, docs and tests derive from them."""

import math
import pkgutil
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from importlib import import_module
from numbers import Real
from typing import Any, ClassVar, Literal, cast

from coterie.messages import InputError, format_list

Settings = Mapping[str, Any]

SLIDER_STOPS = 150

LIBRARY_KEYWORDS = {
    "n_clusters": ("k",),
    "n_components": ("dims", "k"),
    "random_state": ("seed",),
    "contamination": ("share",),
    "algorithm": ("method",),
    "sep": ("separator",),
    "delimiter": ("separator",),
    "sheet_name": ("sheet",),
    "max_len": ("max_length",),
    "sum": ("total",),
    "min": ("lowest",),
    "max": ("highest",),
    "std": ("spread",),
    "nunique": ("distinct",),
    "subset": ("columns",),
}
"""Keywords of scikit-learn, pandas and mlxtend with their equivalents here, for the hint in an error."""


@dataclass(frozen=True)
class Param:
    """One parameter. A default of None means that the value is derived from the data."""

    name: str
    label: str
    kind: type[int] | type[float] | type[bool] | type[str]
    default: Any
    help: str
    low: float | None = None
    high: float | None = None
    choices: tuple[str, ...] = ()
    post_fit: bool = False
    """Whether a change reruns only the cut, never the fit."""
    main: bool = False
    """Whether its control sits beside the chart. The others are under "More options"."""
    replaces: str | None = None
    """The parameter that this one replaces when it is given."""

    @property
    def annotation(self) -> str:
        """The type of its keyword argument, as Python source, without None."""
        return f"Literal[{', '.join(map(repr, self.choices))}]" if self.choices else self.kind.__name__

    def check_value(self, value: Any) -> Any:
        """Return `value` as a plain Python value, or raise an InputError that says what is allowed."""
        if self.choices:
            if value not in self.choices:
                raise self._build_error(f"one of {', '.join(self.choices)}", value)
            return str(value)
        if self.kind is str or self.kind is bool:
            if not isinstance(value, self.kind):
                raise self._build_error("text" if self.kind is str else "True or False", value)
            return value
        is_number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
        if not is_number or (self.kind is int and value % 1):
            raise self._build_error("a whole number" if self.kind is int else "a number", value)
        if self.low is not None and value < self.low:
            raise self._build_error(f"at least {self.low:,}", value)
        if self.high is not None and value > self.high:
            raise self._build_error(f"at most {self.high:,}", value)
        return self.kind(value)

    def _build_error(self, expected: str, value: Any) -> InputError:
        return InputError(f"{self.name} must be {expected}, not {value!r}.", "bad-setting")


SEED = Param("seed", "Random seed", int, 0, "The same seed gives the same result.", low=0, high=2**32 - 1)


@dataclass(frozen=True)
class Range:
    """The interval of a parameter that is useful for some data, and a suggested value."""

    low: float
    high: float
    suggested: float
    reason: str = ""

    def compute_stops(self, is_integer: bool, value: float) -> list[float]:
        """Return a slider's positions, `value` included: every integer if few, else a geometric series."""
        if is_integer and max(self.high, value) - min(self.low, value) <= SLIDER_STOPS:
            return list(range(int(min(self.low, value)), int(max(self.high, value)) + 1))
        low = self.low or self.high / SLIDER_STOPS
        ratio = (self.high / low) ** (1 / SLIDER_STOPS) if low else 1
        series = [float(f"{low * ratio**power:.3g}") for power in range(SLIDER_STOPS + 1)]
        stops = (*series, self.suggested, value)
        return sorted({round(stop) if is_integer else float(stop) for stop in stops})


def require_known_names(names: Iterable[str], known_names: Collection[str], owner: str) -> None:
    """Raise an InputError for the names that `owner` does not take, with the likely intended ones."""
    if not (unknown_names := [name for name in names if name not in known_names]):
        return
    hints = []
    for name in unknown_names:
        equivalents = [keyword for keyword in LIBRARY_KEYWORDS.get(name, ()) if keyword in known_names]
        hints += (equivalents or get_close_matches(name.lower(), known_names, 1, 0.7))[:1]
    advice = f"It takes {format_list(known_names, len(known_names))}."
    if hints:
        advice = f"Did you mean {format_list(hints)}?"
    raise InputError(f"{owner} has no setting {format_list(unknown_names)}. {advice}", "unknown-setting")


def resolve_settings(params: Iterable[Param], settings: Settings, owner: str) -> dict[str, Any]:
    """Return the value of every parameter: the checked one from `settings`, else its default."""
    by_name = {param.name: param for param in params}
    require_known_names([name for name, value in settings.items() if value is not None], by_name, owner)
    for param in by_name.values():
        if settings.get(param.name) is not None and settings.get(param.replaces or "") is not None:
            raise InputError(f"Give {param.name} or {param.replaces}, not both.", "bad-setting")
    return {
        name: param.default if settings.get(name) is None else param.check_value(settings[name])
        for name, param in by_name.items()
    }


class Method:
    """The declaration that all method families share. Each family's base class adds its operations."""

    id: ClassVar[str]
    title: ClassVar[str]
    summary: ClassVar[str]
    """One sentence on when to use it."""
    cost: ClassVar[str]
    """How time and memory grow, and the size above which it subsamples."""
    params: ClassVar[tuple[Param, ...]] = ()
    duplicates: ClassVar[Literal["weighted", "distinct"]] = "weighted"
    """Identical rows reach every fit once, with a count. "distinct" methods get counts of one."""
    metrics: ClassVar[tuple[str, ...]] = ("euclidean", "cosine")
    position: ClassVar[int] = 100
    """Its sort key in menus and docs."""
    row_arrays: ClassVar[tuple[str, ...]] = ()
    """The keys of its saved model that hold the user's rows, prepared or linearly transformed."""
    value_arrays: ClassVar[tuple[str, ...]] = ()
    """The keys of its saved model that hold the user's values column by column, not as rows."""

    @property
    def key(self) -> str:
        return f"{type(self).__module__}.{self.id}"

    def resolve_settings(self, settings: Settings) -> dict[str, Any]:
        """Return the checked value or the default of each parameter, and of the seed."""
        return resolve_settings((*self.params, SEED), settings, self.title)

    def supports_metric(self, metric: str) -> bool:
        """Return whether it takes `metric`. Haversine features are Euclidean points on a sphere."""
        return ("euclidean" if metric == "haversine" else metric) in self.metrics

    def require_metric(self, metric: str) -> None:
        if not self.supports_metric(metric):
            raise InputError(
                f"{self.title} cannot use {metric} distance. It takes {format_list(self.metrics)}.", "metric"
            )


def discover_methods[M: Method](package: str, family: type[M]) -> dict[str, M]:
    """Return the methods of `family` that the modules of `package` declare, by id."""
    return {cls.id: cls() for cls in _find_classes(package, cast(Any, family))}


@cache
def _find_classes(package: str, family: type[Method]) -> list[Any]:
    names = (module.name for module in pkgutil.iter_modules(import_module(package).__path__))
    classes = {
        value
        for name in names
        for value in vars(import_module(f"{package}.{name}")).values()
        if isinstance(value, type) and issubclass(value, family) and "id" in vars(value)
    }
    return sorted(classes, key=lambda cls: (cls.position, cls.id))


def get_method[M: Method](methods: Mapping[str, M], name: str) -> M:
    """Return the method with the id `name`, or raise an InputError that lists the ids."""
    if name not in methods:
        raise InputError(f"There is no method {name!r}. Choose from {', '.join(methods)}.", "unknown-method")
    return methods[name]
