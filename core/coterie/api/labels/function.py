"""`coterie.label`."""

from typing import Any

from coterie.api.inputs import Data, key_by_position, start_analysis
from coterie.api.keywords import declare_keywords
from coterie.api.labels.parameters import PARAMETERS
from coterie.api.labels.plan import create_label_step
from coterie.api.labels.result import Labelling
from coterie.methods.labelling.answers import parse_round
from coterie.methods.labelling.base import DEFAULT_METHOD


@declare_keywords(PARAMETERS.list_keywords)
def label(
    data: Data, column: str | None = None, given: Any = None, method: str = DEFAULT_METHOD, **options: Any
) -> Labelling:
    """Label every row of a table from a few labels.

    Start from `column`, from `given` or from nothing, then call ``ask`` and ``answer`` in rounds.

    Parameters
    ----------
    data : path, DataFrame, array or Table
        The rows to label.
    column : str, optional
        A partly filled column of labels. It is never used as a feature.
    given : dict or Series, optional
        Labels by row position, or a Series on the index of `data`.
    method : str, default "graph"
        How the labels spread: "graph" or "clusters".

    Returns
    -------
    Labelling
    """
    runner, features, settings = start_analysis(data, options)
    step = create_label_step(
        features, None if column is None else str(column), {"method": method, **settings}
    )
    if given is not None:
        step = step.with_settings(given=parse_round(key_by_position(Labelling(runner, step).table, given)))
    return Labelling(runner, step)._compute_eagerly()
