"""`coterie.recommend`."""

from typing import Any

from coterie.api.basket_inputs import start_basket_analysis
from coterie.api.inputs import Data
from coterie.api.keywords import declare_keywords
from coterie.api.recommendations.parameters import PARAMETERS
from coterie.api.recommendations.result import Recommendations
from coterie.engine.recipe import Step
from coterie.messages import InputError
from coterie.methods.recommendation.base import TOP, USER


@declare_keywords(PARAMETERS.list_keywords)
def recommend(data: Data, method: str = "ease", **options: Any) -> Recommendations:
    """Learn from purchases or ratings what to offer next.

    Parameters
    ----------
    data : path, DataFrame, Table or list of lists
        Whatever `coterie.rules` takes. With a `user` column, all of a user's lines count together;
        otherwise each basket stands for a user.
    method : str, default "ease"
        "ease", "rbm" or "popularity".

    Returns
    -------
    Recommendations
    """
    if (user := options.pop("user", None)) is not None:
        if options.get("basket") is not None:
            raise InputError("Give user or basket, not both.", "bad-setting")
        options["basket"] = USER.check_value(user)
    runner, baskets, settings = start_basket_analysis(data, options)
    step = Step("recommend", {"method": method, "top": TOP.default, **settings}, {"baskets": baskets})
    return Recommendations(runner, step)._compute_eagerly()
