"""From items to factors, and from factors to scales with their reliability and scores."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from coterie.arrays import Floats, Ints, State
from coterie.messages import InputError, format_count
from coterie.methods.factors.correlations import (
    compute_kmo,
    compute_pairwise_moments,
    compute_polychoric,
    compute_sphericity,
    make_positive_definite,
    simulate_eigenvalues,
)
from coterie.methods.factors.extraction import (
    compute_variances,
    extract_loadings,
    fit_factors,
    rotate_varimax,
)
from coterie.tables.table import Table

MIN_ITEMS, MAX_ITEMS, MAX_POLYCHORIC_LEVELS = 3, 500, 11
MIN_LOADING = 0.3
"""An item whose largest loading is smaller belongs to no scale."""
MIN_SCALE_ITEMS = 2
"""Of the factors that parallel analysis suggests, the last is dropped while any has fewer items."""
RIDGE = 1e-6


@dataclass(frozen=True)
class Items:
    names: list[str]
    values: Floats
    """By row and item, with NaN for a gap."""
    spans: list[tuple[int, int] | None]
    """The range of each rating item's codes."""


def read_items(table: Table, rows: Ints, columns: Sequence[str]) -> Items:
    """Return those of `columns` that vary in `rows`."""
    values = table.frame[list(columns)].to_numpy(float)[rows]
    is_varying = np.fmax.reduce(values, axis=0, initial=-np.inf) > np.fmin.reduce(
        values, axis=0, initial=np.inf
    )
    names = [name for name, is_kept in zip(columns, is_varying, strict=True) if is_kept]
    if not MIN_ITEMS <= len(names) <= MAX_ITEMS or len(rows) <= MIN_ITEMS:
        raise InputError(
            f"Factor analysis takes {MIN_ITEMS} to {MAX_ITEMS} columns of numbers that vary, and more than "
            f"{MIN_ITEMS} rows. {table.name} has {format_count(len(names), 'such column')} and "
            f"{format_count(len(rows), 'row')}.",
            "no-usable-column",
        )
    return Items(names, values[:, is_varying], [table.rating_items.get(name) for name in names])


def correlate_items(items: Items, kind: str, seed: int) -> State:
    """Return all that does not depend on the number of factors."""
    means, spreads = np.nanmean(items.values, axis=0), np.nanstd(items.values, axis=0, ddof=1)
    covariances, pearson = compute_pairwise_moments((items.values - means) / spreads)
    if kind == "polychoric":
        for name, column in zip(items.names, items.values.T, strict=True):
            if len(np.unique(column)) - np.isnan(column).any() > MAX_POLYCHORIC_LEVELS:
                raise InputError(
                    f"Polychoric correlations take ratings of up to {MAX_POLYCHORIC_LEVELS} points, and "
                    f"{name} "
                    "has more.",
                    "bad-setting",
                )
    pearson = make_positive_definite(pearson)
    chosen = make_positive_definite(compute_polychoric(items.values)) if kind == "polychoric" else pearson
    # With gaps, a correlation rests on fewer rows than the table has.
    is_present = (~np.isnan(items.values)).astype(np.float32)
    row_count = max(MIN_ITEMS, int(np.median(is_present.T @ is_present)))
    return {
        "means": means,
        "spreads": spreads,
        "covariances": covariances,
        "pearson": pearson,
        "correlations": chosen,
        "eigenvalues": np.linalg.eigvalsh(pearson)[::-1],
        "chance_eigenvalues": simulate_eigenvalues(row_count, len(means), seed),
        "kmo": compute_kmo(chosen),
        "sphericity": list(compute_sphericity(pearson, row_count)),
    }


