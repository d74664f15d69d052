"""The parameters of `coterie.cluster`. `--help` imports this, so it must not load pandas."""

from coterie.api.parameters import Parameters
from coterie.evaluation.model_selection.auto import get_cluster_methods

PARAMETERS = Parameters(get_methods=get_cluster_methods, default_method="auto")
