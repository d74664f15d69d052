"""Reductions whose axes are weighted sums of the features."""

from collections import Counter
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from coterie.arrays import Floats, State
from coterie.diagnostics import Diagnostic, Patterns
from coterie.kernels.axes import project_rows
from coterie.messages import format_percent
from coterie.methods.reduction.base import FLAT, Decoder, Reducer

MAX_NAMED_COLUMNS, MAX_NAME_LENGTH = 2, 26
MIN_UNNAMED_SOURCES = 1000
"""Among this many columns, such as genes, no two carry an axis."""


class Projection(Reducer):
    """The model is a `centre`, and `directions` with one row an axis."""

    purpose = FLAT
    model_keys: ClassVar[tuple[str, ...]] = ("centre", "directions")

    def transform(self, model: State, values: Floats) -> Floats:
        return project_rows(values, model["centre"], model["directions"])

    def add_coordinates(self, state: State, values: Floats) -> State:
        return state | {"coordinates": self.transform(state, values)}

    def get_loadings(self, fit: State) -> Floats | None:
        """Return the loadings with shape (axes, features), or None if they are random."""
        return fit["directions"]

    def get_axis_names(self, fit: State, sources: Sequence[str]) -> list[str]:
        if (loadings := self.get_loadings(fit)) is None:
            return super().get_axis_names(fit, sources)
        if len(set(sources)) >= MIN_UNNAMED_SOURCES:
            return [
                f"Component {axis + 1}{self.format_axis_note(fit, axis)}" for axis in range(len(loadings))
            ]
        return [
            f"{columns}{self.format_axis_note(fit, axis)}" if columns else "No more variation"
            for axis, columns in enumerate(format_main_columns(row, sources) for row in loadings)
        ]

    def build_diagnostics(self, fit: State, names: Sequence[str]) -> list[Diagnostic]:
        if (loadings := self.get_loadings(fit)) is None:
            return []
        caption = "How each column goes with each axis: red rises with it, blue falls."
        return [Patterns("Loadings", caption, "Column", "Axis", loadings, names)]

    def format_axis_note(self, fit: State, axis: int) -> str:
        return f" ({format_percent(fit['explained'][axis])} of variance)"


class Rotation(Projection, Decoder):
    """A projection onto orthonormal directions, whose inverse is its transpose."""

    def inverse_transform(self, model: State, coordinates: Floats) -> Floats:
        return coordinates @ model["directions"] + model["centre"]


def format_main_columns(loadings: Floats, sources: Sequence[str]) -> str:
    """Return the names of the one or two source columns with the largest squared `loadings`."""
    weight: Counter[str] = Counter()
    for source, square in zip(sources, np.square(loadings).tolist(), strict=True):
        weight[source] += square
    largest = weight.most_common(MAX_NAMED_COLUMNS)
    main = [name for name, part in largest if part > largest[0][1] / 4]
    return ", ".join(
        name if len(name) <= MAX_NAME_LENGTH else name[: MAX_NAME_LENGTH - 1] + "…" for name in main
    )
