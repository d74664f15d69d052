"""The labels that the user gave, by round."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from coterie.arrays import Bools, Ints
from coterie.io.values.words import is_missing_word
from coterie.messages import InputError
from coterie.tables.reshaping.base import format_level
from coterie.tables.roles import suggest_label
from coterie.tables.table import Table

MAX_CLASSES = 200

Round = dict[str, str | None]
"""Labels by row position, as JSON holds them. None marks a row that was asked about and skipped."""


@dataclass(frozen=True)
class Answers:
    """The arrays have one entry per table row."""

    classes: tuple[str, ...]
    codes: Ints
    """The index in `classes` of the given label, or -1."""
    rounds: Ints
    """The round in which the row was first asked about: 0 for an initial label, -1 if never."""

    @property
    def given(self) -> Bools:
        return self.codes >= 0


def normalise_label(label: Any) -> str | None:
    """Return `label` as stripped text, or None if it is missing or empty."""
    return None if label is None or pd.isna(label) else format_level(label).strip() or None


def parse_round(labels: Any) -> Round:
    """Validate a mapping or a Series of labels by row position, and return it as a round."""
    if not isinstance(labels, Mapping | pd.Series):
        raise InputError(
            "Give labels by row position, as in {0: 'cat', 7: 'dog'}, "
            f"not as type {type(labels).__name__}.",
            "bad-setting",
        )
    checked = {}
    for row, label in labels.items():
        if isinstance(row, bool) or not isinstance(row, Integral | str) or not str(row).isdecimal():
            raise InputError(f"A labelled row is named by its position, from 0, not {row!r}.", "bad-setting")
        if not pd.api.types.is_scalar(label):
            raise InputError(f"Row {row} needs one label, not {label!r}.", "bad-setting")
        checked[str(int(row))] = normalise_label(label)
    return checked


def merge_answers(table: Table, column: str | None, given: Round, rounds: Sequence[Round]) -> Answers:
    """Merge the initial labels in `column` and `given` with `rounds`. A later label overrides an earlier."""
    row_count, code_by_label = len(table.frame), dict[str, int]()
    codes = np.full(row_count, -1)

    def encode_label(label: str | None) -> int:
        return -1 if label is None else code_by_label.setdefault(label, len(code_by_label))

    if column is not None:
        level_indices, levels = pd.factorize(_read_labels(table, column))
        codes = np.array([*(encode_label(normalise_label(level)) for level in levels.tolist()), -1])[
            level_indices
        ]
    first_rounds = np.where(codes >= 0, 0, -1)
    for round_index, labels in enumerate([given, *rounds]):
        for key, label in parse_round(labels).items():
            if (row := int(key)) >= row_count:
                raise InputError(
                    f"There is no row {row:,}: rows run from 0 to {row_count - 1:,}.", "bad-setting"
                )
            if label is not None:
                codes[row] = encode_label(label)
            if first_rounds[row] < 0 and (round_index or label is not None):
                first_rounds[row] = round_index
    used_codes = set(np.unique(codes).tolist())
    classes = sorted(
        (name for name, code in code_by_label.items() if code in used_codes), key=_get_natural_sort_key
    )
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"There are {len(classes):,} different labels, and Coterie spreads up to {MAX_CLASSES}. "
            "Labels name classes, not amounts or ids.",
            "too-many-classes",
        )
    renumbered = np.full(len(code_by_label) + 1, -1)
    renumbered[[code_by_label[name] for name in classes]] = np.arange(len(classes))
    return Answers(tuple(classes), renumbered[codes], first_rounds)


def find_label_columns(table: Table) -> tuple[list[str], str | None]:
    """Return the columns that could hold labels, and the one, if any, that looks partly labelled."""
    frame, allowed_roles = table.frame, ("category", "id", "ignored", "number")
    sample, missing_fractions = frame.iloc[:: len(frame) // 20_000 + 1], frame.isna().mean()
    names = [
        name
        for name, role in table.roles.items()
        if role in allowed_roles and missing_fractions[name] < 1 and sample[name].nunique() <= MAX_CLASSES
    ]
    names.sort(key=lambda name: (name != table.label, -missing_fractions[name]))
    known_labels = table.label, suggest_label(table)
    partly_labelled = (
        name
        for name in names
        if (
            missing_fractions[name] > 0
            if name in known_labels
            else missing_fractions[name] > 0.5 and table.roles[name] == "category"
        )
    )
    return names, next(partly_labelled, None)


def _read_labels(table: Table, column: str) -> pd.Series:
    """Return the labels in `column`, restoring words among numeric codes, which parse as missing."""
    table.require_columns([column])
    labels = table.frame[column].astype(object)
    unparsed = (
        table.get_cells(np.flatnonzero(labels.isna()), [column])[column].dropna().astype("str").str.strip()
    )
    words = unparsed[
        pd.to_numeric(unparsed, errors="coerce").isna() & ~unparsed.map(is_missing_word).astype(bool)
    ]
    labels[words.index] = words
    return labels


def _get_natural_sort_key(name: str) -> tuple[int, str]:
    return len(name) if name.isdecimal() else 0, name
