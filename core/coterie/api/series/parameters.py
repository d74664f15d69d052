"""The parameters of `coterie.cluster_series`. `--help` imports this, so it must not load pandas."""

from coterie.api.parameters import Parameters
from coterie.methods.series.base import DEFAULT_METHOD, get_series_methods
from coterie.methods.series.prepare import SERIES_PARAMS
from coterie.tables.reshaping.panel import Panel

PARAMETERS = Parameters(
    {"series": SERIES_PARAMS, "one line a reading, guessed where left out": Panel.params},
    get_series_methods,
    DEFAULT_METHOD,
    prepares_features=False,
)
