"""Chart data about a method's own fit. `coterie.plotting.diagnostics` draws it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from coterie.arrays import Floats, Ints


@dataclass(frozen=True)
class Diagnostic:
    title: str
    caption: str
    """One sentence on how to read the chart."""
    x_title: str
    y_title: str


@dataclass(frozen=True)
class Curves(Diagnostic):
    x: Floats | Ints
    series: Mapping[str, Floats | Ints]
    x_marks: Mapping[str, float] = field(default_factory=dict)
    y_marks: Mapping[str, float] = field(default_factory=dict)
    log_x: bool = False
    right_axis: str | None = None
    """The series, if any, that has a scale of its own."""


@dataclass(frozen=True)
class Histogram(Diagnostic):
    edges: Floats
    counts: Floats | Ints
    x_marks: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Dendrogram(Diagnostic):
    """Each merge is a polyline through four points."""

    xs: Floats
    ys: Floats
    colours: Ints
    """By merge: its cluster's colour, or -1 above the cut."""
    leaf_rows: Ints
    leaf_colours: Ints
    cut_height: float


@dataclass(frozen=True)
class Patterns(Diagnostic):
    """Signed weights over the features, such as loadings or atoms: one row a pattern."""

    weights: Floats
    features: Sequence[str]


@dataclass(frozen=True)
class Images(Diagnostic):
    """Square images of one size."""

    pixels: Floats
    labels: Sequence[str]
    signed: bool
