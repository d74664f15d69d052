"""Merging the symptoms of one series into events, and choosing the symptom that describes each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import scipy

from coterie.arrays import Floats, Ints
from coterie.methods.events.departures import MAX_SPIKE_LENGTH
from coterie.methods.events.limits import CUT
from coterie.methods.events.robust import CLIP_DEVIATIONS
from coterie.methods.events.series import SeriesScores, Symptom

MIN_MERGE_GAP, MAX_MERGE_GAP, MERGE_FRACTION = 2, 48, 1 / 250
"""Symptoms merge across this fraction of the series, within these numbers of readings."""
MAX_CANDIDATES = 30
"""How many events below the suggested cut are kept for each series."""
MIN_SHAPE_READINGS = 8
FALLBACK_WEIGHT = 0.45
"""A vaguer symptom describes an event only if it accounts for over twice as much of it."""
LEVEL_KINDS = ("spike", "unusual level", "level shift")


@dataclass(frozen=True)
class Episode:
    """Symptoms that occur together."""

    main: Symptom
    indices: Ints
    span: tuple[float, float]
    columns: list[int]
    """Those that depart from their own baseline."""


def merge_symptoms(symptoms: list[Symptom], series: SeriesScores) -> list[Episode]:
    """Return the episodes above the suggested cut, then the strongest others that overlap none of them."""
    gap = int(np.clip(len(series.times) * MERGE_FRACTION, MIN_MERGE_GAP, MAX_MERGE_GAP))
    significant = [symptom for symptom in symptoms if symptom.significance > CUT]
    weak = [symptom for symptom in symptoms if series.scores[symptom.indices].max() <= CUT]
    candidates = sorted(
        _group_symptoms(weak, gap),
        key=lambda group: -max(series.scores[member.indices].max() for member in group),
    )
    return [
        _build_episode(group, series)
        for group in (*_group_symptoms(significant, gap), *candidates[:MAX_CANDIDATES])
    ]


def _group_symptoms(symptoms: list[Symptom], gap: int) -> Iterator[list[Symptom]]:
    """Yield groups of nearby symptoms. A lasting one takes in only those at its onset and at its end."""
    anchors = []
    for number, symptom in enumerate(symptoms):
        first, last = int(symptom.indices[0]), int(symptom.indices[-1])
        anchors += (
            [(first, first, number), (last, last, number)] if symptom.is_lasting else [(first, last, number)]
        )
    edges, reach, previous = [], -np.inf, 0
    for first, last, number in sorted(anchors):
        edges.append((previous if first - reach <= gap else number, number))
        reach, previous = max(reach, last), number
    sets = scipy.cluster.hierarchy.DisjointSet(range(len(symptoms)))
    for edge in edges:
        sets.merge(*edge)
    return ([symptoms[number] for number in sorted(subset)] for subset in sets.subsets())


def _build_episode(group: list[Symptom], series: SeriesScores) -> Episode:
    indices = np.arange(
        min(member.indices[0] for member in group), max(member.indices[-1] for member in group) + 1
    )
    span = min(member.span[0] for member in group), max(member.span[1] for member in group)
    own = [_reclassify_variance(member, series) for member in group if member.kind != "relation"]
    relation = max(
        (member for member in group if member.kind == "relation"),
        key=lambda member: (len(member.indices), member.significance),
        default=None,
    )
    if relation and len(relation.indices) > 2 * max((len(member.indices) for member in own), default=0):
        main = relation
    else:
        main = _widen_symptom(max(own, key=lambda member: _weigh_symptom(member, series)), own, series)
    if main.kind in ("spike", "unusual level"):
        main = replace(main, kind="spike" if len(main.indices) <= MAX_SPIKE_LENGTH else "unusual level")
    return Episode(main, indices, span, sorted({member.column for member in own}))


def _compute_deviations(symptom: Symptom, series: SeriesScores) -> Floats:
    cells = symptom.column, symptom.indices
    return (series.values[cells] - symptom.expected) / series.spreads[cells]


def _is_smooth(deviations: Floats) -> bool:
    return bool(deviations[1:] @ deviations[:-1] > deviations @ deviations / 2)


def _reclassify_variance(symptom: Symptom, series: SeriesScores) -> Symptom:
    """A large, smooth departure also raises the differences between readings, but it is not noise."""
    if symptom.kind != "variance" or symptom.is_lasting:
        return symptom
    deviations = _compute_deviations(symptom, series)
    is_departure = _is_smooth(deviations) and np.mean(deviations**2) > CLIP_DEVIATIONS**2 / 2
    return replace(symptom, kind="unusual level") if is_departure else symptom


def _weigh_symptom(symptom: Symptom, series: SeriesScores) -> tuple[bool, float]:
    """Return a key that puts outages first, then the symptom that accounts for the most excess variance."""
    if symptom.kind in ("missing", "stuck"):
        return True, symptom.span[1] - symptom.span[0]
    deviations = _compute_deviations(symptom, series)
    excess = float(np.abs(np.sum(deviations**2 - 1)))
    is_specific = symptom.kind in LEVEL_KINDS and not (symptom.kind == "spike" and symptom.is_local)
    return False, excess if is_specific else excess * FALLBACK_WEIGHT


def _widen_symptom(main: Symptom, group: list[Symptom], series: SeriesScores) -> Symptom:
    """Return `main` extended over its column's other departures of level, if one sentence fits them all.

    Departures of comparable size in both directions make an unusual shape.
    """
    members = [member for member in group if member.column == main.column and member.kind in LEVEL_KINDS]
    if main.kind not in LEVEL_KINDS or main.is_local:
        return main
    indices = np.arange(
        min(member.indices[0] for member in members), max(member.indices[-1] for member in members) + 1
    )
    indices = indices[~np.isnan(series.values[main.column, indices])]
    span = float(series.times[indices[0]]), float(series.times[indices[-1]])
    whole = replace(main, indices=indices, span=span, expected=series.expected[main.column, indices])
    deviations, main_mean = _compute_deviations(whole, series), _compute_deviations(main, series).mean()
    energies = [np.sum(deviations[sign * deviations > 0] ** 2) for sign in (-1, 1)]
    if len(indices) >= MIN_SHAPE_READINGS and min(energies) > max(energies) / 4:
        return replace(whole, kind="shape" if _is_smooth(deviations) else "variance")
    is_uniform = len(indices) > len(main.indices) and deviations.mean() * main_mean >= main_mean**2 / 2
    return replace(whole, kind="unusual level") if is_uniform else main
