"""Steps, and their serialisation as a recipe: plain, versioned JSON."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count
from typing import Any, Self

from coterie.messages import InputError

FORMAT = 2
MAIN_SOURCE = "data"
"""The name of the source at the root of the primary lineage."""
ROOT_SOURCES = {"file": MAIN_SOURCE}
"""The sources of a step that has no inputs and names no source."""
FORMAT_1_DEFAULTS: dict[str, dict[str, Any]] = {
    "read": {"survey": False},
    "prepare": {"fit_order": "file", "dates": "elapsed", "expression": "none"},
    "transpose": {"annotations": []},
    "series": {"fit_order": "file"},
    "anomalies": {"over_time": False},
}
"""By step kind or reshape, the defaults of format 1 that have since changed.

Stored annotations depend on them.
"""


@dataclass(frozen=True)
class Step:
    """One stage of an analysis. It holds its input steps directly, so no cycle can form.

    `settings` holds only what the user chose; anything absent takes its default or is derived from the data.
    """

    kind: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    inputs: Mapping[str, Step] = field(default_factory=dict)
    primary: str | None = field(default=None, compare=False, kw_only=True)
    """The role of the input whose rows this step describes. A single input need not be named."""
    sources: Mapping[str, Any] = field(default_factory=dict, kw_only=True)
    """By role, the data that it reads: a `Source`, or the name of one until `bind_sources` is called."""

    @property
    def primary_role(self) -> str:
        if self.primary is None and len(self.inputs) != 1:
            raise ValueError(f"The {self.kind!r} step has {len(self.inputs)} inputs and names no primary.")
        return self.primary or next(iter(self.inputs))

    @property
    def primary_input(self) -> Step:
        return self.inputs[self.primary_role]

    @property
    def lineage(self) -> list[Step]:
        """The chain of primary inputs, from its root to this step."""
        return [*self.primary_input.lineage, self] if self.inputs else [self]

    @property
    def digest(self) -> str:
        """A hash of the steps and of the content of their sources."""
        entries = encode_steps([self], lambda source: source.key)[0]
        return hashlib.sha256(dump_json(entries).encode()).hexdigest()

    def with_settings(self, **changes: Any) -> Self:
        """Return a copy with these settings changed. None removes a setting."""
        merged = {**self.settings, **changes}
        return replace(self, settings={name: value for name, value in merged.items() if value is not None})

    def with_input(self, step: Step) -> Self:
        """Return a copy with `step` as its primary input."""
        return replace(self, inputs={**self.inputs, self.primary_role: step})

    def map_inputs(self, transform: Callable[[Step], Step]) -> Self:
        """Return a copy with `transform` applied to each input."""
        return replace(self, inputs={role: transform(step) for role, step in self.inputs.items()})

    def iterate_steps(self) -> Iterator[Step]:
        """Yield all the steps that this one depends on, then this one."""
        for step in self.inputs.values():
            yield from step.iterate_steps()
        yield self


def name_sources(final_step: Step) -> dict[Any, str]:
    """Return a unique name for each source that `final_step` reads: MAIN_SOURCE, or else its file name."""
    names = dict.fromkeys(final_step.lineage[0].sources.values(), MAIN_SOURCE)
    for source in (source for step in final_step.iterate_steps() for source in step.sources.values()):
        if source not in names:
            names[source] = make_source_name(source.name, names.values())
    return names


def make_source_name(file_name: str, taken_names: Collection[str]) -> str:
    """Return `file_name`, numbered if it is among `taken_names`."""
    candidates = chain([file_name], (f"{file_name} ({number})" for number in count(2)))
    return next(name for name in candidates if name not in taken_names)


def list_source_names(step: Step) -> list[str]:
    """Return the names of the sources that an unbound `step` and its inputs read."""
    return list(
        dict.fromkeys(name for ancestor in step.iterate_steps() for name in ancestor.sources.values())
    )


def replace_sources(step: Step, replacements: Mapping[Any, Any]) -> Step:
    """Return `step` with each source, or source name, that is a key of `replacements` replaced."""
    sources = {role: replacements.get(source, source) for role, source in step.sources.items()}
    return replace(step, sources=sources).map_inputs(lambda other: replace_sources(other, replacements))


def bind_sources(step: Step, sources: Mapping[str, Any]) -> Step:
    """Return `step` with each source name replaced by that source from `sources`."""
    if missing := [name for name in list_source_names(step) if name not in sources]:
        raise InputError(f"The recipe reads a source {missing[0]!r}, which was not given.", "missing-source")
    return replace_sources(step, sources)


def encode_steps(
    final_steps: Sequence[Step], get_source_name: Callable[[Any], str]
) -> tuple[list[dict[str, Any]], list[str]]:
    """Return a JSON entry for each distinct step, after those of its inputs, and the final steps' names."""
    encoded: list[tuple[Step, dict[str, Any]]] = []

    def encode_step(step: Step) -> str:
        for known_step, entry in encoded:
            if known_step == step:
                return entry["name"]
        inputs = {role: encode_step(input_step) for role, input_step in step.inputs.items()}
        same_kind_count = sum(known_step.kind == step.kind for known_step, _ in encoded)
        name = f"{step.kind} {same_kind_count + 1}" if same_kind_count else step.kind
        entry = {"name": name, "kind": step.kind, "settings": step.settings, "inputs": inputs}
        sources = {role: get_source_name(source) for role, source in step.sources.items()}
        if len(inputs) > 1 and step.primary:
            entry["primary"] = step.primary
        is_implicit = sources == ({} if inputs else ROOT_SOURCES)
        encoded.append((step, entry if is_implicit else entry | {"sources": sources}))
        return name

    names = [encode_step(step) for step in final_steps]
    return [entry for _, entry in encoded], names


