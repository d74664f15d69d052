"""A project's pinned charts. Each keeps a digest of the steps that it was drawn from."""

from collections.abc import Sequence
from itertools import chain, count
from typing import Any

from coterie.api.registry import get_specs
from coterie.api.report.composition import MAX_PINS
from coterie.api.workspace import TablePolicy, Workspace, create_builder, open_workspace
from coterie.messages import InputError
from coterie.reporting.chart import Chart
from coterie.reporting.pins import make_pin_anchor, pack_chart


def pin_chart(workspace: Workspace, chart: Chart, subjects: Sequence[str]) -> None:
    """Keep `chart` in the project. `subjects` are what it shows: analyses, "features" or "table"."""
    settings = workspace.project.analyses["report"].shared
    pins = dict(settings.get("pins", {}))
    if len(pins) >= MAX_PINS:
        raise InputError(f"A report takes {MAX_PINS} pinned charts. Remove one first.", "too-many-pins")
    anchors = set(map(make_pin_anchor, pins))
    names = chain([chart.title], (f"{chart.title} ({number})" for number in count(2)))
    name = next(name for name in names if make_pin_anchor(name) not in anchors)
    origin = {"digests": {subject: _compute_digest(workspace, subject) for subject in subjects}}
    settings["pins"] = pins | {name: pack_chart(chart) | {"title": name} | origin}


def list_pins(workspace: Workspace) -> list[dict[str, Any]]:
    """Return the project's pins as a report step holds them."""
    pins = []
    for name, pin in workspace.project.analyses["report"].shared.get("pins", {}).items():
        is_stale = any(
            digest != _compute_digest(workspace, subject)
            for subject, digest in pin.get("digests", {}).items()
        )
        state = {"name": name, "source": workspace.project.source.content_key, "is_stale": is_stale}
        pins.append({key: pin.get(key, "") for key in ("title", "caption", "height", "figure")} | state)
    return pins


def _compute_digest(workspace: Workspace, subject: str) -> str:
    """Return the digest of the steps behind `subject`, or "" if the project can no longer give them."""
    spec = get_specs().get(subject)
    policy: TablePolicy = create_builder(subject).table_policy if spec and spec.builder else "suggested"
    try:
        workspace = open_workspace(workspace.project, workspace.runner, policy)
        if spec and spec.builder:
            return workspace.build_step(subject).digest
        return (workspace.features_step if subject == "features" else workspace.table_step).digest
    except InputError:
        return ""
