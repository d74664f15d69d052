"""Which phrases of up to three words each of some texts holds."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from coterie.arrays import Ints
from coterie.evaluation.stop_words import find_stop_words
from coterie.features.embedding.text_vectors import clean_text
from coterie.features.text import UNSPACED_SCRIPTS, tokenize_text

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_TEXTS, MAX_CHARACTERS = 25_000, 1000
MAX_WORDS, MIN_TEXTS = 3, 2
SPELLING_SAMPLE = 30
_BOUNDARY = "xxxstop"
_PUNCTUATION = re.compile(r"[.,;:!?|/()\[\]{}\"“”„«»–—\n。、，！？]+|\s-\s|(?<=\w)['’]s\b")
_UNSPACED = re.compile(f"[{UNSPACED_SCRIPTS}]")


@dataclass(frozen=True)
class PhraseIndex:
    rows: Ints
    """The positions in the table of the texts that were indexed."""
    texts: list[str]
    words: list[str]
    phrases: Ints
    """For each phrase, the indices of its words, padded with -1."""
    occurrences: csr_array
    """By text and phrase: 1 where the text has it."""

    def format_phrase(self, phrase: int, text_indices: Ints) -> str:
        """Return a phrase as these texts, which hold it, most often spell it."""
        words = [self.words[word] for word in self.phrases[phrase] if word >= 0]
        if _UNSPACED.match(words[0]):
            # Its words are overlapping pairs of characters.
            return words[0] + "".join(word[1:] for word in words[1:])
        # Case folding has turned each ß into ss.
        patterns = (re.escape(word).replace("ss", "(?:ss|ß)") for word in words)
        pattern = re.compile(r"\b{}\b".format(r"\W+(?:\w\W+)?".join(patterns)), re.IGNORECASE)
        matches = (pattern.search(self.texts[index]) for index in text_indices[:SPELLING_SAMPLE])
        # A capital at the start of a text says nothing about the word.
        spellings = Counter[str]()
        for match in filter(None, matches):
            spellings[" ".join(match[0].split())] += 1 if match.start() else 0.1  # type: ignore[assignment]
        return max(spellings, key=spellings.__getitem__, default=" ".join(words))


def build_phrase_index(texts: pd.Series, extra_stop_words: Collection[str] = ()) -> PhraseIndex:
    """Index the phrases that several texts share.

    None begins or ends with a stop word, or begins with a number.
    """
    from scipy.sparse import csr_array

    rows = np.flatnonzero(texts.to_numpy() != "")
    if len(rows) > MAX_TEXTS:
        # A sample by content does not depend on the order of the rows.
        rows = np.sort(
            rows[
                np.argsort(pd.util.hash_array(texts.to_numpy(object)[rows]), kind="stable")[
                    :: len(rows) // MAX_TEXTS + 1
                ]
            ]
        )
    cleaned = [clean_text(text[:MAX_CHARACTERS]) for text in texts.take(rows).tolist()]
    documents = [tokenize_text(f"{_PUNCTUATION.sub(f' {_BOUNDARY} ', text)} {_BOUNDARY}") for text in cleaned]
    tokens, vocabulary = pd.factorize(np.fromiter(chain.from_iterable(documents), object), sort=True)
    owners, words = np.repeat(np.arange(len(rows)), list(map(len, documents))), vocabulary.tolist()
    counts = dict(zip(words, np.bincount(tokens).tolist(), strict=True))
    excluded = {_BOUNDARY, *tokenize_text(" ".join(extra_stop_words))}
    stop_words = excluded | find_stop_words(
        {word: count for word, count in counts.items() if word != _BOUNDARY}
    )
    is_excluded, is_stop = (
        np.isin(tokens, np.flatnonzero([word in group for word in words])) for group in (excluded, stop_words)
    )
    is_number = np.array([word.isdigit() for word in words], bool)[tokens]

    phrases, text_indices, phrase_indices = list[Ints](), list[Ints](), list[Ints]()
    for length in range(1, MAX_WORDS + 1):
        starts = np.flatnonzero(~(is_stop | is_number)[: max(0, len(tokens) - length + 1)])
        for offset in range(1, length):
            starts = starts[~(is_stop if offset == length - 1 else is_excluded)[starts + offset]]
        members = tokens[starts[:, None] + np.arange(length)]
        codes = pd.factorize(members @ len(words) ** np.arange(length, dtype=np.int64), sort=True)[0]
        pairs, first = np.unique(codes * len(rows) + owners[starts], return_index=True)
        is_shared = np.bincount(pairs // len(rows))[pairs // len(rows)] >= MIN_TEXTS
        _, representatives, inverse = np.unique(pairs[is_shared] // len(rows), True, True)
        phrase_indices.append(inverse + sum(map(len, phrases)))
        text_indices.append(pairs[is_shared] % len(rows))
        shared_members = members[first[is_shared][representatives]]
        phrases.append(np.pad(shared_members, ((0, 0), (0, MAX_WORDS - length)), constant_values=-1))
    coordinates = np.concatenate(text_indices), np.concatenate(phrase_indices)
    occurrences = csr_array(
        (np.ones(len(coordinates[0]), np.float32), coordinates), (len(rows), sum(map(len, phrases)))
    )
    return PhraseIndex(rows, cleaned, words, np.vstack(phrases), occurrences)
