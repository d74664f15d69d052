"""The charts of a clustering in a report."""

from dataclasses import replace

import numpy as np

from coterie.api.clusters.findings import compute_spend_shares
from coterie.api.clusters.result import Clustering
from coterie.api.section import (
    MAX_GROUPS,
    ChartFactories,
    get_row_noun,
    list_diagnostic_charts,
    read_id_cells,
)
from coterie.arrays import Floats
from coterie.evaluation.heatmap import PICK
from coterie.plotting.clusters import plot_silhouettes, plot_stability
from coterie.plotting.colour_encoding import Groups
from coterie.plotting.figures import Figure, escape_plotly, wrap_ticks
from coterie.plotting.heatmap import compute_heatmap_height, plot_heatmap
from coterie.plotting.profiles import plot_cluster_sizes, plot_profile
from coterie.reporting.chart import Chart

NOISE_TITLE = "In no group"


def build_groups(result: Clustering) -> Groups:
    return Groups(result.labels, result.names, result.colours, NOISE_TITLE)


def spell_out_groups(figure: Figure, result: Clustering) -> Figure:
    """Return `figure`, whose y axis lists the first clusters, with their names in full."""
    axis = figure["layout"]["yaxis"]
    axis |= {"ticktext": wrap_ticks(result.names[: len(axis["ticktext"])]), "title": {"text": ""}}
    return figure


def list_cluster_charts(result: Clustering) -> ChartFactories:
    charts: ChartFactories = {"heatmap": lambda: draw_heatmap(result)}
    if result.k > 1:
        charts |= {
            "sizes": lambda: draw_sizes(result),
            "silhouettes": lambda: _draw_silhouettes(result),
            "stability": lambda: _draw_stability(result),
        }
        if result.profile.titles:
            charts["profile"] = lambda: _draw_profile(result)
    return charts | list_diagnostic_charts("clusters", result.diagnostics)


def draw_sizes(result: Clustering) -> Chart:
    shares: dict[str, Floats] = {
        (f"Share of {get_row_noun(result)}s"): result.sizes[:MAX_GROUPS] / len(result.labels)
    }
    if (spend_shares := compute_spend_shares(result)) is not None:
        shares["Share of spend"] = spend_shares[:MAX_GROUPS]
    height = 70 + (22 + 10 * len(shares)) * min(result.k, MAX_GROUPS)
    return Chart(
        spell_out_groups(plot_cluster_sizes(shares, build_groups(result)), result),
        "The size of each group",
        "",
        height,
    )


def draw_heatmap(result: Clustering, pick: str = PICK.default) -> Chart:
    heatmap, features = result.heatmap(pick=pick), result._unreduced_features
    if result._genes:
        noun = get_row_noun(result)
        title = f"Heatmap of {len(heatmap.frame):,} genes by {len(heatmap.rows):,} {noun}s"
        figure = plot_heatmap(heatmap, build_groups(result), noun.capitalize())
        return Chart(figure, title, heatmap.reading, compute_heatmap_height(heatmap))
    titles = result._presentation.name_features(features.names, features.sources)
    row_names = [
        ", ".join(filter(None, cells)) or f"Row {row + 1}"
        for row, cells in zip(heatmap.rows, read_id_cells(result, heatmap.rows), strict=True)
    ]
    frame = heatmap.frame.rename(index=dict(zip(features.names, titles, strict=True)))
    heatmap = replace(heatmap, frame=frame.set_axis(row_names, axis=1))
    figure = plot_heatmap(heatmap, build_groups(result), get_row_noun(result).capitalize())
    figure["layout"]["yaxis"]["ticktext"] = [escape_plotly(name, 40) for name in frame.index]
    title = "Heatmap of {:,} columns by {:,} rows".format(*np.shape(heatmap.scores))
    return Chart(figure, title, heatmap.reading, compute_heatmap_height(heatmap))


def _draw_profile(result: Clustering) -> Chart:
    profile, caption = result.profile, "Red is above the whole table's value, and blue is below."
    figure = plot_profile(profile, build_groups(result))
    names = [*result.names[: profile.scores.shape[1] - 1], "All rows"]
    figure["layout"]["xaxis"]["ticktext"] = wrap_ticks(names, 28)
    figure["layout"]["yaxis"]["ticktext"] = [escape_plotly(title, 40) for title in profile.titles]
    figure["data"][0] |= {"showscale": True, "colorbar": {"title": {"text": "Standard deviations"}}}
    return Chart(figure, "Groups by column", caption, 150 + 22 * len(profile.titles))


def _draw_silhouettes(result: Clustering) -> Chart:
    figure = plot_silhouettes(result.silhouettes, result.sizes, build_groups(result))
    figure["layout"]["showlegend"] = True
    caption = "A row near 1 is much nearer to its own group than to the next."
    return Chart(figure, "Silhouette of each row", caption, 380)


def _draw_stability(result: Clustering) -> Chart:
    caption = "How much of each group comes back when a fifth of the rows is left out."
    return Chart(
        spell_out_groups(plot_stability(result.stability, build_groups(result)), result),
        "Stability of each group",
        caption,
    )
