"""Figures of an outcome by cluster, and of the differences between two groups."""

import numpy as np
import pandas as pd

from coterie.plotting import palette
from coterie.plotting.colour_encoding import Groups
from coterie.plotting.figures import (
    Figure,
    build_figure,
    build_named_ticks,
    build_reference_line,
    escape_plotly,
)
from coterie.plotting.profiles import build_cluster_axis


def plot_outcome(rows: pd.DataFrame, groups: Groups) -> Figure:
    """Plot one measure's `rows` of a clustering's outcomes: a point with its interval for each cluster."""
    column, level = rows["column"].iloc[0], rows["level"].iloc[0]
    scale, title = (1, f"Mean {column}") if pd.isna(level) else (100, f"{column}: {level} (% of rows)")
    values, low, high, overall = (
        scale * rows[name].to_numpy(float) for name in ("value", "low", "high", "overall")
    )
    points = {
        "type": "scatter",
        "mode": "markers",
        "x": values,
        "y": rows["cluster"].to_numpy(),
        "marker": {
            "size": 13,
            "color": [palette.get_colour(groups.palette_indices[index]) for index in rows["cluster"]],
        },
        "error_x": {"array": high - values, "arrayminus": values - low, "color": "#8a8f98"},
        "hovertemplate": "%{x:,.4~r}<extra></extra>",
    }
    return build_figure(
        [points],
        title,
        "Cluster",
        xaxis={"rangemode": "normal" if pd.isna(level) else "tozero"},
        yaxis=build_cluster_axis(groups, len(rows)),
        shapes=[build_reference_line("x", float(overall[0]), "All rows")],
        showlegend=False,
    )


def plot_differences(differences: pd.DataFrame, first_title: str) -> Figure:
    """Plot the effect sizes in the rows of `compare_groups`."""
    effects = differences["effect_size"].to_numpy(float)
    # A column that is constant within each group has an infinite effect.
    limit = np.abs(effects[np.isfinite(effects)]).max(initial=1)
    titles = differences["column"] + (": " + differences["level"]).fillna("")
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": np.clip(effects, -limit, limit),
        "y": np.arange(len(effects)),
        "marker": {"color": [palette.DIVERGING[-1 if effect > 0 else 0] for effect in effects]},
        "hovertext": [escape_plotly(sentence, 200) for sentence in differences["sentence"]],
        "hoverinfo": "text",
    }
    y_axis = build_named_ticks(titles.tolist(), 30) | {"autorange": "reversed"}
    return build_figure([bars], f"Effect size (positive: more in {first_title})", "Column", yaxis=y_axis)
