"""A report's account of its method: a paragraph for a paper, and every automatic decision."""

import platform
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version

from coterie.api.plans.outline import find_log_step
from coterie.api.plans.rows import list_reshapes
from coterie.api.registry import get_specs
from coterie.api.results import MAX_NAMED_COLUMNS, FeatureResult, Result
from coterie.api.section import Parts, get_section
from coterie.features.options import SCALES
from coterie.messages import Notice, format_count, format_list

OMITTED_NOTICES = ("reshape-suggested", "columns-left-out")
"""A hint at a command-line flag means nothing to a report's reader, and the report lists the columns
itself."""
LIBRARIES = {"numpy": "NumPy", "scipy": "SciPy", "pandas": "pandas", "scikit-learn": "scikit-learn"}
ENCODINGS = {
    "levels": "one-hot encoding",
    "none": "no scaling",
    "unit": "unit length per row",
} | dict.fromkeys(("latitude", "longitude"), "geographic coordinates")


def write_methods_paragraph(parts: Parts) -> str:
    sentences = [_describe_features(result)] if (result := _find_feature_result(parts)) else []
    sentences += [get_section(name).describe_procedure(part) for name, part in parts.items()]
    libraries = format_list(f"{title} {version(name)}" for name, title in LIBRARIES.items())
    software = f"Coterie {version('coterie')} on Python {platform.python_version()}, with {libraries}"
    return " ".join([*filter(None, sentences), f"The software was {software}."])


def collect_method(
    report: Result, parts: Parts, remarks: Sequence[Notice], saved_lines: Sequence[str]
) -> dict[str, list[str]]:
    """Return the sentences by heading. One that several parts share appears once."""
    by_heading: dict[str, Iterable[str]] = {"The data": _describe_data(report, parts, remarks)}
    for name, result in parts.items():
        section = get_section(name)
        heading = section.method_heading or get_specs()[name].title.capitalize()
        by_heading[heading] = section.describe_method(result)
    by_heading["The saved analysis"] = saved_lines
    method, seen = {}, {""}
    for heading, lines in by_heading.items():
        kept = (line for line in lines if not (isinstance(line, Notice) and line.code in OMITTED_NOTICES))
        if new_lines := [line for line in dict.fromkeys(kept) if line not in seen]:
            method[heading] = new_lines
            seen.update(new_lines)
    return method


def _find_feature_result(parts: Parts) -> FeatureResult | None:
    results = (result for name, result in parts.items() if get_section(name).describes_rows)
    return next((result for result in results if isinstance(result, FeatureResult)), None)


def _describe_features(result: FeatureResult) -> str:
    features, columns_by_treatment = result._unreduced_features, defaultdict(list)
    for column, (choice, _) in features.state["choices"].items():
        treatment = ENCODINGS.get(choice) or (
            f"{SCALES[choice].lower()} scaling" if choice in SCALES else f"encoding as {choice}"
        )
        columns_by_treatment[treatment].append(column)
    treatments = format_list(
        (f"{treatment} for {len(columns):,}" for treatment, columns in columns_by_treatment.items()), 20
    )
    metric = (
        features.metric.capitalize() if features.metric in ("euclidean", "manhattan") else features.metric
    )
    reduction = ", after a reduction" if result._features_step.kind == "reduce" else ""
    return (
        f"The analysis compared {format_count(len(features.rows), 'row')} on "
        f"{format_count(len(result.used_columns), 'column')} ({treatments}) by {metric} distance{reduction}."
    )


def _describe_data(report: Result, parts: Parts, remarks: Sequence[Notice]) -> Iterator[str]:
    table = report.table
    yield from remarks
    if titles := [reshape.title.lower() for reshape in list_reshapes(report._step)]:
        yield f"Steps before the analysis: {'; '.join(titles)}."
    yield from table.notices
    if find_log_step(report._step):
        numbers = table.get_columns("number")[:MAX_NAMED_COLUMNS]
        yield from (f"{name}: {table.reasons[name]}" for name in numbers)
    if result := _find_feature_result(parts):
        yield from _describe_columns(result)
    else:
        notices = (notice for part in parts.values() for notice in part.notices)
        yield from (
            Notice(notice, "columns-unused") for notice in notices if notice.code == "columns-left-out"
        )
    renamed = {
        f"{name} is {column}": None
        for part in parts.values()
        for column, name in part._presentation.display_names.items()
    }
    if renamed:
        yield f"This section names the columns as the file does: {format_list(renamed, MAX_NAMED_COLUMNS)}."


def _describe_columns(result: FeatureResult) -> Iterator[str]:
    yield f"Columns used: {format_list(result.used_columns, MAX_NAMED_COLUMNS)}."
    if supplementary := result.table.supplementary:
        yield f"Supplementary, and never fitted on: {format_list(supplementary, MAX_NAMED_COLUMNS)}."
    if unused := [name for name in result.unused_columns if name not in supplementary]:
        yield Notice(f"Not used: {format_list(unused, MAX_NAMED_COLUMNS)}.", "columns-unused")
