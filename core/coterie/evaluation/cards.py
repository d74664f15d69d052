"""A card describes a group of rows: its size, distinguishing traits, a rule and typical rows."""

from dataclasses import dataclass

import numpy as np

from coterie.arrays import Bools, Ints
from coterie.evaluation.columns import ColumnData, extract_columns
from coterie.evaluation.conditions import Rule, find_rule
from coterie.evaluation.keywords import Topic, find_topics, sample_text_columns
from coterie.evaluation.traits import Trait, build_group_names, compute_traits, sample_group_rows
from coterie.io.values.vectors import to_unit_vectors
from coterie.messages import format_count, format_percent
from coterie.tables.table import Table

MAX_FACTS = 4
TYPICAL_ROW_COUNT = 3
# An average states its number of values where less than this share of the group has one.
MIN_UNSTATED_COVERAGE = 0.9


@dataclass(frozen=True)
class Fact:
    """A mean or, for a level, its share. Computed on all rows that have a value in the column."""

    column: str
    level: str | None
    value: float
    overall: float
    text: str


@dataclass(frozen=True)
class Card:
    name: str
    size: int
    share: float
    facts: tuple[Fact, ...]
    rule: Rule | None
    typical: tuple[int, ...]
    """Positions in the table."""
    topics: tuple[Topic, ...] = ()
    """Keywords and typical texts, for each free-text column that has some."""
    outcome: Fact | None = None
    """Its value of the supplementary column that differs most between the clusters."""

    @property
    def findings(self) -> list[str]:
        """The outcome, the topics and the facts, in sentences."""
        outcome = [self.outcome.text] if self.outcome else []
        return [*outcome, *map(str, self.topics), *(fact.text for fact in self.facts)]

    @property
    def quotes(self) -> list[str]:
        return [f"“{text}”" for topic in self.topics for text in topic.texts]

    @property
    def size_text(self) -> str:
        return f"{format_count(self.size, 'row')}, {format_percent(self.share)} of the table"

    def __str__(self) -> str:
        lines = self.findings + self.quotes + ([f"Rule: {self.rule}"] if self.rule else [])
        return "\n".join([f"{self.name} ({self.size_text})", *(f"    {line}" for line in lines)])


def describe_rows(table: Table, members: Bools) -> Card:
    """Build the card of the rows in the mask `members`, which must not be empty."""
    columns, labels = extract_columns(table), np.where(members, 0, -1)
    traits = compute_traits(columns, labels, np.array([np.count_nonzero(members)]), np.flatnonzero(members))
    topics = find_topics(sample_text_columns(table, table.get_columns("text")), labels, 1)
    return build_cards(columns, labels, traits, build_group_names(traits, 1, topics), topics)[0]


def build_cards(
    columns: ColumnData, labels: Ints, traits: list[list[Trait]], names: list[str], topics: list[list[Topic]]
) -> list[Card]:
    """Build a card for each group that has an entry in `traits`."""
    cards = []
    for group, (group_traits, sampled_rows) in enumerate(
        zip(traits, sample_group_rows(labels, len(traits)), strict=True)
    ):
        members = labels == group
        size = np.count_nonzero(members)
        facts = tuple(_build_fact(columns, members, trait) for trait in group_traits[:MAX_FACTS])
        rule, typical = find_rule(columns, members, group_traits), _find_typical_rows(columns, sampled_rows)
        if topics[group]:
            typical = tuple(dict.fromkeys([*topics[group][0].typical, *typical]))[:TYPICAL_ROW_COUNT]
        cards.append(
            Card(
                names[group], int(size), float(size / len(labels)), facts, rule, typical, tuple(topics[group])
            )
        )
    return cards


def _build_fact(columns: ColumnData, members: Bools, trait: Trait) -> Fact:
    name = trait.column
    if trait.level is None:
        values = columns.get_values(name)
        mean, overall = float(np.nanmean(values[members])), float(np.nanmean(values))
        group_text, overall_text = columns.format_value(name, mean), columns.format_value(name, overall)
        if group_text == overall_text and name not in columns.dates:
            group_text, overall_text = (
                columns.format_value(name, float(f"{x:.7g}"), exact=True) for x in (mean, overall)
            )
        if (
            known_count := np.count_nonzero(~np.isnan(values[members]))
        ) < MIN_UNSTATED_COVERAGE * members.sum():
            group_text += f" in the {format_count(int(known_count), 'row')} with a value"
        return Fact(
            name, None, mean, overall, f"{name} averages {group_text}, against {overall_text} overall."
        )
    category = columns.get_category(name)
    level, codes = category.levels.index(trait.level), category.codes[members]
    group_share, overall = float((codes[codes >= 0] == level).mean()), float(category.shares[level])
    group_text, overall_text = _format_level_share(codes, level), _format_level_share(category.codes, level)
    return Fact(
        name,
        trait.level,
        group_share,
        overall,
        f"{name} is {trait.level} for {group_text}, against {overall_text} overall.",
    )


def _format_level_share(codes: Ints, level: int) -> str:
    """Format the share of non-missing `codes` that equal `level`, with its base where that changes it."""
    level_count, known_count = int(np.count_nonzero(codes == level)), int(np.count_nonzero(codes >= 0))
    text = format_percent(level_count / known_count)
    if text == format_percent(level_count / len(codes)):
        return text
    return f"{text} of the {format_count(known_count, 'row')} with a value"


def _find_typical_rows(columns: ColumnData, rows: Ints) -> tuple[int, ...]:
    """Return the rows nearest to the group's means and modes. A missing value counts as distant."""
    scores = columns.compute_z_scores(rows)
    centre = np.nansum(scores, axis=0) / np.maximum(1, np.count_nonzero(~np.isnan(scores), axis=0))
    distance = np.nan_to_num(np.abs(scores - centre), nan=2).sum(axis=1)
    for category in columns.categories:
        codes = category.codes[rows].astype(np.intp)
        distance += codes != np.bincount(codes + 1).argmax() - 1
    for column in columns.vectors:
        vectors = to_unit_vectors(column.iloc[rows])
        deviations = np.linalg.norm(vectors - vectors.mean(axis=0), axis=1) + 2 * ~vectors.any(axis=1)
        # As in the fit, an embedding counts as much as the other columns together.
        other_count = max(1, len(columns.names) + len(columns.categories))
        distance += other_count * deviations / (deviations.mean() or 1)
    return tuple(map(int, rows[np.argsort(distance, kind="stable")[:TYPICAL_ROW_COUNT]]))
