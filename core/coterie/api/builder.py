"""The conversion between an analysis' settings in a project and its step."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any, ClassVar

from coterie.api.parameters import Parameters
from coterie.api.plans.tables import get_table_step
from coterie.api.spec import AnalysisSpec
from coterie.api.workspace import TablePolicy, Workspace
from coterie.engine.recipe import Step


@dataclass(frozen=True)
class StepBuilder:
    """The defaults suit an analysis of the project's features, with or without methods."""

    spec: AnalysisSpec
    table_policy: ClassVar[TablePolicy] = "suggested"
    pins_table: ClassVar[bool] = True
    """Whether choosing its settings commits the project to the rows that they were chosen on."""

    def build_step(self, workspace: Workspace) -> Step:
        return Step(self.spec.kind, self.collect_settings(workspace), {"features": workspace.features_step})

    def restore_step(self, workspace: Workspace, step: Step) -> None:
        """Store the settings of `step` in the project, so that `build_step` gives it again."""
        stored, settings = workspace.project.analyses[self.spec.name], dict(step.settings)
        parameters: Parameters = self.spec.load_component("parameters")
        if "method" not in settings:
            stored.shared = settings
            return
        shared_names = ["method", *(param.name for param in parameters.shared_params)]
        stored.shared = {name: settings.pop(name) for name in shared_names if name in settings}
        stored.by_method[stored.shared["method"]] = settings

    def get_project_table(self, step: Step) -> Step:
        """Return the table step that a project must have for `build_step` to give `step`."""
        return get_table_step(step)

    def is_configured(self, workspace: Workspace) -> bool:
        """Return whether the user has changed or annotated this analysis."""
        return not workspace.project.analyses[self.spec.name].is_default

    def collect_settings(self, workspace: Workspace) -> dict[str, Any]:
        """Return a copy of the chosen method, the shared settings and that method's own."""
        stored = workspace.project.analyses[self.spec.name]
        method = stored.shared.get("method", self.spec.load_component("parameters").default_method)
        if method is None:
            return deepcopy(stored.shared)
        return deepcopy({"method": method, **stored.shared, **stored.by_method[method]})
