"""A project's anomaly analysis, with the marks on the rows that its table has."""

from dataclasses import dataclass

from coterie.api.builder import StepBuilder
from coterie.api.workspace import Workspace
from coterie.engine.recipe import Step
from coterie.methods.anomaly.base import get_detectors
from coterie.methods.checks.parameters import NO_COLUMN, PAYMENT_COLUMNS


@dataclass(frozen=True)
class AnomalyBuilder(StepBuilder):
    # One payment can be anomalous by itself, so a log is not aggregated unasked.
    table_policy = "unaggregated"

    def build_step(self, workspace: Workspace) -> Step:
        settings, inputs = self.collect_settings(workspace), {"features": workspace.features_step}
        if settings.get("within") not in workspace.table.roles:
            settings.pop("within", None)
        else:
            # A reduction's coordinates have no groups to be unusual within.
            inputs["features"] = workspace.prepare_step
        if settings["method"] != "auto" or settings.get("over_time") is False:
            settings.pop("time", None)
            settings.pop("top_events", None)
            if settings.get("over_time"):
                del settings["over_time"]
        if settings.get("time") not in workspace.table.roles:
            settings.pop("time", None)
        if settings.get("over_time") or "time" in settings:
            inputs["features"] = workspace.prepare_step
        for param in PAYMENT_COLUMNS:
            if settings.get(param.name) not in (*workspace.table.roles, NO_COLUMN):
                settings.pop(param.name, None)
        if get_detectors()[settings["method"]].needs_clusters:
            inputs["clusters"] = workspace.build_step("clusters")
        marks = workspace.row_ids.key_by_position(workspace.row_annotations.marks)
        return Step("anomalies", settings, inputs, primary="features").with_settings(marks=marks or None)

    def restore_step(self, workspace: Workspace, step: Step) -> None:
        super().restore_step(workspace, step.with_settings(marks=None))
        shared = workspace.project.analyses["anomalies"].shared
        if (fraction := shared.pop("share", None)) is not None:
            shared["top"] = round(fraction * len(workspace.table.frame))
        workspace.row_annotations.marks.update(workspace.row_ids.key_by_id(step.settings.get("marks", {})))

    def is_configured(self, workspace: Workspace) -> bool:
        return super().is_configured(workspace) or bool(workspace.row_annotations.marks)
