"""Rows that the user selects on a map, and the named groups that store them."""

from collections.abc import Mapping, Sequence

import numpy as np

from coterie.arrays import Bools, Floats, Ints
from coterie.messages import format_list, format_percent
from coterie.tables.table import Table

BAND_COUNT = 256


def is_inside_polygon(coordinates: Floats, polygon: Sequence[Sequence[float]]) -> Bools:
    """Return a mask of the points inside `polygon`, by the even-odd rule. Both have one row for each axis.

    With the points grouped into horizontal bands, each edge is tested only against the bands that it spans.
    """
    (x, y), (xs, ys) = coordinates[:2], np.asarray(polygon, dtype=np.float64)
    left, right, bottom, top = xs.min(), xs.max(), ys.min(), ys.max()
    candidates = np.flatnonzero((x >= left) & (x <= right) & (y >= bottom) & (y <= top))

    def find_bands(heights: Floats) -> Ints:
        return ((heights - bottom) / ((top - bottom) or 1) * (BAND_COUNT - 1)).astype(np.uint8)

    # A stable sort of bytes is a radix sort, which is linear in the points.
    bands = find_bands(y[candidates])
    candidates = candidates[np.argsort(bands, kind="stable")]
    band_starts = np.append(0, np.cumsum(np.bincount(bands, minlength=BAND_COUNT)))
    candidate_x, candidate_y = x[candidates].astype(np.float64), y[candidates].astype(np.float64)
    is_inside, vertex_bands = np.zeros(len(candidates), bool), find_bands(ys).tolist()
    for end in range(len(xs)):
        if ys[start := end - 1] != ys[end]:
            first_band, last_band = sorted([vertex_bands[start], vertex_bands[end]])
            span = slice(band_starts[first_band], band_starts[last_band + 1])
            heights, slope = candidate_y[span], (xs[end] - xs[start]) / (ys[end] - ys[start])
            is_spanned = (heights < ys[start]) != (heights < ys[end])
            is_inside[span] ^= is_spanned & (candidate_x[span] < xs[start] + (heights - ys[start]) * slope)
    mask = np.zeros(len(x), bool)
    mask[candidates] = is_inside
    return mask


def search_rows(table: Table, text: str) -> Bools:
    """Return the rows in which an id, a level or a text equals `text`, or else contains it, in any case."""
    text = text.strip().lower()
    is_equal, contains = np.zeros((2, len(table.frame)), bool)
    for name, column in table.frame.items():
        if table.roles[name] == "id" and column.dtype.kind in "iu":
            is_equal |= text.isdecimal() and (column == int(text[:30])).to_numpy(bool, na_value=False)
        elif text and column.dtype.kind in "Ob" and not hasattr(column.dtype, "pyarrow_dtype"):
            is_categorical = column.dtype == "category"
            cells = (column.cat.categories if is_categorical else column).astype("str").str.lower()
            indices = column.cat.codes.to_numpy() if is_categorical else slice(len(column))
            is_equal |= np.append(cells == text, False)[indices]
            contains |= np.append(cells.str.contains(text, regex=False, na=False), False)[indices]
    return is_equal if is_equal.any() else contains


def find_latest_groups(groups: Mapping[str, Bools], row_count: int) -> Ints:
    """Return for each row the index of the last group that contains it, or -1."""
    codes = np.full(row_count, -1)
    for code, members in enumerate(groups.values()):
        codes[members] = code
    return codes


def join_group_names(groups: Mapping[str, Bools], row_count: int) -> np.ndarray:
    """Return for each row the joined names of all the groups that contain it."""
    names = np.full(row_count, "", dtype=object)
    for name, members in groups.items():
        names[members] = np.where(names[members] == "", name, names[members] + f"; {name}")
    return names


def format_label_shares(table: Table, column: str, members: Bools) -> str:
    """Format the shares of a column's values: "species: setosa (80%) and virginica (20%)"."""
    shares = table.frame[column][members].astype("str").fillna("blank").value_counts(normalize=True)
    return (
        f"{column}: "
        f"{format_list((f'{name} ({format_percent(fraction)})' for name, fraction in shares.items()), 4)}"
    )
