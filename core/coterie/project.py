"""The project: all that a user has chosen and annotated, serialisable as plain JSON.

It holds no result. `coterie.api.workspace.Workspace` derives steps and results from it.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any, Self

from coterie.engine.recipe import (
    FORMAT_1_DEFAULTS,
    MAIN_SOURCE,
    Step,
    bind_sources,
    decode_steps,
    dump_json,
    encode_steps,
    make_source_name,
    replace_sources,
)
from coterie.messages import InputError
from coterie.tables.row_sets import encode_ids
from coterie.tables.source import Source

FORMAT = 3

type EditableSettings = dict[str, Any]
type FileLoader = Callable[[str, str], Source]
"""The function from a file's name and digest to the file."""


def _has_content(value: Any) -> bool:
    """Return whether `value` holds anything but empty containers."""
    if isinstance(value, Mapping | list):
        return any(map(_has_content, value.values() if isinstance(value, Mapping) else value))
    return value is not None


@dataclass
class AnalysisSettings:
    """What the user chose for one analysis. A setting that is absent takes its default."""

    shared: EditableSettings = field(default_factory=dict)
    """The "method", and the settings that apply under every method."""
    by_method: defaultdict[str, EditableSettings] = field(default_factory=partial(defaultdict, dict))
    """Each method's own settings, which are kept while another method is chosen."""
    input: EditableSettings = field(default_factory=dict)
    """How its input is derived from the table: the columns of baskets, the layout of series, ..."""

    @property
    def is_default(self) -> bool:
        return not _has_content([self.shared, dict(self.by_method), self.input])


@dataclass(frozen=True)
class ClusterSample:
    """The ids of some of a cluster's rows, by which it is recognised after a refit."""

    namespace: str
    size: int
    """The number of rows in the whole cluster."""
    ids: list[int | str]


@dataclass(frozen=True)
class ClusterEdit:
    """A name, merge or split. It is in force wherever the clusters are those that it was made on."""

    partition: str
    """A digest of which row ids are in which cluster."""
    kind: str
    settings: EditableSettings
    sample: ClusterSample | None = None
    """For a name, which also follows its cluster into other partitions."""


@dataclass
class RowAnnotations:
    """Annotations by row id. An id that is a key is spelled as text, as JSON requires."""

    marks: dict[str, str] = field(default_factory=dict)
    label_rounds: list[dict[str, str | None]] = field(default_factory=list)
    """The labels given in each finished round. None marks a row that was skipped."""
    draft_labels: dict[str, str] = field(default_factory=dict)
    """The labels given in the open round."""
    excluded: list[int | str] = field(default_factory=list)
    """The rows that are left out of the clustering."""
    selection: str = ""
    """The rows that every page highlights, as a row set (`tables/row_sets.py`)."""
    groups: dict[str, str] = field(default_factory=dict)
    """The selections that were kept under a name."""

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        """Rebuild annotations from their JSON. Formats 1 and 2 list the ids of each selection."""

        def to_row_set(ids: str | list[int | str]) -> str:
            return ids if isinstance(ids, str) else encode_ids(ids)

        groups = {name: to_row_set(ids) for name, ids in stored.get("groups", {}).items()}
        return cls(**{**stored, "selection": to_row_set(stored.get("selection", "")), "groups": groups})


@dataclass
class Annotations:
    rows: defaultdict[str, RowAnnotations] = field(default_factory=partial(defaultdict, RowAnnotations))
    """By namespace of row ids: the file's own rows, customers, ..."""
    cluster_edits: list[ClusterEdit] = field(default_factory=list)
    rule_tags: dict[str, str] = field(default_factory=dict)
    """The user's verdict, by a rule's text."""

    @property
    def is_empty(self) -> bool:
        rows = [list(vars(annotations).values()) for annotations in self.rows.values()]
        return not (self.cluster_edits or self.rule_tags or any(any(values) for values in rows))


