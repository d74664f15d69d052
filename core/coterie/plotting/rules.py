"""Figures of rules and recommendations. Those of rules take rows of `Rules.frame`."""

import textwrap
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from coterie.arrays import Floats
from coterie.messages import format_number
from coterie.methods.association.baskets import Baskets
from coterie.methods.association.pairs import compute_pair_lifts
from coterie.plotting.figures import Figure, build_figure, escape_plotly
from coterie.plotting.palette import ACCENT, DIVERGING, NOISE, SEQUENTIAL, build_colour_scale

SYMBOLS = {"actionable": "circle", "inexplicable": "diamond-open", "trivial": "x-thin-open"}
MATRIX_ITEMS = 20
LAYOUT_ITERATIONS = 300
_HIDDEN_AXIS = {"visible": False}


def _build_lift_colour_bar(low: float, high: float) -> dict[str, Any]:
    """Return a colour bar that is scaled by log lift and labelled with the lift itself."""
    ticks = np.linspace(low, high, 5)
    return {
        "title": {"text": "Lift"},
        "tickvals": ticks,
        "ticktext": [f"{2**tick:.3g}" for tick in ticks],
    } | {
        "thickness": 12,
        "outlinewidth": 0,
    }


def _format_hover_texts(rules: pd.DataFrame) -> list[str]:
    return [
        f"{escape_plotly(rule, 120)}<br>count {count:,}, confidence {confidence:.0%}, lift "
        f"{format_number(lift)}"
        for rule, count, confidence, lift in rules[["rule", "count", "confidence", "lift"]].to_numpy()
    ]


def plot_rule_scatter(rules: pd.DataFrame) -> Figure:
    """Plot confidence against support, coloured by lift."""
    log_lifts = np.log2(rules["lift"])
    traces = [
        {
            "x": subset["support"].to_numpy(),
            "y": subset["confidence"].to_numpy(),
            "mode": "markers",
            "showlegend": False,
            "text": _format_hover_texts(subset),
            "hoverinfo": "text",
            "marker": {
                "color": log_lifts[subset.index].to_numpy(),
                "coloraxis": "coloraxis",
                "symbol": symbol,
                "size": 8,
            },
        }
        for verdict, symbol in SYMBOLS.items()
        if len(subset := rules[rules["verdict"] == verdict])
    ]
    # A trace that is coloured by value would get a black key, which a dark page hides.
    traces += [
        {
            "x": [None],
            "y": [None],
            "mode": "markers",
            "name": verdict,
            "marker": {"color": NOISE, "symbol": symbol},
        }
        for verdict, symbol in SYMBOLS.items()
        if (rules["verdict"] == verdict).any()
    ]
    legend = {
        "orientation": "h",
        "y": 1,
        "yanchor": "bottom",
        "itemclick": False,
        "itemdoubleclick": False,
    }
    colours = {
        "colorscale": build_colour_scale(SEQUENTIAL),
        "colorbar": _build_lift_colour_bar(log_lifts.min(), log_lifts.max()),
    }
    axes = {
        "xaxis": {"type": "log", "tickformat": ".2~%", "dtick": "D2"},
        "yaxis": {"tickformat": ".0%", "maxallowed": 1.03, "minallowed": 0},
    }
    return build_figure(
        traces, "Support", "Confidence", coloraxis=colours, showlegend=True, legend=legend, **axes
    )


def plot_rule_network(rules: pd.DataFrame) -> Figure:
    """Plot one arrow for each rule. A side with several items is joined at a small node first."""
    items = sorted({str(item) for side in chain(rules["antecedents"], rules["consequents"]) for item in side})
    nodes: dict[Any, int] = {item: index for index, item in enumerate(items)}
    arrows, edges = [], set()
    for sides in zip(rules["antecedents"], rules["consequents"], strict=True):
        ends = []
        for side in sides:
            names = sorted(map(str, side))
            ends.append(nodes.setdefault(names[0] if len(names) == 1 else tuple(names), len(nodes)))
            edges |= {(nodes[name], ends[-1]) for name in names if len(names) > 1}
        arrows.append((ends[0], ends[1]))
    x, y = _compute_graph_layout(len(nodes), [*arrows, *edges]).T
    log_lifts = np.log2(rules["lift"].to_numpy())
    widths = 1 + 2 * (log_lifts - log_lifts.min()) / (np.ptp(log_lifts) or 1)
    annotations = [
        {
            "x": x[target],
            "y": y[target],
            "ax": x[start],
            "ay": y[start],
            "axref": "x",
            "ayref": "y",
            "text": "",
        }
        | {"arrowhead": 2, "arrowwidth": width, "arrowsize": 0.9, "arrowcolor": NOISE, "standoff": 8}
        | {"startstandoff": 5, "opacity": 0.8}
        for (start, target), width in zip(arrows, widths, strict=True)
    ]
    joins = {
        axis: [
            end for first, second in sorted(edges) for end in (coordinates[first], coordinates[second], None)
        ]
        for axis, coordinates in (("x", x), ("y", y))
    }
    middles = {axis: coordinates[np.array(arrows)].mean(axis=1) for axis, coordinates in (("x", x), ("y", y))}
    item_count = len(items)
    traces = [
        joins | {"mode": "lines", "line": {"color": NOISE, "width": 1, "dash": "dot"}, "hoverinfo": "skip"},
        middles
        | {
            "mode": "markers",
            "marker": {"opacity": 0, "color": NOISE},
            "text": _format_hover_texts(rules),
            "hoverinfo": "text",
        },
        {
            "x": x[item_count:],
            "y": y[item_count:],
            "mode": "markers",
            "marker": {"color": NOISE},
            "hoverinfo": "skip",
        },
        {
            "x": x[:item_count],
            "y": y[:item_count],
            "mode": "markers+text",
            "marker": {"color": ACCENT, "size": 12},
        }
        | {
            "text": list(map(_wrap_label, items)),
            "textposition": "top center",
            "textfont": {"size": 10},
        }
        | {"hovertext": list(map(escape_plotly, items)), "hoverinfo": "text", "cliponaxis": False},
    ]
    return build_figure(
        traces, "", "", xaxis=_HIDDEN_AXIS, yaxis=_HIDDEN_AXIS, annotations=annotations, showlegend=False
    )


