"""The difference between two versions of a project's JSON: as a sentence, and merged into a third."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from coterie.engine.recipe import MAIN_SOURCE
from coterie.messages import format_count, format_list, format_number
from coterie.project import FileLoader, Project, RowAnnotations, load_sources
from coterie.tables.row_sets import count_ids

type Document = Mapping[str, Any]

STEP_KEYS = ("steps", "table", "feature_reduction", "kept_clusterings")
"""These refer to each other by name, so they are merged as steps and not as JSON."""
LOG_KEYS = ("cluster_edits", "label_rounds")
"""The lists to which both versions may have appended."""
MAX_DESCRIBED_CHANGES, MAX_VALUE_LENGTH = 3, 40
ROW_ANNOTATION_TITLES = {
    "marks": "Marks",
    "label_rounds": "Given labels",
    "draft_labels": "Labels of the open round",
    "excluded": "Rows left out",
    "selection": "Selection",
    "groups": "Groups",
}
_ABSENT: Any = object()


def merge_versions(base_text: str, edited_text: str, latest_text: str, load_file: FileLoader) -> Project:
    """Return the latest version with the changes from the base to the edited one, which wins a conflict."""
    base, edited, latest = documents = [json.loads(text) for text in (base_text, edited_text, latest_text)]
    document = _merge_values(base, edited, latest, "") | {key: latest[key] for key in STEP_KEYS}
    # The steps of either version may survive, so every file that either has is kept.
    main_entry = next(
        version["sources"][MAIN_SOURCE]
        for version in (edited, latest)
        if version is latest or version["sources"][MAIN_SOURCE] != base["sources"][MAIN_SOURCE]
    )
    document["sources"] = base["sources"] | latest["sources"] | edited["sources"] | {MAIN_SOURCE: main_entry}
    sources = load_sources(json.dumps(document), load_file)
    merged, *versions = (
        Project.from_json(json.dumps(version | {"sources": document["sources"]}), sources)
        for version in (document, *documents)
    )
    for name in ("table", "feature_reduction", "kept_clusterings"):
        base, edited, latest = (getattr(version, name) for version in versions)
        setattr(merged, name, _merge_values(base, edited, latest, name))
    return merged


def _merge_values(base: Any, edited: Any, latest: Any, key: str) -> Any:
    if edited == base or latest == base:
        return latest if edited == base else edited
    if key in LOG_KEYS and _ABSENT not in (edited, latest):
        base = [] if base is _ABSENT else base
        if edited[: len(base)] == base:
            return latest + edited[len(base) :]
        return edited + latest[len(base) :] if latest[: len(base)] == base else edited
    versions: list[Any] = [{} if version is _ABSENT else version for version in (base, edited, latest)]
    if not all(isinstance(version, Mapping) for version in versions):
        return edited
    merged = {
        name: _merge_values(*(version.get(name, _ABSENT) for version in versions), name)  # type: ignore[call-arg]
        for name in {**versions[2], **versions[1]}
    }
    return {name: value for name, value in merged.items() if value is not _ABSENT}


def describe_change(before: Document, after: Document) -> str:
    """Return what changed, for the history."""
    clauses = [
        *_describe_files(before, after),
        *_describe_steps(before, after),
        *_describe_settings("Prepare", before["preparation"], after["preparation"]),
        *_describe_settings("Map", before["shared_map"], after["shared_map"]),
    ]
    for name in {**before["analyses"], **after["analyses"]}:
        old, new = (_flatten_analysis(version["analyses"].get(name, {})) for version in (before, after))
        clauses += _describe_settings(name.capitalize(), old, new)
    clauses += _describe_annotations(before["annotations"], after["annotations"])
    return "; ".join(clauses[:MAX_DESCRIBED_CHANGES]) or "Changed the table's rows"


def _describe_files(before: Document, after: Document) -> Iterator[str]:
    old_names, new_names = (
        [file["name"] for entry in version["sources"].values() for file in entry.get("parts", [entry])]
        for version in (before, after)
    )
    if added_names := [name for name in new_names if name not in old_names]:
        yield f"Added {format_list(added_names, MAX_DESCRIBED_CHANGES)}"
    if removed_names := [name for name in old_names if name not in new_names]:
        yield f"Removed {format_list(removed_names, MAX_DESCRIBED_CHANGES)}"


def _describe_steps(before: Document, after: Document) -> Iterator[str]:
    old_steps, new_steps = _list_table_steps(before), _list_table_steps(after)
    for old, new in zip(old_steps, new_steps, strict=False):
        yield from _describe_settings("Role", old.get("roles", {}), new.get("roles", {}))
        yield from _describe_settings("Table", {**old, "roles": None}, {**new, "roles": None})
    yield from (f"Reshaped: {settings['how']}" for settings in new_steps[len(old_steps) :])
    yield from (f"Removed the reshape: {settings['how']}" for settings in old_steps[len(new_steps) :])
    if bool(before["feature_reduction"]) != bool(after["feature_reduction"]):
        yield f"Analyses run on {'a reduction' if after['feature_reduction'] else 'the columns'}"
    old_names, new_names = before["kept_clusterings"], after["kept_clusterings"]
    yield from (f"Kept the clustering “{name}”" for name in new_names if name not in old_names)
    yield from (f"Removed the clustering “{name}”" for name in old_names if name not in new_names)


def _list_table_steps(document: Document) -> list[Mapping[str, Any]]:
    """Return the settings of the read step, then those of each reshape."""
    entries, settings, name = {entry["name"]: entry for entry in document["steps"]}, [], document["table"]
    while name:
        settings.append(entries[name]["settings"])
        name = entries[name]["inputs"].get("table")
    return settings[::-1]


def _flatten_analysis(stored: Document) -> dict[str, Any]:
    own_settings = {
        name: value for own in stored.get("by_method", {}).values() for name, value in own.items()
    }
    current = stored.get("by_method", {}).get(stored.get("shared", {}).get("method"), {})
    return stored.get("shared", {}) | own_settings | current | stored.get("input", {}) | {"adopted": None}


def _describe_settings(title: str, before: Document, after: Document) -> Iterator[str]:
    changes = [
        f"{name.replace('_', ' ')} = {_format_value(after.get(name))}"
        for name in {**before, **after}
        if before.get(name) != after.get(name)
    ]
    if changes:
        yield f"{title}: {format_list(changes, MAX_DESCRIBED_CHANGES)}"


def _format_value(value: Any) -> str:
    if isinstance(value, Mapping):
        value = [f"{name} {item}" for name, item in value.items()]
    if isinstance(value, list):
        value = ", ".join(map(str, value)) or "none"
    text = "default" if value is None else format_number(value) if isinstance(value, float) else str(value)
    return text if len(text) <= MAX_VALUE_LENGTH else text[: MAX_VALUE_LENGTH - 1] + "…"


def _describe_annotations(before: Document, after: Document) -> Iterator[str]:
    old_edits, new_edits = before["cluster_edits"], after["cluster_edits"]
    yield from map(_describe_cluster_edit, new_edits[len(old_edits) :])
    if len(new_edits) < len(old_edits):
        yield "Removed an edit of the clusters"
    yield from _describe_settings("Rule", before["rule_tags"], after["rule_tags"])
    for namespace in {**before["rows"], **after["rows"]}:
        old, new = (
            vars(RowAnnotations.from_stored(version["rows"].get(namespace, {})))
            for version in (before, after)
        )
        for key, title in ROW_ANNOTATION_TITLES.items():
            if old[key] != new[key]:
                yield f"{title}: {_summarise_annotation(key, new[key])}"


def _summarise_annotation(key: str, values: Any) -> str:
    if key == "groups":
        return format_list(values) or "none"
    if key == "selection":
        return format_count(count_ids(values), "row")
    if key == "label_rounds":
        values = {row for labels in values for row, label in labels.items() if label is not None}
    return format_count(len(values), "row")


def _describe_cluster_edit(edit: Document) -> str:
    settings = edit["settings"]
    if edit["kind"] == "merge":
        return f"Merged clusters {format_list(map(str, settings['clusters']))}"
    if edit["kind"] == "split":
        return f"Split cluster {settings['cluster']}"
    if not settings["name"]:
        return f"Reset the name of cluster {settings['cluster']}"
    return f"Named cluster {settings['cluster']} “{settings['name']}”"
