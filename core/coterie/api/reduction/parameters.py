"""The parameters of `coterie.reduce`. `--help` imports this, so it must not load pandas."""

from coterie.api.parameters import Parameters
from coterie.api.reduction.column_axes import get_map_methods

PARAMETERS = Parameters(get_methods=get_map_methods, default_method="pca")
