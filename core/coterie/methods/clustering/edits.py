"""Merging and splitting clusters. An edit's `numbers` map the old cluster numbers to the new."""

import numpy as np

from coterie.arrays import Bools, Floats, Ints, State
from coterie.kernels.landmarks import select_points
from coterie.kernels.points import Points, mask_missing
from coterie.messages import InputError
from coterie.methods.clustering.base import NOISE, Clusterer, Partition, build_partition, get_clusterers
from coterie.methods.clustering.spaces import project_values


def require_clusters(numbers: list[int], partition: Partition) -> None:
    for number in numbers:
        if not isinstance(number, int) or not 0 <= number < partition.count:
            raise InputError(
                f"There is no cluster {number!r}. They run from 0 to {partition.count - 1}.",
                "unknown-cluster",
            )


def merge_clusters(points: Points, partition: Partition, clusters: list[int]) -> Partition:
    """Return the partition with `clusters` merged. The result keeps the colour of its largest part."""
    targets = np.arange(partition.count)
    targets[clusters] = min(clusters)
    return regroup_clusters(points, partition, targets)


def regroup_clusters(points: Points, partition: Partition, targets: Ints) -> Partition:
    """Return the partition with each cluster merged into its entry of `targets`."""
    mapping = np.append(targets, NOISE)
    result = build_partition(mapping[partition.labels], points.counts, partition.colours)
    return Partition(result.labels, result.sizes, result.colours, result.numbers[mapping])


def select_members(points: Points, partition: Partition, cluster: int) -> Points:
    cluster_points = select_points(points, points.inverse[partition.labels[points.inverse] == cluster])
    if len(cluster_points) < 2:
        raise InputError(
            f"The rows of cluster {cluster} are all alike, so it has no parts.", "nothing-varies"
        )
    return cluster_points


def split_cluster(points: Points, partition: Partition, cluster: int, parts: Partition) -> Partition:
    """Return the partition with `cluster` replaced by `parts`.

    Part p takes the raw label `partition.count + p`. The largest part keeps the colour.
    """
    labels = partition.labels.copy()
    labels[labels == cluster] = _offset_labels(partition.count, parts.labels)
    unused = np.setdiff1d(np.arange(partition.count + parts.count), partition.colours)
    colours = np.concatenate([partition.colours, partition.colours[[cluster]], unused])
    return build_partition(labels, points.counts, colours[: partition.count + parts.count])


def prepare_values(method: Clusterer, model: State, values: Floats, missing: Bools | None = None) -> Floats:
    """Return new rows as `method`, whose model is `model`, takes them."""
    if method.takes_missing:
        return mask_missing(values, missing)
    return project_values(model.get("projection"), values)


def assign_clusters(model: State, values: Floats, missing: Bools | None = None) -> Ints:
    """Return cluster numbers for new rows: the method's prediction, mapped through `model["edits"]`."""
    method = get_clusterers()[model["method"]]
    labels = method.predict(model["state"], prepare_values(method, model, values, missing)).astype(np.intp)
    for edit in model["edits"]:
        if "parts" in edit and (inside := labels == edit["cluster"]).any():
            parts = assign_clusters(
                edit["parts"], values[inside], None if missing is None else missing[inside]
            )
            labels[inside] = _offset_labels(edit["count"], parts)
        if "finer" in edit:
            labels = edit["numbers"][labels, assign_clusters(edit["finer"], values, missing)]
        else:
            labels = edit["numbers"][labels]
    return labels


def _offset_labels(count: int, parts: Ints) -> Ints:
    return np.where(parts == NOISE, NOISE, parts + count)
