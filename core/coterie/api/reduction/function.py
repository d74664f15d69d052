"""`coterie.reduce`."""

from collections.abc import Mapping
from typing import Any

from coterie.api.inputs import Data, start_analysis
from coterie.api.keywords import declare_keywords
from coterie.api.reduction.column_axes import get_map_methods
from coterie.api.reduction.parameters import PARAMETERS
from coterie.api.reduction.result import Reduction
from coterie.engine.declarations import get_method
from coterie.engine.recipe import Step
from coterie.messages import InputError


@declare_keywords(PARAMETERS.list_keywords)
def reduce(
    data: Data,
    method: str = "pca",
    dims: int | None = None,
    *,
    clusters: Mapping[str, Any] | None = None,
    **options: Any,
) -> Reduction:
    """Give each row of a table a few coordinates.

    Parameters
    ----------
    data : path, DataFrame, array or Table
        The rows to reduce.
    method : str, default "pca"
        A reduction method, such as "umap" or "tsne". "columns" takes `x`, `y` and `z` as they are.
    dims : int, optional
        The number of coordinates. Default: two, unless a setting such as `variance` decides.
    clusters : dict, optional
        For "lda": the settings of a clustering to separate, such as ``{"method": "kmeans", "k": 4}``.

    Returns
    -------
    Reduction
    """
    runner, features, settings = start_analysis(data, {"dims": dims, **options})
    inputs = {"features": features}
    if clusters is not None:
        if (
            not (get_method(get_map_methods(), method).supervised and isinstance(clusters, Mapping))
            or "by" in settings
        ):
            raise InputError(
                "clusters takes a clustering's settings, for LDA, in place of by.", "bad-setting"
            )
        inputs["clusters"] = Step("cluster", {"method": "kmeans", **clusters}, {"features": features})
    step = Step("reduce", {"method": method, **settings}, inputs, primary="features")
    return Reduction(runner, step)._compute_eagerly()
