"""`coterie.report`."""

from collections.abc import Mapping, Sequence
from typing import Any

from coterie.api.clusters.parameters import PARAMETERS as CLUSTER_PARAMETERS
from coterie.api.inputs import Data, build_features_step, start_analysis
from coterie.api.keywords import declare_keywords
from coterie.api.parameters import Keyword
from coterie.api.plans.outline import find_suggestion, outline_table
from coterie.api.plans.tables import get_source, get_table_step, list_row_settings
from coterie.api.reduction.factor import Factor
from coterie.api.reduction.plan import create_default_map_step
from coterie.api.registry import get_specs, get_step_spec
from coterie.api.report.composition import check_settings
from coterie.api.report.findings import describe_failed_part, describe_taken_suggestion
from coterie.api.report.plan import create_report_step
from coterie.api.report.result import Report
from coterie.api.results import Result, create_result
from coterie.api.saved.analysis import Analysis, load
from coterie.api.saved.applied import Applied
from coterie.api.section import get_section
from coterie.api.topics.plan import create_texts_step
from coterie.engine.recipe import Step
from coterie.engine.runner import Runner
from coterie.messages import InputError, format_list

METHOD_KEYWORD = Keyword("method", "str", "The clustering method. Naming one asks for clusters on any table.")


@declare_keywords(lambda: [METHOD_KEYWORD, *CLUSTER_PARAMETERS.list_keywords()])
def report(
    data: Data | Result,
    *results: Result,
    as_is: bool = False,
    against: Any = None,
    title: str | None = None,
    summary: str | None = None,
    notes: str | None = None,
    sections: Sequence[str] | None = None,
    display_names: Mapping[str, str] | None = None,
    id_columns: Sequence[str] | None = None,
    pins: Sequence[Any] | None = None,
    **options: Any,
) -> Report:
    """Describe a table in sentences, as an HTML page, a workbook and slides.

    Parameters
    ----------
    data : path, DataFrame, Table or result
        A table, on which the analyses that suit it are run. Or a result, for a report on results of your own.
    *results : result
        Further results on the same rows, at most one of each kind.
    as_is : bool, default False
        Keep the file's own rows, instead of taking the reshape that it seems to need.
    against : path or Analysis, optional
        A saved analysis. The report then also says whether that still fits these rows.
    title : str, optional
        Default: what was looked for.
    summary : str, optional
        Your own text, before the findings.
    notes : str, optional
        Your own text, before the method.
    sections : list of str, optional
        The sections to keep, in order, by their keys in ``section_titles``. Default: all.
    display_names : dict, optional
        The name to show for a column. Default: its variable label in an SPSS, Stata or SAS file.
    id_columns : list of str, optional
        The columns that identify a row. Default: an id that does not repeat, or else the row's number.
    pins : list, optional
        Further charts: names from ``chart_names``, or charts that any report's ``draw_chart`` gave.

    Returns
    -------
    Report
    """
    saved = against if against is None or isinstance(against, Analysis) else load(against)
    composition = check_settings(
        {"title": title, "summary": summary, "notes": notes, "sections": sections}
        | {"display_names": display_names, "id_columns": id_columns, "pins": pins}
    )
    if isinstance(data, Result) and not options and not as_is:
        step = _combine_results([data, *results]).with_settings(**composition)
        return _check_names(Report(data._runner, step, (), saved))
    if results or isinstance(data, Result):
        raise InputError("Give either data with its options, or finished results alone.", "bad-setting")
    runner, features, settings = start_analysis(data, options)
    remarks = []
    if not as_is and (suggestion := find_suggestion(runner, get_table_step(features))):
        reshapes = [*list_row_settings(features)[1:], suggestion.settings]
        features, settings = build_features_step(
            runner, get_source(features), options | {"reshape": reshapes}
        )
        remarks.append(describe_taken_suggestion(suggestion))
    is_requested = bool(settings.keys() - {"seed"})
    parts, failures = _plan_default_parts(runner, features, settings, is_requested), {}
    for name, step in parts.items():
        try:
            create_result(runner, step).notices  # noqa: B018 (this runs the analysis)
        except InputError as error:
            # What the user asked for must work. What Coterie only tried may be left out.
            if name == "clusters" and (is_requested or error.code in ("bad-setting", "unknown-column")):
                raise
            failures[name] = error
    if len(failures) == len(parts):
        raise next(iter(failures.values()))
    remarks += [describe_failed_part(name, error) for name, error in failures.items()]
    step = create_report_step({name: step for name, step in parts.items() if name not in failures})
    return _check_names(Report(runner, step.with_settings(**composition), remarks, saved))


def _check_names(result: Report) -> Report:
    """Raise for a column, section or chart that `result` lacks.

    A recipe on another table just omits those.
    """
    chosen = result._composition
    columns = {name for part in result.parts.values() for name in part.table.roles}
    result.table.require_columns(
        [name for name in (*chosen.display_names, *chosen.id_columns) if name not in columns]
    )
    for pin in chosen.pins:
        if isinstance(pin, str):
            result.draw_chart(pin)
    for name in chosen.sections or ():
        if name not in (titles := result.section_titles):
            expected = format_list(titles, len(titles))
            raise InputError(f"The report has no section {name!r}. It has {expected}.", "unknown-section")
    return result


def _plan_default_parts(
    runner: Runner, features: Step, settings: dict[str, Any], is_requested: bool
) -> dict[str, Step]:
    outline, parts = outline_table(runner, get_table_step(features)), {}
    seed = {"seed": settings["seed"]} if "seed" in settings else {}
    if outline.has_topics:
        texts = create_texts_step(runner, get_table_step(features))
        parts["topics"] = Step("topics", {"method": "leiden", **seed}, {"features": texts})
    if outline.analyses_rows or is_requested:
        parts["clusters"] = Step("cluster", {"method": "auto", **settings}, {"features": features})
        parts["map"] = create_default_map_step(runner, features)
    if outline.analyses_rows or is_requested or outline.time_axis:
        parts["anomalies"] = Step("anomalies", {"method": "auto", **seed}, {"features": features})
    if outline.has_scales and features.kind == "prepare":
        parts["map"] = Step("reduce", {"method": Factor.id, **seed}, {"features": features})
    if outline.baskets:
        parts["rules"] = Step("rules", seed, {"baskets": outline.baskets})
    return parts


def _combine_results(results: Sequence[Any]) -> Step:
    fitted = [result for result in results if isinstance(result, Result) and not isinstance(result, Applied)]
    parts = {spec.name: result._step for result in fitted if (spec := get_step_spec(result._step)).report}
    has_scales = "map" in parts and parts["map"].settings.get("method") == Factor.id
    is_map_alone = all(get_section(name).is_illustration for name in parts) and not has_scales
    if len(parts) < len(results) or is_map_alone:
        names = [
            name
            for name, spec in get_specs().items()
            if spec.report and not get_section(name).is_illustration
        ]
        expected = f"{format_list(names, len(names))}, at most one of each, and a reduction as its map"
        raise InputError(f"A report takes {expected}.", "bad-setting")
    rows = [list_row_settings(step) for name, step in parts.items() if get_section(name).describes_rows]
    if len({result._source for result in results}) > 1 or any(settings != rows[0] for settings in rows):
        raise InputError("These results were found in different rows.", "other-table")
    if "clusters" in parts and "map" not in parts:
        parts["map"] = create_default_map_step(results[0]._runner, parts["clusters"])
    return create_report_step(parts)
