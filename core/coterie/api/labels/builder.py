"""A project's labelling. Its `input["column"]` is the column to start from, where "" means none."""

from dataclasses import dataclass

from coterie.api.builder import StepBuilder
from coterie.api.labels.plan import create_label_step
from coterie.api.labels.result import Labelling
from coterie.api.workspace import Workspace
from coterie.engine.recipe import Step
from coterie.methods.labelling.answers import find_label_columns


@dataclass(frozen=True)
class LabelBuilder(StepBuilder):
    table_policy = "unaggregated"

    def build_step(self, workspace: Workspace) -> Step:
        rounds = [
            workspace.row_ids.key_by_position(labels) for labels in workspace.row_annotations.label_rounds
        ]
        settings = self.collect_settings(workspace) | {"rounds": rounds}
        return create_label_step(workspace.features_step, get_start_column(workspace), settings)

    def restore_step(self, workspace: Workspace, step: Step) -> None:
        super().restore_step(workspace, step.with_settings(column=None, given=None, rounds=None))
        workspace.project.analyses["labels"].input["column"] = step.settings.get("column", "")
        rounds = [*filter(None, [step.settings.get("given")]), *step.settings.get("rounds", [])]
        workspace.row_annotations.label_rounds = [workspace.row_ids.key_by_id(labels) for labels in rounds]

    def is_configured(self, workspace: Workspace) -> bool:
        return super().is_configured(workspace) or bool(workspace.row_annotations.label_rounds)


def get_result_with_draft(workspace: Workspace) -> Labelling:
    """Return the project's labelling as it will be once the labels of the open round are spread."""
    result: Labelling = workspace.get_result("labels")
    draft = workspace.row_ids.key_by_position(dict(workspace.row_annotations.draft_labels))
    return result.answer({int(row): label for row, label in draft.items()}) if draft else result


def get_start_column(workspace: Workspace) -> str | None:
    """Return the chosen column of labels or, until one is chosen, one that looks partly labelled."""
    chosen = workspace.project.analyses["labels"].input.get("column")
    if chosen == "" or chosen in workspace.table.roles:
        return chosen or None
    return workspace.compute_on_table(find_label_columns)[1]