def fit_scales(items: Items, moments: State, count: int | None, rotation: str) -> State:
    """Return `moments` with the factors and scales. Without a `count`, parallel analysis gives it."""
    suggested = int(np.cumprod(moments["eigenvalues"] > moments["chance_eigenvalues"]).sum())
    if (count or 1) >= len(items.names):
        raise InputError(
            f"{format_count(len(items.names), 'item')} give at most {len(items.names) - 1:,} factors, not "
            f"{count:,}.",
            "too-many-dimensions",
        )
    correlations, is_automatic = moments["correlations"], count is None
    for count in [count] if count else range(max(1, suggested), 0, -1):  # noqa: B020
        loadings, between = fit_factors(correlations, count, rotation)
        if (
            _count_members(loadings if rotation != "none" else rotate_varimax(loadings)).min()
            >= MIN_SCALE_ITEMS
        ):
            break
    is_count_reduced, count = is_automatic and loadings.shape[1] < suggested, loadings.shape[1]
    main = np.abs(loadings).argmax(axis=1)
    main_loadings = loadings[np.arange(len(main)), main]
    scales = np.where(np.abs(main_loadings) >= MIN_LOADING, main, -1)
    # An item's keyed value is offset + slope * value.
    slopes, offsets = np.where(main_loadings < 0, -1.0, 1.0), np.zeros(len(main))
    for scale in range(count):
        spans = {items.spans[index] for index in np.flatnonzero(scales == scale)}
        if len(spans) == 1 and (span := spans.pop()):
            offsets[(scales == scale) & (slopes < 0)] = sum(span)
        else:
            slopes[scales == scale] /= moments["spreads"][scales == scale]
            offsets[scales == scale] = -(slopes * moments["means"])[scales == scale]
    state = moments | {
        "items": items.names,
        "suggested": suggested,
        "is_count_reduced": is_count_reduced,
        "loadings": loadings,
        "between": between,
        "variances": compute_variances(loadings, between),
        "communalities": np.diag(loadings @ between @ loadings.T),
        "scales": scales,
        "slopes": slopes,
        "offsets": offsets,
        "weights": np.linalg.solve(correlations + RIDGE * np.eye(len(main)), loadings @ between),
    }
    reliability = [_compute_reliability(state, np.flatnonzero(scales == scale)) for scale in range(count)]
    return state | {
        "reliability": np.array(reliability),
        "coordinates": compute_factor_scores(state, items.values),
    }


def _count_members(loadings: Floats) -> Ints:
    magnitudes = np.abs(loadings)
    return np.bincount(
        magnitudes.argmax(axis=1)[magnitudes.max(axis=1) >= MIN_LOADING], minlength=loadings.shape[1]
    )


def _compute_reliability(state: State, members: Ints) -> tuple[float, float]:
    """Return Cronbach's alpha and, from a single factor of three or more items, McDonald's omega."""
    if (count := len(members)) < 2:
        return np.nan, np.nan
    pairs, factors = np.ix_(members, members), (state["slopes"] * state["spreads"])[members]
    covariances = state["covariances"][pairs] * np.outer(factors, factors)
    alpha = count / (count - 1) * (1 - np.trace(covariances) / covariances.sum())
    if count < MIN_ITEMS:
        return alpha, np.nan
    loadings = extract_loadings(state["pearson"][pairs] * np.sign(np.outer(factors, factors)), 1)
    common = loadings.sum() ** 2
    return alpha, common / (common + (1 - loadings**2).clip(0).sum())


def compute_factor_scores(model: State, values: Floats) -> Floats:
    """Return Thurstone's regression scores. A gap counts as the item's mean."""
    return np.nan_to_num((values - model["means"]) / model["spreads"]) @ model["weights"]


def read_scale_scores(model: State, table: Table) -> dict[str, Floats]:
    """Return, by the name of each scale, each row's mean of the keyed items that it has."""
    values = table.frame[model["items"]].to_numpy(float)
    membership = model["scales"][:, None] == np.arange(model["weights"].shape[1])
    totals = np.nan_to_num(model["offsets"] + model["slopes"] * values) @ membership
    counts = ~np.isnan(values) @ membership.astype(float)
    means = np.divide(totals, counts, out=np.full(totals.shape, np.nan), where=counts > 0)
    return {name: means[:, scale] for scale, name in enumerate(model["names"]) if membership[:, scale].any()}


def name_scales(fit: State, chosen: Mapping[str, str]) -> list[str]:
    """Return each factor's name: that `chosen` for its default name or for one of its items, else the
    default.

    The default is the prefix that its items share, or else its leading item.
    """
    names: list[str] = []
    for scale, loadings in enumerate(np.abs(fit["loadings"].T)):
        members = [fit["items"][index] for index in np.argsort(-loadings) if fit["scales"][index] == scale]
        prefix = os.path.commonprefix(members)  # noqa: RUF071 (these are no paths)
        prefix = prefix.rstrip("0123456789 _.-:[(")
        others = set(fit["items"]) - set(members)
        is_own = sum(name.startswith(prefix) for name in others) < len(members) / 2
        default = f"{prefix if prefix and is_own else members[0]} scale" if members else f"Factor {scale + 1}"
        name = next((chosen[key] for key in (default, *members) if chosen.get(key)), default)
        names.append(name if name not in (*names, *fit["items"]) else f"{name} ({scale + 1})")
    return names
