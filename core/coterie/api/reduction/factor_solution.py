"""A factor analysis as tables, and its scales as formula columns."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from coterie.arrays import State
from coterie.tables.formulas.syntax import quote_name


@dataclass(frozen=True)
class FactorSolution:
    """The factors of a table's items, and the scales that they form."""

    _fit: State = field(repr=False)

    @property
    def names(self) -> list[str]:
        """The name of each factor, which is also that of its scale."""
        return list(self._fit["names"])

    @property
    def loadings(self) -> pd.DataFrame:
        """The pattern loadings, with the items sorted by scale and then by loading."""
        loadings = self._fit["loadings"]
        return pd.DataFrame(loadings, pd.Index(self._fit["items"], name="item"), self.names).iloc[self._order]

    @property
    def items(self) -> pd.DataFrame:
        """Each item's ``scale``, whether it is ``reversed`` in it, its loadings and its ``communality``."""
        fit = self._fit
        keys = {
            "scale": pd.array(self.names, "str").take(fit["scales"], allow_fill=True),
            "reversed": (fit["slopes"] < 0) & (fit["scales"] >= 0),
        }
        frame = pd.DataFrame(keys, pd.Index(fit["items"], name="item")).iloc[self._order]
        return pd.concat([frame, self.loadings, self.communalities], axis=1)

    @property
    def communalities(self) -> pd.Series:
        """The share of each item's variance that the factors account for."""
        return pd.Series(
            self._fit["communalities"], pd.Index(self._fit["items"], name="item"), name="communality"
        )

    @property
    def correlations(self) -> pd.DataFrame:
        """The correlations between the factors."""
        return pd.DataFrame(self._fit["between"], pd.Index(self.names, name="factor"), self.names)

    @property
    def reliability(self) -> pd.DataFrame:
        """Each scale's ``items``, those that are ``reversed``, Cronbach's ``alpha`` and McDonald's
        ``omega``."""
        members = [self.list_items(scale) for scale in range(len(self.names))]
        is_reversed = dict(zip(self._fit["items"], self._fit["slopes"] < 0, strict=True))
        columns = {
            "items": list(map(", ".join, members)),
            "reversed": [", ".join(filter(is_reversed.get, names)) for names in members],
            "alpha": self._fit["reliability"][:, 0],
            "omega": self._fit["reliability"][:, 1],
        }
        frame = pd.DataFrame(columns, pd.Index(self.names, name="scale"))
        return frame[[bool(names) for names in members]]

    @property
    def kmo(self) -> float:
        """The Kaiser-Meyer-Olkin measure of sampling adequacy. Under 0.6, factors are not to be trusted."""
        return float(self._fit["kmo"])

    @property
    def sphericity(self) -> tuple[float, int, float]:
        """Bartlett's test that no items correlate: its chi-square, degrees of freedom and p-value."""
        statistic, degrees, p_value = self._fit["sphericity"]
        return statistic, degrees, p_value

    @property
    def formulas(self) -> list[dict[str, Any]]:
        """For ``reshape=``: a formula column for each scale's score."""
        requests = []
        for scale, name in enumerate(self.names):
            terms = [self._format_term(index) for index in np.flatnonzero(self._fit["scales"] == scale)]
            if terms:
                expression = f"mean({', '.join(terms)})" if len(terms) > 1 else terms[0]
                requests.append({"how": "formula", "name": name, "expression": expression})
        return requests

    def list_items(self, scale: int) -> list[str]:
        """Return the items of the scale with this index, in the table's order."""
        return [self._fit["items"][index] for index in np.flatnonzero(self._fit["scales"] == scale)]

    @property
    def _order(self) -> np.ndarray:
        scales = self._fit["scales"]
        return np.lexsort((-np.abs(self._fit["loadings"]).max(axis=1), scales, scales < 0))

    def _format_term(self, index: np.integer) -> str:
        name, slope, offset = (
            quote_name(self._fit["items"][index]),
            self._fit["slopes"][index],
            self._fit["offsets"][index],
        )
        if abs(slope) == 1:
            return f"{offset:.12g} - {name}" if slope < 0 else f"{name} + {offset:.12g}" if offset else name
        return f"{offset:.12g} + {slope:.12g} * {name}"
