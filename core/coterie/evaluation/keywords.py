"""The keywords that distinguish a group's texts, and its typical texts. Fast enough for every slider move."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from coterie.arrays import Bools, Floats, Ints
from coterie.features.text import build_vocabulary, count_words, tokenize_text
from coterie.messages import format_percent
from coterie.tables.table import Table

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

SAMPLE_TEXTS, MAX_CHARACTERS = 20_000, 2000
# A group with fewer texts than this in the sample has its own rows tokenised instead.
MIN_SAMPLED_TEXTS = 100
MAX_KEYWORDS, NAME_KEYWORDS, TYPICAL_TEXTS, MAX_QUOTE_LENGTH = 8, 3, 2, 200
# Thousands of words are tested, so a keyword needs a higher z-score than a column does.
MIN_Z_SCORE = 4.0
MIN_SHARE, MIN_LIFT = 0.05, 1.5
BLANK_SHARE = 0.9


@dataclass(frozen=True)
class Texts:
    """A free-text column, with a sample of it tokenised once."""

    name: str
    cells: pd.Series
    vocabulary: list[str]
    rows: Ints
    """The sample's positions in the table."""
    occurrences: csr_matrix
    """By sampled row and word: 1 where the text has it."""
    shares: Floats
    is_blank: Bools
    """By sampled row."""


@dataclass(frozen=True)
class Keyword:
    word: str
    share: float
    """Of the group's texts; of a sample of them, past `SAMPLE_TEXTS` rows."""
    overall: float


@dataclass(frozen=True)
class Topic:
    """What one group writes about in one column. It has no keywords where the group's texts are blank."""

    column: str
    keywords: tuple[Keyword, ...]
    typical: tuple[int, ...]
    """Positions in the table."""
    texts: tuple[str, ...]
    """Those rows' texts, shortened."""
    coverage: float | None = None
    """The share of the group's texts that hold any of `keywords`, where that was counted."""

    @property
    def phrase(self) -> str:
        return ", ".join(keyword.word for keyword in self.keywords[:NAME_KEYWORDS]) or f"no {self.column}"

    def __str__(self) -> str:
        if not self.keywords:
            return (
                f"{self.column} is mostly blank."
                if self.coverage is None
                else "No phrase sets these texts apart."
            )
        first, *others = self.keywords
        shares = f"{format_percent(first.share)}, against {format_percent(first.overall)} overall"
        lead = f"{self.column} mentions “{first.word}” in {shares}"
        if not others:
            return f"{lead}."
        coverage = (
            ""
            if self.coverage is None
            else f" {format_percent(self.coverage)} of the texts hold one of these."
        )
        return f"{lead}; also {', '.join(other.word for other in others)}.{coverage}"


def sample_text_columns(table: Table, names: Sequence[str]) -> list[Texts]:
    """Sample and tokenise each of the free-text columns `names`."""
    return [_sample_texts(name, table.frame[name]) for name in names]


def _sample_texts(name: str, cells: pd.Series) -> Texts:
    rows = np.sort(np.random.default_rng(0).permutation(len(cells))[:SAMPLE_TEXTS])
    documents = _tokenize_rows(cells, rows)
    vocabulary = build_vocabulary(documents)[0]
    occurrences = count_words(documents, vocabulary).sign()
    return Texts(
        name,
        cells,
        vocabulary,
        rows,
        occurrences,
        _compute_word_shares(occurrences),
        _is_blank(cells.take(rows)),
    )


def find_topics(columns: Sequence[Texts], labels: Ints, count: int) -> list[list[Topic]]:
    """Return, for each of the first `count` groups, a topic for each column in which it has keywords."""
    return [
        [topic for texts in columns if (topic := _find_topic(texts, labels, group))] for group in range(count)
    ]


def _find_topic(texts: Texts, labels: Ints, group: int) -> Topic | None:
    sampled = np.flatnonzero(labels[texts.rows] == group)
    rows, occurrences, rest_share = (
        texts.rows[sampled],
        texts.occurrences[sampled],
        1 - len(sampled) / len(texts.rows),
    )
    if len(rows) < MIN_SAMPLED_TEXTS and len(texts.rows) < len(labels):
        rows = np.flatnonzero(labels == group)[:MIN_SAMPLED_TEXTS]
        occurrences = count_words(_tokenize_rows(texts.cells, rows), texts.vocabulary).sign()
    sampled_cells = texts.cells.take(rows[:: len(rows) // MIN_SAMPLED_TEXTS + 1])
    # Blank texts describe a group only if the other rows are not as blank.
    if (
        rest_share
        and _is_blank(sampled_cells).mean() > BLANK_SHARE >= np.delete(texts.is_blank, sampled).mean()
    ):
        return Topic(texts.name, (), (), ())
    if not rest_share or not occurrences.nnz:
        return None
    group_shares, overall_shares = _compute_word_shares(occurrences), texts.shares
    rest_shares = np.maximum(0, overall_shares - group_shares * (1 - rest_share)) / rest_share
    is_significant = group_shares - overall_shares >= MIN_Z_SCORE * np.sqrt(
        overall_shares * np.maximum(0, 1 - overall_shares) * rest_share / len(rows)
    )
    is_keyword = is_significant & (
        group_shares >= np.maximum(MIN_LIFT * rest_shares, max(MIN_SHARE, 1.5 / len(rows)))
    )
    # A word's term in the Kullback-Leibler divergence of the group from the other rows.
    strength = np.where(is_keyword, group_shares * np.log((group_shares + 0.01) / (rest_shares + 0.01)), 0)
    best = np.argsort(-strength, kind="stable")[: min(MAX_KEYWORDS, np.count_nonzero(strength > 0))]
    if not len(best):
        return None
    keywords = tuple(
        Keyword(texts.vocabulary[word], float(group_shares[word]), float(overall_shares[word]))
        for word in best
    )
    # Typical texts have the highest cosine with the group's excess word shares, which length alone cannot
    # raise. Adding the mean length keeps a text of one word from ranking first.
    lengths = np.diff(occurrences.indptr)
    similarity = occurrences @ np.maximum(group_shares - rest_shares, 0) / np.sqrt(lengths + lengths.mean())
    ranked = rows[np.argsort(-similarity, kind="stable")[:MIN_SAMPLED_TEXTS]]
    typical: dict[frozenset[str], int] = {}
    for row, document in zip(ranked.tolist(), _tokenize_rows(texts.cells, ranked), strict=True):
        if document and len(typical) < TYPICAL_TEXTS:
            typical.setdefault(frozenset(document), row)
    quotes = tuple(truncate_text(texts.cells.iloc[row]) for row in typical.values())
    return Topic(texts.name, keywords, tuple(typical.values()), quotes)


def _compute_word_shares(occurrences: csr_matrix) -> Floats:
    """Return each word's share of the texts. SciPy's `mean` adds up rounded fractions, and can miss 1."""
    return np.asarray(occurrences.sum(axis=0, dtype=np.float64)).ravel() / occurrences.shape[0]


def _is_blank(cells: pd.Series) -> Bools:
    return cells.fillna("").str.strip().eq("").to_numpy(bool)


def _tokenize_rows(cells: pd.Series, rows: Ints) -> list[list[str]]:
    return [tokenize_text(text[:MAX_CHARACTERS]) for text in cells.take(rows).fillna("").tolist()]


def truncate_text(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= MAX_QUOTE_LENGTH else text[: MAX_QUOTE_LENGTH - 1] + "…"
