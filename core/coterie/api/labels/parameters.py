"""The parameters of `coterie.label`. `--help` imports this, so it must not load pandas."""

from coterie.api.parameters import Parameters
from coterie.methods.labelling.base import DEFAULT_METHOD, get_spreaders

PARAMETERS = Parameters(get_methods=get_spreaders, default_method=DEFAULT_METHOD)
