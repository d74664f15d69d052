"""The script of a clustering. A pinned choice is written as the method that it names."""

from dataclasses import replace

from coterie.api.clusters.automatic import PINNED
from coterie.api.clusters.plan import LEVEL_TITLES
from coterie.api.script import Fragment, NotExpressibleError, ScriptWriter, build_call
from coterie.engine.recipe import Step
from coterie.evaluation.model_selection.auto import ALL_LEVELS, MAIN


def build_cluster_call(writer: ScriptWriter, step: Step) -> Fragment:
    pins = step.settings.get(PINNED)
    if LEVEL_TITLES in step.settings or (pins and (len(pins) > 1 or step.settings.get(ALL_LEVELS.name))):
        raise NotExpressibleError
    return build_call(writer, replace(step, settings=pins[MAIN]) if pins else step)
