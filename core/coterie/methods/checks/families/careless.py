"""Careless respondents of a survey: straight lines, repeating patterns and contradicted items."""

from typing import ClassVar

import numpy as np
from scipy import special

from coterie.arrays import Floats, Ints, State
from coterie.engine.declarations import Settings
from coterie.messages import InputError, format_count, format_number
from coterie.methods.checks.base import CheckFamily, Outcome, build_hits
from coterie.methods.factors.correlations import make_positive_definite
from coterie.methods.factors.scales import Items, correlate_items, fit_scales, read_items
from coterie.tables.surveys import list_rating_items
from coterie.tables.table import Table

MIN_ITEMS, MIN_ROWS_PER_ITEM = 6, 2
"""With fewer rows, the direction of an item cannot be told."""
SIMULATED_ROWS, SINCERE_SHARE = 10_000, 0.998
"""A limit is one that this share of simulated attentive respondents stay within."""
MIN_SHARES = {"straight line": 1 / 2, "pattern": 1 / 3, "contradiction": 1 / 2}
"""Real people have habits that the simulation lacks, so a limit is at least this share of its maximum."""
MAX_PERIOD = 12


class CarelessRespondents(CheckFamily):
    id = "careless"
    title = "Careless respondents"
    summary = "Answers that were probably given without reading the questions."
    cost = "Linear in rows."
    noun = "respondent"
    suggests_exclusion = True
    check_titles: ClassVar = {
        "straight line": "Straight lines",
        "pattern": "Repeating patterns",
        "contradiction": "Contradictions",
    }

    def fit(self, table: Table, settings: Settings) -> State | None:
        names = list_rating_items(table)
        if len(names) < MIN_ITEMS:
            return None
        try:
            items = read_items(table, np.arange(len(table.frame)), names)
        except InputError:
            return None
        fit = fit_scales(items, correlate_items(items, "pearson", 0), None, "oblimin")
        is_keyed = fit["suggested"] and len(items.values) >= MIN_ROWS_PER_ITEM * len(items.names)
        state: State = {
            "inputs": items.names,
            "spans": np.array(items.spans, float),
            "scales": fit["scales"] if is_keyed else np.full(len(items.names), -1),
            "is_reversed": fit["slopes"] < 0,
        }
        simulated = _measure_rows(_simulate_answers(items, fit), state)
        limits = {
            check: max(float(np.quantile(values, SINCERE_SHARE, method="higher")), MIN_SHARES[check])
            for check, values in simulated.items()
        }
        return state | {"limits": limits}

    def run_checks(self, table: Table, state: State) -> dict[str, Outcome]:
        values = table.frame[state["inputs"]].to_numpy(float)
        measures, item_count = _measure_rows(values, state), values.shape[1]
        rows = {
            check: np.flatnonzero(measures[check] > state["limits"][check]) for check in self.check_titles
        }
        answers = _close_gaps(values[rows["straight line"]])
        lengths, ends = _find_longest_runs(_match_earlier(answers, 1))
        reasons = {
            "straight line": [
                f"The same answer ({format_number(row[end + 1])}) for {length + 1} consecutive items "
                f"of {item_count}"
                for row, length, end in zip(answers, lengths, ends, strict=True)
            ],
            "pattern": [
                "Repeats a pattern: "
                f"{' '.join(f'{value:g}' for value in values[row, :30]).replace('nan', '–')}"
                for row in rows["pattern"]
            ],
            "contradiction": [
                f"Answers to reversed items differ from the others of their scale by {share:.0%} of its range"
                for share in measures["contradiction"][rows["contradiction"]]
            ],
        }
        findings = {
            "straight line": "gave one answer to most of the items in a row",
            "pattern": "answered in a repeating pattern",
            "contradiction": "answered reversed items as if they were not",
        }
        quiet = dict.fromkeys(findings, "Nobody does so more than attentive respondents would by chance.")
        if not _list_balanced_scales(state):
            quiet["contradiction"] = "No scale was found with both regular and reversed items."
        return {
            check: Outcome(
                build_hits(rows[check], reasons[check]),
                f"{format_count(len(rows[check]), self.noun)} {finding}."
                if len(rows[check])
                else quiet[check],
            )
            for check, finding in findings.items()
        }


def _simulate_answers(items: Items, fit: State) -> Floats:
    """Return answers with the items' own distributions and correlations, from a Gaussian copula."""
    cuts, attenuations = [], []
    for column, spread in zip(items.values.T, fit["spreads"], strict=True):
        levels, counts = np.unique(column[~np.isnan(column)], return_counts=True)
        thresholds = special.ndtri(np.cumsum(counts)[:-1] / counts.sum())
        cuts.append((levels, thresholds))
        # Cutting a normal variable into levels shrinks its correlations by this factor.
        attenuations.append(np.diff(levels) @ np.exp(-(thresholds**2) / 2) / np.sqrt(2 * np.pi) / spread)
    correlations = (fit["pearson"] / np.outer(attenuations, attenuations)).clip(-1, 1)
    np.fill_diagonal(correlations, 1)
    latent = np.random.default_rng(0).multivariate_normal(
        np.zeros(len(cuts)), make_positive_definite(correlations), SIMULATED_ROWS, method="eigh"
    )
    pairs = zip(cuts, latent.T, strict=True)
    return np.column_stack(
        [levels[np.searchsorted(thresholds, column)] for (levels, thresholds), column in pairs]
    )


def _measure_rows(values: Floats, state: State) -> dict[str, Floats]:
    """Return each check's measure of each row, from 0 to 1."""
    item_count, repeats = values.shape[1], _match_earlier(answers := _close_gaps(values), 1)
    patterns = [
        _find_longest_runs(
            _match_earlier(answers, period) & ~(repeats[:, period - 1 :] & repeats[:, period - 2 : -1])
        )[0]
        for period in range(2, min(MAX_PERIOD, item_count // 2) + 1)
    ]
    low, high = state["spans"].T
    keyed = np.ma.masked_invalid(np.where(state["is_reversed"], high - values, values - low) / (high - low))
    gaps = [
        abs(
            keyed[:, members & state["is_reversed"]].mean(axis=1)
            - keyed[:, members & ~state["is_reversed"]].mean(axis=1)
        )
        for members in _list_balanced_scales(state)
    ]
    return {
        "straight line": (1 + _find_longest_runs(repeats)[0]) / item_count,
        "pattern": np.max([np.zeros(len(values)), *patterns], axis=0) / item_count,
        "contradiction": np.ma.stack(gaps).mean(axis=0).filled(0) if gaps else np.zeros(len(values)),
    }


def _list_balanced_scales(state: State) -> list[np.ndarray]:
    """Return the mask of each scale that has both regular and reversed items."""
    masks = (state["scales"] == scale for scale in range(state["scales"].max() + 1))
    return [mask for mask in masks if 0 < state["is_reversed"][mask].sum() < mask.sum()]


def _close_gaps(values: Floats) -> Floats:
    """Return each row's answers in order, followed by its gaps."""
    return np.take_along_axis(values, np.argsort(np.isnan(values), axis=1, kind="stable"), axis=1)


def _match_earlier(values: Floats, distance: int) -> np.ndarray:
    return values[:, distance:] == values[:, :-distance]


def _find_longest_runs(matches: np.ndarray) -> tuple[Ints, Ints]:
    """Return the length of each row's longest run of True, and the index of its last element."""
    positions = np.arange(1, matches.shape[1] + 1, dtype=np.int16)
    lengths = positions - np.maximum.accumulate(np.where(matches, 0, positions), axis=1)
    return lengths.max(axis=1), lengths.argmax(axis=1)
