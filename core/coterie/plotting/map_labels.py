"""Text on a map: the names of its groups and the labels of its rows, placed so that none overlap."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from coterie.arrays import Bools, Ints
from coterie.plotting.colour_encoding import Colouring, Groups
from coterie.plotting.figures import Figure, escape_plotly
from coterie.plotting.map_data import Map
from coterie.plotting.palette import get_colour
from coterie.tables.table import Table

SAMPLE_ENTRIES = 5000
MAX_NAMES, MAX_ROW_LABELS, ROW_CANDIDATES = 30, 60, 400
MAX_LABEL_LENGTH = 26
CHARACTER_WIDTH, LINE_HEIGHT = 1 / 85, 1 / 17
"""As shares of a map's width and height, at laptop size."""
INK = "#1d232a"


@dataclass(frozen=True)
class Label:
    """Text just above a point of the map."""

    position: tuple[float, ...]
    text: str
    palette_index: int | None = None
    """That of the group which it names."""


def add_labels(
    figure: Figure,
    map_: Map,
    entries: Ints,
    window: Sequence[float],
    colouring: Colouring,
    table: Table,
    column: str | None,
    members: Bools | None,
) -> None:
    """Add to `figure` the names of the groups among the drawn `entries`, and their cells in `column`."""
    (left, right, bottom, top), (x, y) = window, map_.coordinates[:2].take(entries, axis=1)
    entries = entries[(x >= left) & (x <= right) & (y >= bottom) & (y <= top)]
    labels = list_group_labels(map_, entries, colouring) if isinstance(colouring, Groups) else []
    if column:
        labels += _list_row_labels(map_, entries, table, column, members)
    marks = [Label(position, name) for name, position in map_.marks[:ROW_CANDIDATES]]
    marks = [
        mark for mark in marks if left <= mark.position[0] <= right and bottom <= mark.position[1] <= top
    ]
    labels = drop_overlapping([*labels, *marks], window)
    annotations = [_build_annotation(label, window) for label in labels]
    if marks := [mark for mark in marks if mark in labels]:
        figure["data"].append(_build_mark_trace(marks))
    if scene := figure["layout"].get("scene"):
        scene["annotations"] = annotations
    else:
        figure["layout"]["annotations"] = [*figure["layout"].get("annotations", ()), *annotations]


def _build_mark_trace(marks: Sequence[Label]) -> dict[str, Any]:
    positions = np.array([mark.position for mark in marks]).T
    return dict(zip("xyz", positions, strict=False)) | {
        "type": "scatter3d" if len(positions) == 3 else "scattergl",
        "mode": "markers",
        "marker": {"symbol": "diamond", "size": 7, "color": INK, "line": {"color": "#ffffff", "width": 1}},
        "hoverinfo": "skip",
        "showlegend": False,
    }


def list_group_labels(map_: Map, entries: Ints, groups: Groups) -> list[Label]:
    """Return the name of each group among `entries`, the largest first, at its row nearest to its median."""
    if len(groups.names) < 2 or not groups.has_map_labels:
        return []
    entries = entries[:: max(1, len(entries) // SAMPLE_ENTRIES)]
    codes, spans = groups.codes[map_.rows[entries]], np.ptp(map_.extent, axis=1, keepdims=True)
    counts, labels = np.bincount(codes[codes >= 0]), []
    for code in np.argsort(-counts, kind="stable")[: min(MAX_NAMES, np.count_nonzero(counts))]:
        positions = map_.coordinates[:, entries[codes == code]]
        offsets = (positions - np.median(positions, axis=1, keepdims=True)) / np.where(spans > 0, spans, 1)
        centre = positions[:, np.square(offsets).sum(axis=0).argmin()]
        labels.append(Label(tuple(centre.tolist()), groups.names[code], int(groups.palette_indices[code])))
    return labels


def _list_row_labels(
    map_: Map, entries: Ints, table: Table, column: str, members: Bools | None
) -> list[Label]:
    """Return the cells of `column` for some of `entries`: the selected ones if any, the outlying first."""
    if members is not None and (is_selected := members[map_.rows[entries]]).any():
        entries = entries[is_selected]
    if not len(entries):
        return []
    positions = map_.coordinates[:, entries].astype(np.float64)
    offsets = positions - positions.mean(axis=1, keepdims=True)
    outlying_first = entries[
        np.argsort(-np.square(offsets / (offsets.std(axis=1, keepdims=True) + 1e-300)).sum(axis=0))
    ]
    # Evenly spaced ranks give the middle of the map some labels too.
    spaced = outlying_first[:: max(1, len(entries) // ROW_CANDIDATES)]
    entries = np.array(list(dict.fromkeys([*outlying_first[: MAX_ROW_LABELS // 2], *spaced])))
    cells = table.get_cells(map_.rows[entries], [column]).iloc[:, 0].astype("str").fillna("")
    pairs = zip(map_.coordinates[:, entries].T.tolist(), cells, strict=True)
    return [Label(tuple(position), cell) for position, cell in pairs if cell]


def drop_overlapping(labels: Iterable[Label], window: Sequence[float]) -> list[Label]:
    """Return the labels that cover no earlier one in `window`."""
    left, right, bottom, top = window
    kept, boxes = list[Label](), list[tuple[float, float, float]]()
    for label in labels:
        x, y = (label.position[0] - left) / (right - left), (label.position[1] - bottom) / (top - bottom)
        half_width = (min(len(label.text), MAX_LABEL_LENGTH) + 1) * CHARACTER_WIDTH / 2
        # A label near a side is aligned so that it extends inwards.
        x += {"left": half_width, "center": 0, "right": -half_width}[get_anchor(label, window)]
        if all(abs(x - x2) > half_width + width2 or abs(y - y2) > LINE_HEIGHT for x2, y2, width2 in boxes):
            kept.append(label)
            boxes.append((x, y, half_width))
        if len(kept) == MAX_ROW_LABELS:
            break
    return kept


def get_anchor(label: Label, window: Sequence[float]) -> str:
    """Return the side of `label` that is at its position: "left", "center" or "right"."""
    share = (label.position[0] - window[0]) / (window[1] - window[0])
    return "left" if share < 0.15 else "right" if share > 0.85 else "center"


def _build_annotation(label: Label, window: Sequence[float]) -> dict[str, Any]:
    """Return `label` as a Plotly annotation, for a 2D map or a 3D scene."""
    annotation = dict(zip("xyz", label.position, strict=False)) | {
        "text": escape_plotly(label.text, MAX_LABEL_LENGTH),
        "showarrow": False,
        "xanchor": get_anchor(label, window),
        "yanchor": "bottom",
        "yshift": 4,
    }
    if label.palette_index is None:
        return annotation | {"font": {"size": 11}}
    frame = {
        "bgcolor": "rgba(255,255,255,0.85)",
        "bordercolor": get_colour(label.palette_index),
        "borderwidth": 1.5,
    }
    return annotation | frame | {"font": {"size": 11, "color": INK}}
