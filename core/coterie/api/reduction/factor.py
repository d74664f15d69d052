"""Exploratory factor analysis as a reduction. It reads the items in their own units, with their gaps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from coterie.arrays import Floats, State
from coterie.diagnostics import Curves, Diagnostic
from coterie.engine.declarations import Param, Settings
from coterie.kernels.points import Points
from coterie.messages import InputError, Notice, format_count, format_list, format_percent
from coterie.methods.reduction.base import DIMS, Reducer
from coterie.tables.reshaping.base import NamesParam

SCREE_FACTORS, MIN_KMO = 20, 0.6


@dataclass(frozen=True)
class RenamingParam(NamesParam):
    """A mapping, which a command gives as a list of OLD=NEW."""

    @property
    def annotation(self) -> str:
        return "Mapping[str, str]"

    def check_value(self, value: Any) -> dict[str, str]:
        pairs = (
            value.items()
            if isinstance(value, Mapping)
            else [text.split("=", 1) for text in super().check_value(value)]
        )
        if any(len(pair) != 2 for pair in pairs):
            raise self._build_error("pairs of an old and a new name", value)
        return {str(old): str(new).strip() for old, new in pairs}


FACTORS = replace(
    DIMS, label="Factors", default=None, help="How many factors. Default: by parallel analysis."
)
SCALE_NAMES = RenamingParam(
    "names",
    "Scale names",
    str,
    None,
    "New names, each under one of its scale's items, as in N1=Worry.",
    multiple=True,
)


class Factor(Reducer):
    id = "factor"
    title = "Factor analysis"
    summary = "Finds the scales that the items of a survey measure, and how reliable each is."
    cost = "Linear in rows, and cubic in columns."
    purpose = "Find scales"
    params = (
        FACTORS,
        Param(
            "rotation",
            "Rotation",
            str,
            "oblimin",
            "Oblimin lets factors correlate. Varimax keeps them independent.",
            choices=("oblimin", "varimax", "none"),
            main=True,
        ),
        Param(
            "correlation",
            "Correlations",
            str,
            "pearson",
            "Polychoric ones treat each rating as a cut of a continuous opinion.",
            choices=("pearson", "polychoric"),
            main=True,
        ),
        SCALE_NAMES,
    )
    quick = True
    default_page_dims = None
    model_keys = ("items", "means", "spreads", "weights", "scales", "slopes", "offsets", "names")

    def fit(self, points: Points, settings: Settings, inputs: Mapping[str, Any]) -> State:
        from coterie.methods.factors.scales import name_scales

        return inputs["scales"] | {"names": name_scales(inputs["scales"], settings["names"] or {})}

    def transform(self, model: State, values: Floats) -> Floats:
        raise InputError("Factor analysis reads items, and has no features to transform.", "bad-setting")

    def get_axis_names(self, fit: State, sources: Sequence[str]) -> list[str]:
        return list(fit["names"])

    def build_diagnostics(self, fit: State, names: Sequence[str]) -> list[Diagnostic]:
        observed, chance = (fit[name][:SCREE_FACTORS] for name in ("eigenvalues", "chance_eigenvalues"))
        return [
            Curves(
                "Parallel analysis",
                "A factor is worth keeping while its eigenvalue exceeds that of 95% of uncorrelated tables.",
                "Factor",
                "Eigenvalue",
                np.arange(1, len(observed) + 1),
                {"These items": observed, "Chance": chance},
                x_marks={"kept": len(fit["names"])},
            )
        ]

    def list_findings(self, fit: State) -> list[str]:
        statistic, degrees, p_value = fit["sphericity"]
        significance = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
        suggestion = (
            format_count(fit["suggested"], "factor") if fit["suggested"] else "that no factor beats chance"
        )
        if fit["is_count_reduced"]:
            suggestion += ", which would leave one with under two items"
        return [
            f"The factors account for {format_percent(fit['communalities'].mean())} of the items' variance, "
            "and "
            f"parallel analysis suggests {suggestion}.",
            f"KMO is {fit['kmo']:.2f}{', which is too low to trust the factors' * (fit['kmo'] < MIN_KMO)}; "
            f"Bartlett's test gives χ²({degrees:,}) = {statistic:,.0f}, {significance}.",
        ]

    def list_notices(self, fit: State, settings: Settings) -> list[Notice]:
        from coterie.methods.factors.extraction import MIN_UNIQUENESS
        from coterie.methods.factors.scales import MIN_LOADING

        items = np.array(fit["items"])
        texts = {
            "unassigned-items": (
                fit["scales"] < 0,
                f"In no scale, with no loading of {MIN_LOADING} or more: {{}}.",
            ),
            "heywood-case": (
                fit["communalities"] > 1 - 2 * MIN_UNIQUENESS,
                "The factors leave no variance to {} (a Heywood case). Try fewer factors, or drop a copied "
                "column.",
            ),
        }
        return [
            Notice(text.format(format_list(items[mask].tolist())), code)
            for code, (mask, text) in texts.items()
            if mask.any()
        ]
