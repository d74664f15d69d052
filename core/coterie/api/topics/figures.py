"""The figures of topics that the page and the report share."""

from collections.abc import Sequence

from coterie.api.reduction.maps import MapView
from coterie.api.topics.result import Topics
from coterie.engine.recipe import Step
from coterie.plotting.figures import Figure
from coterie.plotting.topics import plot_shares

MAX_LINES = 6


def build_topic_map(result: Topics) -> MapView:
    step = Step("reduce", {"method": "tsne", "dims": 2}, {"features": result._features_step})
    return MapView(result._runner, step)


def list_charted_topics(result: Topics) -> list[int]:
    """Return the topics whose share changed most or, if none did, the largest."""
    return (result.trends.index.tolist() or list(range(result.k)))[:MAX_LINES]


def draw_shares(result: Topics, topics: Sequence[int]) -> Figure:
    return plot_shares(result.over_time(), topics)
