"""The parameters of `coterie.anomalies`. `--help` imports this, so it must not load pandas."""

from coterie.api.parameters import Parameters
from coterie.methods.anomaly.base import COMMON_PARAMS, TIME_PARAMS, get_detectors
from coterie.methods.checks.parameters import CHECK_PARAMS

PARAMETERS = Parameters(
    {"what to flag": COMMON_PARAMS, "readings over time": TIME_PARAMS, "checks": CHECK_PARAMS},
    get_detectors,
    "auto",
)