def decode_steps(entries: Sequence[Mapping[str, Any]], version: int = FORMAT) -> dict[str, Step]:
    """Return the steps of `encode_steps`' entries, written in format `version`, by name.

    Their sources are names.
    """
    steps: dict[str, Step] = {}
    for entry in entries:
        inputs = {role: steps[name] for role, name in entry["inputs"].items()}
        sources = entry.get("sources", {} if inputs else ROOT_SOURCES)
        names = {role: str(name) for role, name in sources.items()}
        kind = str(entry["settings"].get("how")) if entry["kind"] == "reshape" else entry["kind"]
        implied = FORMAT_1_DEFAULTS.get(kind, {}) if version == 1 else {}
        steps[entry["name"]] = Step(
            entry["kind"],
            implied | dict(entry["settings"]),
            inputs,
            primary=entry.get("primary"),
            sources=names,
        )
    return steps


def dump_json(value: Any) -> str:
    """Serialise `value`. A setting may be a NumPy number, as from a loop over `np.arange`."""
    return json.dumps(value, indent=2, default=lambda number: number.tolist())


def to_json(final_step: Step, made_on: Mapping[str, Any] | None = None) -> str:
    """Return the recipe that ends in `final_step`. `made_on` identifies the table of its manual edits."""
    names = name_sources(final_step)
    entries, _ = encode_steps([final_step], names.__getitem__)
    # A record of where the rows came from. Reading a recipe ignores it, so that no query runs unasked.
    queries = {name: source.query.sql for source, name in names.items() if getattr(source, "query", None)}
    optional = {"queries": queries, "made_on": made_on}
    return dump_json(
        {"format": FORMAT, "steps": entries} | {key: value for key, value in optional.items() if value}
    )


def from_json(text: str | bytes) -> Step:
    """Return the final step of a recipe, not yet validated and not bound to any source."""
    try:
        recipe = json.loads(text)
        if (version := recipe["format"]) in range(1, FORMAT + 1):
            return decode_steps(recipe["steps"], version).popitem()[1]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError("This is not a Coterie recipe, or it is damaged.", "damaged-recipe") from error
    raise InputError(
        f"This recipe has format {version}, and this Coterie reads format {FORMAT}. Upgrade Coterie.",
        "newer-format",
    )
