"""`coterie.cluster_series`."""

from typing import Any

from coterie.api.inputs import Data, start_analysis
from coterie.api.keywords import declare_keywords
from coterie.api.series.parameters import PARAMETERS
from coterie.api.series.plan import LAYOUT_NAMES, create_series_step
from coterie.api.series.result import SeriesClustering
from coterie.engine.recipe import Step
from coterie.methods.series.base import DEFAULT_METHOD


@declare_keywords(PARAMETERS.list_keywords)
def cluster_series(data: Data, method: str = "auto", **options: Any) -> SeriesClustering:
    """Group time series by their shape.

    Parameters
    ----------
    data : path, DataFrame, array or Table
        One series a row, or one line a reading. `id`, `time` and `value` name the columns of the latter.
    method : str, default "auto"
        "consensus", which "auto" stands for, "kshape", "dtw" or "kmeans".

    Returns
    -------
    SeriesClustering
    """
    layout = {name: value for name in LAYOUT_NAMES if (value := options.pop(name, None)) is not None}
    runner, prepare_step, settings = start_analysis(data, options)
    settings = {"method": DEFAULT_METHOD if method == "auto" else method, **settings}
    series_step = create_series_step(runner, prepare_step.primary_input, layout)
    return SeriesClustering(
        runner, Step("cluster series", settings, {"features": series_step})
    )._compute_eagerly()
