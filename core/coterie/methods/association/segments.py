"""Combining baskets with clusters: selecting one cluster's baskets, or adding the cluster as an item."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from coterie.arrays import Ints
from coterie.messages import InputError, Notice, format_count
from coterie.methods.association.baskets import Baskets, build_baskets


@dataclass(frozen=True, eq=False)
class Segments:
    labels: Ints
    """By table row; -1 for none."""
    names: Sequence[str]
    values: Sequence[str]
    """Each cluster's alternative identifier: its number, or its value in the column."""

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(self.labels.astype(np.int64).tobytes() + repr(self.names).encode()).hexdigest()

    def assign_baskets(self, baskets: Baskets) -> Ints:
        """Return each basket's cluster, by majority vote of its lines."""
        lines = pd.DataFrame({"basket": baskets.link, "label": self.labels})
        votes = lines[(lines >= 0).all(axis=1)].groupby(["basket", "label"]).size().reset_index(name="lines")
        majority = votes.sort_values("lines", ascending=False, kind="stable").drop_duplicates("basket")
        labels = np.full(len(baskets), -1)
        labels[majority["basket"]] = majority["label"]
        return labels

    def build_item_names(self, baskets: Baskets) -> list[str]:
        """Return each cluster's name as an item, distinct from the real items and from the other clusters."""
        used_names, names = set(baskets.names), []
        for name in self.names:
            while name in used_names:
                name += " (cluster)"
            used_names.add(name)
            names.append(name)
        return names


def select_cluster_baskets(baskets: Baskets, segments: Segments, cluster: int) -> Baskets:
    is_member, name = segments.assign_baskets(baskets) == cluster, segments.names[cluster]
    if not is_member.any():
        raise InputError(f"{name} has no {baskets.noun}s.", "no-items")
    indices, renumbered = (
        np.flatnonzero(is_member),
        np.append(np.where(is_member, np.cumsum(is_member) - 1, -1), -1),
    )
    entries = baskets.to_entries()
    entries = entries.select_entries(is_member[entries.basket_indices])
    notice = Notice(f"Only the {format_count(len(indices), baskets.noun)} of {name} count.", "one-cluster")
    return build_baskets(
        replace(
            entries,
            basket_count=len(indices),
            basket_indices=renumbered[entries.basket_indices],
            link=renumbered[baskets.link],
            ids=[baskets.get_basket_id(basket) for basket in indices.tolist()],
            times=None if baskets.times is None else baskets.times[indices],
            notices=(*baskets.notices, notice),
        )
    )


def add_cluster_items(baskets: Baskets, segments: Segments) -> Baskets:
    labels, entries = segments.assign_baskets(baskets), baskets.to_entries()
    members = np.flatnonzero(labels >= 0)
    return build_baskets(
        replace(
            entries,
            basket_indices=np.concatenate([entries.basket_indices, members]),
            codes=np.concatenate([entries.codes, len(entries.labels) + labels[members]]),
            labels=[*entries.labels, *segments.build_item_names(baskets)],
        )
    )
