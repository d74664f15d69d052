"""A project's topics. Its `input` holds the columns of "text" and the pinned "model"."""

from collections.abc import Callable
from dataclasses import dataclass

from coterie.api.clusters.builder import ClusterBuilder
from coterie.api.registry import split_edits
from coterie.api.topics.plan import create_texts_step
from coterie.api.workspace import Workspace
from coterie.engine.recipe import Step
from coterie.engine.tasks import progress_listener
from coterie.features.embedding.model_store import (
    NO_MODEL,
    acquire_model,
    find_default_model,
    find_model,
    get_default_model,
)


@dataclass(frozen=True)
class TopicBuilder(ClusterBuilder):
    table_policy = "file"
    pins_table = False

    def build_unedited_step(self, workspace: Workspace) -> Step:
        settings = self.collect_settings(workspace)
        has_date = settings.get("date") in workspace.table.get_described_columns("date")
        return Step(self.spec.kind, settings, {"features": _build_texts_step(workspace)}).with_settings(
            date=settings["date"] if has_date else None
        )

    def restore_step(self, workspace: Workspace, step: Step) -> None:
        super().restore_step(workspace, step)
        self.pin_inputs(workspace, step)

    def pin_inputs(self, workspace: Workspace, step: Step) -> None:
        workspace.project.analyses["topics"].input = dict(split_edits(step)[0].primary_input.settings)

    def is_configured(self, workspace: Workspace) -> bool:
        return not workspace.project.analyses["topics"].is_default


def get_text_columns(workspace: Workspace) -> list[str]:
    return list(_build_texts_step(workspace).settings["text"])


def find_absent_model(workspace: Workspace) -> str | None:
    """Return the model that the project has pinned or would take by default, if it needs a download."""
    if pin := workspace.project.analyses["topics"].input.get("model"):
        return None if pin == NO_MODEL or find_model(pin) else pin
    name = get_default_model()
    return name if name != NO_MODEL and find_default_model() == NO_MODEL else None


def choose_model(workspace: Workspace, name: str, on_progress: Callable[[float], None]) -> None:
    """Download the model `name` if need be, and pin it in the project. A directory is refused."""
    token = progress_listener.set(on_progress)
    try:
        workspace.project.analyses["topics"].input["model"] = acquire_model(name, allows_directory=False)
    finally:
        progress_listener.reset(token)


def _build_texts_step(workspace: Workspace) -> Step:
    stored = workspace.project.analyses["topics"].input
    columns = [name for name in stored.get("text", ()) if name in workspace.table.roles]
    return create_texts_step(workspace.runner, workspace.table_step, columns, stored.get("model"))
