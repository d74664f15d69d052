"""The parameters of `coterie.recommend`. `--help` imports this, so it must not load pandas."""

from coterie.api.parameters import SCALE_KEYWORD, Parameters
from coterie.methods.association.options import BASKET_PARAMS
from coterie.methods.recommendation.base import RATING_PARAMS, TOP, USER, get_recommenders

PARAMETERS = Parameters(
    {"lists": (TOP,), "users and items, guessed where left out": (USER, *RATING_PARAMS, *BASKET_PARAMS)},
    get_recommenders,
    "ease",
    prepares_features=False,
    keywords=(SCALE_KEYWORD,),
)
