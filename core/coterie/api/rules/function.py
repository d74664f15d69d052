"""`coterie.rules`."""

from typing import Any, Literal

from coterie.api.basket_inputs import start_basket_analysis
from coterie.api.clusters.result import Clustering
from coterie.api.inputs import Data
from coterie.api.keywords import declare_keywords
from coterie.api.plans.tables import get_source
from coterie.api.rules.parameters import PARAMETERS
from coterie.api.rules.result import Rules
from coterie.engine.declarations import SEED
from coterie.engine.recipe import Step
from coterie.messages import InputError
from coterie.methods.association.options import RULE_PARAMS


@declare_keywords(PARAMETERS.list_keywords)
def rules(
    data: Data,
    *,
    max_length: int | Literal["auto"] | None = "auto",
    prune: bool = True,
    clusters: Clustering | str | None = None,
    **options: Any,
) -> Rules:
    """Find the items that go together.

    Parameters
    ----------
    data : path, DataFrame, Table or list of lists
        Baskets, order lines, or any table.
    max_length : int, None or "auto", default "auto"
        The most items in a rule, on both sides together. None lifts the cap.
    prune : bool, default True
        Whether to drop the rules that mirror another, add nothing to a shorter one, or could be chance.
    clusters : Clustering or str, optional
        A clustering of the same data, or a column that holds one. Rules then lead to a cluster.

    Returns
    -------
    Rules
    """
    runner, baskets, settings = start_basket_analysis(data, options)
    inputs = {"baskets": baskets}
    if isinstance(clusters, str):
        settings["clusters"] = clusters
    elif isinstance(clusters, Clustering) and clusters._source == get_source(baskets):
        inputs["clusters"] = clusters._step
    elif clusters is not None:
        raise InputError("clusters must be a clustering of the same data, or a column's name.", "bad-setting")
    length = 0 if max_length is None else None if max_length == "auto" else max_length
    step = Step("rules", settings, inputs, primary="baskets").with_settings(max_length=length, prune=prune)
    params = [param for param in (*RULE_PARAMS, SEED) if param.name in step.settings]
    checked = {param.name: param.check_value(step.settings[param.name]) for param in params}
    return Rules(runner, step.with_settings(**checked))._compute_eagerly()
