"""The parameters of `coterie.rules`. `--help` imports this, so it must not load pandas."""

from coterie.api.parameters import SCALE_KEYWORD, Keyword, Parameters
from coterie.methods.association.options import BASKET_PARAMS, RULE_PARAMS

PARAMETERS = Parameters(
    {"rules": RULE_PARAMS, "baskets, guessed where left out": BASKET_PARAMS},
    prepares_features=False,
    keywords=(
        Keyword("within", "int | str", "With `clusters`: mine inside this one cluster, by number or name."),
        Keyword("tags", "Mapping[str, str]", "Your own verdicts, by a rule's text."),
        SCALE_KEYWORD,
    ),
)
