"""Baskets as a sparse basket-by-item matrix, indexed both by basket and by item."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
from scipy import sparse

from coterie.arrays import Bools, Ints
from coterie.messages import InputError, Notice, format_list


@dataclass(frozen=True, eq=False)
class Entries:
    """(basket, item) pairs as read: unordered, and possibly duplicated."""

    basket_count: int
    """Includes empty baskets."""
    basket_indices: Ints
    codes: Ints
    """Indices into `labels`."""
    labels: Sequence[Any]
    link: Ints
    """For each row of the table, its basket or -1."""
    ids: Sequence[str] | None = None
    times: Ints | None = None
    """By basket, an integer that sorts in date order."""
    liked: Bools | None = None
    """By entry: False where its rating is too low to recommend from."""
    noun: str = "basket"
    """The word for one basket in messages: "row" if items are the values of an ordinary table."""
    notices: tuple[Notice, ...] = ()

    def select_entries(self, mask: Bools) -> Entries:
        liked = None if self.liked is None else self.liked[mask]
        return replace(self, basket_indices=self.basket_indices[mask], codes=self.codes[mask], liked=liked)


@dataclass(frozen=True, eq=False)
class Baskets:
    """Items are indexed by descending frequency, and each basket's items are sorted by index."""

    basket_starts: Ints
    items: Ints
    item_starts: Ints
    basket_indices: Ints
    labels: tuple[Any, ...]
    """Each item as the user gave it."""
    link: Ints
    ids: Sequence[str] | None
    times: Ints | None
    liked: Bools | None
    noun: str
    notices: tuple[Notice, ...]

    def __len__(self) -> int:
        return len(self.basket_starts) - 1

    @property
    def nbytes(self) -> int:
        """An estimate for the cache, which would otherwise measure every label and id."""
        string_count = len(self.labels) + len(self.ids or ())
        return 2 * (self.items.nbytes + self.basket_starts.nbytes) + self.link.nbytes + 100 * string_count

    @cached_property
    def counts(self) -> Ints:
        return np.diff(self.item_starts).astype(np.int64)

    @cached_property
    def names(self) -> list[str]:
        return list(map(str, self.labels))

    @cached_property
    def index_by_name(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    def get_item_index(self, label: Any) -> int:
        return find_item_index(str(label), self.index_by_name)

    def get_basket_id(self, basket: int) -> str:
        """Return the basket's id, or its 1-based position if there are no ids."""
        return str(basket + 1) if self.ids is None else self.ids[basket]

    def get_items(self, basket: int) -> Ints:
        return self.items[self.basket_starts[basket] : self.basket_starts[basket + 1]]

    def find_baskets(self, items: Sequence[int]) -> Ints:
        """Return the baskets that contain all of `items`."""
        postings = [
            self.basket_indices[self.item_starts[item] : self.item_starts[item + 1]] for item in items
        ]
        return reduce(lambda first, second: np.intersect1d(first, second, assume_unique=True), postings)

    def to_matrix(self) -> sparse.csr_array:
        ones = np.ones(len(self.items), np.float32)
        return sparse.csr_array((ones, self.items, self.basket_starts), (len(self), len(self.labels)))

    def count_cooccurrences(self, item: int) -> Ints:
        """Return, for each item, the number of baskets that contain both it and `item`."""
        return np.bincount(self.to_matrix()[self.find_baskets([item])].indices, minlength=len(self.labels))

    def to_entries(self) -> Entries:
        basket_indices = np.repeat(np.arange(len(self)), np.diff(self.basket_starts))
        metadata = (self.link, self.ids, self.times, self.liked, self.noun, self.notices)
        return Entries(len(self), basket_indices, self.items, self.labels, *metadata)


def find_item_index(name: str, index_by_name: dict[str, int]) -> int:
    """Return the index of the item `name`. Case is ignored if the match is then unique."""
    if name in index_by_name:
        return index_by_name[name]
    query = name.strip().casefold()
    partial_matches = [known for known in index_by_name if query in known.casefold()]
    if len(matches := [known for known in partial_matches if known.casefold() == query]) == 1:
        return index_by_name[matches[0]]
    hint = (
        f"Did you mean {format_list(map(repr, partial_matches))}?"
        if partial_matches
        else f"There are {format_list(map(repr, index_by_name))}."
    )
    raise InputError(f"There is no item {name!r}. {hint}", "unknown-item")


def build_baskets(entries: Entries) -> Baskets:
    if not len(entries.codes):
        raise InputError(" ".join(["No basket holds any item.", *entries.notices]), "no-items")
    cell_values = np.ones(len(entries.codes), bool) if entries.liked is None else entries.liked
    coordinates = (entries.basket_indices.astype(np.int32), entries.codes.astype(np.int32))
    by_item = sparse.coo_array(
        (cell_values, coordinates), (entries.basket_count, len(entries.labels))
    ).tocsc()
    counts = np.diff(by_item.indptr)
    # Ties are broken by name, so that the result does not depend on the row order.
    names = list(map(str, entries.labels))
    by_name = np.array(sorted(range(len(names)), key=names.__getitem__))
    order = by_name[np.argsort(-counts[by_name], kind="stable")][: np.count_nonzero(counts)]
    by_item = by_item[:, order]
    by_basket = by_item.tocsr()
    return Baskets(
        basket_starts=by_basket.indptr.astype(np.int32, copy=False),
        items=by_basket.indices.astype(np.int32, copy=False),
        item_starts=by_item.indptr.astype(np.int32, copy=False),
        basket_indices=by_item.indices.astype(np.int32, copy=False),
        labels=tuple(entries.labels[code] for code in order.tolist()),
        link=entries.link,
        ids=entries.ids,
        times=entries.times,
        liked=None if entries.liked is None else by_basket.data,
        noun=entries.noun,
        notices=entries.notices,
    )
