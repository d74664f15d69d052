"""Saving an anomaly detector, and scoring new rows with it."""

import numpy as np

from coterie.api.anomalies.events_apply import apply_readings, count_stored_values
from coterie.api.anomalies.result import Anomalies
from coterie.api.columns import ANOMALY_REASON, ANOMALY_SCORE, IS_ANOMALY
from coterie.api.saved.applier import Applier
from coterie.arrays import Floats, Ints, State
from coterie.engine.declarations import Method, get_method
from coterie.messages import Notice
from coterie.methods.anomaly.base import get_detectors
from coterie.methods.anomaly.model import score_table
from coterie.methods.events.model import get_axis
from coterie.methods.reduction.base import get_reducers
from coterie.tables.table import Table


class AnomalyApplier(Applier[Anomalies]):
    def build_model(self, result: Anomalies) -> State:
        return result._build_readings_model() if result.time_axis else result._model

    def build_part(self, result: Anomalies) -> State:
        flagged_share = result.count / len(result._features.rows)
        return super().build_part(result) | {"flagged": flagged_share, "checks": dict(result._checked.states)}

    def list_inputs(self, part: State) -> list[str]:
        checked = [name for state in part.get("checks", {}).values() for name in state["inputs"]]
        if readings := part["model"].get("readings"):
            axis = get_axis(readings)
            return [*super().list_inputs(part), *axis.index_columns, *checked]
        return [*super().list_inputs(part), *filter(None, [part["model"]["view/within"]]), *checked]

    def apply_part(
        self, part: State, table: Table, prepared: tuple[Floats, Ints] | None = None
    ) -> dict[str, np.ndarray]:
        """Score from the table itself, since the view and the reasons need its cells."""
        model = part["model"]
        scored = apply_readings(model, table) if "readings" in model else score_table(model, table)
        return {ANOMALY_SCORE: scored.scores, IS_ANOMALY: scored.flagged, ANOMALY_REASON: scored.reasons}

    def describe_hashes(self, part: State) -> list[Notice]:
        text = (
            "The saved file holds a hash of each {} with a summary of its amounts, to tell which are new. "
            "Anyone who knows or guesses one can look it up."
        )
        states = [state for state in part.get("checks", {}).values() if state.get("hashes")]
        return [Notice(text.format(state["hashes"]["column"]), "holds-payees") for state in states]

    def remove_hashes(self, part: State) -> State:
        states = part.get("checks", {})
        return part | {"checks": {name: state | {"hashes": None} for name, state in states.items()}}

    def count_user_data(self, part: State) -> tuple[int, int]:
        """Also count the group medians under `within`. The last row of centres is the whole table's."""
        row_count, value_count = super().count_user_data(part)
        if readings := part["model"].get("readings"):
            return row_count, value_count + count_stored_values(readings)
        return row_count, value_count + part["model"]["view/centres"][:-1].size

    def list_methods(self, part: State) -> list[Method]:
        model = part["model"]
        return [
            get_method(get_detectors(), model["method"]),
            *([get_method(get_reducers(), model["reducer"])] if "reducer" in model else []),
        ]
