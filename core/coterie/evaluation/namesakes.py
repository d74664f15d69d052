"""Naming a cluster after the value that most of its rows have in a column that was not fitted on."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import scipy

from coterie.arrays import Ints
from coterie.evaluation.traits import format_level_phrase, sample_group_rows, truncate_phrase
from coterie.tables.reshaping.base import format_level
from coterie.tables.table import Table

MAX_COLUMNS = 50
MIN_SHARE, MIN_PLAIN_SHARE = 0.5, 0.8
"""A value names a cluster above the first share of its rows, and below the second only as "mostly"."""
MIN_RATIO = 2
"""It must be this many times as frequent as in the other rows,"""
MAX_P_VALUE = 1e-3
"""and that by more than chance."""
MIN_WORD_LENGTH = 4
"""A shorter value, or one without letters, means nothing without its column's name."""


def find_namesakes(
    table: Table,
    names: Sequence[str],
    labels: Ints,
    sizes: Ints,
    row_order: Ints,
    get_display_name: Callable[[str], str] = str,
) -> list[str]:
    """Return a phrase for each of the first clusters, from the columns `names`. It is empty where none fits.

    Of several columns, such as city and country, the one that coincides best with all the clusters is
    preferred.
    """
    names = [
        name
        for name in names
        if table.frame[name].dtype.kind not in "fM" and table.get_kind(name) != "vector"
    ]
    names = [name for name in names if table.get_kind(name) not in ("number", "text") or name == table.label]
    if not names or not len(sizes):
        return []
    samples = [row_order[rows] for rows in sample_group_rows(labels[row_order], len(sizes))]
    overall_rows = row_order[:: max(1, len(row_order) // 20_000)]
    candidates: list[dict[int, tuple[float, str]]] = []
    for name in sorted(names)[:MAX_COLUMNS]:
        codes, levels = pd.factorize(
            table.frame[name].take(np.concatenate([overall_rows, *samples])), sort=True
        )
        overall, *groups = np.split(codes, np.cumsum([len(overall_rows), *map(len, samples[:-1])]))
        candidates.append({})
        for cluster, group in enumerate(groups):
            counts = np.bincount(group + 1, minlength=2)[1:]
            level, share = int(counts.argmax()), counts.max() / len(group)
            others = overall[labels[overall_rows] != cluster] == level
            if share <= MIN_SHARE or not len(others) or share < MIN_RATIO * others.mean():
                continue
            population = len(others) + len(group), others.sum() + counts[level]
            if scipy.stats.hypergeom.sf(counts[level] - 1, *population, len(group)) > MAX_P_VALUE:
                continue
            inside = share * sizes[cluster]
            recall = inside / (inside + others.mean() * (len(row_order) - sizes[cluster]))
            phrase = _format_phrase(
                get_display_name(name), tuple(map(format_level, levels[: level + 3])), level
            )
            phrase = phrase if share >= MIN_PLAIN_SHARE else f"mostly {phrase}"
            candidates[-1][cluster] = 2 * share * recall / (share + recall), phrase
    candidates.sort(key=lambda by_cluster: -sum(score for score, _ in by_cluster.values()))
    return [
        next((one[cluster][1] for one in candidates if cluster in one), "") for cluster in range(len(samples))
    ]


def apply_namesakes(names: Sequence[str], namesakes: Sequence[str], details: Sequence[str]) -> list[str]:
    """Return `names` with each namesake in its place.

    Clusters that share one add their detail, or a number.
    """
    counts, renamed = Counter(phrase.removeprefix("mostly ") for phrase in namesakes), list(names)
    seen = Counter(name for cluster, name in enumerate(names) if not any(namesakes[cluster : cluster + 1]))
    for cluster, phrase in enumerate(namesakes):
        if phrase:
            title = phrase[0].upper() + phrase[1:]
            if counts[phrase.removeprefix("mostly ")] > 1 and details:
                title += f": {details[cluster][0].lower()}{details[cluster][1:]}"
            seen[title] += 1
            renamed[cluster] = title if seen[title] == 1 else f"{title} ({seen[title]})"
    return renamed


def _format_phrase(column: str, levels: tuple[str, ...], level: int) -> str:
    text = levels[level]
    is_word = (
        len(text) >= MIN_WORD_LENGTH and any(map(str.isalpha, text)) and text.lower() not in ("true", "false")
    )
    return truncate_phrase(text if is_word else format_level_phrase(column, levels, level).replace("_", " "))
