"""Figures of a fitted reduction."""

from collections.abc import Sequence

import numpy as np

from coterie.arrays import Floats
from coterie.evaluation.map_quality import Quality
from coterie.plotting.colour_encoding import Colouring
from coterie.plotting.figures import Figure, build_figure
from coterie.plotting.map_data import Map
from coterie.plotting.maps import Arrow, plot_map
from coterie.plotting.palette import ACCENT
from coterie.plotting.raster import VisibleRows, compute_full_window, rasterize_entries

MAX_ARROWS = 8
# The longest arrow reaches this share of the way to the map's edge.
ARROW_EXTENT = 0.8
THUMBNAIL_MARKERS = 3000


def build_biplot_arrows(map_: Map, loadings: Floats, names: Sequence[str]) -> list[Arrow]:
    """Return arrows for the features with the largest loadings. `loadings` has one row for each axis."""
    lengths = np.linalg.norm(loadings, axis=0)
    longest = np.argsort(-lengths, kind="stable")[: min(MAX_ARROWS, np.count_nonzero(lengths))]
    tips = loadings[:, longest]
    edges = np.where(tips > 0, map_.extent[:, 1:], map_.extent[:, :1])
    max_scales = np.divide(edges, tips, out=np.zeros_like(tips), where=tips != 0)
    scale = ARROW_EXTENT * max_scales[max_scales > 0].min() if (max_scales > 0).any() else 1
    return [Arrow(names[index], tuple(scale * loadings[:, index])) for index in longest]


def plot_thumbnail(map_: Map, colouring: Colouring) -> Figure:
    """Plot a small 2D map. It avoids WebGL, since a browser allows only a few such canvases at once."""
    entries, window = np.arange(len(map_.rows)), compute_full_window(map_)
    view = (
        VisibleRows(entries)
        if len(entries) <= THUMBNAIL_MARKERS
        else rasterize_entries(map_, entries, window, cell_size=2)
    )
    chart = plot_map(map_, view, window, colouring)
    for trace in chart["data"]:
        trace["type"] = "scatter"
        trace["marker"] |= {"size": 3.5, "showscale": False}
    for name in ("xaxis", "yaxis"):
        chart["layout"][name] |= {"showticklabels": False, "showgrid": False}
        chart["layout"][name]["title"]["font"] = {"size": 11}
    chart["layout"] |= {"showlegend": False, "margin": {"l": 24, "r": 4, "t": 4, "b": 24}}
    return chart


def plot_shepard_diagram(quality: Quality) -> Figure:
    """Plot a Shepard diagram."""
    original, mapped = quality.pairs
    markers = {"x": original, "y": mapped, "mode": "markers", "hoverinfo": "skip"}
    marker = {"color": ACCENT, "size": 4, "opacity": 0.4}
    return build_figure([markers | {"marker": marker}], "Distance in the data", "Distance on the map")