@contextmanager
def _parse_document(text: str | bytes) -> Iterator[Any]:
    """Yield the parsed JSON of a project, and report any fault of its content in the block as damage."""
    try:
        document = json.loads(text)
        if (version := document["project format"]) not in range(1, FORMAT + 1):
            raise InputError(
                f"This project has format {version}, and this Coterie reads format {FORMAT}. Upgrade "
                "Coterie.",
                "newer-format",
            )
        yield document
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError("This is not a Coterie project, or it is damaged.", "damaged-project") from error


def load_sources(text: str | bytes, load_file: FileLoader) -> dict[str, Source]:
    """Return the sources that a project's JSON names."""

    def load_source(entry: Mapping[str, Any]) -> Source:
        if "parts" in entry:
            return Source.from_parts([load_source(part) for part in entry["parts"]])
        return load_file(str(entry["name"]), str(entry["digest"]))

    with _parse_document(text) as document:
        return {name: load_source(entry) for name, entry in document["sources"].items()}


def read_main_digest(text: str | bytes) -> tuple[str, str]:
    """Return the file name and the digest of the main source in a project's JSON."""
    with _parse_document(text) as document:
        return document["sources"][MAIN_SOURCE]["name"], document["sources"][MAIN_SOURCE]["digest"]


def _describe_source(source: Source) -> dict[str, Any]:
    parts = {"parts": [_describe_source(part) for part in source.parts]} if source.parts else {}
    return {"name": source.name, "digest": source.content_key, **parts}


