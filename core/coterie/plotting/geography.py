"""Locations on a flat map: a conformal projection, its scale bar, and the street tiles that fit it."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from coterie.arrays import Floats
from coterie.plotting.map_data import Map
from coterie.plotting.scales import from_mercator, round_step, to_mercator
from coterie.tables.coordinates import EARTH_RADIUS

TILE_HOST = "tile.openstreetmap.org"
MAX_TILE_ZOOM = 19
POLAR_LATITUDE, MIN_POLAR_LATITUDE = 85, 60
"""Locations are drawn around a pole if one is beyond the first latitude and all are beyond the second."""
SCALE_BAR_SHARE = 0.12


def is_polar(latitudes: Floats) -> bool:
    low, high = np.fmin.reduce(latitudes), np.fmax.reduce(latitudes)
    return bool(
        (low > MIN_POLAR_LATITUDE and high > POLAR_LATITUDE)
        or (high < -MIN_POLAR_LATITUDE and low < -POLAR_LATITUDE)
    )


def project_polar(longitudes: Floats, latitudes: Floats) -> Floats:
    """Return the polar stereographic x and y, in kilometres from the nearer pole."""
    radii, angles = (
        2 * EARTH_RADIUS / 1000 * np.tan(np.radians(90 - np.abs(latitudes)) / 2),
        np.radians(longitudes),
    )
    return np.array([radii * np.sin(angles), -np.sign(latitudes) * radii * np.cos(angles)])


def project_mercator(longitudes: Floats, latitudes: Floats) -> Floats:
    """Return the Mercator x and y in degrees. The globe is cut at the widest span without a location."""
    wrapped = (longitudes + 180) % 360 - 180
    ordered = np.sort(wrapped[~np.isnan(wrapped)])
    westernmost = ordered[np.diff(ordered, prepend=ordered[-1] - 360).argmax()]
    return np.array([np.where(wrapped < westernmost, wrapped + 360, wrapped), to_mercator(latitudes)])


def measure_scale_bar(map_: Map, window: Sequence[float]) -> tuple[float, str]:
    """Return the length in x and the label of a round distance, as measured at the centre of `window`."""
    left, right, bottom, top = window
    metres_per_unit = 1000.0
    if map_.projection == "mercator":
        latitude = from_mercator(np.array((bottom + top) / 2))
        metres_per_unit = math.radians(EARTH_RADIUS) * max(math.cos(math.radians(latitude)), 1e-9)
    metres = round_step(SCALE_BAR_SHARE * (right - left) * metres_per_unit)
    return metres / metres_per_unit, f"{metres / 1000:,g} km" if metres >= 1000 else f"{metres:g} m"


def build_scale_bar(map_: Map, window: Sequence[float]) -> dict[str, Any]:
    """Return the scale bar as a Plotly shape."""
    length, label = measure_scale_bar(map_, window)
    start = window[0] + 0.03 * (window[1] - window[0])
    return {
        "type": "line",
        "x0": start,
        "x1": start + length,
        "yref": "paper",
        "y0": 0.04,
        "y1": 0.04,
        "line": {"color": "#8a8f98", "width": 4},
        "label": {"text": label, "textposition": "middle", "yanchor": "bottom", "padding": 4},
    }


def list_street_tiles(window: Sequence[float]) -> list[dict[str, Any]]:
    """Return the tiles that cover a Mercator `window`, as Plotly images. Drawing one requests it."""
    left, right, bottom, top = window
    extent = max(right - left, top - bottom)
    zoom = int(np.clip(round(math.log2(3 * 360 / extent)), 0, MAX_TILE_ZOOM))
    count, size = 2**zoom, 360 / 2**zoom
    first_column, last_column = (math.floor((x + 180) / size) for x in (left, right))
    first_row, last_row = (math.floor((180 - y) / size) for y in (top, bottom))
    columns = range(max(first_column, -count), min(last_column + 1, 2 * count))
    return [
        {"source": f"https://{TILE_HOST}/{zoom}/{column % count}/{row}.png", "name": "tile"}
        | {"x": column * size - 180, "y": 180 - row * size, "sizex": size, "sizey": size}
        | {"xref": "x", "yref": "y", "sizing": "stretch", "layer": "below", "opacity": 0.7}
        for column, row in product(columns, range(max(first_row, 0), min(last_row + 1, count)))
    ]
