"""`coterie.anomalies`."""

from collections.abc import Mapping
from typing import Any

from coterie.api.anomalies.parameters import PARAMETERS
from coterie.api.anomalies.result import Anomalies, check_marks
from coterie.api.clusters.result import Clustering
from coterie.api.inputs import Data, key_by_position, start_analysis
from coterie.api.keywords import declare_keywords
from coterie.api.plans.tables import get_source, get_table_step, list_row_settings, plan_table
from coterie.engine.declarations import get_method
from coterie.engine.recipe import Step
from coterie.messages import InputError
from coterie.methods.anomaly.base import get_detectors


@declare_keywords(PARAMETERS.list_keywords)
def anomalies(
    data: Data,
    method: str = "auto",
    *,
    clusters: Clustering | None = None,
    marks: Mapping[Any, str] | None = None,
    **options: Any,
) -> Anomalies:
    """Rank the rows of a table from the most anomalous, each with its reason.

    Parameters
    ----------
    data : path, DataFrame, array or Table
        The rows to rank.
    method : str, default "auto"
        A detector, such as "iforest" or "lof".
    clusters : Clustering, optional
        The clusters that ``method="clusters"`` measures from. Default: the default clustering.
    marks : dict, optional
        "confirmed" or "false alarm" by row position.

    Returns
    -------
    Anomalies
    """
    runner, features, settings = start_analysis(data, options)
    inputs = {"features": features}
    if get_method(get_detectors(), method).needs_clusters:
        seed = {"seed": settings["seed"]} if "seed" in settings else {}
        default_step = Step("cluster", {"method": "auto", **seed}, {"features": features})
        inputs["clusters"] = step = default_step if clusters is None else clusters._step
        if get_source(step) != get_source(features) or list_row_settings(step) != list_row_settings(features):
            raise InputError("The clusters were found in other rows than these.", "other-table")
    elif clusters is not None:
        raise InputError('Only method="clusters" measures from clusters.', "bad-setting")
    if marks is not None and len(marks):
        table = runner.get(plan_table(get_table_step(features)))
        settings["marks"] = check_marks(dict(key_by_position(table, marks)), len(table.frame))
    step = Step("anomalies", {"method": method, **settings}, inputs, primary="features")
    return Anomalies(runner, step)._compute_eagerly()
