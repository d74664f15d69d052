"""Free text as features: TF-IDF weights of its words, reduced by a truncated SVD."""

from collections.abc import Mapping
from typing import Any, TypedDict, cast

import numpy as np
import pandas as pd

from coterie.arrays import Bools, Floats, Ints
from coterie.features.blocks.base import NO_VARIATION, ColumnEntry, FeatureBlock, FitContext
from coterie.features.options import Preparation
from coterie.features.word_vectors import encode_texts, fit_word_vectors
from coterie.messages import format_count
from coterie.tables.table import Table

TOPIC_COUNT = 50
MAX_FITTED_TEXTS = 50_000
"""The vocabulary and the topics are learned from at most this many distinct texts."""
KEYWORD_COUNT = 5

type TextsByColumn = dict[str, pd.Series]


class TextEntry(ColumnEntry):
    words: list[str]
    key: str
    """The state has the topics under this key, and inverse document frequencies under "<key> rarity"."""


class TextState(TypedDict):
    """Also has the arrays that each entry's `key` names."""

    texts: list[TextEntry]


class TextBlock(FeatureBlock[TextsByColumn, TextState]):
    state_key = "texts"
    position = 30

    def select_columns(self, table: Table, candidates: list[str], options: Preparation) -> list[str]:
        return [name for name in candidates if table.roles[name] == "text"]

    def get_columns(self, state: TextState) -> list[str]:
        return [entry["column"] for entry in state["texts"]]

    def read_columns(self, table: Table, names: list[str]) -> TextsByColumn:
        return {name: table.frame[name] for name in names}

    def find_missing(self, data: TextsByColumn) -> list[Bools]:
        return [column.astype("str").str.strip().fillna("").eq("").to_numpy() for column in data.values()]

    def take_rows(self, data: TextsByColumn, rows: Ints) -> TextsByColumn:
        return {name: column.iloc[rows] for name, column in data.items()}

    def find_uninformative(self, data: TextsByColumn) -> dict[str, str]:
        return {name: NO_VARIATION for name, column in data.items() if column.nunique() < 2}

    def fit(self, data: TextsByColumn, context: FitContext) -> TextState:
        entries: list[TextEntry] = []
        arrays: dict[str, Floats] = {}
        # Text is requested, and spreads thinly over many topics: it weighs as much as all the other columns.
        other_count = max(1, len(context.choices))
        for index, (name, column) in enumerate(data.items()):
            if (model := _fit_topics(column)) is None:
                context.rejected[name] = "Too few words."
                continue
            key, (vocabulary, idf, topics) = f"text {index}", model
            arrays |= {f"{key} rarity": idf, key: topics}
            height = context.typical_spread * other_count**0.5 * context.options.weights.get(name, 1.0)
            entries.append({"column": name, "key": key, "words": vocabulary, "height": height})
            reason = f"{format_count(len(vocabulary), 'word')}, reduced to {len(topics)} topics."
            context.choices[name] = ["words", reason]
        return cast("TextState", {"texts": entries, **arrays})

    def get_feature_names(self, state: TextState) -> dict[str, list[str]]:
        topic_counts = {entry["column"]: len(_get_arrays(state, entry)[1]) for entry in state["texts"]}
        return {
            name: [f"{name}: topic {i + 1}" for i in range(count)] for name, count in topic_counts.items()
        }

    def transform(self, state: TextState, data: TextsByColumn, out: Floats) -> None:
        for entry, features in zip(state["texts"], self.split_features(state, out), strict=True):
            vectors = _encode_texts(data[entry["column"]], entry["words"], *_get_arrays(state, entry))
            np.multiply(vectors, entry["height"], out=features)

    def inverse_transform(self, state: TextState, values: Floats) -> pd.DataFrame:
        """Return the strongest words of each vector."""
        columns = {}
        for entry, vectors in zip(state["texts"], self.split_features(state, values), strict=True):
            vocabulary, topics = entry["words"], _get_arrays(state, entry)[1]
            columns[entry["column"]] = [
                ", ".join(vocabulary[i] for i in np.argsort(-weights)[:KEYWORD_COUNT] if weights[i] > 0)
                for weights in (vector @ topics for vector in vectors)
            ]
        return pd.DataFrame(columns, pd.RangeIndex(len(values)))


def _get_arrays(state: Mapping[str, Any], entry: TextEntry) -> tuple[Floats, Floats]:
    """Return a column's inverse document frequencies and topics."""
    return state[f"{entry['key']} rarity"], state[entry["key"]]


def _fit_topics(column: pd.Series) -> tuple[list[str], Floats, Floats] | None:
    """Return the vocabulary, its inverse document frequencies and the topics; None if words are too few."""
    texts = column.dropna().astype(str).drop_duplicates().sort_values()
    fitted = fit_word_vectors(
        texts.sample(min(len(texts), MAX_FITTED_TEXTS), random_state=0).tolist(), TOPIC_COUNT
    )
    return fitted and fitted[:3]


def _encode_texts(column: pd.Series, vocabulary: list[str], idf: Floats, topics: Floats) -> Floats:
    """Return a unit vector for each text, and zeros for a missing one."""
    codes, texts = pd.factorize(column)
    vectors = np.zeros((len(texts) + 1, len(topics)))
    # A batch at a time, since lists of words take many times the memory of their texts.
    for start in range(0, len(texts), MAX_FITTED_TEXTS):
        batch = list(map(str, texts[start : start + MAX_FITTED_TEXTS].tolist()))
        vectors[start : start + len(batch)] = encode_texts(batch, vocabulary, idf, topics)
    return vectors[codes]
