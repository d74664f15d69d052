"""The dot plot and the volcano plot of marker genes."""

from typing import Any

import numpy as np
import pandas as pd

from coterie.evaluation.expression import Expression
from coterie.evaluation.markers import MarkerEffects
from coterie.plotting import palette
from coterie.plotting.colour_encoding import Groups
from coterie.plotting.figures import (
    Figure,
    build_figure,
    build_named_ticks,
    build_reference_line,
    escape_plotly,
)
from coterie.plotting.map_labels import Label, drop_overlapping, get_anchor

MAX_DOT_GENES, MAX_DOT_CLUSTERS, MAX_GENES_PER_CLUSTER = 40, 20, 10
MAX_DIAMETER, LEGEND_SHARES = 17, (0.25, 0.5, 1.0)
DOT_COLOURS = ("#E3E6EA", "#F4A582", "#B2182B")
DOT_CAPTION = (
    "A dot's area is the share of the cluster in which the gene is above zero, and its colour the mean."
)
MIN_FOLD_CHANGE, MAX_Q_VALUE, MIN_P_VALUE = 1.0, 0.05, 1e-300
VOLCANO_LABELS = 8
VOLCANO_CAPTION = (
    f"Each dot is a gene. Coloured ones have a log fold change beyond {MIN_FOLD_CHANGE:g} and a rank test's "
    f"q-value of at most {MAX_Q_VALUE:g}. The height is from Welch's t-test, since ranks tie in small groups."
)


def compute_dot_plot_height(effects: MarkerEffects) -> int:
    return 190 + 26 * min(len(effects.sizes), MAX_DOT_CLUSTERS)


def plot_dots(expression: Expression, effects: MarkerEffects, groups: Groups) -> Figure:
    """Plot each cluster's best markers in every cluster."""
    count = min(len(effects.sizes), MAX_DOT_CLUSTERS)
    genes = np.concatenate(
        effects.select_top_genes(min(MAX_GENES_PER_CLUSTER, MAX_DOT_GENES // count), count)
    )
    means, shares = effects.means[:count, genes], effects.shares[:count, genes]
    clusters, positions = np.indices(means.shape)
    labels = [expression.labels[gene] for gene in genes]
    dots = {
        "type": "scatter",
        "mode": "markers",
        "x": positions.ravel(),
        "y": clusters.ravel(),
        "customdata": np.column_stack([means.ravel(), shares.ravel()]),
        "hovertext": [escape_plotly(label) for label in labels] * count,
        "hovertemplate": "%{hovertext}<br>Mean %{customdata[0]:.3~r}<br>"
        "Above zero in %{customdata[1]:.0%}<extra></extra>",
        "showlegend": False,
        "marker": {
            "size": MAX_DIAMETER * np.sqrt(shares.ravel()),
            "color": means.ravel(),
            "colorscale": palette.build_colour_scale(DOT_COLOURS),
            "opacity": 1,
            "line": {"width": 0},
            "showscale": True,
            "colorbar": {
                "title": {"text": "Mean (log scale)", "side": "right"},
                "thickness": 10,
                "outlinewidth": 0,
            },
        },
    }
    keys = [
        {
            "type": "scatter",
            "mode": "markers",
            "x": [np.nan],
            "y": [np.nan],
            "name": f"{share:.0%} above zero",
        }
        | {"marker": {"size": MAX_DIAMETER * share**0.5, "color": palette.NOISE}}
        for share in LEGEND_SHARES
    ]
    return build_figure(
        [dots, *keys],
        "Gene",
        "Cluster",
        xaxis=build_named_ticks(labels, 20) | {"tickangle": -90, "range": [-0.7, len(genes) - 0.3]},
        yaxis=build_named_ticks(groups.names[:count], 34) | {"range": [count - 0.5, -0.5]},
        showlegend=True,
    )


def plot_volcano(markers: pd.DataFrame, is_log2: bool) -> Figure:
    """Plot one cluster's rows of the marker table."""
    markers = markers.dropna(subset="t_test_p_value")
    x = markers["log_fold_change"].to_numpy()
    y = -np.log10(np.maximum(markers["t_test_p_value"].to_numpy(), MIN_P_VALUE))
    labels = markers.get("symbol", markers["gene"]).to_numpy()
    sides = np.sign(x) * ((np.abs(x) >= MIN_FOLD_CHANGE) & (markers["q_value"].to_numpy() <= MAX_Q_VALUE))
    styles = {
        0: ("Other genes", palette.NOISE),
        -1: ("Lower", palette.DIVERGING[0]),
        1: ("Higher", palette.DIVERGING[-1]),
    }
    traces = [
        {
            "type": "scattergl",
            "mode": "markers",
            "name": f"{title} ({np.count_nonzero(sides == side):,})",
            "x": x[sides == side].astype(np.float32),
            "y": y[sides == side].astype(np.float32),
            "hovertext": [escape_plotly(label) for label in labels[sides == side]],
            "hoverinfo": "text",
            "marker": {"size": 4, "color": colour, "opacity": 0.6},
        }
        for side, (title, colour) in styles.items()
    ]
    reach = 1.08 * np.abs(x).max(initial=MIN_FOLD_CHANGE)
    window = (-reach, reach, 0, 1.1 * y.max(initial=1))
    # The table is in descending order of score, and the lowest genes are at its end.
    rows = np.arange(len(x))
    extremes = [
        *rows[x > 0][:VOLCANO_LABELS],
        *np.argsort(x * y, kind="stable")[: min(VOLCANO_LABELS, np.count_nonzero(x < 0))],
    ]
    kept = drop_overlapping([Label((x[row], y[row]), labels[row]) for row in extremes], window)
    annotations: list[dict[str, Any]] = [
        dict(zip("xy", label.position, strict=True))
        | {"text": escape_plotly(label.text, 20), "showarrow": False, "yanchor": "bottom", "yshift": 2}
        | {"xanchor": get_anchor(label, window), "font": {"size": 11}}
        for label in kept
    ]
    return build_figure(
        traces,
        f"{'log2 fold change' if is_log2 else 'Difference of mean logged values'}, against all others",
        "-log10 p-value",
        xaxis={"range": window[:2]},
        yaxis={"range": window[2:]},
        shapes=[build_reference_line("x", sign * MIN_FOLD_CHANGE) for sign in (-1, 1)],
        annotations=annotations,
        showlegend=True,
    )
