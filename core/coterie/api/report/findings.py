"""The findings and remarks of a report that belong to no single analysis."""

from itertools import pairwise

from coterie.api.plans.outline import find_log_step
from coterie.api.plans.rows import list_reshapes
from coterie.api.plans.tables import list_table_steps, plan_table
from coterie.api.registry import get_specs
from coterie.api.saved.applied import Applied
from coterie.api.section import get_section
from coterie.engine.recipe import Step
from coterie.engine.runner import Runner
from coterie.messages import InputError, Notice, format_count, format_list
from coterie.reporting.document import TABLE_TOPIC, Finding
from coterie.tables.reshaping.base import Suggestion

CUSTOMER_MEASURES = {
    "recency_days": "days since the last purchase",
    "frequency": "number of purchases",
    "spend": "spend",
}


def describe_reshapes(runner: Runner, step: Step) -> Finding | None:
    """Return what became of the file's rows, if a reshape made others of them.

    A join, a formula or a recoding leaves each row what it was.
    """
    reshapes = [one for one in list_reshapes(step) if not (one.only_adds_columns or one.keeps_rows)]
    if not reshapes:
        return None
    tables = [runner.get(plan_table(table_step)) for table_step in list_table_steps(step)]
    after, line_count, row_count = tables[-1], len(tables[0].frame), len(tables[-1].frame)
    notices = [
        notice
        for reshape, (source, output) in zip(list_reshapes(step), pairwise(tables), strict=True)
        if not reshape.only_adds_columns
        for notice in output.notices[len(source.notices) :]
    ]
    if not find_log_step(step):
        if row_count == line_count and all(reshape.keeps_ids for reshape in reshapes):
            return None
        titles = format_list(dict.fromkeys(reshape.title.lower() for reshape in reshapes))
        outcome = "" if row_count == line_count else f" into {row_count:,}"
        headline = f"The file's {format_count(line_count, 'row')} were first reshaped{outcome} ({titles})."
        return Finding(TABLE_TOPIC, headline, " ".join(notices))
    measures = format_list(words for name, words in CUSTOMER_MEASURES.items() if name in after.roles)
    dropped = [notice for notice in notices if notice.code == "lines-left-out"]
    return Finding(
        TABLE_TOPIC,
        f"The file is a log of {format_count(line_count, 'line')}, summed up here as "
        f"{format_count(row_count, 'customer')}.",
        " ".join([f"Each is described by {measures}.", *dropped]),
    )


def describe_drift(applied: Applied) -> Finding:
    drift = applied.drift
    if drift.reasons:
        return Finding("drift", "The saved analysis no longer fits these rows.", drift.reasons[0])
    if not drift.has_power:
        return Finding(
            "drift", "There are too few rows to tell whether the saved analysis fits.", applied.summary
        )
    return Finding("drift", "The saved analysis still fits these rows.", applied.summary)


def get_subject(name: str) -> str:
    """Return what the analysis `name` looks for."""
    return get_section(name).subject or get_specs()[name].title


def describe_taken_suggestion(suggestion: Suggestion) -> Notice:
    return Notice(f"{suggestion.reason} So Coterie reshaped it: {suggestion.title.lower()}.", "reshape-taken")


def describe_failed_part(name: str, error: InputError) -> Notice:
    return Notice(f"The report has no {get_subject(name)}. {error}", "part-left-out")
