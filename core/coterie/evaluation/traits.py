"""The traits that distinguish each group, and a name made of them. Fast enough for every slider move."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coterie.arrays import Bools, Floats, Ints
from coterie.evaluation.columns import ColumnData
from coterie.evaluation.keywords import Topic

MAX_GROUPS = 50
SAMPLE_ROWS_PER_GROUP = 600
MAX_TRAITS = 12
# Effects that are equal to this many decimals are ordered by column name, not by position or rounding error.
EFFECT_DECIMALS = 9
# A trait needs this many standard deviations between the group and the other rows,
MIN_EFFECT = 0.4
# and this many standard errors, so that chance is unlikely to produce it.
MIN_Z_SCORE = 2.0
# A binary column has about this standard deviation. One value for all levels keeps rare ones from dominating.
LEVEL_SPREAD = 0.45
# A name that has keywords takes only a trait with at least this effect size.
MIN_EFFECT_WITH_KEYWORDS = 1.0
# A longer phrase keeps its two ends, since long column names often differ only in one of them.
PHRASE_START, PHRASE_END = 40, 20
# A summary of a group's column needs values in half of its rows, and in this many unless it has fewer rows.
MIN_KNOWN_VALUES = 3
TRUE_WORDS, FALSE_WORDS = {"1", "yes", "y", "true", "t"}, {"0", "no", "n", "false", "f"}


@dataclass(frozen=True)
class Trait:
    column: str
    level: str | None
    """None for a number or a date."""
    effect: float
    """The group against the rest, in standard deviations."""
    phrase: str


def sample_group_rows(labels: Ints, count: int, max_rows: int = SAMPLE_ROWS_PER_GROUP) -> list[Ints]:
    """Return the rows of each of the first `count` groups, evenly subsampled to about `max_rows`."""
    step = max(1, len(labels) // (max_rows * count or 1) // 4)
    strided_labels, samples = labels[::step], list[Ints]()
    for group in range(min(count, MAX_GROUPS)):
        rows = np.flatnonzero(strided_labels == group) * step
        rows = rows if len(rows) >= max_rows / 4 or step == 1 else np.flatnonzero(labels == group)
        samples.append(rows[:: max(1, len(rows) // max_rows)])
    return samples


def has_enough_values(known_count: Ints | int, row_count: Ints | int) -> Bools:
    """Return whether `known_count` non-missing values can represent a group of `row_count` rows."""
    return (2 * known_count >= row_count) & (known_count >= np.minimum(row_count, MIN_KNOWN_VALUES))


def compute_traits(columns: ColumnData, labels: Ints, sizes: Ints, row_order: Ints) -> list[list[Trait]]:
    """Return each group's traits, at most one a column, the strongest first.

    `labels` is by table row. Large groups are sampled evenly along `row_order`, which lists table rows.
    """
    return [
        _compute_group_traits(columns, row_order[rows], 1 - size / len(labels))
        for rows, size in zip(sample_group_rows(labels[row_order], len(sizes)), sizes, strict=False)
    ]


def _compute_group_traits(columns: ColumnData, rows: Ints, rest_share: float) -> list[Trait]:
    if rest_share <= 0:
        return []
    scores = columns.compute_z_scores(rows)
    known_counts = np.count_nonzero(~np.isnan(scores), axis=0)
    means = np.nansum(scores, axis=0) / np.maximum(known_counts, 1)
    effects = _compute_significant_effects(means, known_counts, rest_share) * has_enough_values(
        known_counts, len(rows)
    )
    traits = []
    for index in np.lexsort((np.array(columns.names, str), -np.abs(effects).round(EFFECT_DECIMALS)))[
        :MAX_TRAITS
    ]:
        name = columns.names[index]
        words = ("early", "late") if name in columns.dates else ("low", "high")
        traits.append(Trait(name, None, float(effects[index]), f"{words[int(effects[index] > 0)]} {name}"))
    for category in columns.categories:
        counts = np.bincount(category.codes[rows].astype(np.intp) + 1, minlength=len(category.levels) + 1)[1:]
        if has_enough_values(total := int(counts.sum()), len(rows)):
            excess = counts / total - category.shares
            level = int(excess.argmax())
            effect = float(
                _compute_significant_effects(excess[level] / LEVEL_SPREAD, np.asarray(total), rest_share)
            )
            phrase = format_level_phrase(category.name, category.levels, level)
            # A name must hold for most of the group, including its rows with a missing value.
            phrase = phrase if 2 * counts[level] > len(rows) else f"often {phrase}"
            traits.append(Trait(category.name, category.levels[level], effect, phrase))
    traits.sort(key=lambda trait: (-round(abs(trait.effect), EFFECT_DECIMALS), trait.column))
    return [trait for trait in traits if trait.effect][:MAX_TRAITS]


def _compute_significant_effects(
    deviation_from_mean: Floats, value_counts: Ints, rest_share: float
) -> Floats:
    """Return the effect sizes against the other rows, or 0 where small or not significant."""
    effect = deviation_from_mean / rest_share
    is_significant = np.abs(deviation_from_mean) * np.sqrt(value_counts / rest_share) >= MIN_Z_SCORE
    return np.where(is_significant & (np.abs(effect) >= MIN_EFFECT), effect, 0.0)


def format_level_phrase(column: str, levels: tuple[str, ...], level: int) -> str:
    folded_levels = {text.lower() for text in levels}
    if len(folded_levels & TRUE_WORDS) == len(folded_levels & FALSE_WORDS) == 1 and len(levels) == 2:
        return column if levels[level].lower() in TRUE_WORDS else f"no {column}"
    return f"{column} {levels[level]}"


def truncate_phrase(phrase: str) -> str:
    fits = len(phrase) <= PHRASE_START + PHRASE_END + 1
    return phrase if fits else f"{phrase[:PHRASE_START]}…{phrase[-PHRASE_END:]}"


def build_group_names(
    traits: list[list[Trait]], count: int, topics: Sequence[Sequence[Topic]] = (), has_vectors: bool = False
) -> list[str]:
    """Name each group by two traits, or three where two are not unique. Keywords, if any, come first.

    With `has_vectors`, a group without traits is numbered: its embedding may be far from the average.
    """

    def format_name(group_traits: list[Trait], length: int) -> str:
        text = (
            ", ".join(truncate_phrase(trait.phrase) for trait in group_traits[:length]) or "near the average"
        )
        text = text.replace("_", " ").strip() or text
        return text[0].upper() + text[1:]

    pair_counts = Counter(frozenset(trait.phrase for trait in group_traits[:2]) for group_traits in traits)
    names = [
        format_name(group_traits, 2 if pair_counts[frozenset(t.phrase for t in group_traits[:2])] == 1 else 3)
        for group_traits in traits
    ]
    if has_vectors:
        names = [name if traits[group] else f"Cluster {group}" for group, name in enumerate(names)]
    for group, group_topics in enumerate(topics):
        if group_topics:
            strong = [
                truncate_phrase(trait.phrase)
                for trait in traits[group][:1]
                if abs(trait.effect) >= MIN_EFFECT_WITH_KEYWORDS
            ]
            text = "; ".join([group_topics[0].phrase, *strong])
            names[group] = text[0].upper() + text[1:]
    names += [f"Cluster {number}" for number in range(len(names), count)]
    seen: Counter[str] = Counter()
    for index, text in enumerate(names):
        seen[text] += 1
        names[index] = text if seen[text] == 1 else f"{text} ({seen[text]})"
    return ["All rows"] if count == 1 and not traits[0] and not any(topics) else names
