"""The phrases that set each topic apart, and its name."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coterie.arrays import Floats, Ints
from coterie.evaluation.keywords import MIN_Z_SCORE, Keyword
from coterie.evaluation.phrase_index import PhraseIndex
from coterie.messages import format_list

MAX_PHRASES, COVERAGE_WORDS = 8, 30
MIN_LIFT = 2
"""A phrase is this many times as frequent in its topic as elsewhere, which no language's stop words are."""
MIN_EXTENSION_SHARE = 0.3
"""A longer phrase stands for a word if it accounts for this share of the word's texts in the topic."""
MAX_OVERLAP = 0.6
"""A phrase does not join a name if more than this share of its texts hold an earlier one."""
ENOUGH_NAME_COVERAGE = 0.6
MIN_COVERAGE, MIN_NAME_COVERAGE = 0.5, 0.1
"""A group is a leftover unless its keywords, and the phrases of its name, reach these shares of its texts."""
LEFTOVER_NAME = "Other texts, with no common subject"


@dataclass(frozen=True)
class Wording:
    phrases: tuple[Keyword, ...]
    """The strongest first."""
    name_phrases: tuple[str, ...]
    coverage: float
    """The share of the topic's texts that hold any of `phrases`."""
    is_leftover: bool


def find_wordings(index: PhraseIndex, labels: Ints, count: int) -> list[Wording]:
    """Return the wording of each of the first `count` groups. `labels` is by table row."""
    indexed_labels, overall_counts = labels[index.rows], index.occurrences.sum(axis=0)
    return [
        _find_wording(index, np.flatnonzero(indexed_labels == group), overall_counts)
        for group in range(count)
    ]


def _find_wording(index: PhraseIndex, members: Ints, overall_counts: Floats) -> Wording:
    occurrences, total = index.occurrences[members].tocsc(), len(index.rows)
    counts = np.diff(occurrences.indptr)
    candidates = np.flatnonzero(counts >= 2)
    shares, overall = counts[candidates] / max(1, len(members)), overall_counts[candidates] / total
    rest_shares = (overall_counts - counts)[candidates] / max(1, total - len(members))
    margins = MIN_Z_SCORE * np.sqrt(
        overall * (1 - overall) * (1 - len(members) / total) / max(1, len(members))
    )
    # Among few texts no phrase can reach the margin, and one that the others lack must do.
    is_distinctive = (shares >= MIN_LIFT * rest_shares) & ((shares - overall >= margins) | (rest_shares == 0))
    strengths = (shares * np.log((shares + 0.01) / (rest_shares + 0.01)))[is_distinctive]
    ranked = candidates[is_distinctive][np.argsort(-strengths, kind="stable")]
    is_word = index.phrases[ranked, 1] < 0
    longer, chosen, used_stems = ranked[~is_word], list[int](), set[str]()
    for phrase in ranked[is_word][:COVERAGE_WORDS]:
        extensions = longer[(index.phrases[longer] == index.phrases[phrase, 0]).any(axis=1)]
        extensions = extensions[counts[extensions] >= max(3, MIN_EXTENSION_SHARE * counts[phrase])]
        best = max(
            extensions,
            key=lambda other: counts[other] * (index.phrases[other] >= 0).sum() ** 1.5,
            default=phrase,
        )
        stems = {_get_stem(index.words[word]) for word in index.phrases[best] if word >= 0}
        if len(chosen) < MAX_PHRASES and stems.isdisjoint(used_stems):
            chosen.append(best)
            used_stems |= stems

    def find_texts(phrase: int) -> Ints:
        return occurrences.indices[occurrences.indptr[phrase] : occurrences.indptr[phrase + 1]]

    def measure_coverage(phrases: Sequence[int] | Ints) -> float:
        return len({text for phrase in phrases for text in find_texts(phrase).tolist()}) / max(
            1, len(members)
        )

    keywords = {
        phrase: Keyword(
            index.format_phrase(phrase, members[find_texts(phrase)]),
            float(counts[phrase] / len(members)),
            float(overall_counts[phrase] / total),
        )
        for phrase in chosen
    }
    named = chosen[:1]
    for phrase in chosen[1:]:
        gain = measure_coverage([*named, phrase]) - measure_coverage(named)
        if (
            len(named) < 3
            and measure_coverage(named) < ENOUGH_NAME_COVERAGE
            and gain >= (1 - MAX_OVERLAP) * keywords[phrase].share
        ):
            named.append(phrase)
    is_leftover = (
        measure_coverage(ranked[is_word][:COVERAGE_WORDS]) < MIN_COVERAGE
        or measure_coverage(named) < MIN_NAME_COVERAGE
    )
    name_phrases = tuple(keywords[phrase].word for phrase in named)
    return Wording(tuple(keywords.values()), name_phrases, measure_coverage(chosen), is_leftover)


def _get_stem(word: str) -> str:
    """Return what a word shares with its plural and most other inflections."""
    return word.removesuffix("s")[:6]


def build_topic_names(wordings: Sequence[Wording]) -> list[str]:
    """Name each topic by its phrases, with more of them where two would have the same."""
    names: list[str] = []
    counts = Counter(frozenset(map(str.casefold, wording.name_phrases)) for wording in wordings)
    for wording in wordings:
        phrases = list(wording.name_phrases)
        if counts[frozenset(map(str.casefold, phrases))] > 1:
            phrases += [keyword.word for keyword in wording.phrases if keyword.word not in phrases][:1]
        name = LEFTOVER_NAME if wording.is_leftover else format_list(phrases)
        # A name such as iPhone keeps its spelling.
        name = name[0].upper() + name[1:] if name.split()[0].islower() else name
        names.append(
            name if name not in names else f"{name} ({1 + sum(other.startswith(name) for other in names)})"
        )
    return names
