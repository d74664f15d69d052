"""Pinning the automatic choices of stored edits that have no pin, from what is recorded of their clusters.

Format 1 has none. Its choice was one of a few named methods on the rows in the file's order, so it is found
again by trying those.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from coterie.api.clusters.automatic import PINNED
from coterie.api.clusters.plan import plan_clusters
from coterie.api.plans.features import get_features_step, get_unreduced_step, plan_points
from coterie.api.registry import get_schema, split_edits
from coterie.engine.recipe import Step
from coterie.engine.runner import Runner
from coterie.evaluation.model_selection.auto import MAIN, Auto
from coterie.evaluation.model_selection.search_space import (
    DEFAULT_MAX_K,
    MIN_CLUSTER_SHARES,
    MIXTURE_MAX_K,
    TREE_MAX_K,
)
from coterie.messages import InputError

ALL_KS = range(2, TREE_MAX_K + 1)


def lacks_pin(step: Step) -> bool:
    """Return whether `step` is an automatic fit or split that format 1 may have stored."""
    return (
        step.kind in ("cluster", "split")
        and step.settings["method"] == Auto.id
        and PINNED not in step.settings
        and get_unreduced_step(get_features_step(step)).settings.get("fit_order") == "file"
    )


def find_pinned_step(runner: Runner, step: Step, ks: Iterable[int], accepts: Callable[[Step], bool]) -> Step:
    """Return `step` pinned to the first named method that `accepts` takes, or else unchanged."""
    if step.kind == "split":
        row_count = int(
            runner.get(plan_clusters(runner, step.primary_input).partition).sizes[step.settings["cluster"]]
        )
    else:
        row_count = runner.get(plan_points(step.primary_input)).rows
    metric = runner.get(plan_points(get_features_step(step))).metric
    kept = {name: step.settings[name] for name in ("cluster", "seed") if name in step.settings}
    for settings in _iterate_named_settings(
        [step.settings["k"]] if step.settings.get("k") else [*ks], row_count, metric
    ):
        named_step = replace(step, settings=settings | kept)
        try:
            if accepts(named_step):
                pins = {MAIN: plan_clusters(runner, named_step).fit.named_settings}
                return named_step if step.kind == "split" else step.with_settings(**{PINNED: pins})
        except InputError:
            # The method does not take this metric or this k, or a later edit names a cluster that it lacks.
            continue
    return step


def list_recorded_sizes(records: Iterable[Any]) -> list[list[int]]:
    """Return the cluster sizes of each edited fit, from the untrusted `made_on` entries of recipes."""
    entries = [record.get("cluster sizes") for record in records if isinstance(record, dict)]
    return [
        sizes for entry in entries if isinstance(entry, list) for sizes in entry if isinstance(sizes, list)
    ]


def pin_by_sizes(runner: Runner, step: Step, recorded_sizes: list[list[int]]) -> Step:
    """Pin each edited automatic fit in `step` to a method that gives one of the lists in `recorded_sizes`."""
    step = step.map_inputs(lambda input_step: pin_by_sizes(runner, input_step, recorded_sizes))
    if not get_schema(step.kind).is_edit or (fit_step := step.primary_input).kind != "cluster":
        return step
    if not lacks_pin(fit_step):
        return step
    ks = {len(sizes) for sizes in recorded_sizes}
    return step.with_input(
        find_pinned_step(
            runner, fit_step, sorted(ks), lambda named: _list_sizes(runner, named) in recorded_sizes
        )
    )


def pin_last_split(runner: Runner, step: Step, final_sizes: Sequence[int]) -> Step:
    """Pin the last automatic split in `step` so that the clusters end up with `final_sizes`."""
    chain = [split_edits(step)[0], *split_edits(step)[1]]
    index = max((index for index, edit in enumerate(chain) if index and lacks_pin(edit)), default=0)
    if not index:
        return step

    def append_edits(split: Step) -> Step:
        for edit in chain[index + 1 :]:
            split = edit.with_input(split)
        return split

    def has_final_sizes(split: Step) -> bool:
        return _list_sizes(runner, append_edits(split)) == list(final_sizes)

    return append_edits(find_pinned_step(runner, chain[index], ALL_KS, has_final_sizes))


def _list_sizes(runner: Runner, step: Step) -> list[int]:
    return runner.get(plan_clusters(runner, step).partition).sizes.tolist()


def _iterate_named_settings(ks: Sequence[int], row_count: int, metric: str) -> Iterator[dict[str, Any]]:
    is_manhattan = metric == "manhattan"
    sweeps: list[tuple[dict[str, Any], int]] = [
        ({"method": "kmedians" if is_manhattan else "kmeans"}, DEFAULT_MAX_K),
        *(
            ({"method": "gmm", "covariance": name, "max_k": MIXTURE_MAX_K}, MIXTURE_MAX_K)
            for name in ("full", "tied")
        ),
        ({"method": "hierarchical", "linkage": "average" if is_manhattan else "ward"}, TREE_MAX_K),
        ({"method": "spectral"}, DEFAULT_MAX_K),
        *(({"method": "genie", "gini": gini}, TREE_MAX_K) for gini in (0.1, 0.3, 0.5)),
        ({"method": "spectral", "max_k": TREE_MAX_K}, TREE_MAX_K),
    ]
    for settings, max_k in sweeps:
        yield from (settings | {"k": k} for k in ks if k <= max_k or len(ks) == 1)
    for share in MIN_CLUSTER_SHARES:
        yield {"method": "hdbscan", "min_cluster_size": max(3, int(share * row_count))}