def _wrap_label(item: str) -> str:
    return "<br>".join(map(escape_plotly, textwrap.wrap(item, 18, max_lines=2, placeholder="…")))


def _compute_graph_layout(size: int, graph_edges: Sequence[tuple[int, int]]) -> Floats:
    """Position nodes so that distances approximate path lengths, by stress majorisation."""
    from scipy.sparse.csgraph import shortest_path

    adjacency = np.zeros((size, size))
    adjacency[tuple(np.array(graph_edges).T)] = 1
    target_distances = shortest_path(adjacency, directed=False)
    target_distances[np.isinf(target_distances)] = max(
        3, target_distances[np.isfinite(target_distances)].max()
    )
    weights = np.divide(
        1, target_distances**2, out=np.zeros_like(target_distances), where=target_distances > 0
    )[..., None]
    positions = np.random.default_rng(0).normal(size=(size, 2))
    for _ in range(LAYOUT_ITERATIONS):
        offsets = positions[:, None] - positions
        offsets *= (target_distances / (np.linalg.norm(offsets, axis=2) + 1e-9))[..., None]
        positions = (positions + (weights * (positions + offsets)).sum(axis=1) / weights.sum(axis=1)) / 2
    return positions


def plot_item_matrix(rules: pd.DataFrame, baskets: Baskets) -> Figure:
    """Plot the pairwise lifts of the first rules' items, ordered so that similar items are adjacent."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    sides = chain.from_iterable(zip(rules["antecedents"], rules["consequents"], strict=True))
    item_names = dict.fromkeys(name for side in sides for name in sorted(map(str, side)))
    items = [baskets.index_by_name[name] for name in item_names][:MATRIX_ITEMS]
    pair_counts, lifts = compute_pair_lifts(baskets, items)
    max_log_lift = max(1.0, float(np.log2(np.nanmax(lifts))))
    log_lifts = np.log2(np.maximum(lifts, 2**-max_log_lift))
    order = leaves_list(linkage(np.nan_to_num(log_lifts, nan=max_log_lift), "average", optimal_ordering=True))
    names = [escape_plotly(baskets.names[items[index]], 30) for index in order]
    hover = [
        [
            f"{first} with {second}<br>count {pair_counts[i, j]:,}, lift {format_number(lifts[i, j])}"
            for second, j in zip(names, order, strict=True)
        ]
        for first, i in zip(names, order, strict=True)
    ]
    cells = {"type": "heatmap", "z": log_lifts[np.ix_(order, order)], "text": hover, "hoverinfo": "text"}
    colours = {
        "colorscale": build_colour_scale(DIVERGING),
        "zmin": -max_log_lift,
        "zmax": max_log_lift,
        "colorbar": _build_lift_colour_bar(-max_log_lift, max_log_lift),
    }
    ticks = {"tickvals": list(range(len(names))), "ticktext": names, "showgrid": False}
    trace = cells | colours | {"xgap": 1, "ygap": 1, "hoverongaps": False}
    return build_figure(
        [trace], "Item", "Item", xaxis=ticks | {"tickangle": -40}, yaxis=ticks | {"autorange": "reversed"}
    )


def _plot_bars(
    names: Sequence[Any], series: list[tuple[str, Any, Any]], x_title: str, y_title: str, **x_axis: Any
) -> Figure:
    positions = list(range(len(names)))
    traces = [
        {"type": "bar", "orientation": "h", "name": name, "x": list(values), "y": positions}
        | {"marker": {"color": bar_colour}, "hoverinfo": "x+name"}
        for name, values, bar_colour in series
    ]
    y_axis = {
        "tickvals": positions,
        "ticktext": [escape_plotly(name, 36) for name in names],
        "autorange": "reversed",
    }
    return build_figure(traces, x_title, y_title, xaxis=x_axis, yaxis=y_axis | {"showgrid": False})


def plot_co_occurrence(companions: pd.DataFrame, item: str, noun: str) -> Figure:
    """Plot how often other items occur with `item`, beside how often they occur overall."""
    series = [
        (f"With {escape_plotly(item, 40)}", companions["confidence"], ACCENT),
        (f"In all {noun}s", companions["usual"], NOISE),
    ]
    return _plot_bars(companions["item"].tolist(), series, f"Share of {noun}s", "Item", tickformat=".0%")


def plot_recommender_scores(scores: pd.DataFrame, titles: Sequence[str], chosen: str) -> Figure:
    """Plot each recommender's NDCG, with the method `chosen` highlighted."""
    colours = [ACCENT if method == chosen else NOISE for method in scores["method"]]
    return _plot_bars(
        titles, [("NDCG", scores["ndcg"], colours)], "NDCG of the top ten", "Method", hoverformat=".3f"
    )