@dataclass
class Project:
    """A user's sources, steps, settings and annotations. It holds no result, and round-trips through JSON."""

    sources: dict[str, Source]
    """The input files, by the name under which steps refer to them."""
    table: Step
    """The read step, or the last reshape."""
    is_table_pinned: bool = False
    """Whether the user has decided on the rows. Until then, analyses take the suggested reshape."""
    preparation: EditableSettings = field(default_factory=dict)
    """The settings of the prepare step."""
    feature_reduction: Step | None = None
    """A reduction that the analyses run on in place of the columns, frozen as it was chosen."""
    shared_map: EditableSettings = field(default_factory=dict)
    """The "method" and "dims" of the map that all pages draw, and its columns "x", "y" and "z"."""
    analyses: defaultdict[str, AnalysisSettings] = field(
        default_factory=partial(defaultdict, AnalysisSettings)
    )
    """By the name of each analysis' spec."""
    annotations: Annotations = field(default_factory=Annotations)
    """Names, merges, marks, given labels and selections."""
    kept_clusterings: dict[str, Step] = field(default_factory=dict)
    """The clusterings that the user kept for comparison, by name, frozen as they were."""
    suspended_reshape: EditableSettings = field(default_factory=dict)
    """The settings of the reshape that the user switched off, for when it is switched on again."""

    @classmethod
    def from_source(cls, source: Source, reading: Mapping[str, Any] | None = None) -> Self:
        """Return a project on `source`, which is read under the options in `reading`."""
        return cls({MAIN_SOURCE: source}, Step("read", dict(reading or {}), sources={"file": source}))

    @property
    def source(self) -> Source:
        """The source of the main table."""
        return self.sources[MAIN_SOURCE]

    @property
    def files(self) -> list[Source]:
        """Each distinct file of its sources."""
        return list(dict.fromkeys(file for source in self.sources.values() for file in source.files))

    def add_source(self, source: Source) -> None:
        """Keep another file, such as one to join."""
        if source not in self.sources.values():
            self.sources[make_source_name(source.name, self.sources)] = source

    def replace_source(self, source: Source) -> None:
        """Make `source` the main one, in every step that reads the present one."""
        replacements = {self.source: source}
        self.table = replace_sources(self.table, replacements)
        if self.feature_reduction:
            self.feature_reduction = replace_sources(self.feature_reduction, replacements)
        for name, step in self.kept_clusterings.items():
            self.kept_clusterings[name] = replace_sources(step, replacements)
        self.sources[MAIN_SOURCE] = source

    def to_json(self) -> str:
        """Serialise the project. Each source appears as its file name and digest, without its content."""
        source_names = {source: name for name, source in self.sources.items()}
        entries, step_names = encode_steps(
            [self.table, *filter(None, [self.feature_reduction]), *self.kept_clusterings.values()],
            source_names.__getitem__,
        )
        kept_names = step_names[len(step_names) - len(self.kept_clusterings) :]
        # Reading a defaultdict inserts keys, perhaps on another thread, so each is copied before iterating.
        analyses = {
            name: vars(settings)
            | {"by_method": {method: own for method, own in dict(settings.by_method).items() if own}}
            for name, settings in sorted(dict(self.analyses).items())
            if not settings.is_default
        }
        rows = {
            name: vars(rows) for name, rows in dict(self.annotations.rows).items() if any(vars(rows).values())
        }
        return dump_json(
            {
                "project format": FORMAT,
                "sources": {name: _describe_source(source) for name, source in self.sources.items()},
                "steps": entries,
                "table": step_names[0],
                "is_table_pinned": self.is_table_pinned,
                "suspended_reshape": self.suspended_reshape,
                "preparation": self.preparation,
                "feature_reduction": step_names[1] if self.feature_reduction else None,
                "kept_clusterings": dict(zip(self.kept_clusterings, kept_names, strict=True)),
                "shared_map": self.shared_map,
                "analyses": analyses,
                "annotations": {
                    "rows": rows,
                    "cluster_edits": [asdict(edit) for edit in self.annotations.cluster_edits],
                    "rule_tags": self.annotations.rule_tags,
                },
            }
        )

    @classmethod
    def from_json(cls, text: str | bytes, sources: Mapping[str, Source]) -> Self:
        """Rebuild a project on `sources`, which must have the content that it was made on."""
        with _parse_document(text) as stored:
            for name, entry in stored["sources"].items():
                if name not in sources or sources[name].content_key != entry["digest"]:
                    raise InputError(f"This project needs {entry['name']}, unchanged.", "missing-source")
            return cls._from_stored(stored, {name: sources[name] for name in stored["sources"]})

    @classmethod
    def _from_stored(cls, stored: Mapping[str, Any], sources: dict[str, Source]) -> Self:
        version = stored["project format"]
        steps = {
            name: bind_sources(step, sources) for name, step in decode_steps(stored["steps"], version).items()
        }
        project = cls(
            sources,
            steps[stored["table"]],
            bool(stored["is_table_pinned"]),
            dict(stored["preparation"]),
            stored["feature_reduction"] and steps[stored["feature_reduction"]],
            dict(stored["shared_map"]),
            suspended_reshape=dict(stored["suspended_reshape"]),
        )
        project.kept_clusterings.update(
            {name: steps[step] for name, step in stored["kept_clusterings"].items()}
        )
        for name, settings in stored["analyses"].items():
            by_method = defaultdict(dict, settings["by_method"])
            project.analyses[name] = AnalysisSettings(
                dict(settings["shared"]), by_method, dict(settings["input"])
            )
        annotations = stored["annotations"]
        project.annotations.rows.update(
            {name: RowAnnotations.from_stored(rows) for name, rows in annotations["rows"].items()}
        )
        project.annotations.cluster_edits += [
            ClusterEdit(**edit | {"sample": edit["sample"] and ClusterSample(**edit["sample"])})
            for edit in annotations["cluster_edits"]
        ]
        if version == 1 and project.annotations.cluster_edits:
            project.preparation = FORMAT_1_DEFAULTS["prepare"] | project.preparation
        if version == 1 and any(rows.marks for rows in project.annotations.rows.values()):
            project.analyses["anomalies"].shared.update(FORMAT_1_DEFAULTS["anomalies"])
        project.annotations.rule_tags.update(annotations["rule_tags"])
        return project
