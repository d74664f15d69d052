"""The declaration of an analysis. Every registry derives from the specs.

A spec refers to its code as "module:name", relative to its package, so that listing the analyses imports no
numerical library.
"""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

StepKinds = tuple[str, ...]

TABLE_KINDS: StepKinds = ("read", "reshape")
FEATURE_KINDS: StepKinds = ("prepare", "reduce")
CLUSTER_EDIT_KINDS: StepKinds = ("merge", "split", "name")
CLUSTER_KINDS: StepKinds = ("cluster", *CLUSTER_EDIT_KINDS)

Component = Literal[
    "function", "parameters", "planner", "result", "applier", "applied", "script", "report", "builder"
]


@dataclass(frozen=True)
class StepSchema:
    """What a valid step of one kind holds. People edit recipes, so each step is checked against it."""

    inputs: Mapping[str, StepKinds] = field(default_factory=dict)
    """The kinds allowed for each required input. The first is the primary input."""
    optional_inputs: Mapping[str, StepKinds] = field(default_factory=dict)
    settings: Mapping[str, type] = field(default_factory=dict)
    """The type of each required setting."""
    optional_settings: Mapping[str, type] = field(default_factory=dict)
    """The type of each optional setting that no `Param` checks."""
    row_settings: tuple[str, ...] = ()
    """The settings that name rows by position, and so are valid for one table only."""
    pin_settings: tuple[str, ...] = ()
    """The settings that serve only the edits of its result, and are removed with them."""
    is_edit: bool = False
    """Whether it edits the result of its input by hand, and so belongs to that input's analysis."""
    features: str | None = None
    """For a step that yields features: the function from the step to their task."""


@dataclass(frozen=True)
class CommandSpec:
    name: str
    summary: str
    handler: str
    """A subclass of `coterie.api.command.Command`."""


@dataclass(frozen=True)
class PageSpec:
    script: str
    """The path of the page, relative to the dashboard's directory."""
    label: str
    hint: str
    icon: str | None = None
    """A Material icon. A page with one is on the sidebar's main path."""


@dataclass(frozen=True, kw_only=True)
class AnalysisSpec:
    package: str
    name: str
    """Its key in saved analyses, projects and report steps."""
    title: str
    """A lower-case noun for its result, as in "This analysis has no anomalies"."""
    position: int = 100
    """Its sort key in reports, saved analyses, menus and docs."""
    kind: str
    """The kind of the step that runs it."""
    schema: StepSchema = field(default_factory=lambda: StepSchema({"features": FEATURE_KINDS}))
    other_steps: Mapping[str, StepSchema] = field(default_factory=dict)
    """The further step kinds that it introduces."""
    variable: str | None = None
    """Its variable in scripts, if that is not `name`."""
    function: str | None
    """The public function, which `coterie` exports under its own name."""
    parameters: str | None
    """A `coterie.api.parameters.Parameters`."""
    planner: str
    """The function from a runner and a step to the result's plan."""
    result: str
    """The result class, which `coterie` exports under its own name."""
    applier: str | None = None
    """A subclass of `coterie.api.saved.applier.Applier`.

    Without it or `applied`, only the recipe is saved.
    """
    applied: str | None = None
    """For an analysis of baskets: its subclass of `coterie.api.saved.applied_baskets.AppliedBaskets`."""
    script: str = "coterie.api.script:build_call"
    """The function from a `ScriptWriter` and a step to the calls that reproduce the step."""
    report: str | None = None
    """A subclass of `coterie.api.section.ReportSection`."""
    builder: str | None = "coterie.api.builder:StepBuilder"
    """A `StepBuilder`, which converts between a project's settings and its step."""
    command: CommandSpec | None = None
    page: PageSpec | None = None

    def qualify_reference(self, reference: str) -> str:
        return reference if reference.startswith("coterie.") else f"{self.package}.{reference}"

    def resolve_reference(self, reference: str) -> Any:
        """Import and return the object that `reference` names."""
        return pkgutil.resolve_name(self.qualify_reference(reference))

    def load_component(self, component: Component) -> Any:
        """Import and return one of the components that this spec names."""
        return self.resolve_reference(getattr(self, component))

    @property
    def exports(self) -> list[str]:
        """The absolute references of its public function and result classes."""
        return [
            self.qualify_reference(reference)
            for reference in (self.function, self.result, self.applied)
            if reference
        ]

    @property
    def function_name(self) -> str | None:
        return self.function and self.function.partition(":")[2]
