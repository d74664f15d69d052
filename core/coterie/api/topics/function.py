"""`coterie.topics`."""

import warnings
from typing import Any

from coterie.api.inputs import Data, start_analysis
from coterie.api.keywords import declare_keywords
from coterie.api.topics.parameters import MODEL, PARAMETERS
from coterie.api.topics.plan import create_texts_step
from coterie.api.topics.result import Topics
from coterie.engine.recipe import Step
from coterie.features.embedding.model_store import NO_MODEL, acquire_model, get_default_model
from coterie.messages import InputError


@declare_keywords(PARAMETERS.list_keywords)
def topics(data: Data, method: str = "leiden", **options: Any) -> Topics:
    """Find the topics in free text. Every other column describes them, and a date is their time axis.

    The model is downloaded on first use. No text leaves the machine.

    Parameters
    ----------
    data : path, DataFrame, Table or list of texts
        The rows, each with a text.
    method : str, default "leiden"
        "leiden" finds the number of topics, and "kmeans" takes it as `k`.

    Returns
    -------
    Topics
    """
    text, model = options.pop("text", None), options.pop("model", None)
    runner, prepare_step, settings = start_analysis(data, options)
    if prepare_step.settings or prepare_step.kind != "prepare":
        raise InputError(
            "Topics are fitted on text alone, so they take no preparation of columns.", "unknown-setting"
        )
    # A table without text is refused before any download.
    step = create_texts_step(runner, prepare_step.primary_input, text, NO_MODEL)
    step = step.with_settings(
        model=_acquire_default() if model is None else acquire_model(MODEL.check_value(str(model)))
    )
    return Topics(
        runner, Step("topics", {"method": method, **settings}, {"features": step})
    )._compute_eagerly()


def _acquire_default() -> str:
    try:
        return acquire_model(get_default_model())
    except InputError as error:
        if error.code != "model-unavailable":
            raise
        warnings.warn(f"{error} The topics now come from words alone.", stacklevel=4)
        return NO_MODEL
