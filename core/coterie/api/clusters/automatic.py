"""The outcome of automatic choice: the main clustering, its levels, and the pin that holds them for edits."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from coterie.api.clusters.fit import FitPlan, plan_fit
from coterie.api.clusters.points_source import PointsSource
from coterie.api.clusters.selection import Selector
from coterie.engine.declarations import Settings, get_method
from coterie.engine.runner import Runner
from coterie.evaluation.model_selection.auto import LEVEL_NAMES, MAIN, Auto
from coterie.evaluation.model_selection.levels import find_level_candidates
from coterie.evaluation.model_selection.ranking import Candidate, Ranking
from coterie.evaluation.model_selection.selection import Choice
from coterie.messages import InputError
from coterie.methods.clustering.base import Clusterer, get_clusterers

PINNED = "pinned"
"""The setting of an automatic step that holds, by level, the method and the settings that edits were made
on."""
PINNED_REASON = "These clusters were edited, so the method that was chosen then is kept."


@dataclass(frozen=True)
class AutomaticPlan:
    selector: Selector
    ranking: Ranking
    fit: FitPlan
    """The main level."""
    choice: Choice | None
    """None if a pin overrides the choice."""
    pins: Settings

    @property
    def level_names(self) -> list[str]:
        """The levels that exist, from coarse to fine."""
        return [name for name in LEVEL_NAMES if name in (MAIN, *self.pins, *self._level_candidates)]

    def plan_level(self, name: str) -> FitPlan:
        """Return the fit that the level `name` is nested from. It has the points of the main level."""
        if name == MAIN:
            return self.fit
        if name in self.pins:
            method, settings = _read_pin(self.pins[name])
            return plan_fit(self.selector.runner, method, self.fit.points, settings)
        return self.selector.plan_candidate(self._level_candidates[name], self.fit.points)

    def build_pins(self, level: str) -> dict[str, Any]:
        return {name: self.plan_level(name).named_settings for name in (MAIN, level)}

    @cached_property
    def _level_candidates(self) -> dict[str, Candidate]:
        if self.choice and self.choice.shortlist.is_segmentation:
            return {}
        runner, sample = self.selector.runner, self.selector.locate_sample(self.fit.points)
        labels = runner.get(self.fit.partition).labels[sample]
        return find_level_candidates(self.ranking, labels, runner.get(self.selector.sample_task).counts)


def plan_automatic(runner: Runner, source: PointsSource, chosen: Settings, pins: Settings) -> AutomaticPlan:
    settings = Auto().resolve_settings(chosen)
    selector = Selector(runner, source, settings["seed"], settings["k"])
    ranking = selector.compute_ranking()
    fit, choice = selector.plan_choice(ranking)
    if MAIN not in pins or pins[MAIN] == fit.named_settings:
        return AutomaticPlan(selector, ranking, fit, choice, pins)
    method, pinned_settings = _read_pin(pins[MAIN])
    fit = plan_fit(runner, method, source.get_points(method), pinned_settings)
    return AutomaticPlan(selector, ranking, replace(fit, reasons=(PINNED_REASON,)), None, pins)


def _read_pin(pin: Any) -> tuple[Clusterer, Settings]:
    if not isinstance(pin, dict) or not isinstance(pin.get("method"), str):
        raise InputError(f"This recipe is damaged: its setting {PINNED!r} names no method.", "damaged-recipe")
    settings = dict(pin)
    return get_method(get_clusterers(), settings.pop("method")), settings
