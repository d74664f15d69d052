"""Tokenising free text, and counting its words."""

import html
import re
import sys
import unicodedata
from collections import Counter
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from coterie.arrays import Floats

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

MAX_VOCABULARY_SIZE = 20_000
UNSPACED_SCRIPTS = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
"""Thai, Lao, Burmese, Khmer, Japanese and Chinese put no space between words."""
MARKUP = re.compile(r"https?://\S+|</?[a-zA-Z]{1,10}\s?/?>")
EXTRA_STOP_WORDS = frozenset(
    (
        "aren",
        "couldn",
        "did",
        "didn",
        "does",
        "doesn",
        "don",
        "hasn",
        "haven",
        "isn",
        "just",
        "ll",
        "ve",
        "wasn",
        "wouldn",
    )
)
"""The fragments of English contractions, and their verbs, which scikit-learn's stop words lack."""


@cache
def _compile_word_pattern() -> re.Pattern[str]:
    # \w leaves out combining marks, and would cut Hindi or Tamil words at every vowel.
    marks = "".join(chr(code) for code in range(0x300, 0x2000) if unicodedata.category(chr(code))[0] == "M")
    letter = rf"(?:[^\W_{UNSPACED_SCRIPTS}]|(?![{UNSPACED_SCRIPTS}])[{marks}])"
    return re.compile(rf"(?=([{UNSPACED_SCRIPTS}]{{2}}))|({letter}{{2,}})")


def tokenize_text(text: str) -> list[str]:
    """Return the words of two letters or more; in scripts without spaces, every character bigram."""
    # Text from the web comes with links, tags and entities, whose letters are not its words.
    text = MARKUP.sub(" ", html.unescape(text))
    matches = _compile_word_pattern().findall(unicodedata.normalize("NFKC", text).casefold())
    return [sys.intern(pair or word) for pair, word in matches]


def build_vocabulary(documents: list[list[str]]) -> tuple[list[str], Floats]:
    """Return the words that texts share, most frequent first, and their inverse document frequencies."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    stop_words = ENGLISH_STOP_WORDS | EXTRA_STOP_WORDS
    counts = Counter(word for document in documents for word in set(document) - stop_words)
    shared = [word for word, count in counts.items() if count > 1]
    vocabulary = sorted(shared if len(shared) > 1 else counts, key=lambda word: (-counts[word], word))
    vocabulary = vocabulary[:MAX_VOCABULARY_SIZE]
    return vocabulary, 1 + np.log(
        (1 + len(documents)) / (1 + np.array([counts[word] for word in vocabulary]))
    )


def count_words(documents: list[list[str]], vocabulary: list[str]) -> csr_matrix:
    from scipy.sparse import csr_matrix
    from sklearn.feature_extraction.text import CountVectorizer

    if not vocabulary:
        return csr_matrix((len(documents), 0))
    return CountVectorizer(analyzer=list, vocabulary=vocabulary, dtype=np.float64).transform(documents)
