"""Figures of labelling: accuracy by round, and a comparison of learned features."""

from collections.abc import Sequence

from coterie.methods.labelling.estimate import Estimate
from coterie.methods.labelling.learned import BASELINE, TITLES, Comparison
from coterie.plotting.figures import Figure, build_figure, build_named_ticks, build_reference_line
from coterie.plotting.palette import ACCENT, NOISE


def plot_accuracy_estimates(estimates: Sequence[Estimate]) -> Figure:
    """Plot the estimated accuracy, with its interval, against the number of labels."""
    line = {
        "x": [estimate.labels for estimate in estimates],
        "y": [estimate.accuracy for estimate in estimates],
        "error_y": {
            "array": [estimate.high - estimate.accuracy for estimate in estimates],
            "arrayminus": [max(0, estimate.accuracy - estimate.low) for estimate in estimates],
            "symmetric": False,
            "thickness": 1,
        },
        "text": [f"Round {estimate.round}" for estimate in estimates],
        "hovertemplate": "%{text}: %{y:.0%}<extra></extra>",
        "mode": "lines+markers",
        "line": {"color": ACCENT},
    }
    return build_figure([line], "Labels given", "Inferred labels that are right", yaxis={"tickformat": ".0%"})


def plot_feature_comparison(comparison: Comparison) -> Figure:
    """Plot the accuracy of each feature set, with a line at that of the plain features."""
    trials = comparison.results
    markers = {
        "x": [trial.accuracy for trial in trials],
        "y": list(range(len(trials))),
        "error_x": {"array": [trial.margin for trial in trials], "color": ACCENT, "thickness": 1.5},
        "mode": "markers",
        "marker": {"size": 12, "color": [NOISE if trial.kind == BASELINE else ACCENT for trial in trials]},
        "hovertemplate": "%{x:.1%}<extra></extra>",
    }
    y_axis = build_named_ticks([TITLES[trial.kind] for trial in trials], 40) | {"autorange": "reversed"}
    baseline = [build_reference_line("x", trials[0].accuracy)]
    return build_figure(
        [markers],
        "Accuracy on unseen rows",
        "Features",
        xaxis={"tickformat": ".1%"},
        yaxis=y_axis,
        shapes=baseline,
    )
