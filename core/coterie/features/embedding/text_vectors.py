"""Texts as unit vectors: a model's embedding beside the main directions of their own words."""

import html
import re
from collections.abc import Iterator, Sequence
from typing import TypedDict

import numpy as np
import pandas as pd

from coterie.arrays import Floats, Ints
from coterie.engine.tasks import report_progress, suppress_progress
from coterie.features.embedding.model_store import NO_MODEL
from coterie.features.embedding.models import load_model
from coterie.features.matrix import Features
from coterie.features.text import MARKUP
from coterie.features.word_vectors import encode_texts, fit_word_vectors
from coterie.messages import InputError, Notice, format_count, format_list
from coterie.tables.table import Table

MAX_CHARACTERS = 3000
MAX_FITTED_TEXTS, BATCH_TEXTS = 12_000, 4000
WORD_DIMENSIONS, DIMENSIONS = 100, 96
WORD_ONLY_DIMENSIONS = 40
"""Without a model, more would give each frequent word a direction, and so a topic, of its own."""
WORD_WEIGHT = 0.5
"""The words' length beside the model's. They carry the names, jargon and languages that it does not know."""
MIN_TEXTS = 4
DECIMALS = 5

# Exports often lose the ampersand of an entity.
_BROKEN_ENTITY = re.compile(r"(?<!&)(?:#\d{2,5}|\b(?:quot|amp|lt|gt|nbsp));")


class TextVectorState(TypedDict):
    columns: list[str]
    model: str
    frequencies: Floats
    """The share of the texts that hold each of the model's tokens."""
    words: list[str]
    rarity: Floats
    word_directions: Floats
    centre: Floats
    directions: Floats


def read_texts(table: Table, columns: Sequence[str]) -> pd.Series:
    """Return each row's text, with those of several columns joined. A row without one has ""."""
    table.require_columns(columns)
    parts = [table.frame[name].astype("str").fillna("").str.slice(0, MAX_CHARACTERS) for name in columns]
    texts = parts[0] if len(parts) == 1 else parts[0].str.cat(parts[1:], "\n")
    return texts.str.strip()


def clean_text(text: str) -> str:
    """Return `text` without links, tags and entities."""
    if ";" in text:
        text = html.unescape(html.unescape(_BROKEN_ENTITY.sub(r"&\g<0>", text)))
    return MARKUP.sub(" ", text).replace("\\", " ")


def prepare_texts(table: Table, columns: list[str], model: str) -> Features:
    """Fit the vectors of the texts in `columns`, and return them. `model` is a pin, or NO_MODEL."""
    codes, distinct = pd.factorize(read_texts(table, columns), sort=True)
    texts = [clean_text(text) for text in distinct.tolist()]
    usable = np.flatnonzero([any(map(str.isalpha, text)) for text in texts])
    if len(usable) < MIN_TEXTS:
        raise InputError(
            f"Topics take at least {MIN_TEXTS} different texts, and {format_list(columns)} has "
            f"{len(usable)}.",
            "too-few-rows",
        )
    sampled = np.sort(np.random.default_rng(0).permutation(usable)[:MAX_FITTED_TEXTS])
    state, sampled_vectors = _fit_state(columns, model, [texts[index] for index in sampled])
    vectors = np.zeros((len(texts), len(state["directions"])))
    vectors[sampled] = sampled_vectors
    others = np.setdiff1d(usable, sampled)
    vectors[others] = embed_texts(state, [texts[index] for index in others])
    rows = np.flatnonzero(vectors.any(axis=1)[codes])
    notices = [_describe_model(state)]
    if unused_count := len(codes) - len(rows):
        notices.append(
            Notice(f"Left out {format_count(unused_count, 'row')} with no word to go by.", "incomplete-rows")
        )
    width = vectors.shape[1]
    names, sources = (
        tuple(f"meaning {index + 1}" for index in range(width)),
        tuple(np.resize(columns, width).tolist()),
    )
    return Features(
        vectors[codes[rows]],
        rows,
        names,
        sources,
        np.zeros(width, bool),
        "cosine",
        dict(state),
        tuple(notices),
    )


