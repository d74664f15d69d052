"""The figure of topics' shares over time."""

from collections.abc import Sequence

import pandas as pd

from coterie.plotting.figures import Figure, build_figure, escape_plotly
from coterie.plotting.palette import get_colour


def plot_shares(shares: pd.DataFrame, topics: Sequence[int]) -> Figure:
    """Plot a line for each of the columns `topics` of `shares`.

    Colours go by line, since among dozens of topics a few would often have like colours.
    """
    dates = pd.DatetimeIndex(shares.index).strftime("%Y-%m-%d").tolist()
    lines = [
        {
            "type": "scatter",
            "mode": "lines+markers",
            "name": escape_plotly(shares.columns[topic], 40),
            "x": dates,
            "y": 100 * shares.iloc[:, topic].to_numpy(),
            "line": {"color": get_colour(index), "width": 2},
            "marker": {"size": 4},
            "hovertemplate": "%{x}: %{y:.1f}%",
        }
        for index, topic in enumerate(topics)
    ]
    return build_figure(
        lines,
        str(shares.index.name).capitalize(),
        "Share of the texts (%)",
        xaxis={"type": "date"},
        yaxis={"rangemode": "tozero"},
        showlegend=True,
    )
