"""Outcomes as sentences: the one that leads a report, and a line for each cluster's card."""

from typing import Any

import numpy as np
import pandas as pd

from coterie.api.clusters.outcomes import DescribedGrouping
from coterie.api.section import get_row_noun
from coterie.evaluation.cards import Fact
from coterie.evaluation.traits import TRUE_WORDS
from coterie.messages import format_count, format_list, format_number, format_percent
from coterie.reporting.document import Finding
from coterie.tables.names import normalize_name, suggests_amount

OUTCOME_TOPIC = "outcomes"
MIN_CONCENTRATION = 2
"""An amount that was fitted on is a finding where a cluster's share of it is this many times its share of
rows."""


def describe_outcome(result: DescribedGrouping) -> Finding | None:
    """Return the cluster in which the strongest outcome gathers, or that no supplementary column differs."""
    tests = result._ranked_outcomes.dropna(subset="p_value")
    if not len(tests):
        return None
    if (rows := get_leading_outcome(result)) is None:
        if tests["differs"].any():
            return None
        names = format_list(map(result._get_display_name, tests.index))
        verb = "differs" if len(tests) == 1 else "differ"
        return Finding(
            OUTCOME_TOPIC,
            f"{names} {verb} between the groups by no more than chance explains.",
        )
    excess = (rows["value"] - rows["overall"]) * rows["rows"]
    # Of a rate or an amount, the cluster with the largest excess matters most; of any other mean, the
    # farthest.
    top = rows.loc[(excess if _has_total(rows.iloc[0]) else excess.abs() / np.sqrt(rows["rows"])).idxmax()]
    return _describe_cluster(result, top)


def describe_concentration(result: DescribedGrouping) -> Finding | None:
    """Return the cluster with an outsize share of an amount, such as spend, that does not lead the
    findings."""
    return None if (row := find_concentration(result)) is None else _describe_cluster(result, row)


def find_concentration(result: DescribedGrouping) -> pd.Series | None:
    """Return the row of `compute_outcomes` that `describe_concentration` describes."""
    leading = get_leading_outcome(result)
    names = [
        name
        for name in result.table.get_described_columns("number")
        if suggests_amount(normalize_name(name)) and (leading is None or name != leading["column"].iloc[0])
    ]
    if result.k < 2 or not names:
        return None
    rows = result.compute_outcomes(names[:10]).dropna(subset="share")
    rows = rows[rows["index"] >= 100 * MIN_CONCENTRATION]
    excess = rows["share"] * (1 - 100 / rows["index"])
    return rows.loc[excess.idxmax()] if len(rows) else None


def get_leading_outcome(result: DescribedGrouping) -> pd.DataFrame | None:
    """Return the rows of `outcomes` for the strongest column that differs, or for its most telling level."""
    tests = result._ranked_outcomes
    for name in tests.index[tests["differs"]]:
        if len(rows := result.compute_outcomes(name).dropna(subset="value")):
            excess = (rows["value"] - rows["overall"]) * rows["rows"]
            level = rows.loc[excess.idxmax(), "level"]
            return rows if pd.isna(level) else rows[rows["level"] == level]
    return None


def build_outcome_facts(result: DescribedGrouping) -> dict[int, Fact]:
    """Return the leading outcome as a fact for each cluster that has values of it."""
    if (rows := get_leading_outcome(result)) is None:
        return {}
    facts = {}
    all_rows = result.compute_outcomes(rows["column"].iloc[0]).dropna(subset="value")
    # Where a column has several levels, each cluster is told by the one that it has most in excess.
    excess = all_rows["value"] - all_rows["overall"]
    for _, row in all_rows.loc[excess.groupby(all_rows["cluster"]).idxmax()].iterrows():
        value, low, high, overall = (
            format_outcome(row, name) for name in ("value", "low", "high", "overall")
        )
        level = None if pd.isna(row["level"]) else row["level"]
        column = result._get_display_name(row["column"])
        subject = f"{column} averages" if level is None else f"{column} is {level} for"
        interval = f" ({low} to {high})" if np.isfinite(row["low"]) else ""
        whole = "the total" if level is None else "all such rows"
        total = f" That is {format_percent(row['share'])} of {whole}." if _has_total(row) else ""
        text = f"{subject} {value}{interval}, against {overall} overall.{total}"
        facts[row["cluster"]] = Fact(row["column"], level, row["value"], row["overall"], text)
    return facts


def format_outcome(row: Any, name: str = "value") -> str:
    """Format the entry `name` of a row of `outcomes`: as a percentage for a level."""
    if np.isnan(row[name]):
        return ""
    return format_number(row[name]) if pd.isna(row["level"]) else format_percent(row[name])


def format_outcome_title(row: Any) -> str:
    if pd.isna(row["level"]) or row["level"].lower() in TRUE_WORDS:
        return row["column"]
    return f"{row['column']}: {row['level']}"


def format_outcome_table(result: DescribedGrouping, rows: pd.DataFrame) -> pd.DataFrame:
    """Return one measure's `rows` of `outcomes` as text, for a reader."""
    first, records = rows.iloc[0], [row for _, row in rows.iterrows()]
    columns = {
        "Group": [result.names[row["cluster"]] for row in records],
        "Share of rows": [
            format_percent(result.sizes[row["cluster"]] / len(result.labels)) for row in records
        ],
        "Mean" if pd.isna(first["level"]) else "Rate": list(map(format_outcome, records)),
        "95% interval": [
            " to ".join(filter(None, (format_outcome(row, end) for end in ("low", "high"))))
            for row in records
        ],
    }
    if rows["share"].notna().any():
        columns["Index"] = ["" if np.isnan(row["index"]) else f"{row['index']:,.0f}" for row in records]
    if _has_total(first):
        columns["Share of total"] = list(map(format_percent, rows["share"]))
    return pd.DataFrame(columns)


def _has_total(row: pd.Series) -> bool:
    is_additive = not pd.isna(row["level"]) or suggests_amount(normalize_name(row["column"]))
    return is_additive and not np.isnan(row["share"])


def _describe_cluster(result: DescribedGrouping, row: pd.Series) -> Finding:
    column, level = result._get_display_name(row["column"]), row["level"]
    noun, size = get_row_noun(result), result.sizes[row["cluster"]]
    value, low, high, overall = (format_outcome(row, name) for name in ("value", "low", "high", "overall"))
    subject = (
        f"“{result.names[row['cluster']]}” holds {format_percent(size / len(result.labels))} of the {noun}s"
    )
    interval = f" (95% interval {low} to {high})" if np.isfinite(row["low"]) else ""
    base = f" among its {format_count(row['rows'], noun)} with a value" if row["rows"] < size else ""
    if not _has_total(row):
        headline = f"{subject}, and its {column} averages {value}{base}, against {overall} overall."
        return Finding(OUTCOME_TOPIC, headline, f"The 95% interval is {low} to {high}." if interval else "")
    whole = f"all {column}" if pd.isna(level) else f"those whose {column} is {level}"
    ratio = f"{row['index'] / 100:.1f} times the {overall} overall"
    detail = f"Its {'mean' if pd.isna(level) else 'rate'}{base} is {value}{interval}, {ratio}."
    return Finding(OUTCOME_TOPIC, f"{subject} and {format_percent(row['share'])} of {whole}.", detail)
