"""`coterie.cluster`."""

from typing import Any

from coterie.api.clusters.parameters import PARAMETERS
from coterie.api.clusters.result import Clustering
from coterie.api.inputs import Data, start_analysis
from coterie.api.keywords import declare_keywords
from coterie.engine.recipe import Step


@declare_keywords(PARAMETERS.list_keywords)
def cluster(data: Data, method: str = "auto", **options: Any) -> Clustering:
    """Find the groups in a table.

    Parameters
    ----------
    data : path, DataFrame, array or Table
        The rows to cluster.
    method : str, default "auto"
        A clustering method, such as "kmeans" or "hdbscan". "auto" compares several and picks one.

    Returns
    -------
    Clustering

    Examples
    --------
    >>> result = coterie.cluster("customers.csv", "kmeans", k=4)
    >>> result.export("labelled.csv")
    """
    runner, features, settings = start_analysis(data, options)
    step = Step("cluster", {"method": method, **settings}, {"features": features})
    return Clustering(runner, step)._compute_eagerly()
