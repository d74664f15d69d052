"""How rows are coloured: by group with a legend, or by value with a colour bar."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from coterie.arrays import Bools, Floats, Ints
from coterie.plotting import palette
from coterie.plotting.figures import escape_plotly

LEGEND_ENTRIES = 20
LEGEND_WIDTH, LEGEND_CHARACTERS = 240, 28
GRADIENT_STEPS = 64


@dataclass(frozen=True)
class Groups:
    """Colour by group. `codes` has one entry a table row; -1 is for rows in no group, which are grey."""

    codes: Ints
    names: Sequence[str]
    palette_indices: Sequence[int] | Ints
    """Each group's index in the palette."""
    rest: str = "Noise"
    has_map_labels: bool = True
    """Whether the names are also written on the map. That suits groups that lie apart, such as clusters."""

    @property
    def is_uniform(self) -> bool:
        return len(self.names) == 1 and not self.codes.any()

    def build_mask(self, code: int) -> Bools:
        """Return the rows of the group `code`, or for a negative one the rows in no group."""
        return np.asarray(self.codes < 0 if code < 0 else self.codes == code)

    def describe_row(self, row: int) -> str:
        return self.rest if self.codes[row] < 0 else self.names[self.codes[row]]


@dataclass(frozen=True)
class Gradient:
    """Colour by value. `values` has one entry a table row; NaN is grey."""

    values: Floats
    title: str
    span: tuple[float, float] | None = None
    """The ends of the scale, where they do not come from the values."""

    def describe_row(self, row: int) -> str:
        return f"{self.title}: {self.values[row]:,.6g}"


Colouring = Groups | Gradient


def encode_colouring(colouring: Colouring, rows: Ints) -> tuple[Ints, list[str], list[dict[str, Any]]]:
    """Return the colour index of each of `rows`, the colours, and the legend entries or the colour bar."""
    if isinstance(colouring, Gradient):
        return _encode_gradient(colouring, rows)
    return _encode_groups(colouring, rows)


def find_hidden_rows(colouring: Colouring, rows: Ints, hidden_groups: Sequence[int]) -> Bools:
    """Return whether each of `rows` is in one of the legend groups that the user has switched off."""
    if isinstance(colouring, Gradient) or not hidden_groups:
        return np.zeros(len(rows), bool)
    return np.isin(_encode_groups(colouring, rows)[0], hidden_groups)


def _encode_groups(groups: Groups, rows: Ints) -> tuple[Ints, list[str], list[dict[str, Any]]]:
    """Return each row's trace index, the traces' colours and the legend entries.

    Groups past the end of the legend share a trace with the others of their colour. Grey comes last.
    """
    named_count = min(len(groups.names), LEGEND_ENTRIES)
    palette_indices = np.asarray(groups.palette_indices, dtype=np.int64)
    colours = [*map(palette.get_colour, palette_indices[:named_count]), *palette.CLUSTERS, palette.NOISE]
    trace_indices = np.concatenate(
        [
            np.arange(named_count),
            named_count + palette_indices[named_count:] % len(palette.CLUSTERS),
            [len(colours) - 1],
        ]
    )
    entries = list(enumerate(groups.names[:named_count]))
    codes = trace_indices[groups.codes[rows]]
    if (codes == len(colours) - 1).any():
        entries.append((len(colours) - 1, groups.rest))
    lines = 2 if 2 * len(entries) <= LEGEND_ENTRIES else 1
    legend_entries = [
        {
            "name": _format_legend_entry(name, lines),
            "legendgroup": str(code),
            "marker": {"color": colours[code], "size": 9},
        }
        for code, name in entries
    ]
    return codes, colours, legend_entries


def _format_legend_entry(name: str, lines: int) -> str:
    wrapped = textwrap.wrap(name, LEGEND_CHARACTERS)
    shown = [*wrapped[: lines - 1], " ".join(wrapped[lines - 1 :])]
    return " <br>".join(escape_plotly(line, LEGEND_CHARACTERS) for line in shown if line)


def _encode_gradient(gradient: Gradient, rows: Ints) -> tuple[Ints, list[str], list[dict[str, Any]]]:
    """Return each row's colour index, the colours and the colour bar.

    The scale spans the middle 98% of values, so that a few extremes do not compress the rest.
    """
    from plotly.colors import sample_colorscale

    sample = gradient.values[:: max(1, len(gradient.values) // 20_000)]
    sample = sample[np.isfinite(sample)]
    low, high = gradient.span or (np.percentile(sample, [1, 99]) if len(sample) else (0.0, 1.0))
    high = high if high > low else max(sample.max(initial=low), low + 1e-9)
    steps = np.clip((gradient.values[rows] - low) / (high - low) * GRADIENT_STEPS, 0, GRADIENT_STEPS - 1)
    colours = [*sample_colorscale(list(palette.SEQUENTIAL), GRADIENT_STEPS), palette.NOISE]
    bar = {
        "title": {"text": escape_plotly(gradient.title, 40), "side": "right"},
        "thickness": 12,
        "outlinewidth": 0,
    }
    scale = {
        "colorscale": palette.build_colour_scale(palette.SEQUENTIAL),
        "cmin": low,
        "cmax": high,
        "colorbar": bar,
    }
    legend_entry = {"marker": scale | {"color": [low], "showscale": True}, "showlegend": False}
    return np.nan_to_num(steps, nan=GRADIENT_STEPS).astype(np.int64), colours, [legend_entry]
