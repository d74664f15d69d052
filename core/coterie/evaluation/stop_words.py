"""The stop words of whichever languages some texts are written in."""

from collections.abc import Mapping
from functools import cache

from coterie.features.text import EXTRA_STOP_WORDS, tokenize_text

MIN_LANGUAGE_SHARE = 0.03
"""A language's list applies if it covers this share of the tokens that the better lists leave."""


@cache
def _load_lists() -> dict[str, frozenset[str]]:
    import stop_words
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    lists = {
        language: frozenset(tokenize_text(" ".join(stop_words.get_stop_words(language))))
        for language in stop_words.AVAILABLE_LANGUAGES
    }
    # The package's English list has over a thousand words, "home" and "research" among them.
    return lists | {"english": ENGLISH_STOP_WORDS | EXTRA_STOP_WORDS}


def find_stop_words(token_counts: Mapping[str, int]) -> set[str]:
    """Return the stop words among the tokens. Lists are taken in turn, since languages share short words."""
    remaining, total = dict(token_counts), sum(token_counts.values())
    while remaining:
        coverage = {
            language: sum(remaining.get(word, 0) for word in words)
            for language, words in _load_lists().items()
        }
        best = max(coverage, key=coverage.__getitem__)
        if coverage[best] <= MIN_LANGUAGE_SHARE * total:
            break
        remaining = {word: count for word, count in remaining.items() if word not in _load_lists()[best]}
    return token_counts.keys() - remaining.keys()
