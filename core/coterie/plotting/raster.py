"""Rasterisation of many rows. Each cell shows one of its rows, so recolouring is linear in the cells."""

import base64
import io
import math
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image, ImageColor

from coterie.arrays import Bools, Floats, Ints
from coterie.plotting.map_data import Map

# About two screen pixels a cell, so that a row on its own can still be seen.
WIDTH, HEIGHT = 480, 280
MAX_MARKERS = {2: 50_000, 3: 15_000}
MIN_OPACITY = 0.6
FADED_OPACITY = 0.14
"""The opacity of rows outside a selection."""

Window = tuple[float, float, float, float]
"""Left, right, bottom and top."""


@dataclass(frozen=True)
class VisibleRows:
    """Which entries of a map are drawn: as markers, or as the cells of an image."""

    entries: Ints
    cells: Ints | None = None
    opacity: Ints | None = None
    shape: tuple[int, int] = (HEIGHT, WIDTH)


def compute_full_window(map_: Map) -> Window:
    """Return a window that contains the whole map, with a margin. One of locations is widened to 4:3."""
    low, high = map_.extent[:2].T
    spans = high - low
    margin = np.where(spans > 0, spans, 1) * 0.04
    if map_.projection:
        shape = np.array([4, 3])
        margin = (1.15 * ((spans / shape).max() or 1e-3) * shape - spans) / 2
    return (low[0] - margin[0], high[0] + margin[0], low[1] - margin[1], high[1] + margin[1])


def select_view(map_: Map, window: Window) -> VisibleRows:
    """Select the entries to draw in `window`: as markers if they are few enough, else as raster cells."""
    dims, size = map_.coordinates.shape
    if size <= MAX_MARKERS[dims]:
        return VisibleRows(np.arange(size))
    if dims == 3:
        return VisibleRows(_subsample_3d(map_))
    left, right, bottom, top = window
    x, y = map_.coordinates
    visible = np.flatnonzero((x >= left) & (x <= right) & (y >= bottom) & (y <= top))
    if len(visible) <= MAX_MARKERS[2]:
        return VisibleRows(visible)
    return rasterize_entries(map_, visible, window)


def rasterize_entries(map_: Map, visible: Ints, window: Window, cell_size: int = 1) -> VisibleRows:
    """Bin the `visible` entries into cells, and pick one entry and an opacity for each."""
    height, width = HEIGHT // cell_size, WIDTH // cell_size
    # In a sorted file the last cluster would paint over all the others.
    visible = np.random.default_rng(0).permutation(visible)
    x, y = map_.coordinates[:2].take(visible, axis=1)
    cell = _locate_cells(x, y, window, (height, width))
    top_entries, counts = np.zeros(width * height, np.int64), np.bincount(cell)
    top_entries[cell] = visible
    cells = np.flatnonzero(counts)
    density = np.log(counts[cells]) / np.log(counts.max() + 1)
    opacity = (255 * (MIN_OPACITY + (1 - MIN_OPACITY) * density)).astype(np.uint8)
    return VisibleRows(top_entries[cells], cells, opacity, (height, width))


def promote_members(map_: Map, view: VisibleRows, window: Window, members: Bools) -> VisibleRows:
    """Return `view` with each cell showing one of `members` if it holds any, so that none is hidden."""
    if view.cells is None:
        return view
    (left, right, bottom, top), entries = window, np.flatnonzero(members[map_.rows])
    x, y = map_.coordinates.take(entries, axis=1)
    if not (is_visible := (x >= left) & (x <= right) & (y >= bottom) & (y <= top)).all():
        x, y, entries = x[is_visible], y[is_visible], entries[is_visible]
    cell_entries = np.full(math.prod(view.shape), -1)
    cell_entries[_locate_cells(x, y, window, view.shape)] = entries
    promoted = cell_entries[view.cells]
    # A cell that already shows a member keeps it, since that one was drawn at random.
    is_kept = (promoted < 0) | members[map_.rows[view.entries]]
    return replace(view, entries=np.where(is_kept, view.entries, promoted))


def _locate_cells(x: Floats, y: Floats, window: Window, shape: tuple[int, int]) -> Ints:
    (left, right, bottom, top), (height, width) = window, shape
    return compute_bin_indices(y, top, bottom, height) * width + compute_bin_indices(x, left, right, width)


def render_image(cells: VisibleRows, codes: Ints, colours: list[str], faded: Bools | None = None) -> str:
    """Render the cells as a PNG data URL. `codes` indexes `colours` for each entry shown."""
    assert cells.opacity is not None
    pixels = np.zeros((math.prod(cells.shape), 4), np.uint8)
    pixels[cells.cells, :3] = np.array([ImageColor.getrgb(colour) for colour in colours], np.uint8)[codes]
    pixels[cells.cells, 3] = cells.opacity if faded is None else np.where(faded, 255 * FADED_OPACITY, 255)
    return to_data_url(pixels.reshape(*cells.shape, 4))


def to_data_url(pixels: Ints) -> str:
    """Encode `pixels` as a PNG data URL."""
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG", compress_level=1)
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


def find_nearest_entry(
    map_: Map, view: VisibleRows, x: float, y: float, x_radius: float, y_radius: float
) -> int | None:
    """Return the drawn entry nearest to (`x`, `y`), or None if none is within the radii."""
    xs, ys = map_.coordinates[:2, view.entries]
    squared_distances = ((xs - x) / x_radius) ** 2 + ((ys - y) / y_radius) ** 2
    return (
        int(view.entries[squared_distances.argmin()]) if squared_distances.min(initial=np.inf) <= 1 else None
    )


def compute_bin_indices(values: Floats, start: float, stop: float, count: int) -> Ints:
    """Return the index of each value among `count` equal bins from `start` to `stop`."""
    return np.minimum(((values - start) * (count / ((stop - start) or 1))).astype(np.int64), count - 1)


def _subsample_3d(map_: Map) -> Ints:
    """Return a uniform sample plus one row from each occupied cell of a coarse grid, to keep outliers."""
    max_markers, size = MAX_MARKERS[3], len(map_.rows)
    order = np.random.default_rng(0).permutation(size)
    side = int(np.cbrt(max_markers))
    x, y, z = (
        compute_bin_indices(map_.coordinates[axis, order], low, high, side)
        for axis, (low, high) in enumerate(map_.extent)
    )
    cell_entries = np.full(side**3, -1)
    cell_entries[(x * side + y) * side + z] = order
    representatives = cell_entries[cell_entries >= 0]
    return np.union1d(representatives, order[: max_markers - len(representatives)])