def transform_texts(state: TextVectorState, table: Table) -> tuple[Floats, Ints]:
    """Return the vectors of another table's texts, and the positions of the rows that have one."""
    codes, distinct = pd.factorize(read_texts(table, state["columns"]))
    texts = [clean_text(text) for text in distinct.tolist()]
    vectors = embed_texts(state, texts) * np.array([any(map(str.isalpha, text)) for text in texts])[:, None]
    rows = np.flatnonzero(vectors.any(axis=1)[codes])
    return vectors[codes[rows]], rows


def embed_texts(state: TextVectorState, texts: Sequence[str]) -> Floats:
    """Return a unit vector for each cleaned text, or zeros if nothing in it is known."""
    vectors = np.zeros((len(texts), len(state["directions"])))
    for start in range(0, len(texts), BATCH_TEXTS):
        report_progress(start / len(texts))
        batch = texts[start : start + BATCH_TEXTS]
        words = encode_texts(batch, state["words"], state["rarity"], state["word_directions"])
        vectors[start : start + BATCH_TEXTS] = _project_vectors(state, *_embed_meanings(state, batch), words)
    return vectors


def _fit_state(columns: list[str], model: str, texts: list[str]) -> tuple[TextVectorState, Floats]:
    from sklearn.utils.extmath import svd_flip

    with suppress_progress():
        fitted = fit_word_vectors(texts, WORD_DIMENSIONS)
    if fitted is None:
        raise InputError(f"{format_list(columns)} has too few words for topics.", "nothing-varies")
    vocabulary, rarity, word_directions, words = fitted
    empty = np.zeros(0, np.float32)
    frequencies = empty if model == NO_MODEL else load_model(model).count_frequencies(texts)
    state = TextVectorState(
        columns=columns,
        model=model,
        frequencies=frequencies,
        words=vocabulary,
        rarity=rarity,
        word_directions=word_directions.astype(np.float32),
        centre=empty,
        directions=empty,
    )
    blocks = [np.vstack(parts) for parts in zip(*_iterate_meanings(state, texts), strict=True)] + [words]
    state["centre"] = np.concatenate([block.mean(axis=0) for block in blocks])
    combined = _combine_blocks(state, blocks)
    eigenvalues, eigenvectors = np.linalg.eigh(combined.T @ combined)
    count = min(DIMENSIONS if model != NO_MODEL else WORD_ONLY_DIMENSIONS, len(texts) - 1, len(eigenvalues))
    state["directions"] = svd_flip(None, eigenvectors[:, : -count - 1 : -1].T.copy(), False)[1]
    return state, _project_vectors(state, *blocks)


def _iterate_meanings(state: TextVectorState, texts: Sequence[str]) -> Iterator[list[Floats]]:
    for start in range(0, len(texts), BATCH_TEXTS // 8):
        report_progress(start / len(texts))
        yield _embed_meanings(state, texts[start : start + BATCH_TEXTS // 8])


def _embed_meanings(state: TextVectorState, texts: Sequence[str]) -> list[Floats]:
    """Return the model's unit vectors as one block, or no block without a model."""
    if state["model"] == NO_MODEL:
        return []
    return [_normalize_rows(load_model(state["model"]).embed_texts(texts, state["frequencies"]))]


def _combine_blocks(state: TextVectorState, blocks: Sequence[Floats]) -> Floats:
    """Return the blocks side by side, each centred and scaled.

    A text that a block does not know has zeros.
    """
    centres = np.split(state["centre"], np.cumsum([block.shape[1] for block in blocks[:-1]], dtype=int))
    scaled = [
        _normalize_rows(block - centre) * block.any(axis=1, keepdims=True)
        for block, centre in zip(blocks, centres, strict=True)
    ]
    return np.hstack([*scaled[:-1], WORD_WEIGHT * scaled[-1]])


def _project_vectors(state: TextVectorState, *blocks: Floats) -> Floats:
    vectors = _normalize_rows(_combine_blocks(state, blocks) @ state["directions"].T)
    # Texts of the same words must be equal, however many threads the product was summed on.
    return vectors.round(DECIMALS) + 0.0


def _normalize_rows(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def _describe_model(state: TextVectorState) -> Notice:
    words = format_count(len(state["words"]), "word")
    if state["model"] == NO_MODEL:
        return Notice(
            f"Texts were compared by the {words} that they share, with no language model.", "text-model"
        )
    name, _, revision = state["model"].rpartition("@")
    return Notice(
        f"Texts were compared by the model {name} ({revision[:8]}), and by their own {words}.", "text-model"
    )
